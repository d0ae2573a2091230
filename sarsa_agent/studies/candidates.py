"""The settings that a sweep tries."""

import itertools
import math
from typing import Any

import numpy as np

from sarsa_agent.studies.algorithms import Algorithm, checked_settings
from sarsa_agent.studies.execution import check_size
from sarsa_agent.studies.setups import Recipe
from sarsa_envs import checks, declared, registry
from sarsa_envs.features import bind_to_env

_PARTS = ("features", "optimizer", "trace", "rule", "target", "approximator")


def dotted(settings: dict[str, Any] | None) -> dict[str, Any]:
    """`{"features": {"tiles": 4}}` as `{"features.tiles": 4}`. TOML reads an unquoted dot as the former."""
    flat: dict[str, Any] = {}
    for name, value in (settings or {}).items():
        is_table = isinstance(value, dict) and not ("." in name and {"low", "high"} <= value.keys())
        is_part = is_table and name.split(".")[0] in _PARTS
        if (is_table and name == "env") or (is_part and not isinstance(value.get("kind"), str | type)):
            flat |= dotted({f"{name}.{part}": item for part, item in value.items()})
        else:
            flat[name] = value
    return flat


def list_candidates(grid: dict[str, Any], samples: int | None, seed: int) -> list[dict[str, Any]]:
    """Every point of the grid, its last key changing fastest, or else `samples` random ones."""
    axes = {name: _axis(name, values, samples is not None) for name, values in grid.items()}
    if samples is None:
        check_size(math.prod(map(len, axes.values())), 1, 1)
        return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]
    check_size(samples := checks.whole_number("samples", samples), 1, 1)
    rng = np.random.default_rng(checks.whole_number("search_seed", seed, low=0))
    return [{name: _draw(axis, rng) for name, axis in axes.items()} for _ in range(samples)]


def _axis(name: str, values: Any, is_random: bool) -> Any:
    if isinstance(values, list | tuple | range | np.ndarray) and len(values):
        return [value.item() if isinstance(value, np.generic) else value for value in values]
    is_range = isinstance(values, dict) and {"low", "high"} <= set(values)
    if not (is_range or hasattr(values, "rvs")):
        raise ValueError(
            f"{name} in the grid must be a list of values, or a range with low and high; got {values!r}. "
            "A single value belongs in fixed."
        )
    if not is_random:
        raise ValueError(f"{name} in the grid is a range. Say how many settings to draw, with samples.")
    if is_range:
        for part in values:
            checks.one_of(f"key in the range of {name}", part, ["low", "high", "log", "whole"])
        (checks.positive if values.get("log") else checks.number)(f"low of {name}", values["low"])
        checks.number(f"high of {name}", values["high"], low=values["low"])
    return values


def _draw(axis: Any, rng: np.random.Generator) -> Any:
    if isinstance(axis, list):
        return axis[rng.integers(len(axis))]
    if not isinstance(axis, dict):
        return np.asarray(axis.rvs(random_state=rng)).item()
    ends = axis["low"], axis["high"] + bool(axis.get("whole"))
    value = math.exp(rng.uniform(*np.log(ends))) if axis.get("log") else rng.uniform(*ends)
    return math.floor(value) if axis.get("whole") else float(f"{value:.6g}")


def build_recipe(spec: Any, algorithm: Algorithm, values: dict[str, Any], env_args: Any = None) -> Recipe:
    """Sort `name`, `features.name` and the like to the learner, and `env.name` to its env."""
    env_args, own = (env_args or {}) | _under("env.", values), getattr(algorithm, "declared", {})
    prefixes = tuple(f"{name}." for name in ("env", *_PARTS))
    settings = {name: value for name, value in values.items() if not name.startswith(prefixes)}
    for role in _PARTS:
        given, changes = settings.get(role), _under(f"{role}.", values)
        if changes and given is None and "kind" not in changes:
            if role == "features" and own:
                given = bind_to_env(None, Recipe(spec, algorithm, {}, env_args).make_env()).description
            elif (given := getattr(algorithm, role, None)) is None:
                raise ValueError(f"{algorithm.__name__} has no {role} to vary. Name a kind in fixed.")
        if changes or _names_a_users(role, given):  # a worker may not know the name, and edits would miss it
            settings[role] = declared.changed(role, given, changes)
    return Recipe(spec, algorithm, checked_settings(algorithm, settings), env_args)


def _names_a_users(role: str, given: Any) -> bool:
    if isinstance(given, dict):
        return _names_a_users(role, given.get("kind")) or any(_names_a_users(*pair) for pair in given.items())
    return isinstance(given, str) and registry.is_users_name(role, given)


def _under(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}
