"""Operations on two values at once, on mixed precisions, and dot products (the VOP3P encoding)."""

from __future__ import annotations

import operator
from functools import partial

import numpy as np

from tritonir.emulator.fault import Fault
from tritonir.emulator.instruction import Instruction, Operand
from tritonir.emulator.isa import floats, integers
from tritonir.emulator.isa.alu import Function, alu, float_computation, swapped, with_clamp
from tritonir.emulator.isa.operands import (
    F16,
    F32,
    F64,
    TYPES,
    U32,
    Reader,
    join_halves,
    reader,
    register_of,
    vector_rows,
    writer,
)
from tritonir.emulator.isa.rules import Rule, Step, add_rule, rule
from tritonir.emulator.isa.subdword import HALVES, field_reader, field_writer
from tritonir.emulator.waves import Waves
from tritonir.launches.dtypes import Array, DType


def _half_reader(operand: Operand, dtype: DType, half: int, negate: int = 0) -> Reader:
    """Half of a register for 16-bit values, and half of a pair for 32-bit ones."""
    modifiers = operand.modifiers | {"neg"} if negate else operand.modifiers
    if dtype.itemsize == 2:
        return field_reader(Operand(operand.value, modifiers), dtype, HALVES[half])
    if isinstance(operand.value, int | float):
        if half and operand.value:
            raise Fault("the upper half of a 32-bit constant is not defined")
        return reader(Operand(operand.value, modifiers), dtype)
    pair = register_of(operand, 2)
    return reader(Operand(pair._replace(row=pair.row + half, size=1), modifiers), dtype)


def _side_readers(
    instruction: Instruction, sources: list[Operand], dtype: DType, side: int
) -> list[Reader]:
    """The sources of the low (0) or high (1) result."""
    picks = instruction.take_list("op_sel_hi" if side else "op_sel", len(sources), default=side)
    negations = [0] * len(sources)
    if dtype.kind == "f":
        negations = instruction.take_list("neg_hi" if side else "neg_lo", len(sources))
    return [
        _half_reader(source, dtype, pick, negate)
        for source, pick, negate in zip(sources, picks, negations, strict=True)
    ]


