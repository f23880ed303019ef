"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic


def compiled(fastmath: Any = False, **options: Any) -> Callable[[Any], Any]:
    """Compile a function on first use, and keep the machine code for later processes.

    Numba stores it beside the source or, if that is read-only, in the user's cache. Where neither
    can be written, each process compiles for itself.
    """

    def decorate(function: Any) -> Any:
        try:
            return njit(function, cache=True, nogil=True, fastmath=fastmath, **options)
        except RuntimeError:
            return njit(function, nogil=True, fastmath=fastmath, **options)

    return decorate


@intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    """In compiled code, start to load the memory at an address. It changes no result."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.PointerType(ir.IntType(8)), ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], form)
        to_read, to_keep, as_data = number(0), number(3), number(1)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), to_read, to_keep, as_data])

    return types.void(types.uintp), emit
