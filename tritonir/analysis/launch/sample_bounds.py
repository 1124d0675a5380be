"""Bounds of integers in terms of the launch, for launches like a given one.

Wherever a rule has cases, such as the sign of a factor, it takes the case of the sample and adds
a clause that says so. The bounds hold for every launch that meets the clauses.
"""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.analysis.flow.loops import compares_signed, loop_bounds, loop_of_counter
from tritonir.analysis.flow.traversal import evaluate_after_inputs
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.analysis.launch.bounds import ZERO, Bounds, Clauses
from tritonir.dialects import moves_elements
from tritonir.ir import IntType, Operation, Value
from tritonir.launches import polynomials
from tritonir.launches.polynomials import GRID_AXES, Polynomial, floor_divide, maximum, minimum
from tritonir.launches.samples import Sample
from tritonir.semantics.integers import DIVISIONS, SHIFTS, integer_op
from tritonir.semantics.ranges import signed_limits

# These give the right bits from operands that are only right modulo their width.
_RING = ("arith.addi", "arith.subi", "arith.muli", "arith.shli", "arith.trunci")
_FEW_VALUES = 16


class SampleBounds:
    """For a kernel, whose arguments are those of the launch."""

    def __init__(self, ranges: Ranges, sample: Sample) -> None:
        self._ranges, self._sample = ranges, sample
        self._congruent: dict[Value, Bounds] = {}

    def of(self, value: Value) -> Bounds:
        """Of the value as the kernel computes it, read as signed."""
        exact = self._clipped(self.congruent(value), *signed_limits(integer_bits(value)))
        return self._numeric(value) if exact is None else exact

    def congruent(self, value: Value) -> Bounds:
        """Of a whole number that equals the value modulo its width."""
        return evaluate_after_inputs(value, self._congruent, self._inputs, self._derive)

    def never_wraps(self, op: Operation) -> Clauses | None:
        """Clauses under which a sum, a product or a cast gives what it would on whole numbers."""
        operands = [self.of(operand) for operand in op.operands]
        found = self._ring(op, *operands) if op.name in _RING else operands[0]
        exact = found and self._clipped(found, *signed_limits(integer_bits(op.result)))
        return exact and exact.needs

    def within(self, value: Value, least: int, most: int) -> Clauses | None:
        """Clauses that keep the value in [least, most], if the sample meets them."""
        known = self._ranges[value]
        if least <= known.smin and known.smax <= most:
            return frozenset()
        lowest, highest = signed_limits(known.bits)
        found = self._clipped(self.congruent(value), max(least, lowest), min(most, highest))
        return found and found.needs

    def _clipped(self, found: Bounds, least: int, most: int) -> Bounds | None:
        return self._given(found, found.low - least, -found.high + most)

    def _given(self, found: Bounds, *clauses: Polynomial) -> Bounds | None:
        if any(self._sample.evaluate(clause) < 0 for clause in clauses):
            return None
        return found.needing(clause for clause in clauses if clause.constant is None)

    def _numeric(self, value: Value) -> Bounds:
        return Bounds.between(*self._ranges[value][1:3])

    def _inputs(self, value: Value) -> Sequence[Value]:
        if loop := loop_of_counter(value):
            return loop_bounds(loop)
        op = value.op
        if op and (integer_op(op.name) or moves_elements(op) or op.name == "arith.select"):
            return op.operands
        return ()

    def _derive(self, value: Value) -> Bounds:
        known = self._ranges[value]
        is_open = known.value is None and 1 < known.bits <= 64 and integer_bits(value)
        found = self._by_rule(value) if is_open else None
        if found is None or not found.is_manageable:
            return self._numeric(value)
        # Only a number that is the same in all programs is worth more than a few constants.
        is_few = known.smax - known.smin < _FEW_VALUES and found.low != found.high
        return self._numeric(value) if is_few else found

    def _by_rule(self, value: Value) -> Bounds | None:
        op = value.op
        if value.owner is self._ranges.function.body.entry:
            symbol = polynomials.argument(value.index)
            return Bounds(symbol, symbol) if isinstance(value.type, IntType) else None
        if loop := loop_of_counter(value):
            return self._counter(loop)
        if op is None:
            return None
        if op.name in ("tt.get_program_id", "tt.get_num_programs"):
            last = polynomials.last_program(GRID_AXES.index(op.attr("axis")))
            return Bounds(ZERO, last) if "_id" in op.name else Bounds(last + 1, last + 1)
        if moves_elements(op):
            return self._congruent[op.operands[0]]
        if op.name == "arith.select":
            return self.of(op.operands[1]).hull(self.of(op.operands[2]))
        if op.name in _RING:
            return self._ring(op, *(self._congruent[operand] for operand in op.operands))
        if row := integer_op(op.name):
            operands = [self.of(operand) for operand in op.operands]
            checked = [self._given(b, b.low) if row.unsigned else b for b in operands]
            return self._exact(op, *filter(None, checked)) if all(checked) else None
        return None

    def _counter(self, loop: Operation) -> Bounds | None:
        start, stop, step = map(self.of, loop_bounds(loop))
        # The larger end keeps the bounds in order, which the other rules rely on, with no trips.
        high = maximum(stop.high - 1, start.low)
        found = Bounds(start.low, high, start.needs | stop.needs | step.needs)
        return self._given(found, step.low) if compares_signed(loop) else None

    def _ring(self, op: Operation, a: Bounds, b: Bounds | None = None) -> Bounds | None:
        if b is None:
            return a
        if op.name in ("arith.addi", "arith.subi"):
            return a.plus(b if op.name == "arith.addi" else b.negated())
        factor = self._power(op) if op.name == "arith.shli" else b
        return factor and self._product(a, factor)

    def _power(self, shift: Operation) -> Bounds | None:
        amount = self._ranges[shift.operands[1]]
        is_defined = amount.value is not None and 0 <= amount.value < amount.bits
        return Bounds.between(1 << amount.smin, 1 << amount.smin) if is_defined else None

    def _product(self, a: Bounds, b: Bounds) -> Bounds | None:
        needs = a.needs | b.needs
        if a.low == a.high and b.low == b.high:
            return Bounds(a.low * b.low, a.low * b.low, needs)
        for x, y in ((a, b), (b, a), (a.negated(), b.negated()), (b.negated(), a.negated())):
            if self._sample.evaluate(y.low) < 0:
                continue
            if y.low == y.high:
                return self._given(Bounds(x.low * y.low, x.high * y.low, needs), y.low)
            if found := self._given(Bounds(x.low * y.low, x.high * y.high, needs), x.low, y.low):
                return found
        corners = [x * y for x in a[:2] for y in b[:2]]
        low = minimum(minimum(*corners[:2]), minimum(*corners[2:]))
        return Bounds(low, maximum(maximum(*corners[:2]), maximum(*corners[2:])), needs)

    def _exact(self, op: Operation, a: Bounds, b: Bounds | None = None) -> Bounds | None:
        if b is None:
            return a
        needs = a.needs | b.needs
        if op.name[:-2] in ("arith.min", "arith.max"):
            choose = minimum if "min" in op.name else maximum
            return Bounds(choose(a.low, b.low), choose(a.high, b.high), needs)
        divisor = self._power(op) if op.name in SHIFTS else b if op.name in DIVISIONS else None
        if divisor is None:
            return None
        is_single = a.low == a.high and divisor.low == divisor.high
        # Dividing by zero is undefined, so a divisor that is not negative is at least one.
        most = floor_divide(a.high, divisor.low)
        if "rem" not in op.name:
            found = Bounds(most if is_single else ZERO, most, needs)
        elif is_single:
            found = Bounds(a.low - most * divisor.low, a.low - most * divisor.low, needs)
        else:
            found = Bounds(ZERO, divisor.high - 1, needs)
        return self._given(found, a.low, divisor.low)
