"""Everything that the project takes from numba's private modules. Check these first on a new numba."""

from llvmlite import ir as llvm
from numba.core import cgutils, ir, serialize
from numba.core.caching import FunctionCache
from numba.core.callconv import CPUCallConv
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.cpu import CPUContext
from numba.core.errors import TypingError
from numba.core.lowering import Lower
from numba.core.rewrites import Rewrite, register_rewrite
from numba.core.typed_passes import NativeLowering
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.np.random.generator_core import next_uint32
from numba.np.random.random_methods import bounded_lemire_uint64, buffered_bounded_lemire_uint32
from numba.np.unsafe.ndarray import to_fixed_tuple
