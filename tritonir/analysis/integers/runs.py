"""Contiguity, divisibility and constancy along each axis, as far as they can be proved.

`axis_info.py` says what Triton will assume. This believes no hint, and allows for overflow and for
negative dividends, so a pass may rely on it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.axis_rules import (
    RULES,
    Axis,
    AxisInfo,
    Rule,
    folded,
    only_constancy,
    per_axis,
    step_of,
    unknown,
)
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.dialects import moves_elements
from tritonir.ir import Function, Operation, Value
from tritonir.semantics.integers import BINARY_OPS
from tritonir.semantics.ranges import signed_limits

# Triton's rules for these hold whatever the values are, as do those for moving elements.
_AS_IN_TRITON = frozenset(
    ("arith.constant", "arith.muli", "arith.select", "arith.shli", "tt.make_range")
)


class Runs(AxisAnalysis):
    """`Runs(ranges)[value]`. Integers count up modulo their width."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        super().__init__(ranges.function)

    def is_uniform(self, value: Value) -> bool:
        """Whether all its elements are equal."""
        return all(map(int.__ge__, self[value].constancy, value.type.shape))

    def _enter(self, functions: list[Function], ops: list[Operation]) -> None:
        for argument in self._ranges.function.arguments:
            mark, info = self._ranges.mark(argument, "tt.divisibility"), unknown(argument.type)
            if isinstance(mark, int) and mark > 0 and not argument.type.shape:
                info = AxisInfo((Axis(1, mark & -mark, 1),))
            self._join(argument, info)
        for block in (b for op in ops for region in op.regions for b in region.blocks[1:]):
            for argument in block.arguments:
                if self._ranges.flow.channel(argument) is None:
                    self._join(argument, unknown(argument.type))

    def _refined(self, value: Value, info: AxisInfo) -> AxisInfo:
        if not integer_bits(value):
            return info
        known = self._ranges[value]
        if known.value is not None:
            return AxisInfo((), known.value).normalized(value.type)
        least = known.divisor
        return AxisInfo(tuple(a._replace(divisibility=max(a[1], least)) for a in info.axes))

    def _rule_for(self, op: Operation) -> Rule | None:
        if op.name in _AS_IN_TRITON or moves_elements(op):
            return RULES.get(op.name)
        if own := _RULES.get(op.name):
            return partial(own, self)
        return _elementwise if op.name in BINARY_OPS else None

    def _sum(self, op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
        step = step_of(op.result.type)
        if op.name == "tt.addptr":
            right = self._widened(op.operands[1], right, signed=True)

        def total(a: Axis, b: Axis) -> Axis:
            run = min(a.contiguity, b.constancy)
            if op.name != "arith.subi":
                run = max(run, min(a.constancy, b.contiguity))
            divisibility = min(a.divisibility_every(run, step), b.divisibility_every(run) * step)
            return Axis(run, divisibility, min(a.constancy, b.constancy))

        return per_axis(total, left, right)

    def _widened(self, value: Value, info: AxisInfo, signed: bool) -> AxisInfo:
        """A run that crosses the end of the narrow type is broken there."""
        known = self._ranges[value]
        least, most = signed_limits(known.bits)
        may_cross = known[1:3] == (least, most) if signed else known.smin < 0 <= known.smax
        if not may_cross or known.bits >= 64:
            return AxisInfo(info.axes)
        return AxisInfo(tuple(_cut(axis, min(axis.divisibility, -least)) for axis in info.axes))

    def _resize(self, op: Operation, source: AxisInfo) -> AxisInfo:
        if op.name == "arith.trunci":
            return AxisInfo(source.axes)
        return self._widened(op.operands[0], source, signed=op.name == "arith.extsi")

    def _divide(self, op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
        """An aligned run stays between two multiples of the divisor."""
        dividend = self._ranges.at(op).of(op.operands[0])
        longest = 1 << dividend.bits - 1 if dividend.smin >= 0 or "ui" in op.name else 1

        def along(a: Axis, b: Axis) -> Axis:
            run = min(a.contiguity, a.divisibility, b.constancy, b.divisibility_every(1), longest)
            constancy = min(a.constancy, b.constancy)
            if "div" in op.name:
                return Axis(constancy=max(run, constancy))
            return Axis(run, min(a.divisibility_every(run), b.divisibility_every(1)), constancy)

        return per_axis(along, left, right)

    def _low_bits(self, op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
        """A shift right drops low bits, and an `and` drops or keeps them."""
        number, bits = right.constant, integer_bits(op.result)
        if number is None or (op.name != "arith.andi" and not 0 <= number < bits):
            return _elementwise(op, left, right)
        mask = number if op.name == "arith.andi" else -1 << number

        def along(a: Axis, b: Axis) -> Axis:
            aligned = min(a.contiguity, a.divisibility, 1 << bits - 1)
            if mask & 1 and op.name == "arith.andi":
                run = min(aligned, ~mask & mask + 1 or aligned)
                return Axis(run, a.divisibility_every(run), a.constancy)
            return Axis(constancy=max(a.constancy, min(aligned, mask & -mask)))

        return per_axis(along, left, right)

    def _compare(self, op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
        """`counter < limit` changes only where the counter reaches a multiple of both divisors."""
        relation, bits = op.attr("predicate")[-2:], integer_bits(op.operands[0])
        longest = 1 if relation in ("eq", "ne") else 1 << bits - 1

        def along(a: Axis, b: Axis) -> Axis:
            run = min(a.contiguity, a.divisibility, b.constancy, b.divisibility_every(1), longest)
            return Axis(constancy=max(run, min(a.constancy, b.constancy)))

        return per_axis(along, *((right, left) if relation in ("gt", "le") else (left, right)))

    def _load(self, op: Operation, *operands: AxisInfo) -> AxisInfo:
        if op.attr("isVolatile") or op.operands[0].type.shape != op.result.type.shape:
            return unknown(op.result.type)
        runs = zip(*(info.constancy for info in operands), strict=True)
        return AxisInfo(tuple(Axis(constancy=min(run)) for run in runs))


def _cut(axis: Axis, longest: int) -> Axis:
    run = min(axis.contiguity, longest)
    return Axis(run, axis.divisibility_every(run), axis.constancy)


def _elementwise(op: Operation, left: AxisInfo, right: AxisInfo) -> AxisInfo:
    return folded(op, left, right) or per_axis(only_constancy, left, right)


_RULES: dict[str, Callable[..., AxisInfo]] = {
    **dict.fromkeys(("arith.addi", "arith.subi", "tt.addptr"), Runs._sum),
    **dict.fromkeys(("arith.extsi", "arith.extui", "arith.trunci"), Runs._resize),
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.remsi", "arith.remui"), Runs._divide),
    **dict.fromkeys(("arith.andi", "arith.shrsi", "arith.shrui"), Runs._low_bits),
    "arith.cmpi": Runs._compare,
    "tt.load": Runs._load,
}
