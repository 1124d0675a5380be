"""Facts about data that a kernel can test once, before a loop, and under which its offsets fit.

A premise is a scalar test and a substitute for one value. Whenever the test is true the two are
equal, and the substitute is written so that the analyses see its bounds. So no proof rests on the
test: a copy of the loop that uses the substitutes is converted like any other code.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.addresses.elements import is_elementwise
from tritonir.analysis.addresses.splits import is_pointer
from tritonir.analysis.flow.loops import loop_bounds, loop_of_counter
from tritonir.analysis.integers.facts import HINTS
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.analysis.integers.runs import Runs
from tritonir.dialects import moves_elements
from tritonir.ir import Block, Operation, Region, TensorType, Value, i32
from tritonir.ir.dominance import Dominance
from tritonir.rewrite import Builder, constant_value, element_at
from tritonir.semantics.ranges import signed_limits
from tritonir.transforms.addressing.buffer_ops.decide import last_offset
from tritonir.transforms.addressing.buffer_ops.pages import without_axis

# Four such starts and a tile still add up within 32 bits.
_LARGEST_START = 2**28
_ALIGNMENT_BITS = 4
_MOST_VALUES_SEARCHED = 400


class Tested(NamedTuple):
    test: Value
    substitute: Value


Premises = dict[Value, Callable[[Builder], Tested | None]]
"""By the value that each replaces. The builder is placed right after it."""


class PremiseFinder:
    """For the accesses of one loop."""

    def __init__(self, loop: Operation, ranges: Ranges, runs: Runs) -> None:
        self._loop, self._ranges, self._runs = loop, ranges, runs
        self._dominance = Dominance()

    def wrapping_rows(self, access: Access) -> Premises:
        """`(start + lanes) % size` counts up, in every tile but the one that wraps."""
        return {
            value: partial(_counts_up, value.op)
            for value in self._tensors_behind(access)
            if value.op and self._is_outside(value) and self._is_wrapping(value.op)
        }

    def natural_starts(self, access: Access) -> Premises:
        """Scalars that are added to lanes in 32 bits are neither negative nor about to overflow."""
        starts: dict[Value, int] = {}
        for value in self._tensors_behind(access, through_loads=True):
            op = value.op
            if op and op.name == "tt.splat" and op.operands[0].type is i32:
                is_summand = any(user.name == "arith.addi" for user in value.users)
                for start, most in self._starts_of(op.operands[0]) if is_summand else ():
                    starts[start] = min(most, starts.get(start, most))
        return {start: partial(_is_below, start, most) for start, most in starts.items()}

    def close_rows(self, access: Access) -> Premises:
        """The offsets made from a vector of loaded indices lie close together.

        The test takes two reductions, which only the branches of a masked access make up for.
        """
        mask = access.op.operand("mask")
        if mask is None or self._runs.is_uniform(mask):
            return {}
        span = (last_offset(access) + 1) // 2 >> _ALIGNMENT_BITS << _ALIGNMENT_BITS
        return {
            value: partial(_are_close, value, span)
            for value in self._tensors_behind(access, until=self._is_invariant_vector)
            if self._is_invariant_vector(value)
            and self._ranges[value].smax - self._ranges[value].smin > span
            and any(each.op and each.op.name == "tt.load" for each in self._search(value))
            and not self._holds_shared_memory(value)
        }

    def _is_outside(self, value: Value) -> bool:
        """Whether it can be tested before the loop, unlike one from inside an earlier branch."""
        return self._dominance.dominates(value, self._loop)

    def _is_invariant_vector(self, value: Value) -> bool:
        is_vector = 1 < value.type.element_count == max(value.type.shape)
        return is_vector and integer_bits(value) >= i32.bits and self._is_outside(value)

    def _is_wrapping(self, op: Operation) -> bool:
        if op.name != "arith.remsi" or len(op.result.type.shape) != 1:
            return False
        lanes, size = op.operands
        if integer_bits(lanes) < i32.bits:
            return False
        counts_up = self._runs[lanes].contiguity == lanes.type.shape
        return counts_up and self._runs.is_uniform(size) and self._ranges[size].value is None

    def _holds_shared_memory(self, value: Value) -> bool:
        """A reduction needs some too, which could take the kernel over the chip's limit."""
        order = {op: place for place, op in enumerate(self._ranges.function.walk())}
        if value.op is None:
            return True
        return any(
            order[op] < order[value.op]
            and any(user.results or order[user] > order[value.op] for user in op.result.users)
            for op in self._ranges.function.walk("ttg.local_alloc")
        )

    def _tensors_behind(
        self,
        access: Access,
        through_loads: bool = False,
        until: Callable[[Value], bool] = lambda _: False,
    ) -> list[Value]:
        return list(self._search(access.pointers, through_loads, until))

    def _search(
        self,
        root: Value,
        through_loads: bool = False,
        until: Callable[[Value], bool] = lambda _: False,
    ) -> Iterator[Value]:
        pending, seen = [root], set[Value]()
        while pending and len(seen) < _MOST_VALUES_SEARCHED:
            value = pending.pop()
            if value in seen or not value.type.shape:
                continue
            seen.add(value)
            yield value
            op, channel = value.op, self._ranges.flow.channel(value)
            if until(value):
                continue
            if channel:
                pending += channel.incoming
            elif op and (moves_elements(op) or is_elementwise(op)):
                pending += op.operands
            elif op and through_loads and op.name == "tt.load" and not is_pointer(value):
                pending.append(op.operands[0])

    def _starts_of(self, scalar: Value) -> Iterator[tuple[Value, int]]:
        """The scalars from outside the loop that it is a sum of, each with a fitting limit."""
        pending = [(scalar, _LARGEST_START)]
        for _ in range(_MOST_VALUES_SEARCHED):
            if not pending:
                break
            value, most = pending.pop()
            op, known = value.op, self._ranges[value]
            if (known.smin >= 0 and known.smax < most) or most < 2:
                continue
            number = constant_value(op.operands[1]) if op and len(op.operands) == 2 else None
            if op and number and op.name in ("arith.addi", "arith.subi"):
                pending.append((op.operands[0], most))
            elif op and number and op.name == "arith.muli":
                pending.append((op.operands[0], most >> (abs(int(number)) - 1).bit_length()))
            elif self._is_outside(value):
                yield value, most
            elif loop := loop_of_counter(value):
                pending += [(bound, most) for bound in loop_bounds(loop)[:2]]
            elif op and op.name == "arith.addi":
                pending += [(operand, most) for operand in op.operands]


