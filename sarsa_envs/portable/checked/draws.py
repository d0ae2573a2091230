"""A generator's methods as NumPy has them. numba's own check no argument, and it lacks `choice`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import (
    intrinsic,
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
)

from sarsa_envs.portable.extensions import INLINED
from sarsa_envs.portable.numba_internals import (
    bounded_lemire_uint64,
    buffered_bounded_lemire_uint32,
    next_uint32,
)

_inlined = register_jitable(**INLINED["jit_options"])
_GENERATOR = types.NumPyRandomGeneratorType("generator")
_UNLIMITED = {"random", "standard_normal", "standard_exponential", "standard_cauchy"}
METHODS = {name for name in dir(np.random.Generator) if not name.startswith("_")} - _UNLIMITED


class _CheckedGenerator(types.Type):
    """It has only the methods that are written out below."""

    def __init__(self) -> None:
        super().__init__("checked generator")


@register_model(_CheckedGenerator)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("plain", _GENERATOR)])


make_attribute_wrapper(_CheckedGenerator, "plain", "plain")


@intrinsic
def checked_generator(typing: Any, owner: Any) -> Any:
    """A generator with checked methods. Anything else, such as parameters with a `gamma`, stays as it is."""
    if not isinstance(owner, types.NumPyRandomGeneratorType):
        return owner(owner), lambda context, builder, signature, values: values[0]

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_value(context.get_constant_null(signature.return_type), values[0], 0)

    return _CheckedGenerator()(owner), build


def _method(draw: Callable[..., Any]) -> None:
    allocates = draw.__name__ == "_poisson"  # numba's keeps a table in a list
    options = INLINED | {"jit_options": INLINED["jit_options"] | {"_nrt": allocates}}
    choose = functools.wraps(draw)(lambda *arguments, **keywords: draw)
    overload_method(_CheckedGenerator, draw.__name__[1:], **options)(choose)


@_inlined
def _require(is_valid: bool) -> None:
    if not is_valid:
        raise ValueError("A parameter of a draw from rng is out of its range, or NaN.")


@_inlined
def _below(rng: Any, count: int) -> int:
    """Lemire's method, on as many bits as NumPy gives it."""
    if count <= 0:
        raise ValueError("low >= high")
    if count == 1:
        return 0
    if count < 2**32:
        return np.int64(buffered_bounded_lemire_uint32(rng.plain.bit_generator, np.uint32(count - 1)))  # type: ignore[return-value]
    if count == 2**32:
        return np.int64(next_uint32(rng.plain.bit_generator))  # type: ignore[return-value]
    return np.int64(bounded_lemire_uint64(rng.plain.bit_generator, np.uint64(count - 1)))  # type: ignore[return-value]


@_method
def _integers(rng: Any, low: int, high: int | None = None, size: Any = None, endpoint: bool = False) -> Any:
    if size is not None:
        return np.empty(size)  # an array, which does not compile
    if high is None:
        return _below(rng, int(low) + endpoint)
    return int(low) + _below(rng, int(high) - int(low) + endpoint)


def _count(offered: Any) -> Any:
    raise NotImplementedError("It runs compiled only.")


def _item(offered: Any, place: int) -> Any:
    raise NotImplementedError("It runs compiled only.")


@overload(_count, **INLINED)
def _compiled_count(offered: Any) -> Any:
    return (lambda offered: offered) if isinstance(offered, types.Integer) else lambda offered: len(offered)


@overload(_item, **INLINED)
def _compiled_item(offered: Any, place: Any) -> Any:
    return (
        (lambda offered, place: place)
        if isinstance(offered, types.Integer)
        else lambda offered, place: offered[place]
    )


@_method
def _choice(rng: Any, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    if size is not None:
        return np.empty(size)
    if p is None:
        return _item(a, _below(rng, _count(a)))
    total = 0.0
    for chance in p:
        _require(chance >= 0)
        total += chance
    _require(len(p) == _count(a) and abs(total - 1) <= 1.5e-8)
    mark, passed, place = rng.plain.random(), 0.0, 0
    for chance in p:
        passed += chance
        place += passed / total <= mark
    return _item(a, place)


@_method
def _uniform(rng: Any, low: float = 0.0, high: float = 1.0) -> float:
    _require(0 <= high - low < np.inf)
    return rng.plain.uniform(low, high)


@_method
def _normal(rng: Any, loc: float = 0.0, scale: float = 1.0) -> float:
    _require(not scale < 0)
    return rng.plain.normal(loc, scale)


@_method
def _lognormal(rng: Any, mean: float = 0.0, sigma: float = 1.0) -> float:
    _require(not sigma < 0)
    return rng.plain.lognormal(mean, sigma)


@_method
def _laplace(rng: Any, loc: float = 0.0, scale: float = 1.0) -> float:
    _require(not scale < 0)
    return rng.plain.laplace(loc, scale)


@_method
def _exponential(rng: Any, scale: float = 1.0) -> float:
    _require(not scale < 0)
    return rng.plain.exponential(scale)


@_method
def _gamma(rng: Any, shape: float, scale: float = 1.0) -> float:
    _require(shape >= 0 and not scale < 0)
    return rng.plain.gamma(shape, scale)


@_method
def _beta(rng: Any, a: float, b: float) -> float:
    _require(a > 0 and b > 0)
    return rng.plain.beta(a, b)


@_method
def _triangular(rng: Any, left: float, mode: float, right: float) -> float:
    _require(left <= mode <= right and left < right)
    return rng.plain.triangular(left, mode, right)


@_method
def _geometric(rng: Any, p: float) -> int:
    _require(0 < p <= 1)
    return rng.plain.geometric(p)


@_method
def _binomial(rng: Any, n: int, p: float) -> int:
    _require(n >= 0 and 0 <= p <= 1)
    return rng.plain.binomial(n, p)


@_method
def _poisson(rng: Any, lam: float = 1.0) -> int:
    _require(0 <= lam < 9e18)
    return rng.plain.poisson(lam)
