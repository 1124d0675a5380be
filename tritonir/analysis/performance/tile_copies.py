"""What a copy by TMA, NVIDIA's copy engine, costs: it moves one row of its box at a time."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from tritonir.ir import Module, Operation, Value, bit_width
from tritonir.layouts import LayoutError, NvmmaShared, layout_of, tiling

__all__ = ["TileCopy", "tile_copies"]

LINE_BYTES = 128
_LONGEST_BOX = 256
_LOADS = ("ttng.async_tma_copy_global_to_local", "ttng.async_tma_gather")
_STORES = ("ttng.async_tma_copy_local_to_global", "ttng.async_tma_reduce", "ttng.async_tma_scatter")


class TileCopy(NamedTuple):
    """Counts are for one CTA. A row of the box is as wide as the swizzle, if there is one.

    A swizzle only reorders a row within itself, so a copy has no bank conflicts. But a row of less
    than a cache line takes a request, and so a cycle, all the same.
    """

    op: Operation
    buffer: Value
    size: int
    row_bytes: int

    @property
    def cycles(self) -> int:
        return self.size // min(self.row_bytes, LINE_BYTES)

    @property
    def ideal_cycles(self) -> int:
        return max(1, self.size // LINE_BYTES)


def tile_copies(module: Module) -> Iterator[TileCopy]:
    for op in module.walk(*_LOADS, *_STORES):
        buffer = op.operand("result" if op.name in _LOADS else "src")
        try:
            layout = buffer and layout_of(buffer.type)
        except LayoutError:
            continue
        if buffer and isinstance(layout, NvmmaShared):
            shape = tiling.shape_per_cta(buffer.type.shape, layout.cga)
            element = max(8, bit_width(buffer.type) or 8) // 8
            row = min(shape[0 if layout.transposed else -1], _LONGEST_BOX) * element
            swizzle = layout.swizzle_bytes // (2 if layout.fp4_padded else 1)
            yield TileCopy(op, buffer, prod(shape) * element, min(row, swizzle or row))
