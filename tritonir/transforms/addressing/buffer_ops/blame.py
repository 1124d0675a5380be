"""Finds the value that keeps an access's offsets unbounded, and products that may overflow."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.addresses.splits import is_pointer
from tritonir.analysis.addresses.terms import Lanes
from tritonir.analysis.flow.loops import loop_bounds, loop_of_counter
from tritonir.analysis.integers.facts import Axes
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.dialects import moves_elements
from tritonir.ir import Operation, Value, i64
from tritonir.rewrite import constant_value
from tritonir.semantics.ranges import Range, signed_limits

_WIDE = 1 << 16
_MOST_VALUES_SEARCHED = 200
_SUMS = frozenset(("arith.addi", "arith.subi", "arith.extsi", "arith.trunci"))
_PRODUCTS = ("arith.muli", "arith.shli")


class Culprit(NamedTuple):
    """`is_summand` says that it moves all lanes alike, so that in 64 bits it can join the base.

    `narrowing` is the op that cuts it from 64 bits on its way into the address, if one does.
    """

    value: Value
    is_summand: bool = False
    narrowing: Operation | None = None


def culprit_of(lanes: Lanes | None, ranges: Ranges) -> Culprit | None:
    """The nearest wide value that comes from outside the launch; else the nearest argument."""
    pending: deque[tuple[Lanes | Value | None, bool, Operation | None]] = deque()
    pending.append((lanes, True, None))
    seen: set[Lanes | Value] = set()
    argument = None
    while pending and len(seen) < _MOST_VALUES_SEARCHED:
        node, is_summand, narrowing = pending.popleft()
        if node is None or node in seen:
            continue
        seen.add(node)
        if isinstance(node, Lanes):
            incoming = node.merge.incoming if node.merge else ()
            terms = [*(term for term in incoming if isinstance(term, Lanes)), *node.operands]
            pending += [(term, is_summand, None) for term in terms]
            pending.append((None if node.merge else node.value, node.kind == "value", None))
        elif _is_wide(node, ranges):
            sources = _sources(node, ranges)
            if node.owner is ranges.function.body.entry:
                argument = argument or Culprit(node)
            elif sources is None:
                return Culprit(node, is_summand and not node.type.shape, narrowing)
            narrowing = narrowing or _narrowing(node)
            pending += [(v, is_summand and _adds(node, v), narrowing) for v in sources or ()]
    return argument


def _narrowing(value: Value) -> Operation | None:
    return value.op if value.op and value.op.name == "arith.trunci" else None


def _adds(value: Value, source: Value) -> bool:
    """Whether what is the same on all lanes of `source` is so in `value` too."""
    op = value.op
    if op is None or op.regions or op.name in _SUMS or moves_elements(op) or not value.type.shape:
        return True
    others = [operand for operand in op.operands if operand is not source]
    return op.name in _PRODUCTS and (all(map(_is_uniform, others)) or not _is_uniform(source))


def _is_uniform(value: Value) -> bool:
    while value.type.shape and value.op and moves_elements(value.op):
        value = value.op.operands[0]
    return not value.type.shape or constant_value(value) is not None


def _is_wide(value: Value, ranges: Ranges) -> bool:
    return bool(integer_bits(value)) and _is_vast(ranges[value])


def _is_vast(values: Range) -> bool:
    return values.smax - values.smin >= _WIDE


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


def overflowing_products(accesses: Iterable[Access], ranges: Ranges) -> dict[Operation, Culprit]:
    """Products in addresses that multiply a number from outside the launch in too few bits."""
    found: dict[Operation, Culprit] = {}
    for product, culprit, access in _products_of_unknowns(accesses, ranges):
        # One that a mask or an assume keeps small is no more suspect than a program's id.
        active = access.on_active_lanes(ranges)
        if all(_is_vast(active.of(culprit.value, axes)) for axes in _places(culprit.value, access)):
            found.setdefault(product, culprit)
    return found


def _products_of_unknowns(
    accesses: Iterable[Access], ranges: Ranges
) -> Iterator[tuple[Operation, Culprit, Access]]:
    """Each value is followed from one access only, which keeps the search linear."""
    pending: list[tuple[Value, Operation | None, Operation | None, Access]]
    pending = [(access.pointers, None, None, access) for access in accesses]
    seen: set[tuple[Value, bool]] = set()
    while pending:
        value, product, narrowing, access = pending.pop()
        if (value, product is None) in seen:
            continue
        seen.add((value, product is None))
        op = value.op
        sources: Sequence[Value] | None = None
        if is_pointer(value) and not is_loaded(value):
            channel = ranges.flow.channel(value)
            sources = channel.incoming if channel else op.operands if op else ()
        elif _is_wide(value, ranges):
            if op and op.name in _PRODUCTS and _may_wrap(op, ranges):
                product, narrowing = op, None
            narrowing, sources = narrowing or _narrowing(value), _sources(value, ranges)
            if op and product and sources is None:
                yield product, Culprit(value, narrowing=narrowing), access
            elif sources and loop_of_counter(value):
                sources = sources[:1]  # Its end only limits it, and is seldom what needs widening.
        pending += [(source, product, narrowing, access) for source in sources or ()]


def _places(value: Value, access: Access) -> Iterator[Axes]:
    """The axes of the access along which the value may lie."""
    axes = list(enumerate(access.pointers.type.shape))
    along: list[list[int | None]] = [
        [i for i, size in axes if size == own > 1] or [None] for own in value.type.shape
    ]
    return itertools.product(*along)


def _may_wrap(product: Operation, ranges: Ranges) -> bool:
    left, right = map(ranges.at(product).of, product.operands)
    factor = right.smax if product.name == "arith.muli" else 1 << min(right.umax, left.bits)
    return left.bits < i64.bits and left.smax * factor > signed_limits(left.bits)[1]
