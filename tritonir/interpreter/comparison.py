"""Where the memories that two runs of one launch left behind differ.

A set of elements is a rising array of their addresses, which are the same in every run.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tritonir.interpreter.tolerances import Tolerance, close
from tritonir.launches.allocation import Allocation
from tritonir.launches.dtypes import Array, bits_of, is_float
from tritonir.launches.memory import Memory

_CHUNK = 1 << 22
NOWHERE: Array = np.zeros(0, np.int64)


class Difference(NamedTuple):
    """The first element that differs, and how many do in that buffer."""

    buffer: str
    element: int
    first: int | float
    second: int | float
    differing: int

    def __str__(self) -> str:
        others = f"{self.differing} elements differ" if self.differing > 1 else "no other differs"
        return f"{self.buffer}[{self.element}] is {self.first} against {self.second} ({others})"


class Written(NamedTuple):
    """Elements of one buffer that either run wrote: what they held, and what each run left."""

    allocation: Allocation
    indices: Array
    initial: Array
    left: Array
    right: Array

    def agree(self, others: Array, tolerance: Tolerance | None) -> Array:
        """Where `others` would pass for what the first run left."""
        same: Array = bits_of(self.left) == bits_of(others)
        if not tolerance or not is_float(others.dtype) or same.all():
            return same
        # What the run left alone says nothing of the size of its results.
        results = self.left[bits_of(self.left) != bits_of(self.initial)]
        return close(self.left, others, tolerance, results if len(results) else self.left)


def first_difference(
    first: Memory,
    second: Memory,
    tolerance: Tolerance | None = None,
    *,
    written_by: Memory | None = None,
) -> Difference | None:
    """Compare bit for bit, or within a tolerance.

    `written_by` is one of the two if that ran only a sample of programs: only what it wrote counts.
    """
    return difference_at(differing(first, second, tolerance, written_by), first, second)


def differing(
    first: Memory,
    second: Memory,
    tolerance: Tolerance | None = None,
    written_by: Memory | None = None,
) -> Array:
    """All the elements that differ."""
    found = [NOWHERE]
    for part in written(first, second, written_by):
        indices = part.indices[~part.agree(part.right, tolerance)]
        found.append(part.allocation.address + indices * part.left.itemsize)
    return np.concatenate(found)


def difference_at(elements: Array, first: Memory, second: Memory) -> Difference | None:
    """The first of some elements, with its value in each memory."""
    for one, other in zip(first.allocations.values(), second.allocations.values(), strict=True):
        indices = (within(elements, one) - one.address) // one.dtype.itemsize
        if len(indices):
            left, right = (each.gather(indices[:1])[0].item() for each in (one, other))
            return Difference(one.buffer.name, int(indices[0]), left, right, len(indices))
    return None


def within(elements: Array, allocation: Allocation) -> Array:
    start, stop = np.searchsorted(elements, [allocation.address, allocation.end])
    return elements[start:stop]


def written(first: Memory, second: Memory, written_by: Memory | None = None) -> Iterator[Written]:
    """Of a buffer that came back whole from a GPU, only what has changed is known to be written."""
    for one, other in zip(first.allocations.values(), second.allocations.values(), strict=True):
        sampled = one if written_by is first else other if written_by is second else None
        initial = Allocation(one.buffer, 0)
        if one.buffer.targets:
            initial.replace(one.pattern)
        for indices in _written_indices([sampled] if sampled else [one, other], initial):
            if len(indices):
                values = (each.gather(indices) for each in (initial, one, other))
                yield Written(one, indices, *values)


def _written_indices(runs: list[Allocation], initial: Allocation) -> Iterator[Array]:
    if all(_start_alike(run, initial) for run in runs):
        ours, theirs = runs[0].writes()[0], runs[-1].writes()[0]
        yield ours if np.array_equal(ours, theirs) else np.union1d(ours, theirs)
        return
    for start in range(0, initial.buffer.elements, _CHUNK):
        stop = min(start + _CHUNK, initial.buffer.elements)
        before, is_written = bits_of(initial.read(start, stop)), np.zeros(stop - start, np.bool_)
        for run in runs:
            is_written |= bits_of(run.read(start, stop)) != before
            is_written[run.writes(start, stop)[0] - start] = True
        yield start + np.flatnonzero(is_written)


def _start_alike(one: Allocation, other: Allocation) -> bool:
    if one.pattern.__array_interface__ == other.pattern.__array_interface__:
        return True
    return np.array_equal(one.pattern.view(np.uint8), other.pattern.view(np.uint8))
