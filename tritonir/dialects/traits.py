"""The columns of a row that say what an op does with memory, with elements and with control."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from tritonir.ir import MemDescType, Operation, TensorType, Value


class Reach(NamedTuple):
    """How an op reaches global memory. The strings name its operands."""

    address: str
    data: tuple[str, ...]
    reads: bool
    writes: bool
    offsets: str


def reads(address: str, *data: str, offsets: str = "") -> Reach:
    return Reach(address, data, True, False, offsets)


def writes(address: str, *data: str, offsets: str = "") -> Reach:
    return Reach(address, data, False, True, offsets)


def updates(address: str, *data: str, offsets: str = "") -> Reach:
    return Reach(address, data, True, True, offsets)


class MemoryAccess(NamedTuple):
    """A load, store, atomic or copy that reaches global memory.

    `address` is a pointer, a tensor of pointers or a descriptor. In a buffer op it is the base, to
    which each lane adds its element of `offsets`. `data` has the values that a write takes, or the
    shared memory at the other end of a copy.
    """

    op: Operation
    address: Value
    offsets: Value | None
    mask: Value | None
    data: tuple[Value, ...]
    reads: bool
    writes: bool

    @property
    def is_atomic(self) -> bool:
        return "sem" in self.op.attributes or (self.reads and self.writes)

    @property
    def is_copy(self) -> bool:
        """Whether it moves data between global and shared memory."""
        return any(isinstance(value.type, MemDescType) for value in self.data)

    @property
    def is_through_pointers(self) -> bool:
        """Whether `address` is a tensor with a pointer for each lane."""
        return isinstance(self.address.type, TensorType)


class View(Enum):
    """How an op's result shows its first operand, without computing anything."""

    SAME_PLACES = auto()
    """The same tensor in another layout."""
    MOVED = auto()
    """All its elements, repeated or rearranged."""
    PART = auto()
    """Some of its elements."""
    MEMORY = auto()
    """The same shared or tensor memory, or a part of it."""
