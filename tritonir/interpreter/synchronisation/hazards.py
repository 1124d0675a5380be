"""Who last read and wrote each part of an allocation in shared or tensor memory."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tritonir.interpreter.synchronisation.clocks import Clock, Moment
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array

_Place = tuple[int, tuple[int, ...], tuple[int, ...], int]
"""A view's offset in bytes, shape, strides and size of element."""
_UNWRITTEN = object()


class Access(NamedTuple):
    """`end` is the moment from which the op no longer touches the memory."""

    op: Operation
    partition: str
    end: Moment
    is_write: bool
    finds_nothing: bool = False
    """It reads what was never written."""


class Part:
    """The elements of one view. `overlaps` holds it and each part that shares an element."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.overlaps: list[Part] = [self]
        self.write: Access | None = None
        self.reads: dict[object, Access] = {}
        self._guise: object = _UNWRITTEN

    def conflicts(self, clock: Clock, *, is_write: bool) -> Iterator[Access]:
        """Earlier accesses that are not known to be over."""
        for part in self.overlaps:
            if part.write and not clock.knows(part.write.end):
                yield part.write
            if is_write:
                yield from (read for read in part.reads.values() if not clock.knows(read.end))

    def record(self, access: Access) -> None:
        if access.is_write:
            self.write, self.reads = access, {}
        else:
            is_empty = not any(part.write for part in self.overlaps)
            self.reads[access.end.counter] = access._replace(finds_nothing=is_empty)

    def note_guise(self, access: Access, guise: object, *, matters: bool) -> None:
        """Elements are kept in row order, so they cannot be written in one and read in another."""
        if access.is_write:
            for part in self.overlaps:
                if part._guise != guise:
                    part._guise = _UNWRITTEN
            self._guise = guise
        elif matters and any(part._guise not in (guise, _UNWRITTEN) for part in self.overlaps):
            lack = "reading a reinterpreted buffer that was written under another layout"
            raise access.op.error(f"the interpreter lacks {lack}")


class History:
    """Holds no reference to the array, so that a loop's allocations do not pile up."""

    def __init__(self, name: str, array: Array) -> None:
        self.array = weakref.ref(array)
        self.parts: dict[_Place, Part] = {}
        self._name = name
        self._start = array.ctypes.data

    def part(self, view: Array) -> Part:
        place = view.ctypes.data - self._start, view.shape, view.strides, view.itemsize
        if place not in self.parts:
            whole = self.array()
            assert whole is not None
            part = Part(self._name_of(whole, view, place[0]))
            for (offset, shape, strides, size), other in self.parts.items():
                if np.shares_memory(view, np.ndarray(shape, f"u{size}", whole, offset, strides)):
                    part.overlaps.append(other)
                    other.overlaps.append(part)
            self.parts[place] = part
        return self.parts[place]

    def _name_of(self, whole: Array, view: Array, offset: int) -> str:
        slot = f"[{offset // whole.strides[0]}]" if view.ndim < whole.ndim else ""
        return f"`{self._name}{slot}`"
