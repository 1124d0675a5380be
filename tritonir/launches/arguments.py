"""The parts of a launch: its grid and its arguments."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tritonir.diagnostics import TritonIRError
from tritonir.launches.allocation import Buffer
from tritonir.launches.dtypes import DType

Grid = tuple[int, int, int]
_LARGEST_GRID_SIZE = 2**31 - 1


DESCRIPTOR_LISTS = (
    *("shape", "strides", "pixel_box_lower_corner", "pixel_box_upper_corner", "element_strides"),
)


class Descriptor(NamedTuple):
    """How a tensor descriptor sees memory. Strides count elements.

    The names are Triton's. Only a descriptor for im2col has the corners.
    """

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    padding: str = "zero"
    round_f32_to_tf32: bool = False
    pixel_box_lower_corner: tuple[int, ...] = ()
    pixel_box_upper_corner: tuple[int, ...] = ()
    element_strides: tuple[int, ...] = ()

    def to_json(self) -> dict[str, object]:
        return {name: value for name, value in self._asdict().items() if value}

    @property
    def numbers(self) -> tuple[int, ...]:
        """The arguments that follow the descriptor's own."""
        return (*self.shape, *self.strides)


class Pointer(NamedTuple):
    """A pointer argument: `offset` bytes into a buffer, to elements of `dtype`.

    With a `descriptor`, the argument is a tensor descriptor that starts there.
    """

    buffer: Buffer
    offset: int
    dtype: DType
    descriptor: Descriptor | None = None


Argument = int | float | Pointer


def as_grid(sizes: int | Iterable[int]) -> Grid:
    given = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    whole = all(isinstance(size, int | np.integer) and not isinstance(size, bool) for size in given)
    if not (whole and 1 <= len(given) <= 3 and all(0 <= n <= _LARGEST_GRID_SIZE for n in given)):
        raise TritonIRError(f"a grid is one to three whole numbers below 2^31, not {given!r:.60}")
    x, y, z, *_ = *map(operator.index, given), 1, 1
    return x, y, z
