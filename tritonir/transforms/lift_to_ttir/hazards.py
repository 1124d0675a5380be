"""Whether a loop's loads may run in another iteration than the one that they are written in."""

from __future__ import annotations

from collections.abc import Callable

from tritonir import dialects
from tritonir.analysis.flow.origins import PointerOrigins
from tritonir.ir import Operation

Origins = Callable[[Operation], PointerOrigins]
"""Gives those of a `tt.func`."""
BARRIERS = ("gpu.barrier", "ttg.barrier", "ttg.local_barrier")
_HARMLESS = ("scf.for", "scf.if", "scf.while", "llvm.intr.assume", "tt.assert", "tt.print")


def _ordering_ops(op: Operation) -> list[Operation]:
    return [
        inner
        for inner in op.walk()
        if inner.name not in _HARMLESS
        and not (dialects.is_terminator(inner) or dialects.is_removable(inner))
    ]


def orders_memory(op: Operation) -> bool:
    """Whether a load could see something else on the other side of this op."""
    return bool(_ordering_ops(op))


def loads_may_move(loop: Operation, arguments_are_apart: bool, origins_in: Origins) -> bool:
    """True if the loop only reads, or if it stores through other arguments than it loads from.

    The second takes different arguments not to overlap, which is for the caller to say: a loop
    that was pipelined, or that asks to be, relies on it already.
    """
    writes = _ordering_ops(loop)
    if not writes:
        return True
    if not arguments_are_apart or any(op.name != "tt.store" for op in writes):
        return False
    origins = origins_in(next(op for op in loop.ancestors() if op.name == "tt.func"))
    written = [origins.arguments(op.operands[0]) for op in writes]
    read = [origins.arguments(op.operands[0]) for op in loop.walk("tt.load")]
    return all(one and other and one.isdisjoint(other) for one in written for other in read)
