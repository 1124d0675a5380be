"""What all programs of a launch share, as terms: the grid, the arguments and memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tritonir.analysis.flow.origins import PointerOrigins, is_address
from tritonir.ir import Function, IntType, PointerType, Type, Value, bit_width
from tritonir.launches.allocation import Allocation
from tritonir.launches.arguments import Pointer
from tritonir.launches.launch import Launch
from tritonir.semantics import terms
from tritonir.semantics.ranges import signed_limits
from tritonir.semantics.terms import Term, at_most, constant
from tritonir.validation.tables import Opaque, Table

_LARGEST_GRID = (2**31 - 1, 2**16, 2**16)
_LARGEST_SIZE = 2**40


class Storage(NamedTuple):
    """A buffer. With no launch, each pointer argument has one of its own, of unknown size."""

    name: str
    start: Term
    is_written: bool
    allocation: Allocation | None = None

    def holds(self, address: Term, width: int) -> Term:
        size = self.allocation.buffer.size if self.allocation else _LARGEST_SIZE
        return at_most(self.start, address) & at_most(address + width, self.start + size)


def limits_of(type_: Type) -> tuple[int, int]:
    """A float is held as its bits."""
    bits = bit_width(type_) or 64
    return (0, 1) if bits == 1 else signed_limits(bits)


class Inputs:
    """With no launch, arguments are positive and loaded integers not negative, as sizes are.

    A launch must be bound to the kernel. Its buffers lie where the interpreter puts them.
    """

    def __init__(self, kernel: Function, launch: Launch | None) -> None:
        self.kernel, self.launch = kernel, launch
        self.storages: dict[Term, Storage] = {}
        self._tables: dict[tuple[Term, int], Table | None] = {}
        if launch is None:
            self.grid = [terms.variable(("grid", n), 1, _LARGEST_GRID[n]) for n in range(3)]
            self.arguments = [self._any_argument(value) for value in kernel.arguments]
        else:
            self.grid = [constant(size) for size in launch.grid]
            self.arguments = self._launched_arguments(launch)

    @cached_property
    def origins(self) -> PointerOrigins:
        return PointerOrigins(self.kernel)

    def argument(self, index: int, field: tuple[str, int] | None = None) -> Term | None:
        """An argument, or a field of one that is a descriptor."""
        if field is None or field[0] == "base":
            return self.arguments[index]
        given = self.launch.arguments[index] if self.launch else None
        if not isinstance(given, Pointer) or not given.descriptor:
            return None
        (name, axis), (shape, strides, *_) = field, given.descriptor
        numbers = {"rank": len(shape), "start": 0, "size": shape[axis], "stride": strides[axis]}
        return constant(numbers[name])

    def storages_of(self, address: Term) -> list[Storage]:
        """Those that an address may be meant for."""
        own = [
            self.storages[part] for part, _ in terms.summands(address)[1] if part in self.storages
        ]
        if len(own) == 1:
            return own
        found = [self.storages[start] for start in self.storages if start in _chosen(address)]
        return found or list(self.storages.values())

    def is_inside(self, address: Term, width: int) -> Term:
        return terms.any_of(*(each.holds(address, width) for each in self.storages_of(address)))

    def read(self, address: Term, type_: Type, moment: Sequence[Term]) -> Term:
        """`moment` tells this read from every other, in case the kernel writes there too."""
        storages = self.storages_of(address)
        if not storages:
            return terms.unknown(Opaque("memory", "memory"), [address, *moment], *limits_of(type_))
        found = self._read(storages[0], address, type_, moment)
        for storage in storages[1:]:
            own = self._read(storage, address, type_, moment)
            found = terms.choose(storage.holds(address, 1), own, found)
        return found

    def _read(self, storage: Storage, address: Term, type_: Type, moment: Sequence[Term]) -> Term:
        low, high = limits_of(type_)
        width, moment = ((bit_width(type_) or 64) + 7) // 8, moment if storage.is_written else ()
        is_integer = isinstance(type_, IntType | PointerType) and high > 1
        table = self._table(storage, width) if is_integer else None
        if table is None:
            if is_integer and self.launch is None:
                low, high = 0, min(high, _LARGEST_SIZE)
            function = Opaque((storage.start, type_), f"the contents of `{storage.name}`")
            return terms.unknown(function, [address - storage.start, *moment], low, high)
        index = terms.divide(address - storage.start, width)
        if table.is_known:
            values = table.between(index.low, index.high)
            low, high = int(values.min()), int(values.max())
        return terms.read(table, [index, *moment], low, high)

    def _table(self, storage: Storage, width: int) -> Table | None:
        if (storage.start, width) not in self._tables:
            table, allocation = None, storage.allocation
            if allocation and allocation.pattern.nbytes and allocation.pattern.nbytes % width == 0:
                pattern = np.ascontiguousarray(allocation.pattern).view(f"i{width}")
                table = Table(storage.name, pattern, allocation.buffer.is_given, storage.is_written)
            self._tables[storage.start, width] = table
        return self._tables[storage.start, width]

    def _is_written(self, index: int) -> bool:
        usage = self.origins.usage(index)
        return usage.written or usage.escapes

    def _any_argument(self, value: Value) -> Term:
        name, (low, high) = self.kernel.argument_name(value.index), limits_of(value.type)
        if is_address(value.type):
            start = terms.variable(value, 2**44, 2**48)
            self.storages[start] = Storage(name, start, self._is_written(value.index))
            return start
        if not isinstance(value.type, IntType) or high == 1:
            return terms.variable(value, low, high)
        step = self.kernel.argument_attributes(value.index).get("tt.divisibility")
        step = step if isinstance(step, int) and 0 < step <= high else 1
        return terms.variable(value, 1, min(high, _LARGEST_SIZE) // step) * step

    def _launched_arguments(self, launch: Launch) -> list[Term]:
        pointers = {n: arg for n, arg in enumerate(launch.arguments) if isinstance(arg, Pointer)}
        written = {arg.buffer for index, arg in pointers.items() if self._is_written(index)}
        written |= {target for buffer in launch.buffers for target in buffer.targets}
        starts = {}
        for buffer, allocation in launch.allocate().allocations.items():
            starts[buffer] = start = terms.variable(buffer, allocation.address, allocation.address)
            self.storages[start] = Storage(buffer.name, start, buffer in written, allocation)
        found = []
        for value, argument in zip(self.kernel.arguments, launch.arguments, strict=True):
            if isinstance(argument, Pointer):
                found.append(starts[argument.buffer] + argument.offset)
            elif isinstance(argument, int):
                found.append(constant(argument))
            else:
                function = Opaque(value, f"`{self.kernel.argument_name(value.index)}`")
                found.append(terms.unknown(function, (), *limits_of(value.type)))
        return found


def _chosen(address: Term) -> set[Term]:
    """What the address adds up, on either side of each choice."""
    found, pending = set(), [address]
    while pending:
        term = pending.pop()
        if term not in found:
            found.add(term)
            pending += term.parts[term.kind == "choose" :] * (term.kind in ("sum", "choose"))
    return found
