"""The comparisons that cut a tile at its tensor's edge, and scalar tests that a tile is inside."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from tritonir.analysis.addresses.accesses import pointer_access
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.runs import Runs
from tritonir.dialects import moves_elements
from tritonir.ir import Operation, Value
from tritonir.rewrite import Builder, element_at
from tritonir.transforms.accelerate.widths import width_of

_MIRRORED = {"slt": "sgt", "sle": "sge", "sgt": "slt", "sge": "sle"}


class Edge(NamedTuple):
    """`counter <predicate> limit`. The limit is uniform, and the counter rises along one axis."""

    op: Operation
    counter: Value
    predicate: str
    limit: Value


def conjuncts(
    mask: Value | None, inputs: Callable[[Value], Iterable[Value]] | None = None
) -> Iterator[Value]:
    """The values that must all be true for a mask to be, seen through views."""
    pending, seen = [mask] if mask else [], set()
    while pending:
        value = pending.pop()
        if value not in seen:
            seen.add(value)
            if value.op and (value.op.name == "arith.andi" or moves_elements(value.op)):
                pending += inputs(value) if inputs else value.op.operands
            else:
                yield value


def narrowing_edges(ops: Iterable[Operation], axes: AxisAnalysis, runs: Runs) -> list[Edge]:
    """The edges without which some of these accesses would move more elements at once."""
    found: dict[Operation, Edge] = {}
    for access in filter(None, map(pointer_access, ops)):
        width = width_of(access, axes)
        for test in conjuncts(access.op.operand("mask")) if width.masked < width.addressed else ():
            edge = edge_of(test, runs)
            if edge and axes[test].constancy[_axis_of(edge, runs)] < width.addressed:
                found[edge.op] = edge
    return list(found.values())


def edge_of(test: Value, runs: Runs) -> Edge | None:
    op = test.op
    if op is None or op.name != "arith.cmpi" or op.attr("predicate") not in _MIRRORED:
        return None
    (left, right), predicate = op.operands, op.attr("predicate")
    for edge in (Edge(op, left, predicate, right), Edge(op, right, _MIRRORED[predicate], left)):
        if runs.is_uniform(edge.limit) and _axis_of(edge, runs) >= 0:
            return edge
    return None


def _axis_of(edge: Edge, runs: Runs) -> int:
    sized = list(zip(edge.counter.type.shape, runs[edge.counter].axes, strict=False))
    moving = [axis for axis, (size, along) in enumerate(sized) if along.constancy < size]
    is_single = len(moving) == 1 and sized[moving[0]][1].contiguity >= sized[moving[0]][0]
    return moving[0] if is_single else -1


def all_inside(build: Builder, edge: Edge) -> Value | None:
    """A scalar that is true only if the comparison is on every lane."""
    end = tuple(size - 1 for size in edge.counter.type.shape)
    first, last = element_at(build, edge.counter), element_at(build, edge.counter, end)
    limit = element_at(build, edge.limit)
    if not (first and last and limit):
        return None
    nearest = last if "l" in edge.predicate else first
    has_no_wrap = build.compare("sle", first, last)
    return all_of(build, [has_no_wrap, build.compare(edge.predicate, nearest, limit)])


def all_of(build: Builder, tests: list[Value]) -> Value:
    return reduce(lambda a, b: build.binary("arith.andi", a, b), tests)
