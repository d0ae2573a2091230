"""From an algorithm's name to its class, and from settings as data to its arguments."""

import importlib
from typing import Any

import pydantic
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule

from sarsa_agent.learners.base import Composed
from sarsa_agent.sb3.settings import LIBRARIES
from sarsa_envs import checks, registry
from sarsa_envs.portable.origins import package_of
from sarsa_envs.signatures import parameters_of

Algorithm = type[BaseAlgorithm]

BASELINES = ("DQN", "PPO", "A2C")
ENV_SETTINGS = ("features", "n_envs", "normalize")  # any algorithm takes these: they shape its env
_FREE_TO_REPLACE = ("__init__", "compose", "dump_logs", "save", "load", "__repr__", "__dict__", "__weakref__")
_RESERVED = ("self", "env", "seed", "_init_setup_model")


def find_algorithm(algorithm: str | Algorithm) -> Algorithm:
    """A class from itself, from `module:Class`, or from the name, in any case, of one that is imported."""
    if isinstance(algorithm, str):
        algorithm = _by_name(algorithm.strip())
    if not (isinstance(algorithm, type) and issubclass(algorithm, BaseAlgorithm)):
        raise ValueError(f"Expected a name such as 'sarsa' or a BaseAlgorithm class; got {algorithm!r}.")
    return algorithm


def _by_name(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    if module:
        found = vars(importlib.import_module(module))
        return found[checks.one_of(f"class in {module}", attribute, found)]
    imported = {cls.__name__.lower(): cls for cls in _descendants(BaseAlgorithm) if not is_ours(cls)}
    plain = name.lower().replace("-", "").replace("_", "")
    if plain in imported and not registry.stock_name("learner", name):
        return imported[plain]
    try:
        return registry.find("learner", name)
    except ValueError:
        choices = [*registry.stock_names("learner"), *BASELINES]
        raise ValueError(checks.unknown("algorithm", plain, map(str.lower, choices))) from None


def _descendants(cls: type) -> list[type]:
    """Subclasses, with SB3's own last so that they win a clash of names."""
    children: list[type] = cls.__subclasses__()
    found = [each for child in children for each in (child, *_descendants(child))]
    return sorted(found, key=lambda each: each.__module__.startswith("stable_baselines3."))


def is_ours(algorithm: Algorithm) -> bool:
    """Whether it is one of the suite's learners, or a subclass of one."""
    return issubclass(algorithm, Composed)


def learns_as_stock(algorithm: Algorithm) -> bool:
    """Whether it is one of ours, or a subclass that replaces no method through which a run goes."""
    stock = [kind for kind in algorithm.__mro__ if registry.is_stock(kind)]
    users = [vars(kind) for kind in algorithm.__mro__ if package_of(kind) not in LIBRARIES]
    methods = {name for members in users for name in members if hasattr(members[name], "__get__")}
    methods -= {*_FREE_TO_REPLACE, *getattr(algorithm, "declared", ())}
    return bool(stock) and not any(hasattr(kind, name) for kind in stock for name in methods)


def parameters(algorithm: Algorithm) -> dict[str, Any]:
    """The constructor's annotations by name, with those that it passes on through `**kwargs`."""
    found: dict[str, Any] = dict.fromkeys(getattr(algorithm, "declared", ()))  # ours check their own
    for cls in algorithm.__mro__:
        if "__init__" in vars(cls):
            listed = parameters_of(vars(cls)["__init__"]).values()
            named = {p.name: p.annotation for p in listed if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
            found = named | found
            if all(p.kind != p.VAR_KEYWORD for p in listed):
                break
    return {name: annotation for name, annotation in found.items() if name not in _RESERVED}


def checked_settings(algorithm: Algorithm, settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` with names checked and plain numbers in their declared type, so that 1e6 is a count."""
    known: dict[str, Any] = dict.fromkeys(ENV_SETTINGS) | parameters(algorithm) | {"n_envs": int}
    checked = {}
    for name, value in settings.items():
        checks.one_of(f"setting of {algorithm.__name__}", name, known)
        adapter = _ADAPTERS.get(known[name]) if isinstance(known[name], type) else None
        try:
            checked[name] = adapter.validate_python(value) if adapter else value
        except pydantic.ValidationError as error:
            reason = error.errors()[0]["msg"]
            raise ValueError(f"{name} of {algorithm.__name__} is {value!r}. {reason}.") from None
    return checked


_ADAPTERS: dict[type, Any] = {kind: pydantic.TypeAdapter(kind) for kind in (int, float, bool)}


def sb3_arguments(settings: dict[str, Any]) -> dict[str, Any]:
    """Linear schedules and activation functions, written as data, as the objects that SB3 takes."""
    arguments = {}
    for name, value in settings.items():
        if is_linear_schedule(value):
            value = LinearSchedule(value["start"], value.get("end", 0.0), value.get("end_fraction", 1.0))
        elif name == "activation_fn" and isinstance(value, str):
            value = getattr(torch.nn, checks.one_of(name, value, torch.nn.modules.activation.__all__))
        elif isinstance(value, dict):
            value = sb3_arguments(value)
        arguments[name] = value
    return arguments


def is_linear_schedule(value: Any) -> bool:
    return isinstance(value, dict) and value.get("kind") == "linear"
