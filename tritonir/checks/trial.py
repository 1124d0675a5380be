"""Runs programs of the launch, for the accesses whose addresses the terms do not pin down.

Such an address comes from a float, a long sum, an atomic or memory that the kernel writes. A fault
that is seen is real. Seeing none proves something only if every program ran.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from tritonir.dialects import access_of
from tritonir.interpreter.runs import sample_programs
from tritonir.ir import Operation, Value
from tritonir.launches.arguments import Grid, Pointer
from tritonir.launches.dtypes import Array, is_float
from tritonir.validation.drift import Drift, Drifted
from tritonir.validation.replay import Replay, first_lane
from tritonir.validation.tables import not_followed
from tritonir.validation.touches import Touch, before_cutting
from tritonir.validation.unbounded import Unbounded

_MOST_PROGRAMS = 4096
_FIRST_PROGRAMS = 16
_SECONDS = 1.0


class Stray(NamedTuple):
    """A lane outside every buffer, and how many lanes beside it are."""

    program: Grid
    lane: tuple[int, ...]
    address: int
    lanes: int | None


class Moved(NamedTuple):
    """A lane that a wrap changed. An address is None if the lane is off."""

    program: Grid
    lane: tuple[int, ...]
    reached: int | None
    intended: int | None
    cause: Drifted


class Trial:
    """`covered` has the accesses that were seen in every program, and that no schedule changes."""

    def __init__(self, unbounded: Unbounded, touches: Sequence[Touch]) -> None:
        self._program, launch = unbounded.actual, unbounded.inputs.launch
        assert launch is not None
        self._launch, self._all = launch, touches
        loose = (t for t in touches if not_followed(t.address, t.is_active))
        self._touches = {t.site.op: t for t in loose if not self._rests_on_made_up_data(t)}
        self.strays: dict[Operation, Stray] = {}
        self.moved: dict[Operation, Moved] = {}
        self.covered: set[Operation] = set()
        self._replay = replay = Replay(self._program, self._touches)
        self.drift = Drift(replay, unbounded)
        if not self._touches:
            return
        replay.watchers.append(self.drift)
        replay.on_access = self._on_access
        samples = (sample_programs(launch.grid, n) for n in (2, _FIRST_PROGRAMS, _MOST_PROGRAMS))
        replay.play(list(dict.fromkeys(p for each in samples for p in each)), seconds=_SECONDS)
        if replay.finished == prod(launch.grid) and not replay.is_whole:
            self.covered = {o for o in self._touches if (o, "buffer-range") not in replay.reports}

    def _on_access(self, op: Operation, addresses: Array, active: Array) -> None:
        if (touch := self._touches.get(op)) is None:
            return
        replay, drift, access = self._replay, self.drift, touch.access
        offsets = access.offsets and before_cutting(access.offsets)
        wanted, should_be_on = addresses, active
        for value, unit in ((access.address, 1), (offsets, touch.width)):
            if value in drift.values:
                wanted = wanted + (drift.meant(value) - replay.values[value]) * unit
        if access.mask in drift.values:
            should_be_on = np.broadcast_to(drift.meant(access.mask), active.shape)
        wrong = (active != should_be_on) | (active & (wanted != addresses))
        outside = active & ~replay.memory.contains(addresses, touch.width)
        if wrong.any():
            wrong &= replay.memory.contains(wanted, touch.width) | ~should_be_on | outside
        if wrong.any():
            lane, parts = first_lane(wrong), (access.address, offsets, access.mask)
            cause = next(drift.values[value] for value in parts if value in drift.values)
            reached = int(addresses[lane]) if active[lane] else None
            intended = int(wanted[lane]) if should_be_on[lane] else None
            self.moved.setdefault(op, Moved(replay.program, lane, reached, intended, cause))
        outside &= ~wrong
        if outside.any():
            lane = first_lane(outside)
            stray = Stray(replay.program, lane, int(addresses[lane]), int(outside.sum()))
            self.strays.setdefault(op, stray)

    def _rests_on_made_up_data(self, touch: Touch) -> bool:
        """What a load gives may have been stored by the kernel, so those stores count too."""
        access, slicer = touch.access, self._program.slicer
        values = [value for value in (access.address, access.offsets, access.mask) if value]
        reached, read = [touch.site.op], set[Pointer]()
        while True:
            ops = [part for part in slicer.parts(values, reached) if isinstance(part, Operation)]
            loads = filter(None, map(access_of, ops))
            found = {pointer for load in loads for pointer in self._pointers(load.address)}
            if any(slicer.needs_everything(op) and not access_of(op) for op in ops):
                # Through a call or shared memory, any index may arrive.
                given = (each for each in self._launch.arguments if isinstance(each, Pointer))
                found |= {each for each in given if not is_float(each.buffer.dtype)}
            if found <= read:
                return not all(pointer.buffer.is_given for pointer in read)
            read |= found
            buffers = {pointer.buffer for pointer in read}
            for store in (each.access for each in self._all if each.access.writes):
                if any(pointer.buffer in buffers for pointer in self._pointers(store.address)):
                    values += store.op.operands
                    reached.append(store.op)

    def _pointers(self, address: Value) -> list[Pointer]:
        given = self._launch.arguments
        indices = self._program.inputs.origins.arguments(address) or range(len(given))
        return [each for index in indices if isinstance(each := given[index], Pointer)]
