"""The record of a stream of experience.

The envs of a VecEnv are streams of one run, and share its weights. In a sweep, each stream is a run of its own.
"""

from collections.abc import Sequence

import numpy as np

TRAINING, PREDICTING, FITTING = 1, 2, 3  # generators of one seed, apart from each other and from the env's

STREAM = np.dtype(
    [
        ("alpha", "f8"),
        ("epsilon", "f8"),
        ("gamma", "f8"),
        ("random", "u8"),
        (
            "reward",
            "f8",
        ),  # these two are what the last action led to, between the passes of the compiled loop
        ("event", "i8"),
        ("row", "u8"),
        ("action", "i8"),  # chosen, and not yet taken
        ("ratio", "f8"),  # these two belong to that action
        ("carry", "f8"),
        ("age", "i8"),  # steps in this episode
        ("episode_return", "f8"),
        ("past_steps", "i8"),  # these three count the episodes before this one
        ("past_return", "f8"),
        ("episodes", "i8"),
        ("episode_limit", "i8"),
        ("run", "u4"),
        ("turn", "u4"),  # which of the stream's two encoded observations is the present one
        ("schedule", "u4"),  # the stream's row of scheduled rates
        ("fault", "i4"),
        ("is_paused", "u4"),
    ],
    align=True,
)


def new_streams(seeds: Sequence[int | None], use: int = TRAINING, is_one_run: bool = True) -> np.ndarray:
    """Streams that share one run, or that are each the first stream of their own."""
    streams = np.zeros(len(seeds), STREAM)
    for i, seed in enumerate(seeds):
        sequence = np.random.SeedSequence(seed, spawn_key=(use, i if is_one_run else 0))
        streams["random"][i] = sequence.generate_state(1, np.uint64)[0]
    streams["run"] = 0 if is_one_run else np.arange(len(seeds))
    streams["ratio"] = 1.0
    return streams


def steps_taken(streams: np.ndarray) -> np.ndarray:
    return streams["past_steps"] + streams["age"]
