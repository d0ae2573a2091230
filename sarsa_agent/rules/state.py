"""What a learner keeps for each lane, and what a rule is told about each step.

A lane is one stream of experience. The envs of a VecEnv are lanes of one run and share its weights;
in a sweep, each lane is a run of its own.
"""

from typing import Any, NamedTuple

import numpy as np

from sarsa_envs.features.encoding import Encoding, Phi
from sarsa_envs.portable import portable

# What an observation means. Termination wins over truncation.
STARTED, CONTINUED, TRUNCATED, TERMINATED = range(4)

# What stops a lane. They are negative, so that one number can carry an action or a fault.
BAD_OBSERVATION, BAD_REWARD, DIVERGED, EPISODE_TOO_LONG, NOT_CONTINUING, ENDLESS = range(-1, -7, -1)

SAME = -1.0  # for `beta` and `target_epsilon`: follow alpha or epsilon

LANE = np.dtype(
    [
        ("alpha", "f8"),
        ("epsilon", "f8"),
        ("gamma", "f8"),
        ("trace_decay", "f8"),
        ("beta", "f8"),
        ("temperature", "f8"),
        ("target_epsilon", "f8"),
        ("regularisation", "f8"),
        ("n_steps", "i8"),
        ("random", "u8"),  # the state of the lane's own generator
        ("reward", "f8"),  # these three are what the lane has perceived, and not yet responded to
        ("event", "i8"),
        ("row", "u8"),
        ("ratio", "f8"),  # the importance ratio of `action`
        ("memory", "f8"),  # one number that a rule keeps between steps
        ("age", "i8"),  # steps in this episode
        ("episode_return", "f8"),
        ("past_steps", "i8"),  # these three count the episodes before this one
        ("past_return", "f8"),
        ("episodes", "i8"),
        ("episode_limit", "i8"),
        ("action", "i8"),  # chosen, and not yet taken
        ("run", "u4"),
        ("turn", "u4"),  # which of the lane's two feature buffers holds phi(S)
        ("schedule", "u4"),  # the lane's row of scheduled rates
        ("fault", "i4"),
        ("is_paused", "u4"),
    ],
    align=True,
)


class Transition(NamedTuple):
    lane_index: int
    weights: np.ndarray
    phi: Phi
    head: int  # the action for action values, else 0
    ratio: float  # pi(A|S) / b(A|S)
    reward: float
    baseline: float  # the average reward, or 0
    next_phi: Phi  # stale after termination
    next_value: float  # 0 after termination
    carry: float  # what the next action does to traces: its ratio, or 0 to cut them
    event: int


@portable
def td_error(features: Encoding, lane: Any, t: Transition) -> float:
    return t.reward - t.baseline + lane.gamma * t.next_value - features.dot(t.phi, t.head, t.weights)
