"""What numba has to be taught before it can compile portable code."""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    models,
    overload,
    register_model,
    typeof_impl,
    unbox,
)

from sarsa_envs.portable.marks import MARKED, MAX_UNROLLED, Fixed, PerRun, PerStream, in_registers, row_of
from sarsa_envs.portable.numba_internals import (
    AbstractTemplate,
    AttributeTemplate,
    cgutils,
    infer_global,
    llvm,
)
from sarsa_envs.portable.pipelines import InlinedCompiler

# Without numba's runtime there is no reference counting in the loop, and no allocation either.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED: dict[str, Any] = {
    "jit_options": {**OPTIONS, "forceinline": True, "pipeline_class": InlinedCompiler},
    "strict": False,
}

_exposed: set[Any] = set()


class _FixedType(types.IntegerLiteral):
    """A literal that stays one inside a NamedTuple."""

    def __init__(self, value: int) -> None:
        super().__init__(value)
        self.name = f"Fixed({value})"

    def __unliteral__(self) -> Any:
        return self


@register_model(_FixedType)
class _FixedModel(models.IntegerModel):
    def from_argument(self, builder: Any, value: Any) -> Any:
        return self.get_value_type()(self.fe_type.literal_value)


@infer_getattr
class _FixedFields(AttributeTemplate):
    """A fixed field reads as an ordinary integer, whose value the optimiser knows."""

    key = types.NamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        is_fixed = name in owner.fields and isinstance(owner[owner.fields.index(name)], _FixedType)
        return types.int64 if is_fixed else None


@typeof_impl.register(Fixed)
def _type_of_fixed(value: Fixed, context: Any) -> Any:
    return _FixedType(int(value))


@infer_global(in_registers)
class _InRegisters(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        return arguments[0](arguments[0], types.int64)


@lower_builtin(in_registers, types.Array, types.int64)
def _in_registers(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    buffer, length = arguments
    array = context.make_array(signature.return_type)(context, builder, buffer)
    with builder.goto_entry_block():
        room = builder.alloca(llvm.ArrayType(array.data.type.pointee, MAX_UNROLLED))
    is_short = builder.icmp_signed("<=", length, length.type(MAX_UNROLLED))
    array.data = builder.select(is_short, builder.bitcast(room, array.data.type), array.data)
    return array._getvalue()


@infer_global(row_of)
class _RowOf(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        return _row_type(arguments[0])(arguments[0], types.uint64, types.uint64)


def _row_type(kind: Any) -> Any:
    if not isinstance(kind, types.BaseNamedTuple):
        return kind
    if kind.instance_class in (PerRun, PerStream):
        return kind[0].dtype if kind[0].ndim == 1 else kind[0].copy(ndim=kind[0].ndim - 1)
    return types.NamedTuple([_row_type(field) for field in kind], kind.instance_class)


@lower_builtin(row_of, types.BaseNamedTuple, types.uint64, types.uint64)
def _row_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    batch, run, stream = arguments

    def row(kind: Any, value: Any) -> Any:
        if (wanted := _row_type(kind)) == kind:
            return value
        fields = cgutils.unpack_tuple(builder, value, len(kind))
        if kind.instance_class in (PerRun, PerStream):
            index = context.get_function(operator.getitem, wanted(kind[0], types.uint64))
            return index(builder, (fields[0], run if kind.instance_class is PerRun else stream))
        return context.make_tuple(builder, wanted, list(map(row, kind, fields, strict=True)))

    return row(signature.args[0], batch)


class HeldType(types.NamedTuple):
    """A NamedTuple argument that only the first call unpacks. Unpacking is most of a short call's cost."""

    def __init__(self, plain: Any) -> None:
        super().__init__(plain.types, plain.instance_class)
        self.plain, self.name, self._size = plain, f"Held{plain.name}", 0

    def hold(self, value: Any, context: Any) -> tuple[int, Any, np.ndarray]:
        """What to pass in place of `value`: it comes with room for a flag and its unpacked form."""
        self._size = self._size or context.get_abi_sizeof(context.get_value_type(self))
        room = np.zeros(2 + self._size // 8, np.int64)
        return room.ctypes.data, value, room


register_model(HeldType)(models.TupleModel)


@unbox(HeldType)
def _unbox_held(kind: HeldType, holder: Any, c: Any) -> Any:
    builder, layout = c.builder, llvm.LiteralStructType([cgutils.intp_t, c.context.get_value_type(kind)])
    room = builder.bitcast(c.pyapi.long_as_voidptr(c.pyapi.tuple_getitem(holder, 0)), layout.as_pointer())
    flag, unpacked = (cgutils.gep_inbounds(builder, room, 0, k) for k in (0, 1))
    with builder.if_then(cgutils.is_null(builder, builder.load(flag)), likely=False):
        builder.store(c.unbox(kind.plain, c.pyapi.tuple_getitem(holder, 1)).value, unpacked)
        builder.store(cgutils.intp_t(1), flag)
    return NativeValue(builder.load(unpacked))


def expose_marked() -> None:
    for definition in MARKED:
        members = vars(definition).items() if isinstance(definition, type) else [("", definition)]
        for name, member in members:
            if inspect.isfunction(member) and not name.startswith("_") and member not in _exposed:
                expose(member)


def expose(function: Callable[..., Any], **checks: Any) -> None:
    """Let compiled code call a function, alone or as a method."""
    _exposed.add(function)
    options = INLINED | {"jit_options": INLINED["jit_options"] | checks}
    overload(function, **options)(functools.wraps(function)(lambda *arguments, **keywords: function))

    @lower_builtin((function, "method"), types.VarArg(types.Any))
    def call_as_method(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = context.typing_context.resolve_value_type(function)
        exact = target.get_call_type(context.typing_context, signature.args, {})
        compiled = context.get_function(target, exact)
        context.add_linking_libs(getattr(compiled, "libs", ()))
        if len(arguments) < len(signature.args):  # numba passes no receiver that is an empty tuple
            arguments = [context.get_constant_null(signature.args[0]), *arguments]
        casts = zip(arguments, signature.args, exact.args, strict=True)
        return compiled(builder, [context.cast(builder, *cast) for cast in casts])


@infer_getattr
class _Methods(AttributeTemplate):
    """Finds a portable class's own method. `overload_method` allows one signature for each name."""

    key = types.BaseTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        function = vars(getattr(owner, "instance_class", tuple)).get(name)
        if function not in _exposed:
            return None

        class Method(AbstractTemplate):
            key = (function, "method")

            def generic(self, arguments: Any, keywords: Any) -> Any:
                target = self.context.resolve_value_type(function)
                return target.get_call_type(self.context, (owner, *arguments), keywords).as_method()

        return types.BoundFunction(Method, owner)
