"""Bytes and halves of a register as operands: the SDWA encoding, and `op_sel`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.instruction import Instruction, Operand
from tritonir.emulator.isa.operands import (
    U32,
    Reader,
    Writer,
    bits_reader,
    reader,
    register_of,
    split_dwords,
    typed_reader,
    writer,
)
from tritonir.emulator.waves import Lanes, Waves
from tritonir.launches.dtypes import Array, DType


class Field(NamedTuple):
    shift: int
    bits: int

    def extract(self, dwords: Array, *, signed: bool = False) -> Array:
        if not signed:
            return (dwords >> self.shift) & ((1 << self.bits) - 1)
        at_top = (dwords << (32 - self.shift - self.bits)).view(np.int32)
        extended: Array = (at_top >> (32 - self.bits)).view(U32)
        return extended


DWORD = Field(0, 32)
HALVES = (Field(0, 16), Field(16, 16))
BYTES = tuple(Field(8 * index, 8) for index in range(4))
_SELECTORS = {
    "DWORD": DWORD,
    **{f"WORD_{index}": field for index, field in enumerate(HALVES)},
    **{f"BYTE_{index}": field for index, field in enumerate(BYTES)},
}
_PAD, _SEXT, _PRESERVE = "UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"


def sdwa(
    instruction: Instruction,
    sources: Sequence[tuple[Operand, DType]],
    result: tuple[Operand, DType],
) -> tuple[list[Reader], Writer]:
    readers = [
        field_reader(operand, dtype, _selected(instruction, f"src{index}_sel"))
        for index, (operand, dtype) in enumerate(sources)
    ]
    field, unused = _selected(instruction, "dst_sel"), instruction.take("dst_unused", _PRESERVE)
    if unused not in (_PAD, _SEXT, _PRESERVE):
        raise Fault(f"unknown modifier dst_unused:{unused}")
    return readers, writer(*result) if field == DWORD else field_writer(*result, field, unused)


def op_sel(
    instruction: Instruction,
    sources: Sequence[tuple[Operand, DType]],
    result: tuple[Operand, DType],
) -> tuple[list[Reader], Writer]:
    """One bit picks the half of each 16-bit source, and the last that of a 16-bit result."""
    *picks, result_pick = instruction.take_list("op_sel", len(instruction.words))
    readers = [
        field_reader(operand, dtype, HALVES[1] if pick else DWORD)
        for (operand, dtype), pick in zip(sources, picks + [0] * len(sources), strict=False)
    ]
    if result[1].itemsize == 2:
        return readers, field_writer(*result, HALVES[result_pick])
    if result_pick:
        raise Fault("unknown modifier op_sel on a 32-bit result")
    return readers, writer(*result)


def _selected(instruction: Instruction, modifier: str) -> Field:
    name = instruction.take(modifier, "DWORD")
    if name not in _SELECTORS:
        raise Fault(f"unknown modifier {modifier}:{name}")
    return _SELECTORS[name]


def field_reader(operand: Operand, dtype: DType, field: Field) -> Reader:
    signed, modifiers = "sext" in operand.modifiers, operand.modifiers - {"sext"}
    if field == DWORD:
        return reader(Operand(operand.value, modifiers), dtype)
    if dtype.itemsize not in (2, 4):
        raise Fault("only a 16-bit or 32-bit operand can be part of a register")
    read = bits_reader(operand, dtype)
    return typed_reader(lambda waves: field.extract(read(waves), signed=signed), dtype, modifiers)


def field_writer(operand: Operand, dtype: DType, field: Field, unused: str = _PRESERVE) -> Writer:
    """Writes a field, and zeroes, sign-extends into or keeps the rest of the register."""
    row = register_of(operand, 1, vector=True).row
    low_part = Field(0, field.bits)
    others = U32.type(~(((1 << field.bits) - 1) << field.shift) & 0xFFFFFFFF)

    def write(waves: Waves, value: Array, lanes: Lanes) -> None:
        (dwords,) = split_dwords(value.astype(dtype, copy=False))
        placed = low_part.extract(dwords, signed=unused == _SEXT) << field.shift
        if unused == _PRESERVE:
            placed = placed | (waves.vector[row] & others)
        waves.write_vector(row, placed, lanes)

    return write
