"""The range of every integer in a function, by forward dataflow to a fixed point."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tritonir.analysis.flow.loops import compares_signed, increments, kernel_test, loop_bounds
from tritonir.analysis.integers import facts as conditions
from tritonir.analysis.integers.facts import NO_FACTS, Axes, Facts
from tritonir.dialects import moves_elements, view_of
from tritonir.dialects.flow import Channel, Flow
from tritonir.ir import Block, Function, IntType, Operation, Region, Value
from tritonir.semantics.integers import BINARY_OPS, CAST_OPS, result_range
from tritonir.semantics.ranges import Range, most_trips, trailing_zeros

MOST_PROGRAMS = 2**31 - 1
_ROUNDS_BEFORE_WIDENING = 2
_MOST_ROUNDS = 7
# Rounds multiply with nesting. Deeper loops get one round, from whole ranges.
_DEEPEST_ITERATED_LOOP = 3
_DEEPEST_REEVALUATION = 12
_DERIVED = BINARY_OPS.keys() | CAST_OPS.keys() | {"arith.select"}

Lookup = Callable[[Value], Range]


def integer_bits(value: Value) -> int:
    """0 for a value that is not an integer or a tensor of them."""
    scalar = value.type.scalar
    return scalar.bits if isinstance(scalar, IntType) else 0


class Ranges:
    """`ranges[value]` holds for every element, whenever the value is computed.

    It relies on the function's assumes and on the divisibility marks of a kernel's arguments.
    `is_kernel` says whether only launches enter it, and spares a search of the module for calls.
    """

    def __init__(self, function: Function, *, is_kernel: bool | None = None) -> None:
        self.function = function
        self.flow = Flow()
        self._ranges: dict[Value, Range] = {}
        self._facts: dict[Operation, Facts] = {}
        self._views: dict[Facts, RangesGiven] = {}
        self._loop_depth = 0
        self.everywhere = self.given(NO_FACTS)
        if is_kernel is None:
            is_kernel = kernel_test(function.op.module)(function)
        self._is_kernel = is_kernel
        for argument in function.arguments:
            if bits := integer_bits(argument):
                mark = self.mark(argument, "tt.divisibility")
                is_usable = isinstance(mark, int) and mark > 0 and not argument.type.shape
                zeros = trailing_zeros(mark, bits) if is_usable else 0
                self._ranges[argument] = Range.full(bits, zeros)
        self._visit_region(function.body, NO_FACTS)

    def __getitem__(self, value: Value) -> Range:
        return self._ranges.get(value) or _unvisited_range(value)

    def mark(self, argument: Value, name: str) -> Any:
        """A launch vouches for a kernel's marks. Triton infers a callee's, from hints too."""
        marks = self.function.argument_attributes(argument.index)
        return marks.get(name) if self._is_kernel else None

    def is_reachable(self, op: Operation) -> bool:
        return op in self._facts

    def facts_at(self, op: Operation) -> Facts:
        return self._facts.get(op, NO_FACTS)

    def given(self, facts: Facts) -> RangesGiven:
        if facts not in self._views:
            self._views[facts] = RangesGiven(self, facts)
        return self._views[facts]

    def at(self, op: Operation) -> RangesGiven:
        """Ranges as they are whenever `op` runs."""
        return self.given(self.facts_at(op))

    def sent_facts(self, channel: Channel, receiver: Value) -> list[Facts]:
        """What is known as each sender's value arrives."""
        found = []
        for sender in channel.senders:
            op, facts = sender.op, self.facts_at(sender.op)
            if op.name == "scf.condition":
                facts = facts.knowing([op.operands[0]], truth=receiver.op is None)
            elif op.name == "cf.cond_br" and op.successors[0] is not op.successors[1]:
                facts = facts.knowing([op.operands[0]], truth=op.successors[0] is receiver.owner)
            found.append(facts)
        return found

    def grid_range(self, axis: str) -> Range:
        """The number of programs on an axis, by the assumes on entry, if every program enters."""
        first = self.function.body.entry.first
        relations = self.facts_at(first).relations if first else {}
        count, last = Range(32, 1, MOST_PROGRAMS), Range(32, 0, MOST_PROGRAMS - 1)
        for predicate, other, _ in relations.get((f"tt.get_num_programs {axis}", ()), ()):
            count = count.given(predicate, self[other])
        for predicate, other, _ in relations.get((f"tt.get_program_id {axis}", ()), ()):
            last = last.given(predicate, self[other])
        return count.clipped(1, last.smax + 1)

    def most_trips(self, loop: Operation) -> int | None:
        if not compares_signed(loop):
            return None
        facts = self.facts_at(loop)
        return most_trips(*(self._refined(bound, facts) for bound in loop_bounds(loop)))

    def _refined(self, value: Value, facts: Facts) -> Range:
        found = self[value]
        if facts.relations:
            for predicate, other, _ in facts.about(value, None if value.type.shape else ()):
                found = found.given(predicate, self[other])
        return found

    def _visit_region(self, region: Region, facts: Facts) -> None:
        if len(region.blocks) == 1:
            self._visit_block(region.entry, facts)
        elif region.blocks:
            self._visit_blocks(region, facts)

    def _visit_block(self, block: Block, facts: Facts) -> Facts:
        """Returns what is known at the block's end."""
        ranges = self._ranges
        for position, stretch in enumerate(_stretches(block)):
            assumed = [op.operands[0] for op in stretch if op.name == "llvm.intr.assume"]
            facts = facts.knowing(assumed)
            if facts.relations and position == 0:
                for argument in filter(integer_bits, block.arguments):
                    ranges[argument] = self._refined(argument, facts)
            lookup = self._lookup(facts)
            for op in stretch:
                self._facts[op] = facts
                if op.regions:
                    self._visit_nested(op, facts)
                    continue
                for result in op.results:
                    if bits := integer_bits(result):
                        ranges[result] = evaluate(op, bits, lookup)
                        if facts.relations:
                            ranges[result] = lookup(result)
        return facts

    def _lookup(self, facts: Facts) -> Lookup:
        return (lambda value: self._refined(value, facts)) if facts.relations else self.__getitem__

    def _visit_nested(self, op: Operation, facts: Facts) -> None:
        if op.name == "scf.if":
            for region, truth in zip(op.regions, (True, False), strict=False):
                self._visit_region(region, facts.knowing([op.operands[0]], truth))
        elif op.name == "scf.for":
            self._visit_for(op, facts)
        elif op.name == "scf.while":
            self._visit_while(op, facts)
        else:
            for region in op.regions:
                self._receive(region.entry.arguments if region.blocks else [])
                self._visit_region(region, facts)
        self._receive(op.results)

    def _visit_for(self, loop: Operation, facts: Facts) -> None:
        body = loop.regions[0].entry
        counter, (start, stop, _) = body.arguments[0], loop_bounds(loop)
        is_signed = integer_bits(counter) and compares_signed(loop)
        # Constant bounds say nothing new, and facts cost time at every value in the body.
        tells_more = is_signed and self[stop].smin <= self[start].smin
        inside = facts.knowing_greater(stop, start) if tells_more else facts

        def visit() -> None:
            if is_signed:
                bounds = (self._refined(bound, facts) for bound in loop_bounds(loop))
                self._ranges[counter] = _counter_range(*bounds)
            self._visit_block(body, inside)

        self._settle(loop.regions, body.arguments[1:], visit)

    def _visit_while(self, loop: Operation, facts: Facts) -> None:
        before, after = (region.entry for region in loop.regions)

        def visit() -> None:
            at_test = self._visit_block(before, facts)
            self._receive(after.arguments)
            self._visit_block(after, at_test.knowing([before.terminator.operands[0]]))

        self._settle(loop.regions, before.arguments, visit)

    def _visit_blocks(self, region: Region, facts: Facts) -> None:
        predecessors = self.flow.predecessors(region)
        order = {block: index for index, block in enumerate(predecessors)}
        headers = {
            block
            for block, edges in predecessors.items()
            if any(branch.block and order[branch.block] >= order[block] for branch, _ in edges)
        }

        def visit() -> None:
            after_entry = self._visit_block(region.entry, facts)
            for block, edges in list(predecessors.items())[1:]:
                known = after_entry
                if len(edges) == 1:
                    branch, index = edges[0]
                    known = self.facts_at(branch)
                    if branch.name == "cf.cond_br":
                        known = known.knowing([branch.operands[0]], truth=index == 0)
                if block not in headers:
                    self._receive(block.arguments)
                self._visit_block(block, known)

        carried = [value for block in predecessors if block in headers for value in block.arguments]
        self._settle((region,), carried, visit, first_round_is_blind=True)

    def _receive(self, values: list[Value]) -> None:
        for value in filter(integer_bits, values):
            if channel := self.flow.channel(value):
                self._ranges[value] = self._arriving(channel, value)

    def _arriving(self, channel: Channel, receiver: Value, senders: int | None = None) -> Range:
        sent = zip(channel.incoming, self.sent_facts(channel, receiver), strict=True)
        first, *others = (self._refined(value, facts) for value, facts in list(sent)[:senders])
        for other in others:
            first = first.join(other)
        return first

    def _settle(
        self,
        regions: tuple[Region, ...],
        carried: list[Value],
        visit: Callable[[], None],
        first_round_is_blind: bool = False,
    ) -> None:
        """Visit a loop until the ranges assumed for its carried values hold for the next trip."""
        channels = {v: c for v in filter(integer_bits, carried) if (c := self.flow.channel(v))}
        if not channels or self._loop_depth >= _DEEPEST_ITERATED_LOOP:
            visit()
            return
        self._loop_depth += 1
        if first_round_is_blind:
            visit()  # The values that enter a loop of blocks are computed inside the same region.
        assumed = {value: self._arriving(channel, value, 1) for value, channel in channels.items()}
        starts = [bound for start in assumed.values() for bound in (start.smin, start.smax)]
        for round_ in range(_MOST_ROUNDS + 1):
            self._forget(regions)
            self._ranges.update(assumed)
            visit()
            grown = {v: assumed[v].join(self._next_trip(channels[v], v)) for v in assumed}
            if grown == assumed:
                break
            if round_ >= _ROUNDS_BEFORE_WIDENING:
                # Values that close in on each other, as in a binary search, stop at their starts.
                stops = starts if round_ == _ROUNDS_BEFORE_WIDENING else ()
                grown = {value: assumed[value].widened(grown[value], stops) for value in assumed}
            assumed = grown if round_ < _MOST_ROUNDS - 1 else {}
        self._loop_depth -= 1

    def _forget(self, regions: tuple[Region, ...]) -> None:
        # An assume may compare with a value further down, which must not be the last round's.
        for region in regions:
            for block in region.blocks:
                if block is not self.function.body.entry:
                    for argument in block.arguments:
                        self._ranges.pop(argument, None)
                for op in block:
                    self._forget(op.regions)
                    for result in op.results:
                        self._ranges.pop(result, None)

    def _next_trip(self, channel: Channel, carried: Value) -> Range:
        """A range for a carried value. It holds if it is within the one that was assumed."""
        loop, steps = channel.for_loop, increments(channel)
        trips = self.most_trips(loop) if loop else None
        if steps is None or trips is None:
            return self._arriving(channel, carried)
        start = self._arriving(channel, carried, 1)
        signed = [sorted((sign * self[v].smin, sign * self[v].smax)) for sign, v in steps]
        repeats = max(trips - 1, 0)
        low = start.smin + repeats * min(0, sum(least for least, _ in signed))
        high = start.smax + repeats * max(0, sum(most for _, most in signed))
        zeros = min([start.zeros, *(self[value].zeros for _, value in steps)])
        return Range.wrapping(start.bits, low, high, zeros)


