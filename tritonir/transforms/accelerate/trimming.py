"""Finds the tiles of a row that gain if their ragged ends run apart, as `turning.py` has it."""

from __future__ import annotations

from collections import defaultdict

from tritonir.analysis.addresses.accesses import Access, pointer_access
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.axis_rules import step_of
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.dialects import is_speculatable
from tritonir.ir import Block, Operation, Value, i32, i64
from tritonir.launches.polynomials import Polynomial
from tritonir.rewrite import Builder, producer
from tritonir.semantics.ranges import signed_limits
from tritonir.transforms.accelerate.alignment import once_aligned
from tritonir.transforms.accelerate.edges import Edge, edge_of
from tritonir.transforms.accelerate.peeling import long_row
from tritonir.transforms.accelerate.starts import alike, bytes_of
from tritonir.transforms.accelerate.subject import Knowledge, Subject
from tritonir.transforms.accelerate.tiles import (
    Tile,
    lane_tests,
    shared_inputs,
    tile_of,
)
from tritonir.transforms.accelerate.turning import Trim, rewrite
from tritonir.transforms.accelerate.widths import VECTOR_BYTES, WIDE_ENOUGH_BYTES, width_of

REASONS = {"trimmed": "A tile's ragged ends run apart, so that the rest moves in aligned vectors."}
_NARROWEST_TILE = 64
_LONGEST_RUN = 8
# Vectors this long are as fast as trimmed ones, which pay for a second tile.
_LONG_ENOUGH_RUN = 4


def trim_tiles(subject: Subject) -> None:
    masked = defaultdict[tuple[Value, Block | None], list[Operation]](list)
    for op in subject.function.walk("tt.load", "tt.store"):
        for test in lane_tests(op.operand("mask")):
            if test.type.shape[-1:] >= (_NARROWEST_TILE,) and producer(test, "arith.cmpi"):
                masked[test, op.block].append(op)
    tiles = [(test, tile) for (test, _), ops in masked.items() if (tile := tile_of(ops))]
    if not tiles:
        return
    known, planned, taken = subject.analyse(), list[Trim](), set[Operation]()
    axes = once_aligned(subject, known)
    for test, tile in tiles:
        if taken.isdisjoint(tile.anchors) and (trim := _plan(subject, known, axes, test, tile)):
            planned.append(trim)
            taken.update(tile.anchors)
    for trim in planned:
        message = f"{len(trim.starts)} accesses move {trim.run} elements at once"
        subject.tell(trim.tile.anchors[0], "converted", "trimmed", message)
        rewrite(trim)


def _plan(
    subject: Subject, known: Knowledge, axes: AxisAnalysis, test: Value, tile: Tile
) -> Trim | None:
    edge, width = edge_of(test, known.runs), tile.shape[-1]
    if edge is None or test in tile.loaded or not _cuts_the_row(edge, tile, known):
        return None
    accesses = list(filter(None, map(pointer_access, tile.anchors)))
    needs = {a: _counts_up_if(a.pointers, known) for a in accesses if a.pointers not in tile.loaded}
    run = min(_LONGEST_RUN, VECTOR_BYTES // min(step_of(a.pointers.type) for a in accesses))
    starts, clauses = alike(subject, known, [a for a in needs if needs[a] is not None], run)
    moved = [start.access for start in starts]
    # Interior tiles lose their mask more cheaply, and a long row is peeled once for all its tiles.
    has_interior = subject.sample.evaluate(known.bounds.of(edge.limit).high) > width
    gains = [access for access in moved if _is_narrow(access, axes, has_interior)]
    losses = [a for a in accesses if a not in moved and width_of(a, axes).masked > 1]
    first, home = tile.anchors[0], tile.anchors[0].block
    if bytes_of(gains) <= bytes_of(losses) or (home and long_row(home.parent, subject, known)):
        return None
    if any(op.attr("isVolatile") or _is_sent_on(op) for op in tile.anchors):
        return None
    clauses = clauses.union(*(needs[access] or () for access in moved))
    is_ready = all(_hoist(value, first) for value in shared_inputs(moved[0].pointers))
    return Trim(tile, edge, starts, run) if is_ready and subject.ask(clauses) else None


def _cuts_the_row(edge: Edge, tile: Tile, known: Knowledge) -> bool:
    """A counter that starts at a multiple of the tile's width cannot wrap inside the tile."""
    along = known.runs[edge.counter].axes[-1]
    is_whole = min(along.contiguity, along.divisibility) >= tile.shape[-1]
    return is_whole and edge.predicate == "slt" and integer_bits(edge.counter) >= i32.bits


def _is_narrow(access: Access, axes: AxisAnalysis, has_interior: bool) -> bool:
    width = width_of(access, axes)
    run = width.addressed if has_interior else width.masked
    return run < _LONG_ENOUGH_RUN and run * bytes_of([access]) < WIDE_ENOUGH_BYTES


def _is_sent_on(op: Operation) -> bool:
    """Combining two reductions for a loop's next value would make them fragile."""
    is_along_rows = op.name == "tt.reduce" and op.attr("axis") > 0
    return is_along_rows and any(user.name == "scf.yield" for user in op.result.users)


def _counts_up_if(value: Value, known: Knowledge) -> set[Polynomial] | None:
    """Clauses under which each lane's pointer is one element past that of the lane before."""
    width, clauses = value.type.shape[-1], set[Polynomial]()
    while known.runs[value].contiguity[-1] < width:
        op = producer(value, "tt.addptr", "arith.addi", "arith.extsi", "tt.broadcast", "tt.bitcast")
        operands = op.operands if op else ()
        rising = [v for v in operands if known.runs[v].constancy[-1] < v.type.shape[-1]]
        if op is None or len(rising) != 1:
            return None
        value, bits = rising[0], integer_bits(rising[0])
        if 0 < bits < i64.bits and op.name in ("tt.addptr", "arith.extsi"):
            if (needs := known.bounds.within(value, 0, signed_limits(bits)[1])) is None:
                return None
            clauses |= needs
    return clauses


def _hoist(value: Value, before: Operation) -> bool:
    """Moves what makes the value above an op, if it is below. False if some of it cannot move."""
    below, needed, ops = list[Operation](), {value}, list[Operation]()
    op: Operation | None = before
    while op:
        below.append(op)
        op = op.next
    for op in reversed(below):
        if not needed.isdisjoint(op.results):
            needed.update(op.operands)
            ops.append(op)
    if any(op.regions or not is_speculatable(op) for op in ops):
        return False
    for op in reversed(ops):
        Builder.before(before).insert(op)
    return True
