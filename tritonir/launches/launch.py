"""A launch: the grid, and a number or a place in a buffer for each of the kernel's arguments."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir import FloatType, Function, IntType, PointerType, Type
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import Argument, Grid, Pointer, as_grid
from tritonir.launches.by_name import in_order
from tritonir.launches.descriptors import as_received, block_of, fault_in
from tritonir.launches.dtypes import DTYPES, dtype_name, dtype_of, is_float
from tritonir.launches.host_arrays import HostStorage, storage_of
from tritonir.launches.launch_file import grid_and_arguments, read_json
from tritonir.launches.memory import Memory
from tritonir.launches.python_arguments import descriptor_of, flattened

_DESCRIPTOR_FORM = (
    'pass a TensorDescriptor, or in a launch file add "descriptor": {"shape": [...],'
    ' "strides": [...]} beside "buffer"'
)


@dataclass(frozen=True)
class Launch:
    """Never changed by a run, so that one launch can run many times and on many devices."""

    grid: Grid
    arguments: tuple[Argument, ...]
    filename: str | None = None
    storages: dict[Buffer, HostStorage] = field(default_factory=dict, repr=False)
    names: tuple[str, ...] | None = None
    """The parameter that each argument is for, until `bind` has put them in the kernel's order."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Launch:
        """Read a launch file."""
        return cls.from_json(read_json(path), os.fspath(path))

    @classmethod
    def from_json(cls, data: Any, filename: str | None = None) -> Launch:
        """From a launch file's decoded JSON. Paths in it start at that file's folder."""
        grid, arguments, names = grid_and_arguments(data, filename)
        return cls(grid, arguments, filename, names=names)

    @classmethod
    def of(cls, grid: int | Sequence[int], *arguments: Any) -> Launch:
        """From numbers, NumPy arrays, torch tensors, `TensorDescriptor`s and tuples of them.

        Views of one array share a buffer.
        """
        buffers: dict[int, Buffer] = {}
        storages: dict[Buffer, HostStorage] = {}
        converted: list[Argument] = []
        for index, argument in enumerate(flattened(arguments)):
            if isinstance(argument, int | float | np.generic):
                converted.append(np.asarray(argument).item())
                continue
            descriptor = descriptor_of(argument)
            tensor = argument.base if descriptor else argument
            storage, offset, dtype = storage_of(tensor, f"argument {index}")
            if storage.key not in buffers:
                buffers[storage.key] = Buffer(f"arg{index}", len(storage.array), storage.array)
                storages[buffers[storage.key]] = storage
            converted.append(pointer := Pointer(buffers[storage.key], offset, dtype, descriptor))
            if descriptor and (fault := fault_in(pointer)):
                raise TritonIRError(f"argument {index}: {fault}")
        return cls(as_grid(grid), tuple(converted), storages=storages)

    @property
    def buffers(self) -> list[Buffer]:
        """Each buffer once, those that a table of pointers leads to included."""
        direct = [arg.buffer for arg in self.arguments if isinstance(arg, Pointer)]
        return list(dict.fromkeys(direct + [target for b in direct for target in b.targets]))

    def allocate(self) -> Memory:
        """Fresh memory with the buffers' initial contents."""
        numbered = enumerate(self.arguments)
        aliases = {f"arg{i}": arg.buffer for i, arg in numbered if isinstance(arg, Pointer)}
        return Memory(self.buffers, aliases)

    def values(self, memory: Memory) -> list[int | float]:
        """The arguments as numbers, with each pointer as its address in that memory."""
        return [
            memory.allocations[arg.buffer].address + arg.offset if isinstance(arg, Pointer) else arg
            for arg in self.arguments
        ]

    def write_back(self, memory: Memory) -> None:
        """Put what a run wrote into the arrays and tensors that the launch was made of."""
        allocations = list(memory.allocations.values())
        for buffer, allocation in zip(self.buffers, allocations, strict=True):
            if buffer in self.storages:
                self.storages[buffer].update(allocation)

    def bind(self, kernel: Function) -> Launch:
        """Check the arguments against a kernel's types, and give buffers their source names.

        Integers come back signed at their type's width, as the kernel sees them.
        """
        expected = len(kernel.arguments)
        try:
            arguments = as_received(in_order(self.names, self.arguments, kernel), kernel)
        except TritonIRError as error:
            raise self.error(error.diagnostic.message, *error.diagnostic.notes) from None
        if len(arguments) != expected:
            names = ", ".join(map(kernel.argument_name, range(expected)))
            raise self.error(
                f"the launch has {len(arguments)} arguments, but @{kernel.name} takes "
                f"{expected}: {names}",
                "Triton leaves constexpr arguments, None and integers equal to 1 out of the IR",
            )
        renamed: dict[Buffer, Buffer] = {}
        bound: list[Argument] = []
        for index, (given, value) in enumerate(zip(arguments, kernel.arguments, strict=True)):
            name, argument = kernel.argument_name(index), _converted(given, value.type)
            if argument is None:
                what = f"argument {index} ({name}) has type {value.type}"
                notes = [_DESCRIPTOR_FORM] if block_of(value.type) else []
                raise self.error(f"{what}, but the launch gives {_described(given)}", *notes)
            if isinstance(argument, Pointer):
                buffer = argument.buffer
                named = buffer if buffer.name == name else replace(buffer, name=name)
                argument = argument._replace(buffer=renamed.setdefault(buffer, named))
            bound.append(argument)
        storages = {renamed[buffer]: storage for buffer, storage in self.storages.items()}
        return replace(self, arguments=tuple(bound), storages=storages, names=None)

    def error(self, message: str, *notes: str) -> TritonIRError:
        return TritonIRError(Diagnostic(message, self.filename, notes=notes))


def _converted(argument: Argument, type_: Type) -> Argument | None:
    """The argument as a kernel parameter of this type receives it, or None if it cannot."""
    if isinstance(argument, Pointer) and argument.descriptor:
        block = block_of(type_)
        fits = block and block.suits(argument.descriptor)
        return argument if block and fits and _fits(argument, block.element) else None
    if isinstance(argument, Pointer):
        return argument if isinstance(type_, PointerType) and _fits(argument, type_) else None
    if isinstance(type_, FloatType):
        return float(argument) if abs(argument) < 2**1024 or isinstance(argument, float) else None
    if not isinstance(argument, int):
        return None
    if isinstance(type_, PointerType):
        return 0 if argument == 0 else None
    if not isinstance(type_, IntType):
        return None
    half = 1 << (type_.bits - 1)
    if not -half <= argument < 2 * half:
        return None
    return argument & 1 if type_.bits == 1 else (argument + half) % (2 * half) - half


def _fits(pointer: Pointer, holder: PointerType | str) -> bool:
    """Integers may carry any type of their width, as they do for fp8 in torch."""
    try:
        expected = DTYPES[holder] if isinstance(holder, str) else dtype_of(holder.pointee)
    except KeyError:
        return True
    if is_float(pointer.dtype):
        return pointer.dtype == expected
    return pointer.dtype.itemsize == expected.itemsize and (
        expected.itemsize <= 2 or not is_float(expected)
    )


def _described(argument: Argument) -> str:
    if isinstance(argument, Pointer) and argument.descriptor:
        return f"a descriptor of {list(argument.descriptor.shape)} {dtype_name(argument.dtype)}"
    if isinstance(argument, Pointer):
        return f"a buffer of {dtype_name(argument.dtype)}"
    return f"the {type(argument).__name__} {argument!r:.40}"
