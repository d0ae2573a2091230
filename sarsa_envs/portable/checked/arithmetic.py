"""Arithmetic that raises where Python's would, and where an integer outgrows the machine's."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload, register_jitable

from sarsa_envs.portable.extensions import INLINED
from sarsa_envs.portable.numba_internals import TypingError

TOO_LARGE = 'An integer in your dynamics outgrew its machine type. Keep it smaller, or pass engine="python".'
_inlined = register_jitable(**INLINED["jit_options"])


def _is_whole(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Boolean)


def _check_types(*kinds: Any) -> None:
    for kind in kinds:
        if kind in (types.float32, types.uint64) or isinstance(kind, types.Array):
            raise TypingError(f"Arithmetic on {kind} differs from Python's in compiled code")


def _checked(plain: Callable[..., Any], instruction: str | None = None) -> Any:
    @intrinsic
    def operate(typing: Any, left: Any, right: Any) -> Any:
        _check_types(left, right)
        if not (instruction and _is_whole(left) and _is_whole(right)):
            signature = typing.resolve_function_type(plain, (left, right), {})
            return signature and (
                signature,
                lambda context, builder, own, values: context.get_function(plain, own)(builder, values),
            )
        # NumPy keeps a short integer's type when a Python integer joins it.
        short = [kind for kind in (left, right) if isinstance(kind, types.Integer) and kind.bitwidth < 64]
        limits = np.iinfo(np.result_type(*map(str, short)) if short else np.int64)

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pair = getattr(builder, instruction)(*values)
            result, is_over = builder.extract_value(pair, 0), builder.extract_value(pair, 1)
            for side, limit in (("<", limits.min), (">", limits.max)) if short else ():
                is_over = builder.or_(is_over, builder.icmp_signed(side, result, result.type(int(limit))))
            with builder.if_then(is_over, likely=False):
                context.call_conv.return_user_exc(builder, OverflowError, (TOO_LARGE,))
            return result

        return types.int64(types.int64, types.int64), build

    return operate


_multiply = _checked(operator.mul, "smul_with_overflow")


def _power(base: Any, exponent: Any) -> Any:
    return base**exponent


@overload(_power, **INLINED)
def _compiled_power(base: Any, exponent: Any) -> Any:
    _check_types(base, exponent)

    def whole(base: Any, exponent: Any) -> Any:
        if exponent < 0:
            if base == 0:
                raise ZeroDivisionError("0.0 cannot be raised to a negative power")
            raise ValueError("An integer to a negative power is no integer. Write the base as a float.")
        if abs(base) > 1 and abs(float(base)) ** exponent >= 2.0**63:
            raise OverflowError(TOO_LARGE)
        return base**exponent

    def real(base: Any, exponent: Any) -> Any:
        result = math.pow(float(base), float(exponent))
        if not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
            if base == 0:
                raise ZeroDivisionError("0.0 cannot be raised to a negative power")
            if math.isnan(result):
                raise TypeError("A negative number to a fractional power is complex.")
            raise OverflowError("Numerical result out of range")
        return result

    return whole if _is_whole(base) and _is_whole(exponent) else real


@_inlined
def _shift_left(number: int, places: int) -> int:
    if places < 0:
        raise ValueError("negative shift count")
    if places > 62 and number:
        raise OverflowError(TOO_LARGE)
    return _multiply(number, 1 << min(places, 62))


@_inlined
def _shift_right(number: int, places: int) -> int:
    if places < 0:
        raise ValueError("negative shift count")
    return number >> min(places, 63)


def _with_domain(function: Any, can_overflow: bool) -> Any:
    @_inlined
    def checked(x: float) -> float:
        result = function(np.float64(x))
        if not math.isfinite(result):
            if can_overflow and math.isfinite(x):
                raise OverflowError("math range error")
            if math.isfinite(x) or (math.isnan(result) and not math.isnan(x)):
                raise ValueError("math domain error")
        return result

    return checked


@_inlined
def _math_power(base: float, exponent: float) -> float:
    if (base < 0 and exponent % 1 != 0) or (base == 0 and exponent < 0):
        raise ValueError("math domain error")
    return _power(np.float64(base), exponent)


@_inlined
def _check_fits_integer(x: float) -> None:
    if not abs(x) < 2.0**63:
        if math.isnan(x):
            raise ValueError("cannot convert float NaN to integer")
        raise OverflowError(TOO_LARGE)


def _to_integer(function: Any) -> Any:
    @_inlined
    def checked(x: float) -> int:
        _check_fits_integer(x)
        return np.int64(function(x))  # type: ignore[return-value]

    return checked


def _round(x: Any, digits: Any = None) -> Any:
    return round(x, digits)


@overload(_round, **INLINED)
def _compiled_round(x: Any, digits: Any = None) -> Any:
    whole = _to_integer(round)
    if digits is None or isinstance(digits, types.Omitted):
        return lambda x, digits=None: whole(x)
    return lambda x, digits=None: round(x, digits)


OPERATORS = {
    operator.add: _checked(operator.add, "sadd_with_overflow"),
    operator.sub: _checked(operator.sub, "ssub_with_overflow"),
    operator.mul: _multiply,
    operator.pow: _power,
    operator.lshift: _shift_left,
    operator.rshift: _shift_right,
}
_LIMITED = "sqrt log log2 log10 log1p sin cos tan asin acos acosh atanh"
STAND_INS: dict[Any, Any] = {
    **{getattr(math, name): _with_domain(getattr(math, name), False) for name in _LIMITED.split()},
    **{function: _with_domain(function, True) for function in (math.exp, math.expm1, math.sinh, math.cosh)},
    **{function: _to_integer(function) for function in (int, math.floor, math.ceil, math.trunc)},
    math.pow: _math_power,
    pow: _power,
    round: _round,
}
