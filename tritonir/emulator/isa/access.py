"""What every kind of vector memory instruction does once it has its addresses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.isa.atomics import Atomic
from tritonir.emulator.isa.operands import U32
from tritonir.emulator.spaces import Space
from tritonir.emulator.waves import Lanes, Waves, both
from tritonir.launches.dtypes import Array


class Width(NamedTuple):
    """The bytes that a lane moves. `shift` is where in its register a short value is taken from."""

    size: int
    signed: bool = False
    shift: int = 0

    @property
    def dwords(self) -> int:
        return -(-self.size // 4)


class Access(NamedTuple):
    """An int64 address for each lane, and if there is a range check the bytes left from it on.

    The check is made dword by dword. Beyond the range a load gives zero and a store is dropped.
    """

    space: Space
    addresses: Array
    room: Array | None = None

    def in_range(self, size: int) -> Lanes:
        return None if self.room is None or self.room.min() >= size else self.room >= size


class _Piece(NamedTuple):
    """`size` bytes from dword `first` on, in the lanes at `lanes` of the flattened batch."""

    first: int
    size: int
    lanes: Array | slice
    addresses: Array


def _piece(access: Access, first: int, size: int, mask: Lanes) -> Iterator[_Piece]:
    lanes = slice(None) if mask is None else np.flatnonzero(mask)
    addresses = access.addresses.reshape(-1)[lanes]
    if len(addresses):
        yield _Piece(first, size, lanes, addresses + 4 * first if first else addresses)


def _pieces(access: Access, active: Lanes, size: int) -> Iterator[_Piece]:
    whole = access.in_range(size)
    yield from _piece(access, 0, size, both(active, whole))
    if whole is not None and access.room is not None and size > 4:
        straddling = both(active, ~whole & (access.room >= 4))
        if straddling is not None and straddling.any():
            for first in range(size // 4 - 1):
                yield from _piece(access, first, 4, straddling & (access.room >= 4 * first + 4))


@contextmanager
def blaming(lanes: Array | slice) -> Iterator[None]:
    """Turn a fault's position among some lanes into its lane."""
    try:
        yield
    except Fault as fault:
        if not isinstance(lanes, slice) and fault.lane is not None:
            fault.lane = int(lanes[fault.lane])
        raise


def load(waves: Waves, access: Access, width: Width, registers: Array) -> None:
    """Load into the active lanes of `registers`, an array of (dword, wave, lane)."""
    if access.in_range(width.size) is not None:
        np.copyto(registers, U32.type(0), where=True if waves.lanes is None else waves.lanes)
    flat = registers.reshape(len(registers), -1)
    for first, size, lanes, addresses in _pieces(access, waves.lanes, width.size):
        with blaming(lanes):
            values = access.space.load(addresses, size)
        if width.signed:
            values = values.view(f"i{size}").astype(np.int32).view(U32)
        for index, column in enumerate(values.T, first):
            flat[index][lanes] = column


def store(waves: Waves, access: Access, width: Width, registers: Array) -> None:
    flat = registers.reshape(len(registers), -1)
    for first, size, lanes, addresses in _pieces(access, waves.lanes, width.size):
        if size < 4:
            values = (flat[0][lanes] >> width.shift).astype(f"u{size}")[:, None]
        else:
            values = _by_lane(flat[first : first + size // 4], lanes)
        with blaming(lanes):
            access.space.store(addresses, values)


def update(waves: Waves, access: Access, atomic: Atomic, operands: Array) -> Array:
    """Apply an atomic in the order of the lanes. Gives what each found, or zero if out of range."""
    size = atomic.dtype.itemsize
    found = np.zeros((size // 4, access.addresses.size), U32)
    for _, _, lanes, addresses in _piece(access, 0, size, both(waves.lanes, access.in_range(size))):
        data = _by_lane(operands.reshape(len(operands), -1), lanes)
        with blaming(lanes):
            found[:, lanes] = atomic.apply(access.space, addresses, data).T
    return found.reshape(-1, *access.addresses.shape)


def _by_lane(registers: Array, lanes: Array | slice) -> Array:
    return np.stack([register[lanes] for register in registers], axis=1)
