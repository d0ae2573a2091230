"""Tuned settings for linear learners, by env id. They are data: see presets.toml."""

import copy
import functools
import tomllib
from importlib import resources
from typing import Any, NamedTuple

from sarsa_envs import checks


class Preset(NamedTuple):
    algorithm: str  # a class name in `sarsa_agent`
    settings: dict[str, Any]  # its keyword arguments, as plain data
    steps: int  # the budget that the settings were tuned for

    def for_learner(self, learner: Any, given: dict[str, Any]) -> dict[str, Any]:
        """The settings as far as this learner can take them beside those `given`, which go on top."""
        settings = {name: value for name, value in self.settings.items() if name in learner.declared}
        idle: list[str] = []
        if given.get("exploration") == "softmax" or given.get("behaviour_policy") is not None:
            idle += ["epsilon"]
        if given.get("n_steps", 1) != 1 or given.get("target_epsilon") is not None:
            idle += ["trace_decay", "trace"]
        if _kind(given, settings) != _kind({}, settings):  # these suit the preset's kind of features only
            idle += ["learning_rate", "scale_steps", "trace_decay", "trace"]
        if settings.get("trace") == "true_online" and not learner.has_true_online:
            settings["trace"] = "accumulating" if _kind(given, settings) == "fourier" else "replacing"
        return {name: value for name, value in settings.items() if name not in idle}


def _kind(given: dict[str, Any], settings: dict[str, Any]) -> str:
    features = given.get("features.kind") or given.get("features") or settings.get("features", "OneHot")
    if isinstance(features, dict):
        features = features.get("kind")
    return (features if isinstance(features, str) else type(features).__name__).lower()


def preset_ids() -> list[str]:
    return list(_table())


def preset(env_id: str) -> Preset:
    """A new copy of an id's preset. A `module:` prefix on the id is ignored."""
    table = _table()
    settings = copy.deepcopy(table[checks.one_of("preset", str(env_id).rpartition(":")[2], table)])
    algorithm, steps = settings.pop("algorithm", "SARSA"), settings.pop("steps")
    return Preset(algorithm, settings, steps)


@functools.cache
def _table() -> dict[str, dict[str, Any]]:
    return tomllib.loads(resources.files(__name__).joinpath("presets.toml").read_text(encoding="utf-8"))
