"""Keeps LLVM from spending registers where a masked store no longer ends a basic block.

With the branch gone, its scheduler interleaves the arithmetic behind all of a thread's stored
elements. In a loop of wide stores that has doubled the registers and halved the occupancy.
"""

from __future__ import annotations

from collections.abc import Iterable

from tritonir.analysis.flow.loops import is_in_loop
from tritonir.ir import Function, Module, Operation
from tritonir.rewrite import Builder

# With fewer, the barrier cost occupancy about as often as it saved some.
_FEWEST_ELEMENTS_PER_THREAD = 16
_CDNA_WARP_SIZE = 64


def fence_wide_stores(module: Module, function: Function, buffer_ops: Iterable[Operation]) -> None:
    """Put a scheduling barrier, which is no instruction, where such a store's branch was."""
    fewest = module.attr("ttg.num-warps", 1) * _CDNA_WARP_SIZE * _FEWEST_ELEMENTS_PER_THREAD
    stores = [
        op
        for op in buffer_ops
        if op.name == "amdg.buffer_store"
        and op.operand("mask")
        and op.operands[0].type.element_count >= fewest
        and is_in_loop(op)
    ]
    # Matrix kernels have schedules of Triton's own making.
    if stores and not function.walk("tt.dot", "tt.dot_scaled"):
        fence(stores)


def fence(ops: Iterable[Operation]) -> None:
    for op in ops:
        Builder.before(op).op("rocdl.sched.barrier", attributes={"mask": "none"})
