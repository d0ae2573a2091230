"""Code that is written once, and runs both interpreted and compiled. Importing this loads no numba."""

from sarsa_envs.portable.kernel import Kernel
from sarsa_envs.portable.marks import (
    Fixed,
    NotPortable,
    PerRun,
    PerStream,
    in_registers,
    portable,
    row_of,
    unrolled,
)

__all__ = [
    "Fixed",
    "Kernel",
    "NotPortable",
    "PerRun",
    "PerStream",
    "in_registers",
    "portable",
    "row_of",
    "unrolled",
]
