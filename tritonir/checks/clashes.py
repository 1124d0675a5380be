"""Runs some programs, and looks for two that touch one byte with nothing to order them."""

from __future__ import annotations

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from tritonir.checks.ordering import Clocks
from tritonir.checks.subject import Subject
from tritonir.ir import FloatType, Operation
from tritonir.launches.arguments import Grid
from tritonir.launches.dtypes import Array, DType, dtype_of, float_limits
from tritonir.validation.replay import Replay
from tritonir.validation.touches import Touch

_MOST_LANES_KEPT = 1 << 19
_ROUNDING = 1e-5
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
    address: int
    writer: Grid
    other: Grid


class _Bytes(NamedTuple):
    """For each byte or float that an op touched: where, in which program, when, and its value."""

    addresses: Array
    programs: Array
    times: Array
    values: Array


def clash_in(
    subject: Subject, store: Touch, other: Touch, schedule: Schedule, near: int
) -> Clash | None:
    """Each write is set against the first and the last other access of its byte.

    Once very many bytes have been kept, only those `near` this address are.
    """
    has_spins = bool(subject.module.walk("scf.while", "tt.atomic_poll"))
    clocks = Clocks(len(schedule.programs), has_spins)
    floats = _rounded_type(subject, store, other)
    touched = _touched(subject, {store.site.op, other.site.op}, schedule, clocks, near, floats)
    ours, theirs = touched[store.site.op], touched[other.site.op]
    order = np.argsort(theirs.addresses, kind="stable")
    for side in ("left", "right") if len(order) else ():
        found = np.searchsorted(theirs.addresses[order], ours.addresses, side)
        partner = order.take(found - (side == "right"), mode="clip")
        addresses, programs, times, values = (column[partner] for column in theirs)
        clashes = (addresses == ours.addresses) & (programs != ours.programs)
        clashes &= _differ(ours.values, values, floats) | (not schedule.by_value)
        clashes &= ~clocks.are_ordered((ours.programs, ours.times), (programs, times))
        if clashes.any():
            first = clashes.argmax()
            pair = (schedule.programs[each[first]] for each in (ours.programs, programs))
            return Clash(int(addresses[first]), *pair)
    return None


def _rounded_type(subject: Subject, store: Touch, other: Touch) -> DType | None:
    """The floats stored, if two programs may add up the same numbers in different orders."""
    values = [*store.access.data[:1], *(other.access.data[:1] or other.site.op.results[:1])]
    types = {value.type.scalar for value in values}
    if len(types) != 1 or not isinstance(type_ := types.pop(), FloatType):
        return None
    names = {op.name for op in subject.module.walk()}
    has_sums = any(word in name for name in names for word in ("dot", "mma", "reduce", "scan"))
    return dtype_of(type_) if has_sums and store.width == other.width else None


def _differ(ours: Array, theirs: Array, floats: DType | None) -> Array:
    share = 0.0 if floats is None else max(float(float_limits(floats).eps), _ROUNDING)
    slack = share * abs(ours[np.isfinite(ours)]).max(initial=0)
    return ~np.isclose(ours, theirs, rtol=0, atol=slack, equal_nan=True)


def _touched(
    subject: Subject,
    ops: set[Operation],
    schedule: Schedule,
    clocks: Clocks,
    near: int,
    floats: DType | None,
) -> dict[Operation, _Bytes]:
    replay, numbers = Replay(subject.program), {own: n for n, own in enumerate(schedule.programs)}
    nothing = _Bytes(*[np.zeros(0, np.int64)] * 4)
    found = {op: [nothing] for op in ops}
    latest: dict[Operation, Array] = {}
    kept = 0

    def on_access(op: Operation, addresses: Array, active: Array) -> None:
        if op in replay.callbacks:
            latest[op] = addresses[active]

    def record(op: Operation, width: int) -> None:
        nonlocal kept
        places, program = latest.pop(op, nothing.addresses), numbers[replay.program]
        time = clocks.stamp(program, op, places)
        places = places[replay.memory.contains(places, width) & (op in ops)]
        places = places if kept < _MOST_LANES_KEPT else places[abs(places - near) < _NEAR]
        kept += len(places)
        if floats is None:
            places = (places[:, None] + np.arange(width)).ravel()
        if count := len(places):
            values = replay.memory.load(places, np.dtype(np.uint8) if floats is None else floats)
            values = values if floats is None else values.astype(np.float64)
            found[op].append(_Bytes(places, np.full(count, program), np.full(count, time), values))

    replay.on_access = on_access
    for touch, _ in subject.touches:
        op = touch.site.op
        if op in ops or touch.access.is_atomic or op.attr("isVolatile"):
            replay.callbacks[op] = partial(record, op, touch.width)
    for run in [[own] for own in schedule.programs] if schedule.is_fresh else [schedule.programs]:
        replay.play(run, seconds=_SECONDS_FOR_MANY if len(run) > 2 else inf)
    return {
        op: _Bytes(*map(np.concatenate, zip(*parts, strict=True))) for op, parts in found.items()
    }