class RangesGiven:
    """Ranges that are tighter because of some facts, such as a mask's or a branch's test.

    They hold only on the lanes where the facts do. Each is worked out when it is asked for.
    """

    def __init__(self, ranges: Ranges, facts: Facts) -> None:
        self.ranges = ranges
        self.facts = facts
        self._known: dict[tuple[Value, Axes], Range] = {}
        # Most masks only compare two values that could be anything, which is not worth a search.
        self.is_tighter = any(
            _is_telling(predicate, ranges[other])
            for relations in facts.relations.values()
            for predicate, other, _ in relations
        )

    def of(self, value: Value, axes: Axes = None, depth: int = 0) -> Range:
        found = self.ranges[value]
        if not self.is_tighter or depth > _DEEPEST_REEVALUATION or found.smin == found.smax:
            return found
        axes = axes if value.type.shape else ()
        if known := self._known.get((value, axes)):
            return known
        self._known[value, axes] = found  # Relations lead back here.
        op = value.op
        if op and (op.name in _DERIVED or moves_elements(op)):
            inner = conditions.source_axes(op, axes) if moves_elements(op) else axes
            again = evaluate(op, found.bits, lambda operand: self.of(operand, inner, depth + 1))
            found = found.clipped(again.smin, again.smax)
        for predicate, other, other_axes in self.facts.about(value, axes):
            found = found.given(predicate, self.of(other, other_axes, depth + 1))
        self._known[value, axes] = found
        return found


