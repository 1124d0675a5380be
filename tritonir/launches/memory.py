"""A sparse 64-bit address space that holds the buffers of one launch."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from tritonir.diagnostics import TritonIRError
from tritonir.launches.allocation import Allocation, Buffer
from tritonir.launches.dtypes import Array, DType, dtype_name

# No offset of 32 bits reaches from one buffer to the next.
_GAP = 1 << 37
# Buffers start just below a multiple of 2^32, so that a lost carry shows.
_BELOW_BOUNDARY = 1 << 12
_MOST_BYTES_SAVED_WHOLE = 1 << 28


class OutOfBounds(TritonIRError):
    """An access that no buffer holds. `index` is its place among the flattened addresses."""

    def __init__(self, index: int, address: int, place: str) -> None:
        super().__init__(f"out-of-bounds access to {place}")
        self.index = index
        self.address = address
        self.place = place


class Memory:
    """`memory["x_ptr"]` or `memory[0]` is an argument's whole buffer, as a flat array."""

    def __init__(self, buffers: Iterable[Buffer], aliases: dict[str, Buffer] | None = None) -> None:
        self.allocations: dict[Buffer, Allocation] = {}
        end = 0
        for buffer in buffers:
            address = (end // _GAP + 2) * _GAP - _BELOW_BOUNDARY
            self.allocations[buffer] = Allocation(buffer, address)
            end = address + buffer.size
        self._ordered = list(self.allocations.values())
        self._starts = [allocation.address for allocation in self._ordered]
        self._by_name = {buffer.name: buffer for buffer in self.allocations} | (aliases or {})
        for buffer, allocation in self.allocations.items():
            if buffer.targets:
                addresses = [self.allocations[target].address for target in buffer.targets]
                allocation.replace(np.array(addresses, np.int64))

    def __getitem__(self, argument: int | str) -> Array:
        name = f"arg{argument}" if isinstance(argument, int) else argument
        return self.allocations[self._by_name[name]].read()

    def load(self, addresses: Array, dtype: DType) -> Array:
        """The values at int64 byte addresses of any shape and alignment. Raises OutOfBounds.

        A `dtype` such as `np.dtype((np.uint32, 4))` reads a vector and adds an axis.
        """
        flat = addresses.ravel()
        parts = [
            (lanes, _load(allocation, offsets, dtype.itemsize))
            for allocation, lanes, offsets in self._split(flat, dtype.itemsize)
        ]
        if len(parts) == 1:
            values = parts[0][1].view(dtype.base)
        else:
            values = np.empty(flat.shape, dtype)
            for lanes, part in parts:
                values[lanes] = part.view(dtype.base).reshape(-1, *dtype.shape)
        return values.reshape(addresses.shape + dtype.shape)

    def store(self, addresses: Array, values: Array) -> None:
        """Write one value, or a vector along a last axis, at each address. Raises OutOfBounds."""
        if addresses.size:
            rows = np.ascontiguousarray(values).reshape(addresses.size, -1)
            for allocation, lanes, offsets in self._split(addresses.ravel(), rows[0].nbytes):
                _store(allocation, offsets, rows[lanes])

    def contains(self, addresses: Array, width: int) -> Array:
        """Whether one buffer holds all `width` bytes at each address."""
        ends = np.array([allocation.end for allocation in self._ordered] + [0])
        owners = np.searchsorted(self._starts, addresses, "right") - 1
        inside: Array = (owners >= 0) & (addresses <= ends[owners] - width)
        return inside

    def describe(self, address: int) -> str:
        """An address in a user's terms, from the nearest buffer."""
        distances = {max(a.address - address, address - a.end): a for a in self._ordered}
        if not distances or min(distances) > _GAP // 2:
            return f"address {address % 2**64:#x}, which is near no buffer"
        nearest = distances[min(distances)]
        index = (address - nearest.address) // nearest.dtype.itemsize
        buffer = nearest.buffer
        return (
            f"element {index} of {buffer.name}, "
            f"which holds {buffer.elements} of type {dtype_name(buffer.dtype)}"
        )

    def save(self, file: str | os.PathLike[str] | IO[bytes]) -> None:
        """Write an .npz with an array `argN` for each buffer argument.

        A buffer over 256 MiB is saved as `argN_indices` and `argN_values`, of what was written.
        Floats that NumPy lacks are widened to float32.
        """
        arrays: dict[str, Array] = {}
        for name, buffer in self._by_name.items():
            if not (name.startswith("arg") and name[3:].isdigit()):
                continue
            allocation = self.allocations[buffer]
            if buffer.size <= _MOST_BYTES_SAVED_WHOLE:
                arrays[name] = _in_standard_type(allocation.read())
            else:
                arrays[f"{name}_indices"], values = allocation.writes()
                arrays[f"{name}_values"] = _in_standard_type(values)
        np.savez(file, **arrays)  # type: ignore[arg-type]

    def _split(
        self, addresses: Array, width: int
    ) -> Iterator[tuple[Allocation, Array | slice, Array]]:
        """Each allocation that is touched, with the lanes and byte offsets that fall in it."""
        if not len(addresses):
            return
        owner = bisect_right(self._starts, int(addresses[0])) - 1
        if owner >= 0:
            allocation = self._ordered[owner]
            offsets = addresses - allocation.address
            # Seen as unsigned, an offset below the buffer is a very large one.
            if int(offsets.view(np.uint64).max()) + width <= allocation.end - allocation.address:
                yield allocation, slice(None), offsets
                return
        inside = self.contains(addresses, width)
        if not inside.all():
            index = int(inside.argmin())
            address = int(addresses[index])
            raise OutOfBounds(index, address, self.describe(address))
        owners = np.searchsorted(self._starts, addresses, "right") - 1
        for owner in np.unique(owners):
            allocation, lanes = self._ordered[owner], owners == owner
            yield allocation, lanes, addresses[lanes] - allocation.address


def _element_indices(allocation: Allocation, offsets: Array, width: int) -> Array | None:
    """The elements that the accesses cover, or None if one of them covers part of an element."""
    size = allocation.dtype.itemsize
    if size > 1 and (width | int(np.bitwise_or.reduce(offsets))) & (size - 1):
        return None
    return _runs(offsets >> (size.bit_length() - 1), width // size)


def _runs(starts: Array, length: int) -> Array:
    if length == 1:
        return starts
    runs = np.empty((len(starts), length), np.int64)
    for step in range(length):
        np.add(starts, step, out=runs[:, step])
    return runs.ravel()


def _load(allocation: Allocation, offsets: Array, width: int) -> Array:
    indices = _element_indices(allocation, offsets, width)
    if indices is None:
        return allocation.gather_bytes(_runs(offsets, width))
    return allocation.gather(indices)


def _store(allocation: Allocation, offsets: Array, rows: Array) -> None:
    width, data = rows[0].nbytes, rows.ravel().view(np.uint8)
    indices = _element_indices(allocation, offsets, width)
    if indices is None:
        allocation.scatter_bytes(_runs(offsets, width), data)
    else:
        allocation.scatter(indices, data)


def _in_standard_type(values: Array) -> Array:
    return values if values.dtype.isbuiltin == 1 else values.astype(np.float32)
