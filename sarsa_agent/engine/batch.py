"""One batch of streams, which is what `learn`, a sweep and a game each step.

The envs of a VecEnv are streams of one run, and share its weights. In a sweep, each is a run of its own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sarsa_agent.engine import state
from sarsa_agent.engine.agent import Agent
from sarsa_agent.engine.blueprint import Blueprint
from sarsa_agent.engine.users_parts import with_checks
from sarsa_agent.parts import Actions
from sarsa_agent.parts.declaring import RUN, STREAM
from sarsa_envs.declared import walk
from sarsa_envs.portable import Fixed, unrolled

TRAINING, PREDICTING, FITTING = 1, 2, 3  # generators of one seed, apart from each other and from the env's

RECORD = np.dtype(
    [
        ("alpha", "f8"),
        ("epsilon", "f8"),
        ("gamma", "f8"),
        ("random", "u8"),
        ("reward", "f8"),  # these two are what the last action led to, between the compiled loop's passes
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
    streams = np.zeros(len(seeds), RECORD)
    for i, seed in enumerate(seeds):
        sequence = np.random.SeedSequence(seed, spawn_key=(use, i if is_one_run else 0))
        streams["random"][i] = sequence.generate_state(1, np.uint64)[0]
    streams["run"] = 0 if is_one_run else np.arange(len(seeds))
    streams["ratio"] = 1.0
    return streams


def steps_taken(streams: np.ndarray) -> np.ndarray:
    return streams["past_steps"] + streams["age"]


class Batch:
    """The streams, and all that their parts remember of the episodes under way."""

    def __init__(self, blueprint: Blueprint, streams: np.ndarray) -> None:
        self.streams, self._blueprint = streams, blueprint
        slots = blueprint.slots.items()
        self.arrays = {name: slot.new(len(streams)) for name, slot in slots if slot.owner != RUN}
        self._saved = {name: slot for name, slot in slots if slot.owner == STREAM}

    def agent(self, runs: Sequence[Blueprint], learned: state.Arrays, is_compiled: bool) -> Agent:
        """The parts of each run over these streams. A compiled loop looks masks up by state."""
        first, n = runs[0], len(self.streams)
        context, given = first.context, first.given
        if context.scale_steps and context.basis.step_scales is None:
            raise ValueError("scale_steps=True needs Fourier features: features=Fourier(), with no wrapper.")
        masks = first.state_masks if is_compiled and first.is_masked else None
        by_state = masks is not None or bool(given and given.lists_states and not first.is_asked)
        masks = np.ones((n, context.basis.n_actions), np.uint8) if masks is None else masks
        encoding = context.basis.encoding(context.is_control, context.scale_steps)
        n_actions = encoding.heads if context.is_control else unrolled(context.basis.n_actions)
        supplies = {
            "streams": self.streams,
            "encoding": encoding,
            "actions": Actions(n_actions, Fixed(first.is_masked), masks),
            "n_values": encoding.heads,
            "is_control": Fixed(context.is_control),
            "by_state": Fixed(by_state),
            "first_state": given.first_state if given else 0,
        }
        if given:
            supplies["probabilities"], supplies["ratios"] = given.tables(n)
        self.streams["gamma"], self.streams["row"] = [run.context.gamma for run in runs], np.arange(n)
        return with_checks(state.stacked([run.agent for run in runs], learned | self.arrays, supplies))

    def to_data(self) -> dict[str, Any]:
        arrays = {name: state.trimmed(self.arrays[name]) for name in self._saved}
        return {"arrays": arrays, "counts": self._blueprint.counts}

    def restore(self, saved: dict[str, Any]) -> bool:
        shapes = {name: array.shape[2:] for name, array in saved["arrays"].items()}
        is_alike = shapes == {name: slot.shape[1:] for name, slot in self._saved.items()}
        if not is_alike or saved["counts"] != self._blueprint.counts:
            return False
        for name, rows in saved["arrays"].items():
            own, slot = self.arrays[name], self._saved[name]
            if rows.dtype != own.dtype or len(rows) != len(own) or rows.shape[1] > own.shape[1]:
                raise LookupError(f"{name} does not fit the model")
            if not slot.admits(rows):
                raise LookupError(f"{name} holds an index past its limit")
            if slot.first:
                own.fill(0)
            own[:, : rows.shape[1]] = rows
        for path, part in walk(self._blueprint.agent):
            for i in range(len(self.streams)) if hasattr(part, "restored") else ():
                state.with_rows(path, part, self.arrays, i).restored()
        return True
