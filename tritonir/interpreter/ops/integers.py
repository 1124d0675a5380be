"""Integer arithmetic, which wraps at the type's width."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine
from tritonir.interpreter.meanings import always, meaning
from tritonir.ir import Operation, Type, bit_width
from tritonir.launches.dtypes import Data, bits_of, dtype_of, unsigned_dtype

Convert = Callable[[Data], Data]
_NATIVE_WIDTHS = (8, 16, 32, 64)


@cache
def integer_bits(type_: Type) -> int:
    return bit_width(type_) or 64


@cache
def reader(type_: Type, *, signed: bool) -> Convert:
    """Gives a value of this type as NumPy's signed or unsigned numbers."""
    bits, unsigned = integer_bits(type_), unsigned_dtype(dtype_of(type_))
    if bits == 1:
        return (lambda x: -x.astype(np.int8)) if signed else (lambda x: x.astype(np.uint8))
    if signed:
        return lambda x: x
    if bits in _NATIVE_WIDTHS:
        return lambda x: x.view(unsigned)
    return lambda x: x.view(unsigned) & unsigned.type((1 << bits) - 1)


@cache
def wrapper(type_: Type) -> Convert:
    """Cuts any integers down to this type."""
    bits, dtype = integer_bits(type_), dtype_of(type_)
    if bits == 1:
        return lambda x: (x & x.dtype.type(1)).astype(np.bool_)
    if bits in _NATIVE_WIDTHS:
        return lambda x: x.astype(dtype)
    spare = dtype.type(8 * dtype.itemsize - bits)
    return lambda x: (x.astype(dtype) << spare) >> spare


def _at_width(op: Operation, compute: Compute, *, signed: bool) -> Compute:
    type_ = op.operands[0].type
    if signed and integer_bits(type_) in _NATIVE_WIDTHS:
        return compute
    read, wrap = reader(type_, signed=signed), wrapper(type_)
    return lambda *operands: wrap(compute(*map(read, operands)))


def truncated_quotient(a: Data, b: Data) -> Data:
    return (a - np.fmod(a, b)) // b


def _ceiling_quotient(a: Data, b: Data) -> Data:
    return a // b + (a % b != 0)


def _high_product(a: Data, b: Data) -> Data:
    """The upper half of an unsigned product, from the products of the operands' halves."""
    half, low = a.dtype.type(4 * a.itemsize), a.dtype.type((1 << 4 * a.itemsize) - 1)
    a0, a1, b0, b1 = a & low, a >> half, b & low, b >> half
    middle = a1 * b0 + (a0 * b0 >> half)
    return a1 * b1 + (middle >> half) + ((a0 * b1 + (middle & low)) >> half)


# Each op's function, and whether it reads its operands as signed.
_TOTAL: dict[str, tuple[Compute, bool]] = {
    "arith.addi": (operator.add, True),
    "arith.subi": (operator.sub, True),
    "arith.muli": (operator.mul, True),
    "arith.minsi": (np.minimum, True),
    "arith.maxsi": (np.maximum, True),
    "arith.minui": (np.minimum, False),
    "arith.maxui": (np.maximum, False),
    "math.absi": (np.abs, True),
    "tt.mulhiui": (_high_product, False),
}
_DIVISIONS: dict[str, tuple[Compute, bool]] = {
    "arith.divsi": (truncated_quotient, True),
    "arith.divui": (operator.floordiv, False),
    "arith.remsi": (np.fmod, True),
    "arith.remui": (operator.mod, False),
    "arith.floordivsi": (operator.floordiv, True),
    "arith.ceildivsi": (_ceiling_quotient, True),
    "arith.ceildivui": (_ceiling_quotient, False),
}
_SHIFTS: dict[str, tuple[Compute, bool]] = {
    "arith.shli": (operator.lshift, True),
    "arith.shrsi": (operator.rshift, True),
    "arith.shrui": (operator.rshift, False),
}
MEANINGS["arith.andi"] = always(operator.and_)
MEANINGS["arith.ori"] = always(operator.or_)
MEANINGS["arith.xori"] = always(operator.xor)


