"""The state of a batch of waves, which execute each instruction together.

A vector register is an array of (waves, 64) and a scalar one of (waves, 1), so that the two
broadcast against each other. Waves that are elsewhere in the code are masked like idle lanes.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tritonir.emulator.instruction import EXEC, MODE, SCALAR_ROWS
from tritonir.emulator.spaces import UNSET, GlobalSpace, LocalSpace
from tritonir.launches.dtypes import Array

# None stands for every lane, which is common and much cheaper than a mask of ones.
Lanes = NDArray[np.bool_] | None

WAVE_SIZE = 64
LANE = np.arange(WAVE_SIZE, dtype=np.uint32)


class State(IntEnum):
    READY = 0
    AT_BARRIER = 1
    POLLING = 2
    ENDED = 3


class Waves:
    """Registers, shared and private memory, and position, of the waves of some workgroups."""

    def __init__(
        self,
        workgroups: Array,
        per_workgroup: int,
        memory: GlobalSpace,
        *,
        vector_rows: int,
        lds_bytes: int,
        scratch_bytes: int,
    ) -> None:
        self.workgroups = workgroups
        self.per_workgroup = per_workgroup
        self.count = count = len(workgroups) * per_workgroup
        self.vector = np.full((vector_rows, count, WAVE_SIZE), UNSET, np.uint32)
        self.scalar = np.full((SCALAR_ROWS, count, 1), UNSET, np.uint32)
        self.memory = memory
        self.lds = LocalSpace(len(workgroups), lds_bytes, per_workgroup * WAVE_SIZE)
        self.scratch = LocalSpace(count * WAVE_SIZE, scratch_bytes, 1)
        self.lds_conflicts = 0

        self.pc = np.zeros(count, np.int64)
        self.state = np.full(count, State.READY, np.int8)
        # Has the wave, since it last looped, read memory that another wave may be about to change?
        self.polled = np.zeros(count, np.bool_)
        self.mode = 0
        self.running = np.ones(count, np.bool_)
        self._running_rows: Lanes = None
        self._first_running = 0
        self._lanes: Lanes = None
        self._lanes_known = False

    def select(self, running: Array) -> None:
        """Make these waves the ones that execute. They must share one floating-point mode."""
        rows = None if running.all() else running[:, None]
        if rows is not None or self._running_rows is not None:
            self._lanes_known = False
        self.running, self._running_rows = running, rows
        self._first_running = int(running.argmax())
        self.mode = int(self.scalar[MODE, self._first_running, 0])

    @property
    def running_lanes(self) -> Lanes:
        """Every lane of the running waves, for the few instructions that ignore EXEC."""
        return self._running_rows

    @property
    def lanes(self) -> Lanes:
        """The lanes of the running waves that EXEC enables."""
        if not self._lanes_known:
            words = self.scalar[EXEC : EXEC + 2]
            if self._running_rows is not None:
                words = words * self._running_rows
            self._lanes = None if words.min() == 0xFFFFFFFF else unpack_lanes(words)
            self._lanes_known = True
        return self._lanes

    def read_scalar(self, row: int) -> Array:
        """One value if the running waves agree, which they mostly do and NumPy is faster with."""
        values: Array = self.scalar[row]
        first = values[self._first_running : self._first_running + 1]
        differs = values != first
        if self._running_rows is not None:
            differs &= self._running_rows
        return values if np.count_nonzero(differs) else first.copy()

    def write_vector(self, rows: int | slice, value: Array, lanes: Lanes) -> None:
        if lanes is None:
            self.vector[rows] = value
        else:
            np.copyto(self.vector[rows], value, where=lanes)

    def write_scalar(self, row: int, value: Array) -> None:
        if self._running_rows is None:
            self.scalar[row] = value
        else:
            np.copyto(self.scalar[row], value, where=self._running_rows)
        if row in (EXEC, EXEC + 1):
            self._lanes_known = False


def unpack_lanes(words: Array) -> Array:
    """A pair of scalar registers as one bool for each lane."""
    pairs = np.concatenate((words[0], words[1]), axis=1)
    bits = np.unpackbits(pairs.view(np.uint8), bitorder="little")
    return bits.view(np.bool_).reshape(-1, WAVE_SIZE)


def pack_lanes(bits: Array) -> Array:
    """The inverse of `unpack_lanes`."""
    return np.packbits(bits, bitorder="little").view(np.uint32).reshape(-1, 2, 1).swapaxes(0, 1)


def both(first: Lanes, second: Lanes) -> Lanes:
    if first is None or second is None:
        return second if first is None else first
    return first & second
