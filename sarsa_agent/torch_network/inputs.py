"""Observations of any supported space in the form that SB3's feature extractors read."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first

from sarsa_agent.faults import DivergenceError
from sarsa_agent.sb3 import vec_envs

Batch = dict[str, np.ndarray]  # a part of the observation under each key, with a row for each observation
WHOLE = ""  # the only key where the observation has no parts


class Part:
    """One array of an observation. Categories count from zero, and images have their channels first."""

    def __init__(self, space: Any) -> None:
        self.given = self.space = space
        self.counts = None
        self.is_transposed = is_image_space(space) and not is_image_space_channels_first(space)
        if isinstance(space, spaces.Discrete):
            self.space, self.counts = spaces.Discrete(space.n), space.n
        elif isinstance(space, spaces.MultiDiscrete):
            self.space, self.counts = spaces.MultiDiscrete(space.nvec.ravel()), space.nvec
        elif self.is_transposed:
            self.space = spaces.Box(0, 255, (space.shape[2], *space.shape[:2]), np.uint8)
        elif not isinstance(space, spaces.Box | spaces.MultiBinary):
            raise ValueError(
                f"A network cannot read {space} observations. Use Box, Discrete, MultiDiscrete or "
                "MultiBinary, or a Tuple or Dict of them; gymnasium.wrappers.TransformObservation "
                "converts others."
            )
        elif space.shape == ():
            self.space = spaces.Box(space.low[None], space.high[None], dtype=space.dtype)  # type: ignore[union-attr]
        self.dtype = np.uint8 if is_image_space(space) else np.float32

    def read(self, value: Any) -> tuple[np.ndarray, bool]:
        """A new array with a batch axis, and whether a batch was given."""
        array = np.array(value, self.dtype if self.counts is None else float)
        is_batch = array.shape != self.given.shape
        if is_batch and array.shape[1:] != self.given.shape:
            raise ValueError(f"its shape is {array.shape}")
        if not np.isfinite(array).all():
            raise DivergenceError("The observation holds NaN or infinity. Check what the env returns.")
        if self.counts is not None:
            array -= self.given.start
            if ((array < 0) | (array >= self.counts) | (array % 1 != 0)).any():
                raise ValueError(f"{value} is out of range, or not whole")
            array = array.astype(np.int64)
        if self.is_transposed:
            array = np.moveaxis(array, -1, -3)
        return array.reshape(-1, *self.space.shape), is_batch


class Inputs:
    """`space` is what the network sees: one array, or a flat Dict for any Dict or Tuple."""

    def __init__(self, given: spaces.Space[Any]) -> None:
        self.given = given
        self._parts = {key: Part(part) for key, part in vec_envs.unnest(given, given).items()}
        has_parts = isinstance(given, spaces.Dict | spaces.Tuple)
        seen = [(key, part.space) for key, part in self._parts.items()]
        self.space = spaces.Dict(seen) if has_parts else seen[0][1]

    def read(self, observation: Any) -> tuple[Batch, bool]:
        """One observation or a batch, nested as the env gives it or flat as a VecEnv does."""
        try:
            if WHOLE in self._parts:
                observation = {WHOLE: observation}
            elif not (isinstance(observation, dict) and observation.keys() == self._parts.keys()):
                observation = vec_envs.unnest(self.given, observation)
            batch, is_batch = {}, False
            for key, part in self._parts.items():
                batch[key], is_batch = part.read(observation[key])
        except DivergenceError:
            raise
        except (TypeError, ValueError, LookupError) as error:
            raise ValueError(
                f"The observation does not fit {self.given}: {error}. Pass one observation or a batch of "
                "them; Gymnasium's reset() returns the pair (observation, info)."
            ) from None
        return batch, is_batch
