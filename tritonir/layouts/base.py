"""What every layout can do, and what register and memory layouts each add."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self

from tritonir.dialects import VERSIONS
from tritonir.ir import DialectAttr, Version
from tritonir.layouts import gf2, tiling
from tritonir.layouts.fields import MAX_SIZE, Fields
from tritonir.layouts.linear import (
    Coordinates,
    LayoutError,
    LinearLayout,
    Shape,
    check_listable,
    format_shape,
)

NEWEST = VERSIONS[-1]
MAX_VECTOR_BITS = 128


@dataclass(frozen=True)
class Layout(ABC):
    """An encoding, apart from any tensor. Immutable, hashable, and checked when it is made."""

    kind: ClassVar[str]
    """The attribute's name without its dialect, such as `blocked`."""
    _since: ClassVar[Version] = (3, 3)

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _frozen(getattr(self, field.name)))
        self._check()

    @property
    @abstractmethod
    def tile_shape(self) -> Shape:
        """The smallest shape that shows the whole pattern."""

    @property
    def rank(self) -> int:
        return len(self.tile_shape)

    def to_linear(self, shape: Sequence[int] | None = None) -> LinearLayout:
        """The bases on a tensor of this shape, or of `tile_shape`, as Triton 3.9 gives them."""
        return _to_linear(self, self.tile_shape if shape is None else tuple(shape))

    def to_attribute(self, version: Version = NEWEST) -> DialectAttr:
        """As that Triton spells it. Raises LayoutError if it cannot."""
        if version < self._since:
            raise LayoutError(f"{self.kind} is new in Triton {self._since[0]}.{self._since[1]}")
        return self._attribute(version)

    def __str__(self) -> str:
        return str(self.to_attribute())

    @classmethod
    @abstractmethod
    def _read(cls, fields: Fields) -> Self:
        """From the fields of any version."""

    @abstractmethod
    def _fields(self, version: Version) -> Mapping[str, Any]:
        """In the order in which that Triton prints them."""

    @abstractmethod
    def _check(self) -> None:
        """Raise a LayoutError that names an invalid field."""

    @abstractmethod
    def _linear(self, shape: Shape) -> LinearLayout:
        """`to_linear`, of a shape that was checked."""

    def _attribute(self, version: Version) -> DialectAttr:
        return DialectAttr.of(f"ttg.{self.kind}", self._fields(version))

    def _accepts_rank(self, rank: int) -> bool:
        return rank == self.rank


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


@lru_cache(maxsize=4096)
def _to_linear(layout: Layout, shape: Shape) -> LinearLayout:
    if not layout._accepts_rank(len(shape)):
        raise LayoutError(
            f"{layout.kind} has rank {layout.rank}, "
            f"but the shape {format_shape(shape)} has rank {len(shape)}"
        )
    for axis, size in enumerate(shape):
        if not gf2.is_power_of_two(size) or size > MAX_SIZE:
            raise LayoutError(
                f"axis {axis} of the shape {format_shape(shape)} must be a power of two "
                f"up to 2^{gf2.log2(MAX_SIZE)}, not {size}"
            )
    return layout._linear(shape)


class Owner(NamedTuple):
    """One place that holds an element."""

    register: int
    lane: int
    warp: int
    block: int


class Conversion(StrEnum):
    """How far data must travel between two register layouts."""

    FREE = "free"
    WARP = "within a warp"
    SHARED = "through shared memory"
    CLUSTER = "across CTAs"


class DistributedLayout(Layout):
    """A layout in registers: from (register, lane, warp, block) to an element."""

    def owners(self, shape: Sequence[int], element: Sequence[int]) -> list[Owner]:
        """Every place that holds this element."""
        return [Owner(**index) for index in self.to_linear(shape).preimages(element)]

    def elements(
        self, shape: Sequence[int], lane: int, warp: int = 0, block: int = 0
    ) -> list[Coordinates]:
        """What one thread holds, by register."""
        linear = self.to_linear(shape)
        check_listable(linear.inputs["register"], "registers")
        return [
            linear.apply(register=register, lane=lane, warp=warp, block=block)
            for register in range(linear.inputs["register"])
        ]

    def vector_width(self, shape: Sequence[int], element_bits: int, axis: int | None = None) -> int:
        """Elements in a thread's widest access to memory that is contiguous along `axis`.

        By default that is the axis along which the first registers run.
        """
        registers = self.to_linear(shape).bases["register"]
        if axis is None:
            axis = registers[0].index(max(registers[0])) if registers else 0
        run = 1
        for vector in registers:
            if vector[axis] != run or sum(vector) != run:
                break
            run *= 2
        return max(1, min(run, MAX_VECTOR_BITS // element_bits))

    def conversion_to(self, other: DistributedLayout, shape: Sequence[int]) -> Conversion:
        source, target = self.to_linear(shape), other.to_linear(shape)
        levels = (
            ("block", Conversion.CLUSTER),
            ("warp", Conversion.SHARED),
            ("lane", Conversion.WARP),
        )
        for name, _ in levels:
            if source.inputs[name] != target.inputs[name]:
                sizes = f"{source.inputs[name]} and {target.inputs[name]}"
                raise LayoutError(f"cannot convert between layouts of {sizes} {name}s")
        moved = (cost for name, cost in levels if source.bases[name] != target.bases[name])
        return next(moved, Conversion.FREE)


class TiledLayout(DistributedLayout):
    """A register layout that repeats one CTA's tile over the tensor."""

    @property
    def tile_shape(self) -> Shape:
        tile = self._tile((1,) * self.rank)
        return (tile * tiling.from_bases({"block": self._cga}, self.rank)).shape

    @property
    @abstractmethod
    def rank(self) -> int: ...

    @property
    @abstractmethod
    def _cga(self) -> tiling.Bases: ...

    @property
    def _repeat_order(self) -> Sequence[int]:
        return tiling.row_major(self.rank)

    @abstractmethod
    def _tile(self, shape: Shape) -> LinearLayout:
        """Some tiles run along the whole of one axis, and so depend on the shape."""

    def _linear(self, shape: Shape) -> LinearLayout:
        return tiling.fitted(self._tile(shape), shape, self._repeat_order, self._cga)


Padding = tuple[tuple[int, int], ...]
"""(interval, pad) pairs: `pad` unused elements follow every `interval` elements."""


def padded(offset: int, padding: Padding) -> int:
    return offset + sum(offset // interval * pad for interval, pad in padding)


class SharedLayout(Layout):
    """A layout in shared memory: from (offset, block) to an element."""

    @property
    def padding(self) -> Padding:
        return ()

    def offset_of(self, shape: Sequence[int], element: Sequence[int]) -> int:
        """Where an element lies in its CTA's buffer, counted in elements, padding included."""
        return padded(self.to_linear(shape).preimages(element)[0]["offset"], self.padding)
