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
    host: Descriptor | None = None

    @classmethod
    def from_host(cls, address: int | float, descriptor: Descriptor) -> Window:
        sizes, strides = np.array(descriptor.shape), np.array(descriptor.strides)
        pads_with_nan = descriptor.padding == "nan"
        return cls(
            np.int64(address), list(sizes), list(strides), (), pads_with_nan, host=descriptor
        )

    def at_pixels(self, count: int, offsets: Sequence[Data]) -> Window:
        """For im2col: the rows are pixels, which go along the box from the start, and wrap."""
        assert self.host
        shape, lower, upper = (
            self.host.shape,
            self.host.pixel_box_lower_corner,
            self.host.pixel_box_upper_corner,
        )
        steps = self.host.element_strides or (1,) * len(shape)
        moves, starts = np.arange(count), list(self.starts)
        for axis in range(len(shape) - 2, 0, -1):
            first, step, end = lower[axis - 1], steps[axis], shape[axis] + upper[axis - 1]
            before_wrap = len(range(starts[axis], end, step))
            laps, place = np.divmod(moves - before_wrap, len(range(first, end, step)))
            has_wrapped = moves >= before_wrap
            pixels = np.where(has_wrapped, first + place * step, starts[axis] + moves * step)
            starts[axis], moves = pixels + offsets[axis - 1], (laps + 1) * has_wrapped
        starts[0] = starts[0] + moves * steps[0]
        return self._replace(starts=starts)

    def locate(self, lanes: Tile, checked: Container[int] | None) -> tuple[Data, Data]:
        """Each element's address, and whether it lies in the tensor along the checked axes."""
        dropped = len(self.sizes) - len(lanes.shape)
        steps = [*[np.int64(0)] * dropped, *np.indices(lanes.shape, np.int64, sparse=True)]
        addresses, inside = self.base, np.True_
        for axis, (start, step) in enumerate(zip(self.starts, steps, strict=True)):
            index = start.astype(np.int64)[:, None] if start.ndim else start + step
            addresses = addresses + index * self.strides[axis] * lanes.dtype.itemsize
            if checked is None or axis in checked:
                inside = inside & (index >= 0) & (index < self.sizes[axis])
        return addresses, inside

    def load(self, lanes: Tile, checked: Container[int] | None = None) -> Data:
        padding = lanes.dtype.type(np.nan) if self.pads_with_nan else None
        loaded = lanes.load(*self.locate(lanes, checked), padding)
        return _as_tf32(loaded) if self.host and self.host.round_f32_to_tf32 else loaded

    def store(self, lanes: Tile, values: Data, checked: Container[int] | None = None) -> None:
        addresses, inside = self.locate(lanes, checked)
        lanes.store(addresses, values, inside)

    def update(self, lanes: Tile, combine: Callable[..., Array], values: Data) -> None:
        lanes.update(*self.locate(lanes, None), combine, values)


def _as_tf32(values: Data) -> Data:
    """Drops 13 bits, with ties to even."""
    bits = values.view(np.uint32)
    rounded = (bits + 0xFFF + (bits >> 13 & 1)) >> 13 << 13
    return np.where(np.isfinite(values), rounded.view(np.float32), values)
