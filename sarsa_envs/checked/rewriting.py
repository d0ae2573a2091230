"""Puts checked arithmetic and checked draws in the place of numba's, in copies of users' functions."""

from typing import Any

from numba.core import ir
from numba.core.rewrites import Rewrite, register_rewrite

from sarsa_envs.checked import arithmetic, draws
from sarsa_envs.portable import NotPortable

IS_EXACT = "__is_exact__"  # a global of each copy: whether it is held to Python's arithmetic
_UNCHECKED = ("flat", "item", "itemset", "ctypes", "take", "bit_generator")  # numba checks no index in these


@register_rewrite("before-inference")
class _Checks(Rewrite):
    def match(self, function: Any, block: Any, types: Any, calls: Any) -> bool:
        scope = function.func_id.func.__globals__
        self._block, self._is_exact = block, scope.get(IS_EXACT)
        return IS_EXACT in scope and any(map(self._needs_change, block.find_exprs()))

    def _needs_change(self, expression: Any) -> bool:
        if expression.op == "getattr":
            if expression.attr in _UNCHECKED:
                raise NotPortable(f"it uses .{expression.attr}, which compiled code cannot check")
            return expression.attr in draws.METHODS
        return self._is_exact and _operator(expression) in arithmetic.OPERATORS

    def apply(self) -> Any:
        block = self._block
        body, block.body = block.body, []
        offered = {given.name for call in _choices(body) for given in (*call.args, *dict(call.kws).values())}
        for statement in body:
            expression = statement.value if isinstance(statement, ir.Assign) else None
            if isinstance(expression, ir.Expr):
                if expression.op == "build_list" and statement.target.name in offered:  # rng.choice([a, b])
                    statement.value = ir.Expr.build_tuple(expression.items, expression.loc)
                elif self._needs_change(expression) and expression.op == "getattr":
                    expression.attr = draws.checked_name(expression.attr)
                elif self._needs_change(expression):
                    checked, place = arithmetic.OPERATORS[_operator(expression)], expression.loc
                    callee = block.scope.redefine("$checked", place)
                    block.append(ir.Assign(ir.Global("checked", checked, place), callee, place))
                    statement.value = ir.Expr.call(callee, [expression.lhs, expression.rhs], (), place)
            block.append(statement)
        return block


def _operator(expression: Any) -> Any:
    if expression.op == "inplace_binop":
        return expression.immutable_fn
    return expression.fn if expression.op == "binop" else None


def _choices(body: list[Any]) -> list[Any]:
    made = {
        each.target.name: each.value for each in body if isinstance(getattr(each, "value", None), ir.Expr)
    }
    callees = {name for name, value in made.items() if value.op == "getattr" and value.attr == "choice"}
    return [value for value in made.values() if value.op == "call" and value.func.name in callees]