def _is_below(start: Value, limit: int, build: Builder) -> Tested:
    """A negative number, read as unsigned, is above any limit."""
    test = build.compare("ult", start, build.constant(limit, i32))
    return Tested(test, _clamped(build, start, limit))


def _clamped(build: Builder, scalar: Value, most: int) -> Value:
    """Unlike a mask of bits, this lets Triton see that it is as divisible as before."""
    natural = build.binary("arith.maxsi", scalar, build.constant(0, scalar.type))
    return build.binary("arith.minsi", natural, build.constant(most, scalar.type))


def _counts_up(remainder: Operation, build: Builder) -> Tested | None:
    """The dividend is u + lanes modulo its width, for n lanes. With 0 <= u <= MAX + 1 - n it is so
    exactly, and with size >= n and r = u % size <= size - n, its remainder is r + lanes."""
    start, size = (element_at(build, operand) for operand in remainder.operands)
    if start is None or size is None:
        return None
    type_, scalar = remainder.result.type, start.type
    count = build.constant(type_.element_count, scalar)
    highest = signed_limits(integer_bits(start))[1] + 1 - type_.element_count
    first = build.binary("arith.remsi", start, size)
    tests = [
        build.compare("ule", start, build.constant(highest, scalar)),
        build.compare("sge", size, count),
        build.compare("sle", first, build.binary("arith.subi", size, count)),
    ]
    lanes = build.value("tt.make_range", type_.with_element(i32), start=0, end=type_.element_count)
    if scalar is not i32:
        lanes = build.cast("arith.extsi", lanes, scalar)
    hints = {name: item for name, item in remainder.attributes.items() if name in HINTS}
    rows = build.splat(_clamped(build, first, highest), type_)
    return Tested(all_of(build, tests), build.value("arith.addi", type_, rows, lanes, **hints))


def _are_close(offsets: Value, span: int, build: Builder) -> Tested:
    """For any `low` up to the least offset, each `offset - low` is exact when read as unsigned.
    If the greatest is at most `span`, the minimum changes none. `low + span` does not overflow."""
    type_, scalar = offsets.type, offsets.type.scalar
    highest = signed_limits(integer_bits(offsets))[1] - span
    least = build.binary(
        "arith.minsi", _reduced(build, offsets, "arith.minsi"), build.constant(highest, scalar)
    )
    bits = build.constant(_ALIGNMENT_BITS, scalar)
    low = build.binary("arith.shli", build.binary("arith.shrsi", least, bits), bits)
    widest = build.binary("arith.subi", _reduced(build, offsets, "arith.maxsi"), low)
    above = build.binary("arith.subi", offsets, build.splat(low, type_))
    near = build.binary("arith.minui", above, build.constant(span, type_))
    test = build.compare("ule", widest, build.constant(span, scalar))
    return Tested(test, build.binary("arith.addi", build.splat(low, type_), near))


def _reduced(build: Builder, tensor: Value, combine: str) -> Value:
    while isinstance(type_ := tensor.type, TensorType):
        body = Block([type_.scalar] * 2)
        inner = Builder.at_end(body)
        inner.op("tt.reduce.return", {"result": inner.binary(combine, *body.arguments)})
        axis = type_.shape.index(min(type_.shape))
        result = without_axis(type_, axis) if len(type_.shape) > 1 else type_.scalar
        regions = [Region([body])]
        tensor = build.op("tt.reduce", {"srcs": tensor}, [result], {"axis": axis}, regions).result
    return tensor


def all_of(build: Builder, tests: list[Value]) -> Value:
    return reduce(partial(build.binary, "arith.andi"), tests)
