"""The settings that make a comparison fair, and the label that says where a learner's came from."""

import functools
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from stable_baselines3 import DQN

from sarsa_agent.learners.networks import RELIABLE, TEXTBOOK
from sarsa_agent.presets import preset, preset_ids
from sarsa_agent.studies.algorithms import Algorithm, is_ours
from sarsa_agent.torch_network.network import uses_sgd
from sarsa_envs.portable.origins import package_of
from sarsa_envs.schedules import Linear, RobbinsMonro, as_schedule

_SCHEDULED = ("learning_rate", "epsilon", "clip_range", "clip_range_vf")
_DQN_ENDS = {"exploration_initial_eps": 1.0, "exploration_final_eps": 0.05}  # SB3's defaults


class Tuning(NamedTuple):
    settings: dict[str, Any]
    label: str = "default"
    source: str = "the library's defaults"

    def edited(self, settings: dict[str, Any], is_other_env: bool) -> Tuning:
        """With the user's changes, which the label then owns up to."""
        changed = [name for name, value in settings.items() if _differs(self.settings.get(name), value)]
        if is_other_env and self.label != "default":
            changed.append("the env")
        if not changed:
            return self._replace(settings=self.settings | settings)
        source = f"{self.source}; changed: {', '.join(changed)}"
        return Tuning(self.settings | settings, f"{self.label}, edited", source)

    def without_schedules(self, algorithm: Algorithm, given: dict[str, Any]) -> Tuning:
        """For a budget in episodes, which leaves the share of the steps taken unknown."""
        settings = {k: v for k, v in self.settings.items() if not _is_scheduled(k, v)}
        if issubclass(algorithm, DQN) and "exploration_initial_eps" not in given:
            settings["exploration_initial_eps"] = (_DQN_ENDS | settings | given)["exploration_final_eps"]
        elif is_ours(algorithm) and _is_network(given) and not uses_sgd(given.get("policy_kwargs")):
            settings |= {"learning_rate": RELIABLE["learning_rate"].start / 2}
            settings |= {} if given.get("exploration") == "softmax" else {"epsilon": TEXTBOOK["epsilon"]}
        names = (settings | self.settings).keys() - given.keys()
        if all(settings.get(name) is self.settings.get(name) for name in names):
            return self
        source = f"{self.source}; no schedules, for a budget in episodes"
        return Tuning(settings, f"{self.label}, constant", source)


def check_unscheduled(algorithm: Algorithm, settings: dict[str, Any]) -> None:
    scheduled = [name for name, value in settings.items() if _is_scheduled(name, value)]
    if issubclass(algorithm, DQN) and len({settings.get(*end) for end in _DQN_ENDS.items()}) > 1:
        scheduled = ["The exploration rate"]
    if scheduled:
        raise ValueError(
            f"{scheduled[0]} of {algorithm.__name__} follows the share of steps taken, which a budget in "
            "episodes leaves unknown. Give the budget in steps, or make that setting constant."
        )


def _is_scheduled(name: str, value: Any) -> bool:
    """Whether it is a schedule over the share of the steps that has been taken."""
    if name not in _SCHEDULED or not (callable(value) or isinstance(value, dict | Linear)):
        return False
    return not isinstance(as_schedule(name, value), float | RobbinsMonro)


def _is_network(given: dict[str, Any]) -> bool:
    return given.get("policy", "LinearPolicy") != "LinearPolicy"


def _differs(tuned: Any, given: Any) -> bool:
    return type(given) not in (int, float, str, bool, dict) or tuned != given


def find_tuning(
    algorithm: Algorithm, env_id: str, tuned: bool, given: dict[str, Any], unit: str, is_other_env: bool
) -> Tuning:
    tuning = _tuned(algorithm, env_id, given) if tuned else Tuning({})
    tuning = tuning.without_schedules(algorithm, given) if unit == "episodes" else tuning
    return tuning.edited(given, is_other_env)


def _tuned(algorithm: Algorithm, env_id: str, given: dict[str, Any]) -> Tuning:
    """Tuned settings, if they exist. Our linear control learners share a task's preset."""
    library, name = package_of(algorithm), algorithm.__name__
    if library == "stable_baselines3":
        for table in _baselines():
            if entry := table.get(name, {}).get(env_id):
                settings = {k: v for k, v in entry.items() if k != "source"}
                return Tuning(settings, "tuned", entry.get("source") or table["source"])
    if env_id in preset_ids() and _takes_presets(algorithm) and not _is_network(given):
        found = preset(env_id)
        label, whose = ("tuned", "") if found.algorithm == name else ("shared", f" for {found.algorithm}")
        return Tuning(found.for_learner(algorithm, given), label, f"the suite's preset{whose}")
    return Tuning({})


def _takes_presets(algorithm: Any) -> bool:
    """A user's subclass does too, unless it sets itself up in its own way."""
    if not is_ours(algorithm) or not algorithm.is_control or algorithm.has_own_init:
        return False
    own = [kind for kind in algorithm.__mro__ if package_of(kind) != "sarsa_agent" and is_ours(kind)]
    return not any({"compose", *algorithm.declared} & vars(kind).keys() for kind in own)


@functools.cache
def _baselines() -> list[dict[str, Any]]:
    paths = sorted(Path(__file__).with_name("baselines").glob("*.toml"))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
