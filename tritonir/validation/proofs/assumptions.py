"""The words for all that a proof takes for granted."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.ir import Function

HINTS_HOLD = "the original's hints, such as `tl.multiple_of`, are true"
SHORT_VECTORS = "Triton makes no vector longer than the divisibility of its offsets"
ZERO_LANES = "a masked lane of a load with no `other` is zero, as both back ends make it"
STRADDLING = (
    "no buffer op of the original reaches the last 14 bytes of its range, where the hardware's"
    " answer depends on the vector width"
)


def of_launches(kernel: Function) -> Iterator[str]:
    """What makes a launch of the original legal."""
    if any(map(kernel.argument_attributes, range(len(kernel.arguments)))):
        yield "the arguments are as the original's tt.divisibility and tt.pointer_range marks say"
    if (kernel.op.module or kernel).walk("llvm.intr.assume", "tt.assert"):
        yield "the original's assumes and assertions are true"
    yield "each access of the original stays in the storage of the argument that it starts from"
    yield "pointers are aligned to their elements and under 2^60, and storages under 2^56 bytes"
    yield "the original ends, never divides by zero, and overflows no loop counter"
    yield "no other program writes what a plain load reads, unless an atomic or a barrier orders it"
    yield "Triton compiles both kernels rightly: the proof is of the IR"
