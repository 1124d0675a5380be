"""Reads and writes global memory for the active lanes of one op, and reports stray ones."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tritonir.interpreter.choices import Freedom
from tritonir.interpreter.machine import Machine
from tritonir.ir import Operation, Type
from tritonir.launches.dtypes import Array, Data, bits_of, dtype_of, in_full
from tritonir.launches.memory import OutOfBounds

ATOMICS: dict[str, Callable[[Array, Array], Array]] = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "add": np.add,
    "fadd": np.add,
    "max": np.fmax,
    "min": np.fmin,
    "umax": lambda old, new: np.maximum(bits_of(old), bits_of(new)).view(old.dtype),
    "umin": lambda old, new: np.minimum(bits_of(old), bits_of(new)).view(old.dtype),
    "exch": lambda old, new: new,
}


class Lanes:
    """A mask of None is true in every lane. A lane that is out of bounds is treated as masked."""

    def __init__(self, op: Operation, machine: Machine, type_: Type) -> None:
        self.op = op
        self.machine = machine
        self.shape = type_.shape
        self.dtype = dtype_of(type_)

    def load(self, addresses: Data, mask: Data = None, other: Data = None) -> Data:
        self._announce(addresses, mask)
        try:
            return self._load(addresses, mask, other)
        except OutOfBounds:
            return self._load(addresses, self._in_bounds(addresses, mask, "load from"), other)

    def filling(self, mask: Data, other: Data, freedom: Freedom = Freedom.VALUE) -> Data:
        """What masked lanes get: `other`, or else the run's choice, which is None for the usual."""
        if other is not None or mask is None or mask.all():
            return other
        return self.machine.choices.value(self.op, self.dtype, self.shape, freedom)

    def store(self, addresses: Data, values: Data, mask: Data = None) -> None:
        self._announce(addresses, mask)
        try:
            self._store(addresses, values, mask)
        except OutOfBounds:
            self._store(addresses, values, self._in_bounds(addresses, mask, "store to"))

    def update(
        self, addresses: Data, mask: Data, combine: Callable[..., Array], *operands: Data
    ) -> Data:
        """Apply an atomic lane by lane, in order, and return what each lane found."""
        self._announce(addresses, mask)
        active = in_full(self._in_bounds(addresses, mask, "atomic on"), self.shape)
        targets, groups = np.unique(in_full(addresses, self.shape)[active], return_inverse=True)
        inputs = [in_full(operand, self.shape)[active] for operand in operands]
        current, found = (
            self.machine.memory.load(targets, self.dtype),
            np.empty(len(groups), self.dtype),
        )
        for lanes in _turns(groups):
            found[lanes] = old = current[groups[lanes]]
            current[groups[lanes]] = combine(old, *(values[lanes] for values in inputs))
        self.machine.memory.store(targets, current)
        result = np.zeros(self.shape, self.dtype)
        result[active] = found
        if not any(value.users for value in self.op.results):
            return result
        return self.machine.choices.where_undefined(self.op, ~active, result)

    def _announce(self, addresses: Data, mask: Data) -> None:
        if self.machine.on_access:
            active = in_full(np.True_ if mask is None else mask, self.shape)
            self.machine.on_access(self.op, in_full(addresses, self.shape), active)

    def _load(self, addresses: Data, mask: Data, other: Data) -> Data:
        if mask is None or mask.all():
            return self._read(addresses)
        shape = np.broadcast(addresses, mask).shape if other is None else self.shape
        active = in_full(mask, shape)
        values = np.zeros(shape, self.dtype)
        if other is not None:
            values[...] = other
        values[active] = self._read(in_full(addresses, shape)[active])
        return values

    def _read(self, addresses: Data) -> Array:
        values = self.machine.memory.load(addresses, self.dtype)
        return values.view(np.uint8) != 0 if self.dtype.kind == "b" else values

    def _store(self, addresses: Data, values: Data, mask: Data) -> None:
        addresses, values = in_full(addresses, self.shape), in_full(values, self.shape)
        if mask is not None and not mask.all():
            active = in_full(mask, self.shape)
            addresses, values = addresses[active], values[active]
        self.machine.memory.store(addresses, values)

    def _in_bounds(self, addresses: Data, mask: Data, access: str) -> Data:
        """The mask without the lanes that no buffer holds, which are reported."""
        inside = self.machine.memory.contains(addresses, self.dtype.itemsize)
        active = np.True_ if mask is None else mask

        def describe(lane: tuple[int, ...]) -> str:
            place = self.machine.memory.describe(int(in_full(addresses, self.shape)[lane]))
            return f"out-of-bounds {access} {place}"

        self.machine.report(self.op, "out-of-bounds", active & ~inside, self.shape, describe)
        return active & inside


def _turns(groups: Array) -> list[Array]:
    """The first lane of each group, then the second of each, and so on."""
    order = np.argsort(groups, kind="stable")
    turn = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return np.split(order[np.argsort(turn, kind="stable")], np.cumsum(np.bincount(turn))[:-1])
