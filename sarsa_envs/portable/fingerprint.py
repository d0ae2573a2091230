"""A digest of a value and of all the code and data that it can reach. It is the same in every process."""

import contextlib
import copyreg
import dis
import functools
import hashlib
import importlib
import importlib.util
import io
import itertools
import logging
import os
import sys
import threading
import uuid
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
import pettingzoo
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.utils import EzPickle

from sarsa_envs.portable import origins

_SIMPLE = (type(None), bool, int, float, complex, str, bytes, range, type(...))
_INERT = (logging.Logger, io.IOBase, type(threading.Lock()), type(threading.RLock()))  # they decide no result
_BOOKKEEPING = {"_abc_impl", "__annotate__", "__annotate_func__"}
_MAX_SOURCES = 500  # files in a package. A larger one, such as torch, is known by its version
_MAX_NAME = 1000  # characters in text that may name something


class Fingerprint:
    """The user's code counts by its instructions and by the values that it reads; a library's, by its name.

    What cannot be read counts as new each time, so that nothing is taken for unchanged in error.
    """

    def __init__(self, value: Any) -> None:
        self.texts: set[str] = set()  # every text that was met, since some name files
        self.seen: dict[int, tuple[int, Any]] = {}  # holding each object keeps its id from being reused
        self.has_users_code = self._reads_environment = False
        total, waiting = hashlib.sha256(), [value]
        while waiting:
            item = waiting.pop()
            label, parts = self._open(item)
            total.update(
                label if isinstance(label, bytes) else f"{label}/{len(parts)};".encode(errors="replace")
            )
            waiting += parts
        for name in sorted(self.texts & os.environ.keys()) if self._reads_environment else ():
            total.update(os.fsencode(f"{name}={os.environ[name]}"))
        self.digest = total.hexdigest()[:16]

    def _open(self, value: Any) -> tuple[str | bytes, list[Any]]:
        """What the value itself is, and the values that it holds."""
        kind = type(value)
        if kind is str:
            return ascii(value), self._named_by(value)
        if kind in _SIMPLE:
            return hex(value) if kind is int else repr(value), []
        if kind is tuple:
            return "tuple", list(value)
        if kind in (set, frozenset):
            return "set", sorted(value, key=_place_in_set)
        if kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            data = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
            return hashlib.sha256(data.data).digest(), [str(value.dtype), value.shape]
        if isinstance(value, np.generic):
            return repr(value), []
        if id(value) in self.seen:
            return f"again {self.seen[id(value)][0]}", []
        self.seen[id(value)] = len(self.seen), value
        try:
            return self._open_once(value)
        except Exception:
            return uuid.uuid4().hex, []

    def _open_once(self, value: Any) -> tuple[str, list[Any]]:
        if type(value) is list:
            return "list", value.copy()
        if type(value) in (dict, MappingProxyType):
            return "dict", list(value.items())
        if isinstance(value, ModuleType):
            if origins.is_library_module(value.__name__):
                return _library_name(value.__name__), []
            return value.__name__, _members(value)
        if isinstance(value, type):
            return _open_class(value)
        if isinstance(value, FunctionType):
            return self._open_function(value)
        if isinstance(value, CodeType):
            return value.co_code.hex(), [
                value.co_consts,
                value.co_names,
                value.co_varnames,
                value.co_exceptiontable,
            ]
        return _open_object(value)

    def _open_function(self, function: FunctionType) -> tuple[str, list[Any]]:
        code = function.__code__
        parts = [function.__defaults__, function.__kwdefaults__, vars(function).get("__wrapped__")]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # it is still empty
                parts.append(cell.cell_contents)
        if origins.is_library_function(function):
            return _library_name(function.__globals__.get("__name__", ""), code.co_qualname), parts
        self.has_users_code = True
        read, attributes, imported = names_in(code)
        self._reads_environment |= not {"environ", "getenv"}.isdisjoint(attributes)
        if not {"globals", "eval", "exec"}.isdisjoint(read):
            read = [name for name in function.__globals__ if not name.startswith("_")]
        parts += [(name, function.__globals__[name]) for name in read if name in function.__globals__]
        if "__file__" in read:  # files beside the code are often named from there
            folder = os.path.dirname(function.__globals__.get("__file__", ""))
            self.texts |= {os.path.join(folder, text) for text in _texts_in(code)}
        if not {"import_module", "__import__"}.isdisjoint(attributes):
            imported = [*imported, *_texts_in(code)]
        package = function.__globals__.get("__package__")
        return "function", [
            code,
            vars(function).copy(),
            *parts,
            *(_users_module(name, package) for name in imported),
        ]

    def _named_by(self, text: str) -> list[Any]:
        """An env that makes another by its id depends on that one's code."""
        if len(text) > _MAX_NAME or text in self.texts:
            return []
        self.texts.add(text)
        return [spec] if (spec := spec_named(text)) else []


