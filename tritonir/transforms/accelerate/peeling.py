"""Peels the first few elements off a row that starts misaligned, so that the rest uses vectors.

The loop over the row runs twice: up to the first aligned element, and from there on. That moves
elements to other lanes, so the body must treat all lanes alike, and whatever it accumulates must
be reduced afterwards by the same operation.
"""

from __future__ import annotations

from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access, pointer_access
from tritonir.analysis.flow.loops import compares_signed, loop_bounds
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.axis_rules import step_of
from tritonir.analysis.integers.facts import HINTS
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.ir import Operation, Value, i64
from tritonir.launches.polynomials import Polynomial
from tritonir.rewrite import Builder, clone, constant_value, element_at, producer
from tritonir.semantics.ranges import signed_limits
from tritonir.transforms.accelerate.accumulators import is_reordered_safely
from tritonir.transforms.accelerate.dependence import Dependence
from tritonir.transforms.accelerate.edges import conjuncts
from tritonir.transforms.accelerate.starts import alike, bytes_of
from tritonir.transforms.accelerate.subject import Knowledge, Subject
from tritonir.transforms.accelerate.tiles import is_lanewise, is_spread
from tritonir.transforms.accelerate.widths import VECTOR_BYTES, hints, width_of

REASONS = {"peeled": "A row's first elements run apart, so that the rest starts aligned."}
_FEWEST_TRIPS = 4


class _Row(NamedTuple):
    """`place` is the counter plus the lane's number, and `inside` is `place < stop`."""

    loop: Operation
    place: Value
    inside: Operation


def peel_rows(subject: Subject) -> None:
    loops = subject.function.walk("scf.for")
    if not loops:
        return
    known, axes, planned = subject.analyse(), AxisAnalysis(subject.function), {}
    for loop in loops:
        if (row := long_row(loop, subject, known)) is None:
            continue
        stop, width = known.bounds.of(loop_bounds(loop)[1]), row.place.type.element_count
        # The counter is no longer a multiple of its step, so it may end a little higher.
        has_room = -stop.high + signed_limits(integer_bits(row.place))[1] - width
        accesses, are_alike = _best_group(subject, known, axes, row)
        values = [row.place, *(access.pointers for access in accesses)]
        needs = Dependence(loop).linear_if(known.bounds, *values)
        if (
            accesses
            and needs is not None
            and subject.ask({has_room, *stop.needs, *needs, *are_alike})
        ):
            planned[row] = accesses
    for row, accesses in planned.items():
        if _peel(row, accesses):
            subject.tell(row.loop, "converted", "peeled", f"{len(accesses)} accesses start aligned")


def long_row(op: Operation | None, subject: Subject, known: Knowledge) -> _Row | None:
    """If the op is a loop that may be peeled, with enough trips to pay for one more."""
    if row := _row_of(op) if op and op.name == "scf.for" else None:
        length = subject.sample.evaluate(known.bounds.of(loop_bounds(row.loop)[1]).high)
        return row if length >= _FEWEST_TRIPS * row.place.type.element_count else None
    return None


def _row_of(loop: Operation) -> _Row | None:
    body, (start, stop, step) = loop.regions[0].entry, loop_bounds(loop)
    spread = _only_user(body.arguments[0], "tt.splat")
    total = spread and _only_user(spread.result, "arith.addi")
    if not (spread and total and compares_signed(loop) and constant_value(start) == 0):
        return None
    index, lanes = (
        total.result,
        next(v for v in (*total.operands[::-1], None) if v is not spread.result),
    )
    width = index.type.shape[-1]
    is_row = index.type.element_count == width == constant_value(step) and width >= VECTOR_BYTES
    if not (lanes and is_row and _counts_from_zero(lanes)):
        return None
    tests = [user for user in index.users if _is_below(user, index, stop)]
    if len(tests) != 1:
        return None
    for op in body.ops[:-1]:
        outer = (v for v in op.operands if v.block is not body and op is not total)
        if not _is_lanewise(op, tests[0].result) or not all(map(is_spread, outer)):
            return None
    safe = all(is_reordered_safely(loop, n, tests[0].result) for n in range(len(loop.results)))
    return _Row(loop, index, tests[0]) if safe else None


