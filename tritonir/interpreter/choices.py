"""What the IR leaves to the compiler or the hardware, and what one run picks for it."""

from __future__ import annotations

from collections.abc import Container
from enum import Enum
from functools import cached_property

import numpy as np

from tritonir.ir import Operation
from tritonir.launches.dtypes import Array, Data, DType, dtype_of, float_limits, is_float

FIXED_ROUNDS = 2
"""The first rounds pick the same in every kernel. Later ones pick at random."""


class Freedom(Enum):
    ORDER = "order"
    """The order of a tensor's elements."""
    VALUE = "value"
    """A value that is undefined."""
    HABIT = "habit"
    """A value that the hardware fixes and Triton relies on, though the op does not state it."""


class Choices:
    """With no `varied` freedom, elements keep their order and what is undefined is zero.

    Otherwise each `round` picks something else for it, at the ops in `only` or at all. `made` has
    the ops that had a choice, and `orders` tells the rearrangements that layouts dictated.
    """

    def __init__(
        self,
        varied: Freedom | None = None,
        round: int = 0,
        only: Container[Operation] | None = None,
    ) -> None:
        self.made: dict[Operation, Freedom] = {}
        self.orders: set[bytes] = set()
        # Kernels that differ only in which of the two an op has must be varied alike.
        self._varied = (varied, Freedom.VALUE) if varied is Freedom.HABIT else (varied,)
        self._round = round
        self._only = only

    def value(
        self, op: Operation, dtype: DType, shape: tuple[int, ...], freedom: Freedom = Freedom.VALUE
    ) -> Data:
        """What stands for an undefined tensor or scalar, or None for the usual."""
        if not self._varies(op, freedom):
            return None
        picks = _telling_values(dtype)
        if self._round < FIXED_ROUNDS:
            return picks[self._round]
        return picks[self._random.integers(len(picks), size=shape or None)]

    def where_undefined(self, op: Operation, lanes: Data, usual: Data) -> Data:
        """The op's result, which is `usual` but for the lanes in which it is undefined."""
        if not lanes.any():
            return usual
        type_ = op.results[0].type
        # An unsigned op reads its data as another dtype, whose ends are only -1 and 0.
        picked = self.value(op, dtype_of(type_), type_.shape)
        return usual if picked is None else np.where(lanes, picked.astype(usual.dtype), usual)

    def in_any_order(self, op: Operation, data: Array) -> Array:
        """Every element moves, unless the order is the usual one."""
        if data.size < 2 or not self._varies(op, Freedom.ORDER):
            return data
        # Tensors of one size move alike, as the values and indices of an argmax must.
        cycle = np.arange(data.size)
        if self._round:
            np.random.default_rng(self._round).shuffle(cycle)
        moved = np.empty(data.size, data.dtype)
        moved[cycle] = data.take(np.roll(cycle, 1))
        return moved.reshape(data.shape)

    def _varies(self, op: Operation, freedom: Freedom) -> bool:
        self.made[op] = freedom
        return freedom in self._varied and (self._only is None or op in self._only)

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self._round)


def _telling_values(dtype: DType) -> Array:
    """The two ends come first: no sum, product, maximum or comparison hides both."""
    if dtype.kind == "b":
        return np.array([True, True, False])
    if not is_float(dtype):
        limits = np.iinfo(dtype)
        return np.array([limits.max, limits.min + 1, 0, 1, 2, limits.max // 3], dtype)
    end = np.inf if np.isinf(np.array(np.inf).astype(dtype)) else float(float_limits(dtype).max)
    return np.array([end, -end, 0, 1, -0.5, np.nan]).astype(dtype)


def describe_choice(op: Operation, freedom: Freedom) -> str:
    """As in "the result depends on ..."."""
    if freedom is Freedom.ORDER:
        flag = " allow_reorder" if op.name == "tt.reshape" else ""
        return f"the order of elements after '{op.name}{flag}'"
    if op.name.endswith("_alloc"):
        return f"memory of '{op.name}' that was never written"
    if "atomic" in op.name and "load" not in op.name:
        return f"the result of a masked lane of '{op.name}'"
    if "load" in op.name or "copy" in op.name:
        return f"a masked lane of '{op.name}' with no `other`"
    return f"an undefined result of '{op.name}'"