def _bind_packed(
    function: Function, dtype: DType, count: int, saturates: bool, instruction: Instruction
) -> Step:
    result, *sources = instruction.operands(count + 1)
    evaluate = with_clamp(instruction, function, dtype, saturates=saturates)
    low, high = (
        float_computation(evaluate, _side_readers(instruction, sources, dtype, side), dtype)
        for side in (0, 1)
    )
    row = vector_rows(result, dtype.itemsize // 2).start

    def step(waves: Waves) -> None:
        first, second = (side(waves).astype(dtype, copy=False) for side in (low, high))
        if dtype.itemsize == 2:
            waves.write_vector(row, join_halves(first, second), waves.lanes)
        else:
            waves.write_vector(row, first.view(U32), waves.lanes)
            waves.write_vector(row + 1, second.view(U32), waves.lanes)

    return step


def _packed(name: str, t: str, count: int, function: Function, *, saturates: bool = False) -> None:
    bind = partial(_bind_packed, function, TYPES[t], count, saturates)
    add_rule(f"v_pk_{name}", Rule("vector", bind))


@rule("vector", "v_pk_mov_b32")
def _move_pair(instruction: Instruction) -> Step:
    """The low result comes from the first source and the high one from the second."""
    result, *sources = instruction.operands(3)
    instruction.take_list("op_sel_hi", 2, default=1)
    picks = instruction.take_list("op_sel", 2)
    low, high = (_half_reader(each, U32, pick) for each, pick in zip(sources, picks, strict=True))
    row = vector_rows(result, 2).start

    def step(waves: Waves) -> None:
        second = high(waves).copy()
        waves.write_vector(row, low(waves), waves.lanes)
        waves.write_vector(row + 1, second, waves.lanes)

    return step


def _fma_in_single(a: Array, b: Array, c: Array) -> Array:
    return floats.fma(a.astype(F32), b.astype(F32), c.astype(F32))


@rule("vector", "v_fma_mix_f32 v_fma_mixlo_f16 v_fma_mixhi_f16")
def _mixed_fma(instruction: Instruction) -> Step:
    """A single-precision fma. `op_sel_hi` marks half-precision sources; `op_sel` picks the half."""
    result, *sources = instruction.operands(4)
    picks, are_halves = instruction.take_list("op_sel", 3), instruction.take_list("op_sel_hi", 3)
    readers = [
        field_reader(source, F16, HALVES[pick]) if is_half else reader(source, F32)
        for source, pick, is_half in zip(sources, picks, are_halves, strict=True)
    ]
    if instruction.opcode == "v_fma_mix_f32":
        dtype, write = F32, writer(result, F32)
    else:
        dtype, write = F16, field_writer(result, F16, HALVES["mixhi" in instruction.opcode])
    compute = float_computation(with_clamp(instruction, _fma_in_single, dtype), readers, dtype)
    return lambda waves: write(waves, compute(waves), waves.lanes)


def _integer_dot(bits: int, signed: bool, a: Array, b: Array, total: Array) -> Array:
    def part(dwords: Array, shift: int) -> Array:
        field = (dwords.astype(np.int64) >> shift) & ((1 << bits) - 1)
        return field - (field >> (bits - 1) << bits) if signed else field

    for shift in range(0, 32, bits):
        total = total + part(a, shift) * part(b, shift)
    return total


def _half_dot(a_low: Array, b_low: Array, a_high: Array, b_high: Array, total: Array) -> Array:
    result: Array = a_low.astype(F64) * b_low + a_high.astype(F64) * b_high + total
    return result


@rule("vector", "v_dot2_f32_f16 v_dot2c_f32_f16")
def _bind_half_dot(instruction: Instruction) -> Step:
    accumulates = instruction.opcode == "v_dot2c_f32_f16"
    result, a, b, *rest = instruction.operands(3 if accumulates else 4)
    readers = [_half_reader(each, F16, half) for half in (0, 1) for each in (a, b)]
    readers.append(reader(result if accumulates else rest[0], F32))
    compute = float_computation(with_clamp(instruction, _half_dot, F32), readers, F32)
    write = writer(result, F32)
    return lambda waves: write(waves, compute(waves), waves.lanes)


for _type in ("u16", "i16"):
    _packed(f"add_{_type}", _type, 2, operator.add, saturates=True)
    _packed(f"sub_{_type}", _type, 2, operator.sub, saturates=True)
    _packed(f"mad_{_type}", _type, 3, integers.multiply_add, saturates=True)
    _packed(f"min_{_type}", _type, 2, np.minimum)
    _packed(f"max_{_type}", _type, 2, np.maximum)
_packed("mul_lo_u16", "u16", 2, operator.mul)
_packed("lshlrev_b16", "u16", 2, swapped(integers.shift_left))
_packed("lshrrev_b16", "u16", 2, swapped(integers.shift_right))
_packed("ashrrev_i16", "i16", 2, swapped(integers.shift_right))

for _type in ("f16", "f32"):
    _packed(f"add_{_type}", _type, 2, operator.add)
    _packed(f"mul_{_type}", _type, 2, operator.mul)
    _packed(f"fma_{_type}", _type, 3, floats.fma)
_packed("min_f16", "f16", 2, floats.minimum)
_packed("max_f16", "f16", 2, floats.maximum)

for _bits in (4, 8, 16):
    _count = 32 // _bits
    _signed, _unsigned = partial(_integer_dot, _bits, True), partial(_integer_dot, _bits, False)
    alu(f"v_dot{_count}_i32_i{_bits}", "u32 u32 i32 -> i32", _signed, saturates=True)
    alu(f"v_dot{_count}_u32_u{_bits}", "u32 u32 u32 -> u32", _unsigned, saturates=True)
    alu(f"v_dot{_count}c_i32_i{_bits}", "u32 u32 i32@dst -> i32", _signed)