def _only_user(value: Value, name: str) -> Operation | None:
    return value.users[0] if [user.name for user in value.users] == [name] else None


def _counts_from_zero(lanes: Value) -> bool:
    while op := producer(lanes, "tt.expand_dims"):
        lanes = op.operands[0]
    return (op := producer(lanes, "tt.make_range")) is not None and op.attr("start") == 0


def _is_below(op: Operation, index: Value, stop: Value) -> bool:
    if op.name != "arith.cmpi" or op.attr("predicate") != "slt" or op.operands[0] is not index:
        return False
    limit, number = producer(op.operands[1], "tt.splat"), constant_value(stop)
    return (
        limit.operands[0] is stop
        if limit and number is None
        else (number is not None and number == constant_value(op.operands[1]))
    )


def _is_lanewise(op: Operation, inside: Value) -> bool:
    """Lanes past the end change in number and in index, so they must do nothing."""
    if not op.attributes.keys().isdisjoint(HINTS) or op.attr("isVolatile"):
        return False
    if op.name == "arith.constant":
        return is_spread(op.result)
    if op.name in ("tt.load", "tt.store"):
        return op.operands[0].type.shape == inside.type.shape and inside in conjuncts(
            op.operand("mask")
        )
    return op.name in ("tt.splat", "tt.broadcast") or is_lanewise(op)


def _best_group(
    subject: Subject, known: Knowledge, axes: AxisAnalysis, row: _Row
) -> tuple[list[Access], set[Polynomial]]:
    """The accesses that are misaligned alike, if they move more bytes than the aligned ones."""
    accesses = list(filter(None, map(pointer_access, row.loop.walk())))
    spoiled = [access for access in accesses if width_of(access, axes).addressed > 1]
    plain = [a for a in accesses if a not in spoiled and _follows_the_row(a.pointers, row)]
    run = VECTOR_BYTES // min((bytes_of([access]) for access in plain), default=1)
    starts, clauses = alike(subject, known, plain, run)
    best = [start.access for start in starts]
    return best if bytes_of(best) > bytes_of(spoiled) else [], clauses


def _follows_the_row(pointers: Value, row: _Row) -> bool:
    """Whether they are `argument + uniform terms + index`."""
    indices, pending = 0, [pointers]
    moving = Dependence(row.loop).moving
    while pending:
        value = pending.pop()
        op, is_pointer = value.op, value.type.scalar is pointers.type.scalar
        if value is row.place:
            indices += 1
        elif (
            op and op.name in ("tt.addptr", "tt.splat") and (is_pointer or op.name == "tt.splat")
        ) or (op and value in moving and op.name in ("arith.addi", "arith.extsi")):
            pending += op.operands
        elif value in moving or not is_spread(value):
            return False
    return indices == 1


def _peel(row: _Row, accesses: list[Access]) -> bool:
    loop, (start, stop, step) = row.loop, loop_bounds(row.loop)
    lead = min(accesses, key=lambda access: step_of(access.pointers.type)).pointers
    build, size = Builder.before(loop), step_of(lead.type)
    first = element_at(build, Dependence(loop).copy_at(build, start, lead)[lead])
    if first is None:
        return False
    short = build.binary(
        "arith.subi", build.constant(0, i64), build.value("tt.ptr_to_int", i64, first)
    )
    short = build.binary("arith.andi", short, build.constant(VECTOR_BYTES - 1, i64))
    count = build.binary("arith.divui", short, build.constant(size, i64))
    count = count if start.type is i64 else build.cast("arith.trunci", count, start.type)
    end, mapping = build.binary("arith.minsi", count, stop), dict[Value, Value]()
    limit = build.splat(end, row.place.type)
    head = build.insert(clone(loop, mapping))
    head.set_operand(1, end)
    inside = mapping[row.inside.result].op
    assert inside is not None
    inside.set_operand(1, limit)
    loop.set_operands([count, stop, step, *head.results])
    for op in filter(None, (access.pointers.op for access in accesses)):
        shape = op.result.type.shape
        aligned = [*(1 for _ in shape[1:]), VECTOR_BYTES]
        op.set_attributes({**op.attributes, **hints(contiguity=shape, divisibility=aligned)})
    return True
