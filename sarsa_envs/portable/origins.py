"""Whose code something is, and whether a library's class still has its own methods."""

import functools
import operator
import os
import sys
import sysconfig
from pathlib import Path
from types import FunctionType
from typing import Any

from sarsa_envs.portable.marks import NotPortable

OUR_PACKAGES = ("sarsa_envs", "sarsa_agent")
_IMITATED = (*OUR_PACKAGES, "gymnasium", "pettingzoo", "stable_baselines3", "rl_zoo3")
_OUR_FOLDERS = tuple(f"{Path(__file__).parents[2] / name}{os.sep}" for name in OUR_PACKAGES)
_STANDARD_FOLDER = sysconfig.get_path("stdlib") + os.sep
_STEPPING = ("step", "reset", "step_async", "step_wait", "start", "observation")
_cleared: dict[type, tuple[Any, ...]] = {}  # each class's members when it was last found whole


def package_of(definition: Any) -> str:
    return str(definition.__module__).partition(".")[0]


def is_our_function(function: FunctionType) -> bool:
    return function.__code__.co_filename.startswith(_OUR_FOLDERS)


@functools.lru_cache(maxsize=4096)
def is_library_file(path: str) -> bool:
    """Whether a file is Python's, ours or an installed package's. Any other is the user's."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
    return is_installed or path.startswith((*_OUR_FOLDERS, _STANDARD_FOLDER, "<frozen "))


def is_library_module(name: str) -> bool:
    if file := getattr(sys.modules.get(name), "__file__", None):
        return is_library_file(file) and name != "__main__"
    package = name.partition(".")[0]  # a module that an extension makes has no file
    return package in sys.stdlib_module_names or (package != name and is_library_module(package))


def is_library_function(function: FunctionType) -> bool:
    """By its globals, since a function that was sent to a worker no longer knows its file."""
    return is_library_module(str(function.__globals__.get("__name__")))


def replaced_methods(kind: type) -> dict[str, Any]:
    """What has been put in the place of methods that a class has from us or from a host library."""
    found: dict[str, Any] = {}
    for base in kind.__mro__:
        if package_of(base) in _IMITATED:
            members, cleared = vars(base), _cleared.get(base, ())
            if len(cleared) != len(members) or not all(
                map(operator.is_, cleared, members.values(), strict=True)
            ):
                replaced = {
                    name: member for name, member in members.items() if not _is_original(name, member, base)
                }
                found |= {f"{base.__name__}.{name}": member for name, member in replaced.items()}
                _cleared[base] = () if replaced else tuple(members.values())
    return found


def _is_original(name: str, member: Any, owner: type) -> bool:
    file = getattr(sys.modules.get(owner.__module__), "__file__", None)
    if name in _STEPPING:
        code = getattr(member, "__code__", None)
        return code is not None and (code.co_filename, code.co_qualname) == (
            file,
            f"{owner.__qualname__}.{name}",
        )
    function = (
        getattr(member, "__func__", member) if isinstance(member, staticmethod | classmethod) else member
    )
    if type(function) is not FunctionType or name.startswith("__"):
        return True
    return function.__code__.co_filename == file or is_library_file(function.__code__.co_filename)


def replaced_helpers(kind: type) -> dict[str, Any]:
    """The user's functions in the module of a host library's class."""
    names = vars(sys.modules[kind.__module__]) if package_of(kind) in _IMITATED else {}
    return {
        f"{kind.__module__}.{name}": value
        for name, value in names.items()
        if type(value) is FunctionType
        and value.__globals__ is not names
        and not is_library_file(value.__code__.co_filename)
    }


def check_unpatched(layer: Any) -> None:
    """Refuse an env, a wrapper or dynamics with a method that was replaced, on itself or on its class."""
    kind = type(layer)
    for name, value in getattr(layer, "__dict__", {}).items():
        if callable(value) and callable(getattr(kind, name, None)):
            raise NotPortable(f"{kind.__name__}.{name} has been replaced")
    for name in replaced_methods(kind):
        raise NotPortable(f"{name} has been replaced")


def inherits(layer: Any, owner: type, *names: str) -> bool:
    """Whether these methods of `layer` are those that `owner` was written with."""
    try:
        check_unpatched(layer)
    except NotPortable:
        return False
    return all(getattr(type(layer), name) is getattr(owner, name) for name in names)
