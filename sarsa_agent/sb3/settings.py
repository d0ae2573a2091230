"""A learner's settings: each is declared once, and is then a keyword, an attribute and a line of `help`."""

import inspect
from inspect import Parameter
from typing import Any, ClassVar

from sarsa_agent.faults import UnknownSetting
from sarsa_envs import checks, registry
from sarsa_envs.portable.origins import package_of
from sarsa_envs.settings import Setting
from sarsa_envs.signatures import annotation_of, parameters_of

SB3_SETTINGS = ("stats_window_size", "tensorboard_log", "verbose", "seed", "device")
LIBRARIES = ("sarsa_agent", "stable_baselines3", "abc", "builtins")  # of a stock learner's classes
_OF_ANY_LEARNER = {"lr_schedule"}
_NOT_SETTINGS = ("self", "policy", "env", "_init_setup_model")
_KEYWORD, _POSITIONAL = Parameter.KEYWORD_ONLY, Parameter.POSITIONAL_OR_KEYWORD


class Configurable:
    declared: ClassVar[dict[str, Setting]] = {}
    arguments: ClassVar[list[str]] = []  # the other arguments of a subclass's own __init__
    has_own_init: ClassVar[bool] = False

    def __init_subclass__(cls, kw_only: bool = True) -> None:  # that keyword is for type checkers
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Setting)}
        for name, value in own.items():
            own[name] = value.annotated(annotation_of(cls, name))
            setattr(cls, name, value.default)
        inherited = {k: v for base in cls.__bases__[::-1] for k, v in getattr(base, "declared", {}).items()}
        cls.declared = dict(sorted((inherited | own).items(), key=lambda item: item[0] in SB3_SETTINGS))
        if registry.is_stock(cls):
            _OF_ANY_LEARNER.update(own)
        inits = [vars(base).get("__init__") for base in cls.__mro__ if package_of(base) not in LIBRARIES]
        written = [init for init in inits if init and not hasattr(init, "is_spelled_out")]
        listed = [each for init in written for each in parameters_of(init).values()]
        named = {each.name for each in listed if each.kind in (_KEYWORD, _POSITIONAL)}
        cls.arguments, cls.has_own_init = sorted(named - {*cls.declared, *_NOT_SETTINGS}), bool(written)
        if cls.declared and not written:
            _spell_out(cls)

    @classmethod
    def check_setting_name(cls, name: str) -> None:
        if name not in cls.declared:
            raise UnknownSetting(checks.unknown(f"argument of {cls.__name__}", name, cls.declared))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.declared or name in self.arguments:
            self.__dict__["_is_stale"] = True  # for a loop to notice what a callback sets
            self.__dict__.get("_just_set", set()).add(name)
        elif name in _OF_ANY_LEARNER and "_just_set" in self.__dict__ and registry.is_stock(type(self)):
            raise UnknownSetting(f"{type(self).__name__} has no {name}. It has: {', '.join(self.declared)}.")
        object.__setattr__(self, name, value)

    def _check_settings(self) -> None:
        for name, setting in self.declared.items():
            self.__dict__[name] = setting.checked(name, getattr(self, name))


def _spell_out(cls: Any) -> None:
    """Give the class an `__init__` whose signature and docstring list its settings."""
    inherited = inspect.unwrap(cls.__init__)

    def __init__(self: Any, *arguments: Any, **settings: Any) -> None:
        inherited(self, *arguments, **settings)

    listed = [Parameter("self", _POSITIONAL), Parameter("policy", _POSITIONAL, annotation=str)]
    listed.append(Parameter("env", _POSITIONAL, default=None))
    for name, setting in cls.declared.items():
        kind = _POSITIONAL if name == "learning_rate" else _KEYWORD
        listed.append(Parameter(name, kind, default=getattr(cls, name), annotation=setting.annotation))
    signature = inspect.Signature(sorted(listed, key=lambda each: each.kind))
    vars(__init__).update(__signature__=signature, __wrapped__=inherited, is_spelled_out=True)
    lines = {"policy": " or ".join(f'"{name}"' for name in cls.policy_aliases) + "."}
    lines["env"] = "An id, a Gymnasium env or a VecEnv."
    lines |= {name: setting.doc for name, setting in cls.declared.items()}
    __init__.__doc__ = "\n".join(f":param {name}: {line}" for name, line in lines.items())
    __init__.__qualname__, cls.__init__ = f"{cls.__qualname__}.__init__", __init__
