"""Bounds of integers in terms of the launch, each with the clauses under which it holds."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from math import isinf

from tritonir.analysis.addresses.terms import Lanes, is_division, lane_steps
from tritonir.analysis.flow.loops import compares_signed, increments, loop_bounds, loop_of_counter
from tritonir.analysis.integers.facts import Axes, source_axes, subject_of
from tritonir.analysis.integers.ranges import RangesGiven
from tritonir.analysis.launch.bounds import (
    EXACT_RULES,
    NARROW_RANGE,
    RING_RULES,
    SHIFT_RULES,
    ZERO,
    Bounds,
    floor_quotient,
    is_vague,
)
from tritonir.dialects import moves_elements
from tritonir.dialects.flow import Channel
from tritonir.ir import IntType, Operation, Value, i64
from tritonir.launches import polynomials
from tritonir.launches.polynomials import (
    GRID_AXES,
    Polynomial,
    Symbol,
    floor_divide,
    maximum,
    signs_needed,
)
from tritonir.semantics.ranges import Range, signed_limits

_DEEPEST = 60


class LaunchBounds:
    """`bounds.of(value)` bounds an integer by polynomials in the arguments and the grid.

    The answer is for the lanes on which the facts of `ranges` hold, such as those that a mask lets
    through. Where no polynomial is found, it is the value's numeric range.
    """

    def __init__(self, ranges: RangesGiven, outer: LaunchBounds | None = None) -> None:
        self._given = ranges
        self._ranges = ranges.ranges
        self.everywhere = outer or self
        self._unwrapped: dict[tuple[Value, Axes], Bounds] = {}
        self._actual: dict[tuple[Value, Axes], Bounds] = {}
        self._lanes: dict[tuple[Lanes, Axes], Bounds | None] = {}
        self._depth = 0
        self._is_hypothesis = False

    def given(self, ranges: RangesGiven) -> LaunchBounds:
        return LaunchBounds(ranges, self.everywhere) if ranges.facts.relations else self

    def limits(self, symbol: Symbol) -> tuple[int, int]:
        """What a kernel's arguments and last program ids are known to be with no guard."""
        if symbol.kind == "argument":
            return self._ranges[self._ranges.function.arguments[symbol.number]][1:3]
        if symbol.kind != "last_program":
            return polynomials.any_launch(symbol)
        count = self._ranges.grid_range(GRID_AXES[symbol.number])
        return count.smin - 1, count.smax - 1

    def of(self, value: Value, axes: Axes = None) -> Bounds:
        """Bounds of the value as the kernel computes it."""
        if (value, axes) not in self._actual:
            numeric = self._actual[value, axes] = self._numeric(value, axes)
            found = self._congruent(value, axes)
            if found[:2] != numeric[:2] and self._may_wrap(value):
                needs = found.within(*signed_limits(self._ranges[value].bits))
                found = numeric if needs is None else found.needing(needs)
            self._actual[value, axes] = self._compared(value, axes, found)
        return self._actual[value, axes]

    def _may_wrap(self, value: Value) -> bool:
        """Other ops are bounded from their operands' true values."""
        subject, _ = subject_of(value, None)
        if isinstance(subject, str):
            return False
        if subject.op is None or subject.op.regions:
            return self._ranges.flow.channel(subject) is not None
        return subject.op.name not in EXACT_RULES and subject.op.name != "arith.select"

    def _numeric(self, value: Value, axes: Axes) -> Bounds:
        return Bounds.between(*self._given.of(value, axes)[1:3])

    def _compared(self, value: Value, axes: Axes, found: Bounds) -> Bounds:
        """Tighten a side that the data alone decides, as in `index < n`."""
        for predicate, other, other_axes in self._given.facts.about(
            value, axes if value.type.shape else ()
        ):
            if predicate in ("slt", "sle") and is_vague(found.high):
                limit = self.of(other, other_axes)
                found = Bounds(
                    found.low, limit.high - (predicate == "slt"), found.needs | limit.needs
                )
        return found

    def _congruent(self, value: Value, axes: Axes) -> Bounds:
        """Bounds of a number equal to the value modulo its width, so sums and products may wrap."""
        if (value, axes) not in self._unwrapped:
            known = self._given.of(value, axes)
            found = self._unwrapped[value, axes] = Bounds.between(known.smin, known.smax)
            if known.smax - known.smin >= NARROW_RANGE and self.everywhere._depth < _DEEPEST:
                self.everywhere._depth += 1
                derived = self._derive(value, axes, known)
                self.everywhere._depth -= 1
                if derived and derived.is_manageable:
                    found = derived
            self._unwrapped[value, axes] = found
        return self._unwrapped[value, axes]

    def _summand(self, value: Value, axes: Axes) -> Bounds:
        is_compared = self._given.facts.about(value, axes if value.type.shape else ())
        return self.of(value, axes) if is_compared else self._congruent(value, axes)

    def _derive(self, value: Value, axes: Axes, known: Range) -> Bounds | None:
        if value.owner is self._ranges.function.body.entry:
            symbol = polynomials.argument(value.index)
            is_launch_integer = isinstance(value.type, IntType) and known.bits <= i64.bits
            return Bounds(symbol, symbol) if is_launch_integer else None
        loop, channel = loop_of_counter(value), self._ranges.flow.channel(value)
        if (loop or channel) and (self is not self.everywhere or axes is not None):
            return self.everywhere._congruent(value, None)  # It was made under other facts.
        if loop:
            return self._counter(loop)
        if channel:
            return self._arriving(channel, value)
        op = value.op
        if op is None:
            return None
        if moves_elements(op) or op.name == "arith.trunci":
            inner = source_axes(op, axes) if moves_elements(op) else axes
            return self._summand(op.operands[0], inner)
        if op.name in ("tt.get_program_id", "tt.get_num_programs"):
            last = polynomials.last_program(GRID_AXES.index(op.attr("axis")))
            return Bounds(ZERO, last) if "_id" in op.name else Bounds(last + 1, last + 1)
        if op.name in RING_RULES:
            return RING_RULES[op.name](*(self._summand(item, axes) for item in op.operands))
        if op.name == "arith.select":
            return self.of(op.operands[1], axes).hull(self.of(op.operands[2], axes))
        if op.name in EXACT_RULES:
            return EXACT_RULES[op.name](*(self.of(operand, axes) for operand in op.operands))
        if op.name in ("arith.shli", "arith.shrsi", "arith.shrui"):
            amount = self._given.of(op.operands[1], axes).value
            if amount is not None and 0 <= amount < known.bits - 1:
                power = Bounds.between(1 << amount, 1 << amount)
                return SHIFT_RULES[op.name](self.of(op.operands[0], axes), power)
        return None

    def _counter(self, loop: Operation) -> Bounds | None:
        start, stop, step = (self.of(bound) for bound in loop_bounds(loop))
        signs = signs_needed(step.low)
        if signs is None or not compares_signed(loop):
            return None
        return Bounds(start.low, stop.high - 1, start.needs | stop.needs | step.needs | signs)

    def _repeated(self, loop: Operation, start: Bounds, step: Bounds) -> Bounds | None:
        """`start` plus `step` for each of up to all the loop's trips."""
        counter = self._counter(loop)
        if counter is None:
            return None
        stride = self.of(loop_bounds(loop)[2]).low
        trips = floor_divide(maximum(counter.high - counter.low + stride, ZERO), stride)
        if not stride.constant:
            trips += 1  # A stride whose bound is zero is at least one.
        total = Bounds(ZERO, trips, counter.needs).times(step)
        # With no trips, the bounds of a step that depends on the counter are meaningless.
        return start.plus(total if step.low == step.high else total.hull(Bounds(ZERO, ZERO)))

    def _arriving(self, channel: Channel, receiver: Value) -> Bounds | None:
        if (steps := increments(channel)) is not None and channel.for_loop:
            added = [self._congruent(v, None) for _, v in steps]
            signed = [
                b if sign > 0 else b.negated() for (sign, _), b in zip(steps, added, strict=True)
            ]
            step = reduce(Bounds.plus, signed, Bounds.between(0, 0))
            return self._repeated(
                channel.for_loop, self._congruent(channel.incoming[0], None), step
            )
        if (
            channel.cyclic
            and not self._is_hypothesis
            and (rising := self._rising(channel, receiver))
        ):
            return rising
        return reduce(Bounds.hull, self._sent(channel, receiver))

    def _sent(self, channel: Channel, receiver: Value) -> list[Bounds]:
        sent = zip(channel.incoming, self._ranges.sent_facts(channel, receiver), strict=True)
        return [self.given(self._ranges.given(facts)).of(value) for value, facts in sent]

    def _rising(self, channel: Channel, receiver: Value) -> Bounds | None:
        """By induction, for a counter such as a `while` loop's that never falls below its start."""
        start, carried = self.of(channel.incoming[0]), channel.receivers[0]
        most = signed_limits(self._ranges[carried].bits)[1]
        trial = LaunchBounds(self._given)
        trial._is_hypothesis, trial._depth = True, self._depth
        hypothesis = Bounds(start.low, Polynomial.of(most), start.needs)
        trial._actual[carried, None] = trial._unwrapped[carried, None] = hypothesis
        found = start
        for again in trial._sent(channel, receiver)[1:]:
            signs = Bounds(again.low - start.low, again.high, again.needs).keeping_sign()
            if signs is None or is_vague(again.high):
                return None
            found = Bounds(start.low, maximum(found.high, again.high), found.needs | signs)
        return found

    def of_lanes(self, lanes: Lanes | None, axes: Axes = None) -> Bounds | None:
        if lanes is None:
            return Bounds.between(0, 0)
        if (lanes, axes) not in self._lanes:
            low, high = lanes.span
            found = None if isinf(high - low) else Bounds.between(int(low), int(high))
            self._lanes[lanes, axes] = found
            if self.everywhere._depth < _DEEPEST:
                self.everywhere._depth += 1
                derived = self._derive_lanes(lanes, axes)
                self.everywhere._depth -= 1
                if derived and derived.is_manageable:
                    self._lanes[lanes, axes] = derived
        return self._lanes[lanes, axes]

    def _derive_lanes(self, lanes: Lanes, axes: Axes) -> Bounds | None:
        kind, number = lanes.kind, lanes.number
        if kind == "value" and lanes.value:
            return self.of(lanes.value, axes)
        if kind == "merge":
            is_plain = self is self.everywhere and axes is None
            return self._merged_lanes(lanes) if is_plain else self.everywhere.of_lanes(lanes)
        parts = self._all_of(lanes.operands, lanes.operand_axes(axes))
        if not parts:
            return None
        first, constant = parts[0], Bounds.between(number, number)
        if kind in ("add", "plus"):
            return first.plus(parts[1] if kind == "add" else constant)
        if kind in ("times", "scale"):
            return first.times(self.of(lanes.value, axes) if lanes.value else constant)
        if kind == "shift":
            fits = first.within(*signed_limits(32))
            power = Bounds.between(1 << number, 1 << number)
            return None if fits is None else floor_quotient(first.needing(fits), power)
        if kind == "relative" and lanes.site and is_division(lanes.site):
            divisor = self.of(lanes.site.operands[1], axes)
            if (signs := divisor.keeping_sign()) is None:
                return Bounds(-first.high, first.high, first.needs)
            return Bounds(ZERO, floor_divide(first.high, divisor.low) + 1, first.needs | signs)
        if kind == "relative":
            return Bounds(ZERO, first.high, first.needs)
        return reduce(Bounds.hull, parts)

    def _all_of(self, terms: Iterable[object], axes: Axes) -> list[Bounds] | None:
        each = [self.of_lanes(term if isinstance(term, Lanes) else None, axes) for term in terms]
        return None if None in each else [bounds for bounds in each if bounds]

    def _merged_lanes(self, lanes: Lanes) -> Bounds | None:
        merge = lanes.merge
        assert merge is not None
        steps, loop = lane_steps(merge), merge.channel.for_loop
        if steps is not None and loop:
            parts = self._all_of([merge.incoming[0], *steps], None)
            if parts is None:
                return None
            return self._repeated(
                loop, parts[0], reduce(Bounds.plus, parts[1:], Bounds.between(0, 0))
            )
        parts = self._all_of(merge.incoming, None)
        return reduce(Bounds.hull, parts) if parts else None
