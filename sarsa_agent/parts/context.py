"""What a part is told about its learner, outside of compiled code.

A part may have any of these plain Python methods:

- `check(context)` raises ValueError if the part makes no sense there.
- `reduced()` returns a quicker part that does the same under the present settings, or itself.
- `step_share(share, context)` changes the default step size, which is the share over the largest |φ|².
- `restored()` rebuilds a stream's scratch from its saved state, and raises LookupError if that is unsound.
- `settle(w, context)` brings the weights up to date before they are read.
- `n_weights(context)`, on an approximator, counts its weights where they are not one for each feature.
"""

from dataclasses import dataclass
from typing import Any

from sarsa_envs.features import Basis


@dataclass(frozen=True, eq=False)
class Context:
    parts: tuple[Any, ...]  # all of the learner's, with those that they hold
    basis: Basis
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

    def require(self, is_met: Any, part: Any, need: str) -> None:
        if not is_met:
            raise ValueError(f"{type(part).__name__} {need}")

    @property
    def n_weights(self) -> int:
        own = next((part for part in self.parts if hasattr(part, "n_weights")), None)
        return int(own.n_weights(self)) if own is not None else self.basis.n_weights(self.is_control)

    @property
    def n_actions(self) -> int:
        return self.basis.n_actions

    @property
    def n_values(self) -> int:
        """Of one state."""
        return self.basis.n_heads(self.is_control)

    @property
    def n_features(self) -> int:
        return self.basis.size

    @property
    def n_indices(self) -> int:
        """The length of `x[0]`, as `n_numbers` is that of `x[1]`."""
        return self.basis.n_indices

    @property
    def n_numbers(self) -> int:
        return self.basis.n_numbers
