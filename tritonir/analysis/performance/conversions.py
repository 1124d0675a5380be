"""How far each `ttg.convert_layout` has to move its data."""

from __future__ import annotations

from typing import NamedTuple

from tritonir.ir import Module, Operation, bit_width
from tritonir.layouts import Conversion, DistributedLayout, LayoutError, layout_of
from tritonir.layouts.base import MAX_VECTOR_BITS

__all__ = ["LayoutConversion", "layout_conversions"]


class LayoutConversion(NamedTuple):
    """`cost` is None where a layout is unknown.

    Through memory, vectors have at least `vector_bits`: the registers that both layouts have in
    common. Triton builds a swizzle for each such conversion, and may widen one side further.
    """

    op: Operation
    cost: Conversion | None
    vector_bits: int | None = None


def layout_conversions(module: Module) -> list[LayoutConversion]:
    return list(map(_conversion, module.walk("ttg.convert_layout")))


def _conversion(op: Operation) -> LayoutConversion:
    shape = op.result.type.shape
    try:
        source, result = layout_of(op.operands[0].type), layout_of(op.result.type)
        if not (isinstance(source, DistributedLayout) and isinstance(result, DistributedLayout)):
            return LayoutConversion(op, None)
        cost = source.conversion_to(result, shape)
    except LayoutError:
        return LayoutConversion(op, None)
    if cost in (Conversion.FREE, Conversion.WARP):
        return LayoutConversion(op, cost)
    before, after = (set(each.to_linear(shape).columns("register")) for each in (source, result))
    bits = max(8, bit_width(op.result.type) or 8) << len(before & after - {0})
    return LayoutConversion(op, cost, min(bits, MAX_VECTOR_BITS))
