"""A feature map bound to a space."""

import copy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sarsa_envs.coordinates import Coordinates
from sarsa_envs.features.encoding import Bounded, Encoding, Phi, write_dense, write_entries
from sarsa_envs.portable import Fixed, Kernel, unrolled
from sarsa_envs.portable.origins import OUR_PACKAGES, package_of

NORM_SAMPLES = 200


@dataclass(eq=False)
class Basis:
    """Computes phi(s) and phi(s, a) for one observation or a batch.

    Unless the map gives each action its own vector, phi(s, a) is phi(s) placed at the indices
    `feature * n_actions + a`. Methods take `action_values` to choose between the two.
    """

    description: Any  # the feature map that was bound
    coordinates: Coordinates
    n_actions: int
    encoder: Any
    size: int  # of phi(s), or of phi(s, a) when `per_action`
    width: int  # entries that the encoder gives for one vector
    squared_norm: float  # the largest |phi|², or a bound on it
    value_range: tuple[float, float] = (0.0, 1.0)
    is_binary: bool = False
    is_dense: bool = False
    per_action: bool = False
    scratch: int = 0  # room that the encoder needs after its values
    step_scales: np.ndarray | None = None  # each feature's share of the step size, if they differ
    prepare: Callable[[np.ndarray], np.ndarray] | None = None  # Python between coordinates and encoder
    _kernels: dict[tuple[Any, bool], Kernel] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.is_dense and self.width > self.size:
            raise ValueError(f"A dense basis of {self.size} features cannot have a width of {self.width}.")
        self.n_entries = self.width * (self.n_actions if self.per_action else 1)
        self.n_indices = 0 if self.is_dense else self.n_entries  # these two are the lengths of a `Phi`
        self.n_numbers = (0 if self.is_binary else self.n_entries) + self.scratch
        self.n_inputs = self.n_entries if self.prepare else self.coordinates.size

    def n_heads(self, action_values: bool) -> int:
        if self.per_action and not action_values:
            raise ValueError(
                f"This {type(self.description).__name__} gives phi(s, a), but state values need phi(s). "
                "Pass a (states, d) table or FeatureFunction(..., per_action=False), or use action values."
            )
        return self.n_actions if action_values else 1

    def n_weights(self, action_values: bool) -> int:
        heads = self.n_heads(action_values)
        return self.size if self.per_action else self.size * heads

    def encoding(self, action_values: bool, scale_steps: bool = False) -> Encoding:
        limits = np.tile([-sys.float_info.max, sys.float_info.max], (self.n_inputs, 1))
        if not self.prepare:
            whole = self.coordinates.is_whole
            limits[whole] = np.column_stack([self.coordinates.low, self.coordinates.high])[whole]
        heads = self.n_heads(action_values)
        is_ours = package_of(type(self.encoder)) in OUR_PACKAGES
        return Encoding(
            self.encoder if is_ours else Bounded(self.encoder, self.size),
            unrolled(self.width) if self.is_binary else self.width,
            unrolled(heads) if self.width > 1 or not action_values else heads,
            Fixed(self.is_binary),
            Fixed(self.is_dense),
            Fixed(self.per_action),
            self.n_inputs if self.is_dense else unrolled(self.n_inputs),
            limits,
            Fixed(scale_steps),
            self.step_scales if scale_steps and self.step_scales is not None else np.ones(0),
        )

    def new_phi(self) -> Phi:
        return np.zeros(self.n_indices, np.uint32), np.zeros(self.n_numbers)

    def inputs(self, observation: Any) -> tuple[np.ndarray, bool]:
        """What the encoder reads, a row for each observation, and whether a batch was given."""
        rows, batched = self.coordinates.read(observation)
        return self.prepare(rows) if self.prepare else rows, batched

    def state_features(self, observation: Any) -> np.ndarray:
        """phi(s), with shape `(d,)` or `(batch, d)`."""
        rows, batched = self.inputs(observation)
        out = self.expand(rows, False)
        return out[:, 0] if batched else out[0, 0]

    def state_action_features(self, observation: Any) -> np.ndarray:
        """phi(s, a) in row a, with shape `(n_actions, D)` or `(batch, n_actions, D)`."""
        rows, batched = self.inputs(observation)
        out = self.expand(rows, True)
        return out if batched else out[0]

    def matrix(self, observations: Any, action_values: bool = False) -> Any:
        """A SciPy CSR array with a row for each observation, or at `i * n_actions + a` for each pair."""
        from scipy import sparse

        rows, _ = self.inputs(observations)
        heads = self.n_heads(action_values)
        indices, values = self._entries(rows, action_values)
        starts = np.arange(len(rows) * heads + 1) * self.width
        size = (len(rows) * heads, self.n_weights(action_values))
        matrix = sparse.csr_array((values.ravel(), indices.ravel(), starts), shape=size)
        matrix.eliminate_zeros()
        return matrix

    def sampled_norm(self) -> float:
        """The largest |phi|² over a fixed sample of the space, for a map that does not know its own."""
        space = copy.deepcopy(self.coordinates.space)
        space.seed(0)
        rows = np.concatenate([self.inputs(space.sample())[0] for _ in range(NORM_SAMPLES)])
        vectors = rows if self.prepare else self._entries(rows, False)[1]
        norms = (vectors.reshape(-1, self.width) ** 2).sum(axis=1)
        return float(norms[np.isfinite(norms)].max(initial=0.0))

    def _entries(self, rows: np.ndarray, action_values: bool) -> tuple[np.ndarray, np.ndarray]:
        shape = (len(rows), self.n_heads(action_values), self.width)
        indices, values = np.empty(shape, np.int64), np.empty(shape)
        self._run(write_entries, action_values, rows, indices, values)
        return indices, values

    def expand(self, rows: np.ndarray, action_values: bool) -> np.ndarray:
        """The dense `(batch, heads, D)` features of rows that `inputs` gave."""
        out = np.zeros((len(rows), self.n_heads(action_values), self.n_weights(action_values)))
        self._run(write_dense, action_values, rows, out)
        return out

    def _run(self, function: Any, action_values: bool, rows: np.ndarray, *arrays: np.ndarray) -> None:
        if (function, action_values) not in self._kernels:
            self._kernels[function, action_values] = Kernel(function, self.encoding(action_values))
        bad = self._kernels[function, action_values].call(rows, self.new_phi(), *arrays)
        if bad >= 0:
            raise ValueError(
                f"The observation {rows[bad]} has no features: it holds NaN or infinity, or lies outside "
                f"{self.coordinates.space}. Check what the env returns."
            )