def spec_named(text: str) -> Any:
    """The spec of the env or the game with this id, or None."""
    return (
        gym.registry.get(text) or pettingzoo.parallel_registry.get(text) or pettingzoo.aec_registry.get(text)
    )


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[list[str], list[str], list[str]]:
    """The globals that code reads, all the names that it uses, and the modules that it imports."""
    read, used, imported = [], list(code.co_names), []
    constants: list[Any] = [0, None]  # an import follows its level and its members
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            read.append(step.argval)
        elif step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            constants.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, members = constants[-2:]
            module = "." * (level or 0) + step.argval
            imported += [module, *(module + "." * bool(step.argval) + member for member in members or ())]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            for own, more in zip((read, used, imported), names_in(inner), strict=True):
                own += more
    return list(dict.fromkeys(read)), used, imported


def _texts_in(code: CodeType) -> list[str]:
    return [constant for constant in code.co_consts if isinstance(constant, str)]


def _users_module(name: str, package: str | None) -> ModuleType | str:
    """A module that a function imports only when it runs. Libraries are not loaded just for this."""
    with contextlib.suppress(ImportError, ValueError):
        name = importlib.util.resolve_name(name, package)
        found = importlib.util.find_spec(name.partition(".")[0])
        if (
            found
            and found.origin not in ("built-in", "frozen")
            and not origins.is_library_file(found.origin or "")
        ):
            return importlib.import_module(name)
    return name


def _members(owner: Any) -> list[Any]:
    return [
        (name, member)
        for name, member in sorted(vars(owner).items())
        if name not in _BOOKKEEPING
        and not isinstance(member, MemberDescriptorType)
        and (not name.startswith("__") or isinstance(member, FunctionType))
    ]


def _open_class(kind: type) -> tuple[str, list[Any]]:
    methods = [member for member in vars(kind).values() if isinstance(member, FunctionType)]
    if not (origins.is_library_module(kind.__module__) and all(map(origins.is_library_function, methods))):
        return f"class {kind.__name__}", [kind.__bases__, *_members(kind)]
    changes = origins.replaced_methods(kind)
    if issubclass(kind, gym.Env):  # people set an env's constants on its class
        changes |= origins.replaced_helpers(kind)
        changes |= {
            name: member for name, member in _members(kind) if type(member) in (*_SIMPLE, list, tuple)
        }
    return _library_name(kind.__module__, kind.__qualname__), list(changes.items())


def _open_object(value: Any) -> tuple[str, list[Any]]:
    kind = type(value)
    if isinstance(value, _INERT) or value is os.environ:
        return kind.__name__, [name] if isinstance(name := getattr(value, "name", None), str) else []
    if isinstance(value, os.PathLike):
        return "path", [os.fspath(value)]
    if isinstance(value, EnvSpec) or (
        kind.__name__ == "EnvSpec" and origins.package_of(kind) == "pettingzoo"
    ):
        made = [
            (each.entry_point, each.kwargs) for each in (value, *getattr(value, "additional_wrappers", ()))
        ]
        loaded = [(load_env_creator(entry) if isinstance(entry, str) else entry, own) for entry, own in made]
        return "spec", [getattr(value, "max_episode_steps", None), *loaded]
    if isinstance(value, property):
        return "property", [value.fget, value.fset]
    if isinstance(value, functools.cached_property):
        return "property", [value.func]
    if (
        origins.is_library_module(kind.__module__)
        and kind is not MethodType
        and hasattr(value, "__wrapped__")
    ):
        return kind.__name__, [value.__wrapped__]  # a static method, or a cached or compiled function
    if isinstance(value, gym.Env):
        return "env", [kind, *sorted(attributes_of(value).items())]
    if hasattr(value, "detach") and origins.package_of(kind) == "torch":  # its pickle holds an address
        return "tensor", [value.detach().cpu().numpy()]
    recipe = copyreg.dispatch_table[kind](value) if kind in copyreg.dispatch_table else value.__reduce_ex__(4)
    if isinstance(recipe, str):
        return f"{kind.__name__} {recipe}", []
    return "object", [kind, *recipe[:3], *(list(items or ()) for items in recipe[3:5])]


def attributes_of(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """An env that is pickled as its constructor's arguments may have been changed since."""
    state = None if isinstance(env, EzPickle) else env.__getstate__()
    return state if isinstance(state, dict) else vars(env)


def _place_in_set(item: Any) -> str:
    return repr(item) if type(item) in _SIMPLE else Fingerprint(item).digest


def _library_name(module: str, name: str = "") -> str:
    return f"{module}:{name}#{package_digest(module.partition('.')[0])}"


@functools.cache
def package_digest(package: str) -> str:
    """An installed package's sources, since people install their own anew without a new version."""
    module = sys.modules.get(package)
    if package in sys.stdlib_module_names or not getattr(module, "__file__", None):
        return ""
    file = Path(str(module.__file__))  # type: ignore[union-attr]
    found: Iterable[Path] = file.parent.rglob("*.py") if hasattr(module, "__path__") else [file]
    sources = sorted(itertools.islice(found, _MAX_SOURCES + 1))
    total = hashlib.sha256(str(vars(module).get("__version__")).encode())
    for source in sources if len(sources) <= _MAX_SOURCES else ():
        total.update(source.read_bytes())
    return total.hexdigest()[:16]
