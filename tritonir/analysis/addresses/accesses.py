"""The ops that reach global memory through a tensor of pointers, and whether an address fits."""

from __future__ import annotations

from math import isinf
from typing import NamedTuple

from tritonir.analysis.addresses.splits import Split
from tritonir.analysis.addresses.terms import Lanes, Span, Uniform, span_given
from tritonir.analysis.integers.facts import Axes, own_axes
from tritonir.analysis.integers.ranges import Ranges, RangesGiven
from tritonir.dialects import access_of
from tritonir.ir import Function, Operation, Value, i64

# Moving the base by a multiple of this many elements keeps every vector's alignment.
_ALIGNED_SHIFT = 16


class Access(NamedTuple):
    """A load, store, atomic or copy that has a pointer for each lane."""

    op: Operation
    pointers: Value
    writes: bool

    @property
    def axes(self) -> Axes:
        return own_axes(self.pointers)

    def on_active_lanes(self, ranges: Ranges) -> RangesGiven:
        mask, facts = self.op.operand("mask"), ranges.facts_at(self.op)
        return ranges.given(facts.knowing([mask]) if mask else facts)


def accesses_of(function: Function) -> list[Access]:
    return [access for op in function.walk() if (access := pointer_access(op))]


def pointer_access(op: Operation) -> Access | None:
    found = access_of(op)
    return Access(op, found.address, found.writes) if found and found.is_through_pointers else None


def offset_span(split: Split, active: RangesGiven | None, access: Access) -> Span:
    """Bounds on the offsets: of the active lanes, or with no `active`, of all."""
    if split.lanes is None:
        return 0, 0
    return span_given(split.lanes, active, access.axes) if active else split.lanes.span


def moved_into(split: Split, span: Span, allowed: tuple[int, int], access: Access) -> Split | None:
    """The split, with its base moved by a constant if need be, so that offsets are `allowed`."""
    (low, high), (least, most) = span, allowed
    if least <= low and high <= most:
        return split
    if isinf(low):
        return None
    shift = int(low) // _ALIGNED_SHIFT * _ALIGNED_SHIFT
    return shifted(split, shift, access) if high - shift <= most else None


def shifted(split: Split, elements: int, access: Access) -> Split:
    """The same addresses from a base that is `elements` further on."""
    base, lanes, op = split.uniform, split.lanes, access.op
    assert base is not None and lanes is not None
    step = Uniform.constant(elements, i64, op)
    return split._replace(
        uniform=Uniform("tt.addptr", base.type, (base, step), op),
        lanes=Lanes("plus", lanes.type, (lanes,), op, number=-elements),
    )
