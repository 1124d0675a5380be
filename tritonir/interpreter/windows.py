"""The value of a block pointer or a tensor descriptor: a window onto a strided tensor."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tritonir.launches.arguments import Descriptor
from tritonir.launches.dtypes import Array, Data, DType


class Tile(Protocol):
    """The lanes of the op that uses a window."""

    shape: tuple[int, ...]
    dtype: DType

    def load(self, addresses: Data, mask: Data, other: Data, /) -> Data: ...

    def store(self, addresses: Data, values: Data, mask: Data, /) -> None: ...

    def update(self, at: Data, mask: Data, how: Callable[..., Array], /, *new: Data) -> Data: ...


class Window(NamedTuple):
    """A start that is an array lists each row. By default every axis is checked."""

    base: Data
    sizes: Sequence[Data]
    strides: Sequence[Data]
    starts: Sequence[Data]
    pads_with_nan: bool = False
    is_enabled: bool = True
    """AMD's descriptors carry the predicate of their copies."""

    @classmethod
    def from_host(cls, address: int | float, descriptor: Descriptor) -> Window:
        sizes, strides = np.array(descriptor.shape), np.array(descriptor.strides)
        return cls(np.int64(address), list(sizes), list(strides), (), descriptor.padding == "nan")

    def locate(self, lanes: Tile, checked: Container[int] | None) -> tuple[Data, Data]:
        """Each element's address, and whether it lies in the tensor along the checked axes."""
        dropped = len(self.sizes) - len(lanes.shape)
        steps = [*[np.int64(0)] * dropped, *np.indices(lanes.shape, np.int64, sparse=True)]
        addresses, inside = self.base, np.True_
        for axis, (start, step) in enumerate(zip(self.starts, steps, strict=True)):
            index = start[step].astype(np.int64) if start.ndim else start + step
            addresses = addresses + index * self.strides[axis] * lanes.dtype.itemsize
            if checked is None or axis in checked:
                inside = inside & (index >= 0) & (index < self.sizes[axis])
        return addresses, inside

    def load(self, lanes: Tile, checked: Container[int] | None = None) -> Data:
        padding = lanes.dtype.type(np.nan) if self.pads_with_nan else None
        return lanes.load(*self.locate(lanes, checked), padding)

    def store(self, lanes: Tile, values: Data, checked: Container[int] | None = None) -> None:
        addresses, inside = self.locate(lanes, checked)
        lanes.store(addresses, values, inside)

    def update(self, lanes: Tile, combine: Callable[..., Array], values: Data) -> None:
        lanes.update(*self.locate(lanes, None), combine, values)
