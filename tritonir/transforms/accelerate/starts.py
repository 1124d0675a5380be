"""Which accesses of a row start equally far from an aligned address."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.integers.axis_rules import step_of
from tritonir.ir import PointerType, Value, i8
from tritonir.launches.polynomials import Polynomial, is_multiple
from tritonir.rewrite import producer
from tritonir.transforms.accelerate.subject import Knowledge, Subject, launch_constants
from tritonir.transforms.accelerate.sums import Product, Sums
from tritonir.transforms.accelerate.widths import VECTOR_BYTES

_ZERO = Polynomial.of(0)


class Start(NamedTuple):
    """An access is some elements past `base`, an aligned argument.

    Given `needs`, their number is the sum of each product of values times its stride, modulo 256.
    """

    access: Access
    base: Value
    strides: dict[Product, Polynomial]
    needs: set[Polynomial]


def bytes_of(accesses: Iterable[Access]) -> int:
    """What they move for each lane."""
    return sum(step_of(access.pointers.type) for access in accesses)


def alike(
    subject: Subject, known: Knowledge, accesses: list[Access], run: int
) -> tuple[list[Start], set[Polynomial]]:
    """The most whose offsets are equal modulo `run`, and the clauses under which they are."""
    fixed = launch_constants(subject.function)
    sums, groups = Sums(i8, fixed), defaultdict[Hashable, list[Start]](list)
    for start in filter(None, (_start(access, known, sums, fixed) for access in accesses)):
        rests = ((p, subject.sample.evaluate(stride) % run) for p, stride in start.strides.items())
        groups[frozenset(item for item in rests if item[1])].append(start)
    best = max(groups.values(), key=lambda group: bytes_of(s.access for s in group), default=[])
    clauses = set[Polynomial]()
    for start in best[1:]:
        for product in start.strides | best[0].strides:
            apart = start.strides.get(product, _ZERO) - best[0].strides.get(product, _ZERO)
            if apart.constant is None:
                clauses.add(is_multiple(apart, run))
        clauses |= start.needs | best[0].needs
    return best, clauses


def _start(access: Access, known: Knowledge, sums: Sums, fixed: set[Value]) -> Start | None:
    base, size = access.pointers, step_of(access.pointers.type)
    strides, needs = defaultdict[Product, Polynomial](lambda: _ZERO), set[Polynomial]()
    while op := producer(base, "tt.addptr", "tt.splat", "tt.broadcast", "tt.bitcast"):
        base = op.operands[0]
        if not isinstance(base.type.scalar, PointerType) or step_of(base.type) != size:
            return None
        for product, scale in sums.terms(op.operands[1]).items() if op.name == "tt.addptr" else ():
            stride = Polynomial.of(scale)
            for factor in filter(fixed.__contains__, product):
                low, high, given = known.bounds.congruent(factor)
                if low != high:
                    return None
                stride, needs = stride * low, needs | given
            strides[tuple(factor for factor in product if factor not in fixed)] += stride
    if base.op or base.type.shape or known.runs[base].divisibility[0] < VECTOR_BYTES:
        return None
    return Start(access, base, dict(strides), needs)
