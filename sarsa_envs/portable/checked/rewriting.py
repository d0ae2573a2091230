"""Puts checked arithmetic and checked draws in the place of numba's, in copies of users' functions."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from sarsa_envs.portable.checked import arithmetic, draws
from sarsa_envs.portable.numba_internals import Rewrite, TypingError, ir, register_rewrite

IS_EXACT = "__is_exact__"  # a global of each copy: whether it is held to Python's arithmetic
_CHECKED = "$checked"
_UNCHECKED = ("flat", "item", "itemset", "ctypes", "take")  # numba checks no index in these parts of an array


@intrinsic
def _no_array(typing: Any, owner: Any) -> Any:
    if isinstance(owner, types.Array):
        raise TypingError(f"Compiled code cannot check {', '.join(_UNCHECKED)}: index the array")
    return owner(owner), lambda context, builder, signature, values: values[0]


@register_rewrite("before-inference")
class _Checks(Rewrite):
    def match(self, function: Any, block: Any, kinds: Any, calls: Any) -> bool:
        scope = function.func_id.func.__globals__
        self._block, self._is_exact = block, scope.get(IS_EXACT)
        return IS_EXACT in scope and any(map(self._check_for, block.find_exprs()))

    def _check_for(self, expression: Any) -> Any:
        """What to call in the place of an operator, or on an object before its attribute is read."""
        if expression.op == "getattr" and not expression.value.name.startswith(_CHECKED):
            if expression.attr in draws.METHODS:
                return draws.checked_generator
            return _no_array if expression.attr in _UNCHECKED else None
        if self._is_exact and expression.op in ("binop", "inplace_binop"):
            return arithmetic.OPERATORS.get(
                expression.fn if expression.op == "binop" else expression.immutable_fn
            )
        return None

    def apply(self) -> Any:
        body, self._block.body = self._block.body, []
        offered = {given.name for call in _choices(body) for given in (*call.args, *dict(call.kws).values())}
        for statement in body:
            if isinstance(statement, ir.Assign) and isinstance(expression := statement.value, ir.Expr):
                if expression.op == "build_list" and statement.target.name in offered:  # rng.choice([a, b])
                    statement.value = ir.Expr.build_tuple(expression.items, expression.loc)
                elif (check := self._check_for(expression)) and expression.op == "getattr":
                    expression.value = self._call(check, [expression.value], expression.loc)
                elif check:
                    statement.value = self._call(check, [expression.lhs, expression.rhs], expression.loc)
            self._block.append(statement)
        return self._block

    def _call(self, function: Any, arguments: list[Any], place: Any) -> Any:
        """Adds a call to the block, and returns the variable that holds its result."""
        callee, result = (self._block.scope.redefine(_CHECKED, place) for _ in range(2))
        self._block.append(ir.Assign(ir.Global("checked", function, place), callee, place))
        self._block.append(ir.Assign(ir.Expr.call(callee, arguments, (), place), result, place))
        return result


def _choices(body: list[Any]) -> list[Any]:
    made = {
        each.target.name: each.value for each in body if isinstance(getattr(each, "value", None), ir.Expr)
    }
    callees = {name for name, value in made.items() if value.op == "getattr" and value.attr == "choice"}
    return [value for value in made.values() if value.op == "call" and value.func.name in callees]
