"""Copies of users' classes and functions, which are compiled with checks.

numba freezes the globals that a function reads, and compiles each function once. So there is a new copy
for each state of those globals.
"""

import builtins
import collections
import math
import random
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from sarsa_envs.portable import extensions, origins
from sarsa_envs.portable.checked import arithmetic, rewriting
from sarsa_envs.portable.checked.locating import LocatingCompiler
from sarsa_envs.portable.fingerprint import Fingerprint, names_in
from sarsa_envs.portable.marks import CHECKED, NotPortable, PerRun, PerStream, in_registers
from sarsa_envs.portable.numba_internals import TypingError

_classes: dict[tuple[str, bool], type] = {}


def with_checks(value: Any, is_users: bool = False, is_exact: bool = False) -> Any:
    """`value`, with each of the user's NamedTuples in it, and all that those hold, as a checked copy.

    Dynamics are held exactly to Python's arithmetic. A part, which never runs as Python, is not.
    """
    kind: Any = type(value)
    if not isinstance(value, tuple) or kind in (PerRun, PerStream):
        return value
    is_users |= kind in CHECKED or (
        kind is not tuple and origins.package_of(kind) not in origins.OUR_PACKAGES
    )
    is_exact |= is_users and hasattr(kind, "step") and hasattr(kind, "start")
    items = [with_checks(item, is_users, is_exact) for item in value]
    if kind is not tuple and is_users:
        key = Fingerprint(kind).digest, is_exact
        if key not in _classes:
            _classes[key] = _Copier(is_exact).copy(kind, [])
        return _classes[key](*items)
    if all(new is old for new, old in zip(items, value, strict=True)):
        return value
    return tuple(items) if kind is tuple else kind(*items)


class _Copier:
    def __init__(self, is_exact: bool) -> None:
        self._is_exact, self._copies = is_exact, dict[Any, Any]()

    def copy(self, value: Any, names: list[str]) -> Any:
        """What stands for a global. Of a module, only the attributes in `names` are kept."""
        value = getattr(value, "py_func", value) if callable(value) else value  # the user's own njit
        if value is random or value is np.random or _draws_globally(value):
            return _Unfit("chance must come from rng alone")
        if isinstance(value, ModuleType):
            return self._module(value, names)
        if isinstance(value, FunctionType) and _is_portable(value):
            return self._copies.get(value) or self._function(value)
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            return self._copies.get(value) or self._class(value)
        if isinstance(value, tuple):
            items = [self.copy(item, names) for item in value]
            return tuple(items) if type(value) is tuple else self.copy(type(value), names)(*items)
        if isinstance(value, np.ndarray):
            return value.copy()
        return arithmetic.STAND_INS.get(value, value) if self._is_exact and callable(value) else value

    def _module(self, module: ModuleType, names: list[str]) -> ModuleType:
        is_ours = module.__name__.partition(".")[0] in origins.OUR_PACKAGES
        if origins.is_library_module(module.__name__) and not is_ours and module not in (math, np):
            return module
        twin = ModuleType(module.__name__)
        for name in set(names) & set(dir(module)):
            setattr(twin, name, self.copy(getattr(module, name), [other for other in names if other != name]))
        return twin

    def _class(self, kind: Any) -> type:
        fields = collections.namedtuple(kind.__name__, kind._fields, defaults=kind._field_defaults.values())  # type: ignore[misc]
        twin = self._copies[kind] = type(
            kind.__name__, (fields,), {"__slots__": (), "__module__": kind.__module__}
        )
        for name in dir(kind):
            member = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
            if isinstance(member, FunctionType) and not hasattr(fields, name):
                setattr(twin, name, self.copy(member, []))
            elif isinstance(member, FunctionType) and not origins.is_library_function(member):
                raise NotPortable(f"{kind.__name__} has its own {name}")
        return twin

    def _function(self, function: FunctionType) -> FunctionType:
        is_exact = self._is_exact and not origins.is_our_function(function)
        scope = {"__name__": function.__module__, rewriting.IS_EXACT: is_exact}
        cells = tuple(CellType() for _ in function.__closure__ or ())
        twin = self._copies[function] = FunctionType(
            function.__code__, scope, None, function.__defaults__, cells
        )
        read, names, _ = names_in(function.__code__)
        visible = vars(builtins) | function.__globals__
        scope |= {name: self.copy(visible[name], names) for name in read if name in visible}
        for own, cell in zip(cells, function.__closure__ or (), strict=True):
            own.cell_contents = self.copy(cell.cell_contents, names)
        extensions.expose(
            twin,
            boundscheck=True,
            error_model="python" if self._is_exact else "numpy",
            pipeline_class=LocatingCompiler,
        )
        return twin


class _Unfit:
    """Stands for a global that compiled code must not use. numba then names it, with this reason."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    @property
    def _numba_type_(self) -> Any:
        raise TypingError(self.reason)


def _is_portable(function: FunctionType) -> bool:
    """NumPy's and other libraries' functions are left to numba, which knows some of them."""
    is_library = origins.is_library_function(function)
    is_known = is_library and origins.package_of(function) in ("numpy", "numba", "scipy")
    return not is_known and function is not in_registers


def _draws_globally(value: Any) -> bool:
    generators = (random.Random, np.random.RandomState, np.random.Generator)
    return isinstance(value, generators) or isinstance(getattr(value, "__self__", None), generators)
