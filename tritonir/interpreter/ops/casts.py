"""Constants, selection, and conversions that involve floats or pointers."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Unsupported
from tritonir.interpreter.meanings import always, meaning
from tritonir.interpreter.ops.integers import integer_bits, reader, wrapper
from tritonir.ir import Attribute, DenseAttr, FloatAttr, IntAttr, MemDescType, Operation, Type
from tritonir.launches.dtypes import (
    Array,
    Data,
    dtype_of,
    in_full,
    unsigned_dtype,
)

_FP4_VALUES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6], "f4")


@lru_cache(maxsize=1024)
def _numbers(items: tuple[Attribute, ...], type_: Type) -> Array:
    dtype = dtype_of(type_)
    if isinstance(items[0], IntAttr):
        wrapped: Array = wrapper(type_)(np.array([item.value % 2**64 for item in items], np.uint64))
        return wrapped
    numbers = np.array([item.value for item in items]).astype(dtype)
    for index, item in enumerate(items):
        if isinstance(item, FloatAttr) and item.bits is not None:
            numbers.view(unsigned_dtype(dtype))[index] = item.bits
    return numbers


@meaning("arith.constant")
def _constant(op: Operation, machine: Machine) -> Compute:
    value, type_ = op.attributes["value"], op.result.type
    if not isinstance(value, DenseAttr | IntAttr | FloatAttr):
        raise Unsupported("constants that are not written as numbers")
    items = value.items if isinstance(value, DenseAttr) else (value,)
    numbers = _numbers(items, type_.scalar)
    data = numbers[0] if len(numbers) == 1 else numbers.reshape(type_.shape)
    return lambda: data


@meaning("ub.poison", "llvm.mlir.undef", "llvm.mlir.poison")
def _poison(op: Operation, machine: Machine) -> Compute:
    try:
        zero = dtype_of(op.result.type).type(0)
    except KeyError:
        return lambda: None
    if isinstance(op.result.type, MemDescType):
        return lambda: zero
    return lambda: machine.choices.where_undefined(op, np.True_, zero)


def _select(condition: Data, if_true: Data, if_false: Data) -> Data:
    if condition.ndim == 0:
        return if_true if condition else if_false
    return np.where(condition, if_true, if_false)


MEANINGS["arith.select"] = always(_select)


@meaning("arith.bitcast", "tt.bitcast", "tt.int_to_ptr", "tt.ptr_to_int")
def _bitcast(op: Operation, machine: Machine) -> Compute:
    dtype = dtype_of(op.result.type)
    return lambda x: x.view(dtype)


@meaning("arith.sitofp", "arith.uitofp")
def _int_to_float(op: Operation, machine: Machine) -> Compute:
    read = reader(op.operands[0].type, signed=op.name == "arith.sitofp")
    dtype = dtype_of(op.result.type)
    return lambda x: np.asarray(read(x)).astype(dtype)


@meaning("arith.fptosi", "arith.fptoui")
def _float_to_int(op: Operation, machine: Machine) -> Compute:
    """Out of range is undefined. Both vendors saturate, at 32 bits or more, and give 0 for NaN."""
    size = max(32, integer_bits(op.result.type)) // 8
    dtype = np.dtype(f"i{size}" if op.name == "arith.fptosi" else f"u{size}")
    limits, wrap = np.iinfo(dtype), wrapper(op.result.type)
    end = 2.0 ** (integer_bits(op.result.type) - (op.name == "arith.fptosi"))
    start = -end if op.name == "arith.fptosi" else 0

    def convert(x: Data) -> Data:
        wide = np.trunc(np.asarray(x).astype(np.float64))
        is_outside, wide = ~((wide >= start) & (wide < end)), np.nan_to_num(wide)
        whole = np.maximum(wide, limits.min).astype(dtype)
        usual = wrap(np.where(wide >= limits.max, dtype.type(limits.max), whole))
        return machine.choices.where_undefined(op, is_outside, usual)

    return convert


def unpack_fp4(packed: Array, axis: int) -> Array:
    return _FP4_VALUES.take(unpack_nibbles(packed, axis))


def unpack_nibbles(packed: Array, axis: int) -> Array:
    """Each byte holds two neighbours along the axis, the first in its low half."""
    bits, shape = packed.view(np.uint8), list(packed.shape)
    shape[axis] *= 2
    pairs = np.stack([bits & 15, bits >> 4], axis % packed.ndim + 1)
    return pairs.reshape(shape)


def pack_nibbles(nibbles: Array, axis: int) -> Array:
    lows = np.arange(0, nibbles.shape[axis], 2)
    packed: Array = nibbles.take(lows, axis) | nibbles.take(lows + 1, axis) << 4
    return packed


@meaning("ttg.fp4_to_fp")
def _fp4_to_float(op: Operation, machine: Machine) -> Compute:
    shape, axis, dtype = op.operands[0].type.shape, op.attr("axis"), dtype_of(op.result.type)
    return lambda x: unpack_fp4(in_full(x, shape), axis).astype(dtype)
