"""Settings and spaces as the data that an archive holds, and back."""

import dataclasses
import hashlib
from numbers import Number
from typing import Any

import numpy as np
from gymnasium import spaces

from sarsa_envs import declared, registry, schedules
from sarsa_envs.features import FeatureMap

NOT_DATA = "$not data"  # stands in for a user's function or object


def to_data(value: Any) -> Any:
    if value is None or isinstance(value, str | Number | np.ndarray | np.generic):
        return value
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    if declared.is_declared(value) or (isinstance(value, FeatureMap) and registry.is_stock(type(value))):
        return to_data(declared.as_table(value))
    if isinstance(value, list | tuple | range):
        return [to_data(item) for item in value]
    kinds = {kind: name for name, kind in schedules.KINDS.items()}
    return {"kind": kinds[type(value)]} | dataclasses.asdict(value) if type(value) in kinds else NOT_DATA


def is_whole(data: Any) -> bool:
    """Whether `to_data` kept all of a value."""
    if isinstance(data, dict | list):
        return all(map(is_whole, data.values() if isinstance(data, dict) else data))
    return not (isinstance(data, str) and data == NOT_DATA)


def is_same(first: Any, second: Any) -> bool:
    """Whether both are data, and the same data."""
    return is_whole(to_data(first)) and digest(first) == digest(second)


def digest(value: Any) -> str:
    """A short text that is equal for equal data, in any process."""
    total = hashlib.sha256()

    def add(data: Any) -> None:
        if isinstance(data, np.ndarray):
            total.update(f"{data.dtype.str}{data.shape}".encode())
            total.update(np.ascontiguousarray(data).data)
        elif isinstance(data, dict | list | tuple):
            total.update(f"[{len(data)}".encode())
            for item in sorted(data.items()) if isinstance(data, dict) else data:
                add(item)
        else:
            total.update(f",{data if data is None or isinstance(data, str) else float(data)!r}".encode())

    add(to_data(value))
    return total.hexdigest()[:32]


def space_to_data(space: spaces.Space[Any]) -> dict[str, Any]:
    match space:
        case spaces.Box():
            return {"kind": "Box", "low": space.low, "high": space.high}
        case spaces.Discrete():
            return {"kind": "Discrete", "n": space.n, "start": space.start, "dtype": str(space.dtype)}
        case spaces.MultiDiscrete():
            return {"kind": "MultiDiscrete", "nvec": space.nvec, "start": space.start}
        case spaces.MultiBinary():
            return {"kind": "MultiBinary", "n": space.n}
        case spaces.Tuple():
            return {"kind": "Tuple", "parts": [space_to_data(part) for part in space.spaces]}
        case spaces.Dict():
            return {"kind": "Dict", "parts": [[key, space_to_data(part)] for key, part in space.items()]}
    raise ValueError(f"{space} cannot be stored.")


def space_from_data(data: dict[str, Any]) -> spaces.Space[Any]:
    match data["kind"]:
        case "Box":
            return spaces.Box(data["low"], data["high"], data["low"].shape, data["low"].dtype)
        case "Discrete":
            return spaces.Discrete(data["n"], start=data["start"], dtype=data["dtype"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(data["nvec"], data["nvec"].dtype, start=data["start"])
        case "MultiBinary":
            return spaces.MultiBinary(data["n"])
        case "Tuple":
            return spaces.Tuple(space_from_data(part) for part in data["parts"])
    return spaces.Dict([(key, space_from_data(part)) for key, part in data["parts"]])
