"""Runs some programs, and looks for two that touch one byte with nothing to order them."""

from __future__ import annotations

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from tritonir.checks.ordering import Clocks
from tritonir.checks.subject import Subject
from tritonir.ir import Operation
from tritonir.launches.arguments import Grid
from tritonir.launches.dtypes import Array, DType, dtype_of, float_limits, is_float
from tritonir.validation.replay import Replay
from tritonir.validation.touches import Touch

_MOST_LANES_KEPT = 1 << 19
_ROUNDING = 1e-5
_BYTE = np.dtype(np.uint8)
_NEAR = 1 << 12
_SECONDS_FOR_MANY = 1.0


class Schedule(NamedTuple):
    """`is_fresh`: each program starts on the launch's own memory, as if all ran at once.

    `by_value`: two accesses that write or read the same value do not clash.
    """

    programs: list[Grid]
    by_value: bool
    is_fresh: bool = False


class Clash(NamedTuple):
    """`lane` is the writer's. `values` has what it stored, and what the other program had there."""

    address: int
    writer: Grid
    other: Grid
    lane: tuple[int, ...]
    values: list[float]


class _Cells(NamedTuple):
    """For each element touched: where, in which program and lane, when, and its value."""

    addresses: Array
    programs: Array
    lanes: Array
    times: Array
    values: Array


def clash_in(
    subject: Subject, store: Touch, other: Touch, schedule: Schedule, near: int
) -> Clash | None:
    """Each write is set against the first and the last other access of its place.

    Once very many lanes have been kept, only those `near` this address are.
    """
    has_spins = bool(subject.module.walk("scf.while", "tt.atomic_poll"))
    clocks, dtype = Clocks(len(schedule.programs), has_spins), _cell_type(store, other)
    touched = _touched(subject, {store.site.op, other.site.op}, schedule, clocks, near, dtype)
    ours, theirs = touched[store.site.op], touched[other.site.op]
    order = np.argsort(theirs.addresses, kind="stable")
    for side in ("left", "right") if len(order) and len(ours.addresses) else ():
        found = np.searchsorted(theirs.addresses[order], ours.addresses, side)
        partner = order.take(found - (side == "right"), mode="clip")
        addresses, programs, _, times, values = (column[partner] for column in theirs)
        clashes = (addresses == ours.addresses) & (programs != ours.programs)
        clashes &= _differ(subject, ours.values, values) | (not schedule.by_value)
        clashes &= ~clocks.are_ordered((ours.programs, ours.times), (programs, times))
        if clashes.any():
            first, shape = clashes.argmax(), [lane.high + 1 for lane in store.lane]
            writer, second = (schedule.programs[each[first]] for each in (ours.programs, programs))
            lane = tuple(map(int, np.unravel_index(ours.lanes[first], shape)))
            both = [each[first].item() for each in (ours.values, values)]
            return Clash(int(addresses[first]), writer, second, lane, both)
    return None


def _cell_type(store: Touch, other: Touch) -> DType:
    """Accesses of different types are compared byte by byte."""
    tiles = (each.access.data[:1] or each.site.op.results[:1] for each in (store, other))
    types = {value.type.scalar for tile in tiles for value in tile}
    dtype = dtype_of(types.pop()) if len(types) == 1 else _BYTE
    return dtype if dtype.itemsize == store.width == other.width else _BYTE


def _differ(subject: Subject, ours: Array, theirs: Array) -> Array:
    """Two programs may add up the same floats in different orders."""
    if not is_float(ours.dtype):
        return np.asarray(ours != theirs)
    names = {op.name for op in subject.module.walk()}
    has_sums = any(word in name for name in names for word in ("dot", "mma", "reduce", "scan"))
    share = max(float(float_limits(ours.dtype).eps), _ROUNDING) * has_sums
    with np.errstate(all="ignore"):
        ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
        usual = np.median(np.nan_to_num(abs(ours), posinf=0))
        return ~np.isclose(ours, theirs, rtol=share, atol=share * usual, equal_nan=True)


def _touched(
    subject: Subject,
    ops: set[Operation],
    schedule: Schedule,
    clocks: Clocks,
    near: int,
    dtype: DType,
) -> dict[Operation, _Cells]:
    replay, numbers = Replay(subject.program), {own: n for n, own in enumerate(schedule.programs)}
    nothing = np.zeros(0, np.int64)
    found = {op: [_Cells(nothing, nothing, nothing, nothing, np.zeros(0, dtype))] for op in ops}
    latest: dict[Operation, tuple[Array, Array]] = {}
    kept = 0

    def on_access(op: Operation, addresses: Array, active: Array) -> None:
        if op in replay.callbacks:
            latest[op] = addresses[active], np.flatnonzero(active)

    def record(op: Operation, width: int) -> None:
        nonlocal kept
        (places, lanes), program = latest.pop(op, (nothing, nothing)), numbers[replay.program]
        time = clocks.stamp(program, op, places)
        if op not in ops:
            return
        wanted = replay.memory.contains(places, width)
        wanted &= (abs(places - near) < _NEAR) | (kept < _MOST_LANES_KEPT)
        cells = np.arange(0, width, dtype.itemsize)
        places, lanes = (places[wanted, None] + cells).ravel(), lanes[wanted].repeat(len(cells))
        if count := len(places):
            kept += count
            programs, times = np.full(count, program), np.full(count, time)
            values = replay.memory.load(places, dtype)
            found[op].append(_Cells(places, programs, lanes, times, values))

    replay.on_access = on_access
    for touch, _ in subject.touches:
        op = touch.site.op
        if op in ops or touch.access.is_atomic or op.attr("isVolatile"):
            replay.callbacks[op] = partial(record, op, touch.width)
    for run in [[own] for own in schedule.programs] if schedule.is_fresh else [schedule.programs]:
        replay.play(run, seconds=_SECONDS_FOR_MANY if len(run) > 2 else inf)
    return {
        op: _Cells(*map(np.concatenate, zip(*parts, strict=True))) for op, parts in found.items()
    }
