"""What every feature map is: a description that is plain data until it is bound to a space."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from sarsa_envs.coordinates import Coordinates
from sarsa_envs.declared import as_table
from sarsa_envs.features.basis import Basis

MAX_FEATURES = 2**26  # half a gigabyte of weights for each action
MAX_DENSE_FEATURES = 2**20


class FeatureMap(ABC):
    """Subclasses are frozen dataclasses whose fields are their arguments."""

    @abstractmethod
    def bind(self, coordinates: Coordinates, n_actions: int) -> Basis:
        """The features over one observation space."""

    def to_data(self) -> dict[str, Any]:
        return to_data(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeatureMap) and to_data(self) == to_data(other)


def to_data(description: Any) -> dict[str, Any]:
    """JSON data that `as_feature_map` turns back into this feature map, which may be a user's."""
    return {name: _plain(value) for name, value in as_table(description).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


def check_size(description: FeatureMap, size: int, limit: int, way_out: str) -> None:
    if size > limit:
        amount = f"{size:,}" if size < 10**18 else f"over 10^{int((size.bit_length() - 1) * 0.30103)}"
        raise ValueError(
            f"{type(description).__name__} would have {amount} features here, and the limit is "
            f"{limit:,}. {way_out}"
        )
