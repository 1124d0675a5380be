"""Inline assembly: common PTX, and whatever the user has registered."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from math import prod
from typing import Any

import numpy as np

from tritonir.interpreter.machine import Compute, Machine, Unsupported
from tritonir.interpreter.meanings import meaning
from tritonir.interpreter.ops.reordering import held_by_threads
from tritonir.interpreter.ptx.numbers import mask
from tritonir.interpreter.ptx.program import Program
from tritonir.interpreter.ptx.reader import UnknownAssembly
from tritonir.ir import Operation, Type, Value
from tritonir.launches.dtypes import Array, Data, bits_of, dtype_of, in_full, unsigned_dtype
from tritonir.layouts.linear import LayoutError

_REGISTERED: dict[str, Callable[..., Any]] = {}
_ADVICE = "tritonir.interpreter.register_assembly can give it a meaning"


def register_assembly(text: str, function: Callable[..., Any]) -> None:
    """Have the interpreter call `function` for inline assembly with this text, spacing aside.

    It gets each operand as a whole NumPy array, and returns the result, or a tuple of several.
    """
    _REGISTERED["".join(text.split())] = function


@meaning("tt.elementwise_inline_asm", "ttg.inline_asm")
def _assembly(op: Operation, machine: Machine) -> Compute:
    text = op.attr("asm_string")
    if function := _REGISTERED.get("".join(text.split())):
        return _registered(op, function)
    try:
        if op.name == "ttg.inline_asm":
            raise UnknownAssembly(" ".join(text.split()))
        return _ptx(op)
    except UnknownAssembly as unknown:
        raise Unsupported(f"the inline assembly {str(unknown)!r:.120}; {_ADVICE}") from None


def _registered(op: Operation, function: Callable[..., Any]) -> Compute:
    def call(*operands: Data) -> Data:
        shapes = (value.type.shape for value in op.operands)
        try:
            given = function(*(np.array(array) for array in map(in_full, operands, shapes)))
            pairs = zip([given] if len(op.results) == 1 else given or (), op.results, strict=True)
            results = [
                np.broadcast_to(data, value.type.shape).astype(dtype_of(value.type))
                for data, value in pairs
            ]
        except Exception as error:
            raise op.error(f"the function registered for this failed: {error!r}") from error
        return results[0] if len(results) == 1 else results

    return call


def _ptx(op: Operation) -> Compute:
    """Each call takes `pack` elements of each operand, and narrow ones share a register."""
    pack, numbers, type_ = op.attr("packed_element"), count(), op.results[0].type
    constraints = op.attr("constraints").replace(" ", "").split(",")
    outputs, inputs = (
        [[f"${next(numbers)}" for _ in range(_register_count(value, pack))] for value in values]
        for values in (op.results, op.operands)
    )
    tied = {f"${i}": f"${output}" for i, output in enumerate(constraints) if output.isdecimal()}
    program = Program(op.attr("asm_string"), [*(n for ns in inputs for n in ns), *tied.values()])
    for value, names in zip(op.results, outputs, strict=True):
        if value.users and not program.defined.issuperset(names):
            raise UnknownAssembly(f"that leaves {', '.join(names)} unset")
    groups = _groups(type_, pack)

    def run(*operands: Data) -> Data:
        registers: dict[str, Array] = {}
        for data, names in zip(operands, inputs, strict=True):
            elements = bits_of(np.append(in_full(data, type_.shape), data.dtype.type(0)))[groups]
            packed = elements.view(f"u{elements.itemsize * pack // len(names)}").astype(np.uint64)
            registers.update(zip(names, packed.T, strict=True))
        registers.update({output: registers[name] for name, output in tied.items()})
        program.run(registers)
        results = [
            _unpacked([registers.get(name, np.uint64(0)) for name in names], value.type, groups)
            for value, names in zip(op.results, outputs, strict=True)
        ]
        return results[0] if len(results) == 1 else results

    return run


def _register_count(value: Value, pack: int) -> int:
    return max(pack // max(4 // dtype_of(value.type).itemsize, 1), 1)


def _groups(type_: Type, pack: int) -> Array:
    """Each call's elements, which are neighbours in a thread's registers. -1 is padding."""
    held = np.arange(prod(type_.shape))[None]
    if pack > 1 and type_.encoding:
        try:
            held = held_by_threads(type_)
        except LayoutError as error:
            raise Unsupported(f"packed inline assembly in this layout ({error})") from None
    padded = np.pad(held, ((0, 0), (0, -held.shape[1] % pack)), constant_values=-1)
    return padded.reshape(-1, pack)


def _unpacked(registers: list[Data], type_: Type, groups: Array) -> Array:
    dtype, calls = dtype_of(type_), len(groups)
    size = dtype.itemsize * groups.shape[1] // len(registers)
    words = np.stack([np.broadcast_to(each, calls) for each in registers], axis=1)
    if dtype.kind == "b":
        words &= mask(1)
    elements = np.empty(prod(type_.shape) + 1, unsigned_dtype(dtype))
    elements[groups] = words.astype(f"u{size}").view(elements.dtype)
    return elements[:-1].view(dtype).reshape(type_.shape)
