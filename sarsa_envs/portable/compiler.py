"""Compiles portable code with numba, and keeps each specialisation in its own cache entry."""

import contextlib
import functools
import gc
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types

from sarsa_envs.portable import extensions
from sarsa_envs.portable.cache import CheckedCache
from sarsa_envs.portable.checked.messages import in_one_line
from sarsa_envs.portable.marks import MARKED, Fixed
from sarsa_envs.portable.numba_internals import global_compiler_lock
from sarsa_envs.portable.origins import OUR_PACKAGES, package_of
from sarsa_envs.portable.pipelines import KernelCompiler, link_environments

_OUR_MODULES = tuple(f"{package}." for package in OUR_PACKAGES)
_dispatchers: dict[tuple[Any, ...], Any] = {}


def specialise(
    function: Callable[..., Any], leading: tuple[Any, ...], rest: tuple[Any, ...]
) -> Callable[..., Any]:
    """Machine code for `function(*leading, *rest)`, as a callable that takes the `rest`."""
    if numba.config.DISABLE_JIT:
        return functools.partial(_interpret, function, _with_records(leading))
    users = [part for part in dict.fromkeys(_classes(leading)) if package_of(part) not in OUR_PACKAGES]
    if users:
        from sarsa_envs.portable.checked.copies import with_checks

        with global_compiler_lock:
            leading = with_checks(leading)
    key = function, len(leading), type_key((*leading, *rest))
    if key not in _dispatchers:
        with (
            global_compiler_lock,
            _no_collections(),
            in_one_line(users) if users else contextlib.nullcontext(),
        ):
            if key not in _dispatchers:
                extensions.expose_marked()
                signature = [numba.typeof(argument) for argument in (*leading, *rest)]
                if leading and isinstance(signature[0], types.NamedTuple):
                    signature[0] = extensions.HeldType(signature[0])
                _dispatchers[key] = _compile(function, tuple(signature), leading)
    (compiled,) = _dispatchers[key].overloads.values()
    if isinstance(first := compiled.signature.args[0], extensions.HeldType):
        leading = first.hold(leading[0], compiled.target_context), *leading[1:]
    return functools.partial(compiled.entry_point, *leading)


def _interpret(function: Callable[..., Any], leading: tuple[Any, ...], *rest: Any) -> Any:
    with np.errstate(all="ignore"):  # as in machine code, integers wrap and floats overflow in silence
        return function(*leading, *_with_records(rest))


def _with_records(value: Any) -> Any:
    """In compiled code, the fields of a structured array are attributes."""
    if isinstance(value, tuple):
        items = [_with_records(item) for item in value]
        return tuple(items) if type(value) is tuple else type(value)(*items)
    return value.view(np.recarray) if isinstance(value, np.ndarray) and value.dtype.names else value


@contextlib.contextmanager
def _no_collections() -> Iterator[None]:
    """numba makes many objects, and each full collection then walks all of torch's too."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def type_key(value: Any) -> Any:
    """Equal only for values of one numba type, and twenty times quicker to find."""
    if isinstance(value, tuple):
        return type(value), *map(type_key, value)
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable, flags.aligned
    return (Fixed, int(value)) if type(value) is Fixed else type(value)


def _compile(function: Any, signature: tuple[Any, ...], leading: tuple[Any, ...]) -> Any:
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    dispatcher = numba.njit(nogil=True, pipeline_class=KernelCompiler, **extensions.OPTIONS)(copy)
    modules = _source_modules({function.__module__, *(part.__module__ for part in _classes(leading))})
    # Code from outside may read globals that no digest sees, so it is compiled anew in each process.
    if all(module.startswith(_OUR_MODULES) for module in modules):
        # numba's own key misses edits to callees, and two signatures may not share an index safely.
        machine = numba.__version__, dispatcher.targetctx.codegen().magic_tuple(), numba.config.BOUNDSCHECK
        key = repr((signature, machine, [_digest(module) for module in modules]))
        copy.__qualname__ += "_" + hashlib.sha256(key.encode()).hexdigest()[:20]
        with contextlib.suppress(RuntimeError, OSError):  # no folder can be written
            dispatcher._cache = CheckedCache(copy)
    dispatcher.compile(signature)
    link_environments(dispatcher.overloads[signature])
    return dispatcher


def _classes(value: Any) -> Iterator[type]:
    if isinstance(value, tuple):
        if type(value) is not tuple:
            yield type(value)
        for item in value:
            yield from _classes(item)


def _source_modules(modules: set[str]) -> list[str]:
    """The given modules and every module whose portable code they can reach."""
    marked = {id(definition) for definition in MARKED}
    waiting = list(modules)
    found = {__name__, extensions.__name__, KernelCompiler.__module__, Fixed.__module__}
    while waiting:
        module = waiting.pop()
        if module not in found:
            found.add(module)
            names = vars(sys.modules[module]) if module.startswith(_OUR_MODULES) else {}
            waiting += [
                value.__module__ for value in names.values() if id(value) in marked or _is_our_tuple(value)
            ]
    return sorted(found)


def _is_our_tuple(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, tuple) and value.__module__.startswith(_OUR_MODULES)


@functools.cache
def _digest(module: str) -> str:
    return hashlib.sha256(Path(inspect.getfile(sys.modules[module])).read_bytes()).hexdigest()