def _is_telling(predicate: str, other: Range) -> bool:
    far = 1 << other.bits - 2 if other.bits > 2 else 0
    if predicate in ("slt", "sle"):
        return other.smax < far
    return other.smin > -far or predicate not in ("sgt", "sge")


def _stretches(block: Block) -> list[list[Operation]]:
    """Runs of ops in which all run if one does."""
    ops = block.ops
    if not any(op.name == "llvm.intr.assume" for op in ops):
        return [ops]
    stretches: list[list[Operation]] = [[]]
    for op in ops:
        stretches[-1].append(op)
        if not conditions.always_finishes(op):
            stretches.append([])
    return stretches


def _counter_range(start: Range, stop: Range, step: Range) -> Range:
    anywhere = Range.full(start.bits, min(start.zeros, step.zeros))
    return anywhere.clipped(start.smin if step.smin >= 0 else anywhere.smin, stop.smax - 1)


def _unvisited_range(value: Value) -> Range:
    bits, op = integer_bits(value) or 64, value.op
    if op and op.name == "arith.constant" and integer_bits(value):
        return _constant_range(op, bits)
    return Range.full(bits)


def _constant_range(op: Operation, bits: int) -> Range:
    value = op.attr("value")
    numbers = value if isinstance(value, tuple) else (value,)
    if not numbers or not isinstance(numbers[0], int):
        return Range.full(bits)
    found = Range.constant(bits, numbers[0])
    for number in numbers[1:]:
        found = found.join(Range.constant(bits, number))
    return found


