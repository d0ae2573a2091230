"""What each kind of part must have, and what it is told. The methods are compiled, and see one stream.

`w` is the run's weights, `x` an observation as the approximator has encoded it, and `q` the next state's
values: one for each action, or one in all for a learner of state values, whose `action` is always 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from sarsa_agent.parts.actions import Actions
from sarsa_envs.features import Basis
from sarsa_envs.features.encoding import Phi


class Stream(Protocol):
    """One stream of experience: an env of a VecEnv, a run of a sweep, or a player of a game."""

    alpha: float  # the step size and the exploration rate, as their schedules have them now
    epsilon: float
    gamma: float
    age: int  # the steps that this episode has learned from
    ratio: float  # π / b of the action that was chosen last
    row: int  # of the tables of masks and of given policies
    random: int  # the state of the stream's own generator
    fault: int  # why it has stopped, for a rule to set when it returns NaN


class Transition(NamedTuple):
    """From S by A to S′, where A′ has been chosen."""

    x: Phi
    action: int
    reward: float
    discount: float  # γ, or 0 if S′ is terminal
    next_x: Phi  # an earlier state's, if S′ is terminal
    next_action: int
    next_value: float  # the target's, or 0 if S′ is terminal
    ratio: float  # π(A|S) / b(A|S)
    carry: float  # the target's coefficient c for A, by which traces decay beyond γλ
    is_last: bool  # whether the episode ends here, by termination or at a time limit
    baseline: float  # what has been taken off the reward, as an average reward is


class Vector(Protocol):
    """A vector over the weights, as a list of entries. Those that it does not list are 0."""

    def size(self) -> int: ...

    def entry(self, k: int) -> tuple[int, float]:
        """The index of a weight, and the vector's value there."""


class Approximator(Protocol):
    def encode(self, observation: Sequence[float], x: Phi) -> bool:
        """Fill in `x`, and read no weights. False for an observation that is not valid."""

    def values(self, w: np.ndarray, x: Phi, out: np.ndarray) -> None: ...

    def value(self, w: np.ndarray, x: Phi, action: int) -> float: ...

    def gradient(self, w: np.ndarray, x: Phi, action: int) -> Vector: ...


class Policy(Protocol):
    @property
    def actions(self) -> Actions: ...

    def choose(self, stream: Stream, q: np.ndarray) -> int: ...

    def expectation(self, stream: Stream, q: np.ndarray) -> float:
        """Σ π(a) q(a), for the values that it has just chosen by."""


class Target(Protocol):
    def look_ahead(self, stream: Stream, q: np.ndarray, action: int, policy: Policy) -> tuple[float, float]:
        """What the next state is worth, and the coefficient c of the action that was chosen there."""


class Trace(Protocol):
    def begin(self, stream: Stream) -> None:
        """An episode starts."""

    def direction(self, stream: Stream, gradient: Vector, t: Transition) -> Vector:
        """The vector z, with this step in it."""


class Optimizer(Protocol):
    def apply(
        self, stream: Stream, w: np.ndarray, direction: Vector, gradient: Vector, delta: float, alpha: float
    ) -> None:
        """Move the weights. Plain SGD adds alpha × delta × direction."""


class Rule[Served: Approximator](Protocol):
    def begin(self, stream: Stream) -> None:
        """An episode starts."""

    def update(self, stream: Stream, approximator: Served, w: np.ndarray, t: Transition, /) -> float:
        """Learn from a step, and return the TD error. One that is not finite stops the run."""


@dataclass(frozen=True, eq=False)
class Context:
    """What a part is told about its learner, outside of compiled code.

    A part may have any of these plain Python methods:

    - `check(context)` raises ValueError if the part makes no sense there.
    - `reduced()` returns a quicker part that does the same under the present settings, or itself.
    - `step_share(share, context)` changes the default step size, which is the share over the largest |φ|².
    - `restored()` rebuilds a stream's scratch from its saved state, or raises LookupError if that is unsound.
    - `settle(w, context)` brings the weights up to date before they are read.
    - `n_weights(context)`, on an approximator, counts its weights, if not one for each feature.
    """

    parts: tuple[Any, ...]  # all of the learner's, with those that they hold
    basis: Basis  # it has `n_actions`, and the lengths of `x[0]` and `x[1]` as `n_indices` and `n_numbers`
    is_control: bool  # whether it learns action values
    is_off_policy: bool  # whether it has importance ratios other than 1
    has_step_size: bool
    gamma: float
    scale_steps: bool
    time_limit: int | None
    is_wrapped: bool  # whether the basis stands for a feature wrapper's, whose kind is not known here
    first_weights: Any = 0.0  # a number, or one for each weight

    def holds(self, *kinds: type) -> bool:
        return any(isinstance(part, kinds) for part in self.parts)

    def settings(self, name: str) -> list[Any]:
        """The value that each part with this setting has for it."""
        return [getattr(part, name) for part in self.parts if hasattr(part, name)]

    def require(self, is_met: Any, part: Any, need: str) -> None:
        if not is_met:
            raise ValueError(f"{type(part).__name__} {need}")

    @property
    def n_weights(self) -> int:
        own = next((part for part in self.parts if hasattr(part, "n_weights")), None)
        return int(own.n_weights(self)) if own is not None else self.basis.n_weights(self.is_control)

    @property
    def n_values(self) -> int:
        """Of one state."""
        return self.basis.n_heads(self.is_control)

    @property
    def n_features(self) -> int:
        return self.basis.size