@meaning(*_TOTAL)
def _arithmetic(op: Operation, machine: Machine) -> Compute:
    compute, signed = _TOTAL[op.name]
    return _with_overflow_flags(op, machine, _at_width(op, compute, signed=signed), compute)


def _with_overflow_flags(
    op: Operation, machine: Machine, wrapping: Compute, exact: Compute
) -> Compute:
    """`nsw` and `nuw` make a result undefined where it wraps, as signed or as unsigned."""
    flags = [flag for flag in ("nsw", "nuw") if flag in op.attr("overflowFlags", "")]
    if not flags:
        return wrapping

    def checked(*operands: Data) -> Data:
        result = wrapping(*operands)
        wraps = np.zeros(np.shape(result), np.bool_)
        for flag in flags:
            read = reader(op.operands[0].type, signed=flag == "nsw")
            whole = exact(*(np.asarray(read(data)).astype(object) for data in operands))
            found = reader(op.result.type, signed=flag == "nsw")(result)
            wraps |= whole != np.asarray(found).astype(object)
        text = f"overflow of an op marked {' and '.join(flags)}"
        machine.report(op, "undefined", wraps, op.result.type.shape, lambda _: text)
        return machine.choices.where_undefined(op, wraps, result)

    return checked


@meaning(*_DIVISIONS)
def _division(op: Operation, machine: Machine) -> Compute:
    compute, signed = _DIVISIONS[op.name]
    shape, lowest = op.result.type.shape, -(1 << integer_bits(op.result.type) - 1)

    def divide(a: Data, b: Data) -> Data:
        if (b.min() if b.ndim else b) <= 0:
            undefined = b == 0
            machine.report(op, "undefined", undefined, shape, lambda _: "division by zero")
            if signed:
                overflows = (a == lowest) & (b == -1)
                machine.report(op, "undefined", overflows, shape, lambda _: "division overflows")
                undefined = undefined | overflows
            return machine.choices.where_undefined(op, undefined, compute(a, b))
        return compute(a, b)

    return _at_width(op, divide, signed=signed)


@meaning(*_SHIFTS)
def _shift(op: Operation, machine: Machine) -> Compute:
    compute, signed = _SHIFTS[op.name]
    shape, bits = op.result.type.shape, integer_bits(op.result.type)

    def shift(a: Data, amount: Data) -> Data:
        too_far = (amount < 0) | (amount >= bits)
        machine.report(op, "undefined", too_far, shape, lambda _: f"shift by {bits} bits or more")
        return machine.choices.where_undefined(op, too_far, compute(a, amount))

    wrapping = _at_width(op, shift, signed=signed)
    return _with_overflow_flags(op, machine, wrapping, lambda a, amount: a << amount % bits)


@meaning("arith.cmpi")
def _compare(op: Operation, machine: Machine) -> Compute:
    predicate, type_ = op.attr("predicate"), op.operands[0].type
    compare: Compute = getattr(operator, predicate[-2:])
    if predicate in ("eq", "ne") or (predicate[0] == "s" and integer_bits(type_) > 1):
        return compare
    read = reader(type_, signed=predicate[0] == "s")
    return lambda a, b: compare(read(a), read(b))


@meaning("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast", "arith.index_castui")
def _resize(op: Operation, machine: Machine) -> Compute:
    read = reader(op.operands[0].type, signed=not op.name.endswith("ui"))
    wrap = wrapper(op.result.type)
    return _with_overflow_flags(op, machine, lambda x: wrap(read(x)), lambda x: x)


def count_set_bits(x: Data) -> Data:
    as_bytes = np.ascontiguousarray(x).reshape(*x.shape, 1).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1).sum(axis=-1, dtype=x.dtype)


def count_leading_zeros(x: Data) -> Data:
    smeared: Data = bits_of(x)
    for shift in (1, 2, 4, 8, 16, 32):
        smeared = smeared | smeared >> smeared.dtype.type(shift)
    return count_set_bits(~smeared).astype(x.dtype)


def count_trailing_zeros(x: Data) -> Data:
    return count_set_bits(~x & (x - x.dtype.type(1)))


MEANINGS["math.ctpop"] = always(count_set_bits)
MEANINGS["math.ctlz"] = always(count_leading_zeros)
MEANINGS["math.cttz"] = always(count_trailing_zeros)