def evaluate(op: Operation, bits: int, lookup: Lookup) -> Range:
    """The range of an op's `bits`-wide results."""
    name, operands = op.name, op.operands
    if name in BINARY_OPS or name in CAST_OPS:
        return result_range(name, [lookup(operand) for operand in operands], bits)
    if view_of(op):
        return lookup(operands[0])
    if name == "arith.constant":
        return _constant_range(op, bits)
    if name == "tt.make_range":
        return Range.wrapping(bits, op.attr("start"), op.attr("end") - 1)
    if name == "tt.get_program_id":
        return Range.wrapping(bits, 0, MOST_PROGRAMS - 1)
    if name == "tt.get_num_programs":
        return Range.wrapping(bits, 1, MOST_PROGRAMS)
    if name == "arith.select":
        return _chosen(op, True, lookup).join(_chosen(op, False, lookup))
    if name in ("tt.join", "tt.cat"):
        return lookup(operands[0]).join(lookup(operands[1]))
    return Range.full(bits)


def _chosen(select: Operation, truth: bool, lookup: Lookup) -> Range:
    """One arm of a select, as in `tl.where(x < n, x, 0)`."""
    arm = select.operands[1 if truth else 2]
    found, test = lookup(arm), select.operands[0].op
    if test and test.name == "arith.cmpi":
        for side, predicate, other in conditions.comparison_sides(test, truth):
            if side is arm:
                found = found.given(predicate, lookup(other))
    return found
