"""One buffer: what it starts with, and the pages that a run has written over that."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tritonir.launches.dtypes import Array, DType, unsigned_dtype

_PAGE_SHIFT = 8
_PAGE = 1 << _PAGE_SHIFT
_WITHIN_PAGE = np.arange(_PAGE)
# Up to this size, pages are found through an array instead of a dictionary.
_MOST_INDEXED_ELEMENTS = 1 << 28
_FEW_LANES = 128


@dataclass(frozen=True, eq=False)
class Buffer:
    """An allocation before a run: element i holds `pattern[i % len(pattern)]`.

    If it has `targets`, it is a table of pointers instead: element i holds target i's address.
    Unless `is_given`, the launch says nothing of the contents, and the pattern is made up.
    """

    name: str
    elements: int
    pattern: Array
    targets: tuple[Buffer, ...] = ()
    is_given: bool = True

    @property
    def dtype(self) -> DType:
        return self.pattern.dtype

    @property
    def size(self) -> int:
        """In bytes."""
        return self.elements * self.pattern.itemsize


class Allocation:
    """A buffer during and after a run. Reading costs no memory, and writing a page at a time.

    Indices count elements from the buffer's first, and are not checked here.
    """

    def __init__(self, buffer: Buffer, address: int) -> None:
        self.buffer = buffer
        self.address = address
        self.end = address + buffer.size
        self.dtype = buffer.dtype
        self.replace(buffer.pattern)

    def replace(self, pattern: Array) -> None:
        """Take new contents, such as a whole buffer copied from a GPU. They are never written."""
        self.pattern = pattern.reshape(-1).view(self.dtype)
        self._bits = self.pattern.view(unsigned_dtype(self.dtype))
        self._repeats = len(self.pattern) < self.buffer.elements
        self._slots: dict[int, int] = {}
        self._slot_table: Array | None = None
        # Slot 0 belongs to no page, so that 0 can mean "not written".
        self._pool: Array = np.zeros(0, self._bits.dtype)
        self._written: Array = np.zeros(0, np.bool_)

    def gather(self, indices: Array) -> Array:
        """The elements at a flat array of indices."""
        if not self._slots:
            return self._initial(indices).view(self.dtype)
        slots = self._find(indices >> _PAGE_SHIFT)
        found: Array = self._pool.take((slots << _PAGE_SHIFT) | (indices & (_PAGE - 1)))
        if not slots.all():
            found = np.where(slots, found, self._initial(indices))
        return found.view(self.dtype)

    def scatter(self, indices: Array, values: Array) -> None:
        """Write elements, given as any type of their width. Of equal indices the last wins."""
        places = self._claim(indices)
        self._pool[places] = values.view(self._pool.dtype)

    def gather_bytes(self, offsets: Array) -> Array:
        size = self.dtype.itemsize
        elements = self.gather(offsets // size).view(np.uint8)
        places: Array = np.arange(0, len(elements), size) + offsets % size
        return elements.take(places)

    def scatter_bytes(self, offsets: Array, values: Array) -> None:
        size = self.dtype.itemsize
        places = self._claim(offsets // size)
        self._pool.view(np.uint8)[places * size + offsets % size] = values

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        """A copy of a run of elements, by default all."""
        stop = self.buffer.elements if stop is None else stop
        if self._repeats:
            values = np.resize(np.roll(self.pattern, -(start % len(self.pattern))), stop - start)
        else:
            values = self.pattern[start:stop].copy()
        indices, written = self.writes(start, stop)
        values[indices - start] = written
        return values

    def writes(self, start: int = 0, stop: int | None = None) -> tuple[Array, Array]:
        """The rising indices of the elements that were written, and what they hold now."""
        if not self._slots:
            return np.zeros(0, np.int64), self.pattern[:0]
        stop = self.buffer.elements if stop is None else stop
        pages = np.sort(np.fromiter(self._slots, np.int64, len(self._slots)))
        pages = pages[(pages >= start >> _PAGE_SHIFT) & (pages << _PAGE_SHIFT < stop)]
        slots = self._find(pages)
        indices = (pages[:, None] << _PAGE_SHIFT) + _WITHIN_PAGE
        keep = self._written.reshape(-1, _PAGE)[slots] & (indices >= start) & (indices < stop)
        return indices[keep], self._pool.reshape(-1, _PAGE)[slots][keep].view(self.dtype)

    def _initial(self, indices: Array) -> Array:
        if self._repeats:
            period = len(self._bits)
            # NumPy has a fast path for division by a scalar, and none for the remainder.
            indices = indices - indices // period * period
        return self._bits.take(indices, mode="clip")

    def _find(self, pages: Array) -> Array:
        if self._slot_table is not None:
            return self._slot_table.take(pages)
        if len(pages) <= _FEW_LANES:
            return np.array([self._slots.get(page, 0) for page in pages.tolist()], np.int64)
        distinct, positions = np.unique(pages, return_inverse=True)
        slots = [self._slots.get(page, 0) for page in distinct.tolist()]
        return np.array(slots, np.int64).take(positions)

    def _claim(self, indices: Array) -> Array:
        """Where elements that are about to be written lie in the pool."""
        if not self._slots and self.buffer.elements <= _MOST_INDEXED_ELEMENTS:
            self._slot_table = np.zeros((self.buffer.elements >> _PAGE_SHIFT) + 1, np.int64)
        pages = indices >> _PAGE_SHIFT
        slots = self._find(pages)
        if not slots.all():
            self._add_pages(_distinct(pages[slots == 0]))
            slots = self._find(pages)
        places: Array = (slots << _PAGE_SHIFT) | (indices & (_PAGE - 1))
        self._written[places] = True
        return places

    def _add_pages(self, pages: Array) -> None:
        first = len(self._slots) + 1
        last = first + len(pages)
        if last * _PAGE > len(self._pool):
            self._pool = _grown(self._pool, 2 * last * _PAGE)
            self._written = _grown(self._written, 2 * last * _PAGE)
        indices = (pages[:, None] << _PAGE_SHIFT) + _WITHIN_PAGE
        self._pool[first * _PAGE : last * _PAGE] = self._initial(indices.ravel())
        self._slots.update(zip(pages.tolist(), range(first, last), strict=True))
        if self._slot_table is not None:
            self._slot_table[pages] = np.arange(first, last)


def _distinct(pages: Array) -> Array:
    """Neighbouring lanes mostly share a page, so repeats are dropped before any sorting."""
    heads = pages[1:][pages[1:] != pages[:-1]]
    return np.array(sorted({int(pages[0]), *heads.tolist()}), np.int64)


def _grown(array: Array, length: int) -> Array:
    grown = np.zeros(length, array.dtype)
    grown[: len(array)] = array
    return grown
