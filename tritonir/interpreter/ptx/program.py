"""Runs a piece of assembly in many threads at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np

from tritonir.interpreter.ptx.instructions import form_of
from tritonir.interpreter.ptx.numbers import Type, mask
from tritonir.interpreter.ptx.reader import Instruction, UnknownAssembly, read
from tritonir.launches.dtypes import Array

Registers = dict[str, Array]
"""Each has a uint64 for every thread, or one for all."""
_Read = Callable[[Registers], Array]
_WITHOUT_EFFECT = ("griddepcontrol", "fence", "membar", "nanosleep", "prefetch")
_PREDICATE = Type("pred")


class Program:
    """Raises UnknownAssembly unless each instruction is known and reads what has been set."""

    def __init__(self, assembly: str, inputs: Iterable[str]) -> None:
        self.defined = set(inputs)
        instructions = [each for each in read(assembly) if each.name not in _WITHOUT_EFFECT]
        self._steps = list(map(self._step, instructions))

    def run(self, registers: Registers) -> None:
        for step in self._steps:
            step(registers)

    def _step(self, instruction: Instruction) -> Callable[[Registers], None]:
        try:
            compute = self._computation(instruction)
            guard = self._reader(instruction.guard or "1", _PREDICATE)
        except (LookupError, ValueError):
            raise UnknownAssembly(instruction.text) from None
        targets = instruction.operands[0].strip("{}").split(",")
        width = Type(instruction.types[0]).bits // len(targets)
        self.defined.update(targets)

        def step(registers: Registers) -> None:
            whole, is_active = compute(registers), guard(registers) & mask(1)
            for index, target in enumerate(targets):
                new = whole >> np.uint64(index * width)
                old = registers.get(target, np.uint64(0))
                registers[target] = np.where(is_active, new, old)

        return step

    def _computation(self, instruction: Instruction) -> _Read:
        """Moves keep every bit, even of a NaN."""
        name, flags, sources = instruction.name, instruction.flags, instruction.operands[1:]
        if name == "mov" and not flags:
            (source,) = sources
            return self._reader(source, Type(instruction.types[0]))
        if name == "selp" and not flags:
            type_ = Type(instruction.types[0])
            a, b, pick = map(self._reader, sources, (type_, type_, _PREDICATE))
            return lambda each: np.where(pick(each) & mask(1), a(each), b(each))
        form = form_of(instruction)
        readers = list(zip(map(self._reader, sources, form.sources), form.sources, strict=True))

        def compute(registers: Registers) -> Array:
            bits = np.broadcast_arrays(*(reader(registers) for reader, _ in readers))
            numbers = [type_.numbers(x, flags) for x, (_, type_) in zip(bits, readers, strict=True)]
            return form.result.register(form.function(*numbers), flags)

        return compute

    def _reader(self, operand: str, type_: Type) -> _Read:
        if operand.startswith("{"):
            names = operand.strip("{}").split(",")
            width, parts = type_.bits // len(names), [self._reader(name, type_) for name in names]
            return lambda registers: reduce(
                np.bitwise_or,
                ((part(registers) & mask(width)) << i * width for i, part in enumerate(parts)),
            )
        if operand.startswith("!"):
            plain = self._reader(operand[1:], type_)
            return lambda registers: ~plain(registers)
        if operand in self.defined:
            return lambda registers: registers[operand]
        bits = type_.literal(operand)
        if bits is None:
            raise LookupError(operand)
        constant = np.array([bits], np.uint64)
        return lambda registers: constant
