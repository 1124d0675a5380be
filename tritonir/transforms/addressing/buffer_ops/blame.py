"""Finds the value that keeps an access's offsets unbounded, and products that may overflow."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.addresses.splits import is_pointer
from tritonir.analysis.addresses.terms import Lanes
from tritonir.analysis.flow.loops import loop_bounds, loop_of_counter
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.dialects import moves_elements
from tritonir.ir import Operation, Value, i64
from tritonir.rewrite import constant_value
from tritonir.semantics.ranges import signed_limits

_WIDE = 1 << 16
_MOST_VALUES_SEARCHED = 200
_SUMS = frozenset(("arith.addi", "arith.subi", "arith.extsi"))


class Culprit(NamedTuple):
    """`is_summand` says that it moves all lanes alike, so that in 64 bits it can join the base."""

    value: Value
    is_summand: bool


def culprit_of(lanes: Lanes | None, ranges: Ranges) -> Culprit | None:
    """The nearest wide value that comes from outside the launch; else the nearest argument."""
    pending: deque[tuple[Lanes | Value | None, bool]] = deque([(lanes, True)])
    seen: set[Lanes | Value] = set()
    argument = None
    while pending and len(seen) < _MOST_VALUES_SEARCHED:
        node, is_summand = pending.popleft()
        if node is None or node in seen:
            continue
        seen.add(node)
        if isinstance(node, Lanes):
            incoming = node.merge.incoming if node.merge else ()
            terms = [*(term for term in incoming if isinstance(term, Lanes)), *node.operands]
            pending += [(term, is_summand) for term in terms]
            pending.append((None if node.merge else node.value, node.kind == "value"))
        elif _is_wide(node, ranges):
            sources = _sources(node, ranges)
            if node.owner is ranges.function.body.entry:
                argument = argument or Culprit(node, False)
            elif sources is None:
                return Culprit(node, is_summand and not node.type.shape)
            pending += [(item, is_summand and _adds(node, item)) for item in sources or ()]
    return argument


def _adds(value: Value, source: Value) -> bool:
    """Whether what is the same on all lanes of `source` is so in `value` too."""
    op = value.op
    if op is None or op.regions or op.name in _SUMS or moves_elements(op) or not value.type.shape:
        return op is None or op.name != "arith.trunci"
    others = [operand for operand in op.operands if operand is not source]
    return op.name in ("arith.muli", "arith.shli") and (
        all(map(_is_uniform, others)) or not _is_uniform(source)
    )


def _is_uniform(value: Value) -> bool:
    while value.type.shape and value.op and moves_elements(value.op):
        value = value.op.operands[0]
    return not value.type.shape or constant_value(value) is not None


def _is_wide(value: Value, ranges: Ranges) -> bool:
    return bool(integer_bits(value)) and ranges[value].smax - ranges[value].smin >= _WIDE


def _sources(value: Value, ranges: Ranges) -> Sequence[Value] | None:
    if loop := loop_of_counter(value):
        return loop_bounds(loop)
    if channel := ranges.flow.channel(value):
        return channel.incoming
    op = value.op
    if op is None or op.regions or not all(map(integer_bits, op.operands)):
        return None
    return op.operands


def is_loaded(value: Value) -> bool:
    return value.op is not None and "load" in value.op.name


def overflowing_products(
    accesses: Iterable[Access], ranges: Ranges
) -> Iterator[tuple[Operation, Value]]:
    """Products in addresses that multiply a loaded number in too few bits, with that number."""
    pending: list[tuple[Value, Operation | None]] = [(a.pointers, None) for a in accesses]
    seen: set[tuple[Value, bool]] = set()
    while pending:
        value, product = pending.pop()
        if (value, product is None) in seen:
            continue
        seen.add((value, product is None))
        op = value.op
        if is_loaded(value):
            if product:
                yield product, value
        elif is_pointer(value):
            channel = ranges.flow.channel(value)
            pending += [(v, None) for v in (channel.incoming if channel else _operands(op))]
        elif _is_wide(value, ranges):
            if op and op.name == "arith.muli" and _may_wrap(op, ranges):
                product = op
            # A loop's end only limits its counter, and is seldom what needs widening.
            sources = (_sources(value, ranges) or ())[: 1 if loop_of_counter(value) else None]
            pending += [(source, product) for source in sources]


def _operands(op: Operation | None) -> Sequence[Value]:
    return op.operands if op else ()


def _may_wrap(product: Operation, ranges: Ranges) -> bool:
    left, right = map(ranges.at(product).of, product.operands)
    return left.bits < i64.bits and left.smax * right.smax > signed_limits(left.bits)[1]
