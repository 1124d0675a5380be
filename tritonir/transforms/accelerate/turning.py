"""Rewrites one tile of a row as a wide tile of aligned vectors and a narrow one for its ends.

The tile's lanes are turned so that they start at an aligned element. Two vectors then need a mask
for each element: the one that wraps round to the row's start, and the one that the row ends in.
Those run in a second, narrow tile. Each lane of the old tile is in exactly one of the two, masked
lanes too, so a reduction combines the same elements in another order.
"""

from __future__ import annotations

from typing import NamedTuple

from tritonir.analysis.integers.axis_rules import step_of
from tritonir.ir import Operation, TensorType, Value, i32, i64
from tritonir.rewrite import Builder, clone
from tritonir.transforms.accelerate.accumulators import identity_of
from tritonir.transforms.accelerate.edges import Edge
from tritonir.transforms.accelerate.starts import Start, bytes_of
from tritonir.transforms.accelerate.tiles import (
    Copy,
    Shape,
    Tile,
    like,
)
from tritonir.transforms.accelerate.widths import VECTOR_BYTES, hints
from tritonir.transforms.lift_to_ttir.tensors import broadcast


class Trim(NamedTuple):
    """The accesses of `starts` will move `run` elements at once."""

    tile: Tile
    edge: Edge
    starts: list[Start]
    run: int


def rewrite(trim: Trim) -> None:
    tile, run = trim.tile, trim.run
    rows, width, build = tile.shape[:-1], tile.shape[-1], Builder.before(tile.anchors[0])
    column = Copy(build.constant(0, TensorType((*rows, 1), i32)))
    skipped, end = _turn(build, trim, column)

    lanes, ends = _lanes(build, tile.shape), broadcast(build, end, tile.shape)
    wide = Copy(build.binary("arith.addi", lanes, broadcast(build, skipped, tile.shape)))
    wide.values[trim.edge.op.result] = build.compare("slt", lanes, ends)
    past_end = build.compare("sge", lanes, _with(build, "addi", ends, run))
    past_end = build.binary("arith.andi", past_end, _is_below(build, lanes, width - run))
    is_kept = build.binary("arith.ori", wide.values[trim.edge.op.result], past_end)

    shape = (*rows, 2 * run)
    lanes, ends = _lanes(build, shape), broadcast(build, end, shape)
    last = build.constant(width - run, lanes.type)
    vector = build.select(_is_below(build, lanes, run), last, _with(build, "subi", ends, run))
    turned = build.binary("arith.addi", lanes, broadcast(build, skipped, shape))
    narrow = Copy(_with(build, "andi", build.binary("arith.addi", vector, turned), width - 1))

    aligned, has_stored = {start.access.op for start in trim.starts}, False
    for op in tile.anchors:
        build = Builder.before(op)
        if op.name == "tt.reduce":
            _reduce_both(build, op, wide, narrow, is_kept)
            continue
        # Elements change threads, and several threads hold each lane of the narrow tile.
        if op.name == "tt.store" and not has_stored:
            build.op("gpu.barrier")
        has_stored = op.name == "tt.store"
        if op in aligned and op.operands[0] not in wide.values:
            wide.values[op.operands[0]] = _aligned(
                build, column.of(build, op.operands[0]), wide, run
            )
        wide.anchor(build, op)
        narrow.anchor(build, op)
    if (after := tile.anchors[-1].next) and after.name != "tt.return":
        build.op("gpu.barrier")
    for op in tile.anchors:
        if op.name != "tt.load":
            op.erase()


def _turn(build: Builder, trim: Trim, column: Copy) -> tuple[Value, Value]:
    """For each row: the lanes before its first aligned element, and the lanes in whole vectors."""
    (access, base, _, _), run, width = trim.starts[0], trim.run, trim.tile.shape[-1]
    first = build.cast("tt.ptr_to_int", column.of(build, access.pointers), i64)
    origin = build.splat(build.value("tt.ptr_to_int", i64, base), first.type)
    back = build.cast("arith.trunci", build.binary("arith.subi", origin, first), i32)
    back = _with(build, "shrui", back, bytes_of([access]).bit_length() - 1)
    skipped = _with(build, "andi", back, run - 1)

    start, limit = column.of(build, trim.edge.counter), column.of(build, trim.edge.limit)
    length = build.binary("arith.subi", build.binary("arith.maxsi", limit, start), start)
    length = _with(build, "minui", length, width)
    length = length if length.type.scalar is i32 else build.cast("arith.trunci", length, i32)
    rest = _with(build, "maxsi", build.binary("arith.subi", length, skipped), 0)
    rest, shift = _with(build, "minsi", rest, width - 2 * run), run.bit_length() - 1
    return skipped, _with(build, "shli", _with(build, "shrui", rest, shift), shift)


def _aligned(build: Builder, first: Value, wide: Copy, run: int) -> Value:
    shape, ones = wide.lanes.type.shape, (1,) * (len(first.type.shape) - 1)
    claims = hints(
        contiguity=[*ones, shape[-1]],
        divisibility=[*ones, min(VECTOR_BYTES, run * step_of(first.type))],
    )
    spread = broadcast(build, first, shape)
    return build.value("tt.addptr", spread.type, spread, wide.lanes, **claims)


def _reduce_both(build: Builder, op: Operation, wide: Copy, narrow: Copy, is_kept: Value) -> None:
    most, identity = wide.of(build, op.operands[0]), identity_of(op)
    assert identity is not None
    most = build.select(is_kept, most, build.constant(identity, most.type))
    body, totals = op.regions[0].entry, dict[Value, Value]()
    for argument, part in zip(
        body.arguments, (most, narrow.of(build, op.operands[0])), strict=True
    ):
        totals[argument] = build.insert(clone(op, {op.operands[0]: part})).result
    for inner in body.ops[:-1]:
        operands = [totals[value] for value in inner.operands]
        totals[inner.result] = like(build, inner, operands, op.result.type.shape).result
    op.result.replace_uses_with(totals[body.terminator.operands[0]])


def _lanes(build: Builder, shape: Shape) -> Value:
    lanes = build.value("tt.make_range", TensorType(shape[-1:], i32), start=0, end=shape[-1])
    if len(shape) > 1:
        lanes = build.value("tt.expand_dims", TensorType((1, shape[-1]), i32), lanes, axis=0)
    return broadcast(build, lanes, shape)


def _with(build: Builder, name: str, value: Value, number: int) -> Value:
    return build.binary(f"arith.{name}", value, build.constant(number, value.type))


def _is_below(build: Builder, value: Value, number: int) -> Value:
    return build.compare("slt", value, build.constant(number, value.type))
