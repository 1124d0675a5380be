"""Conversions of the 8-bit floats that an NVIDIA GPU lacks, in integer arithmetic.

Triton loads, stores and moves any 8-bit float as a byte, so only conversions need help.
"""

from __future__ import annotations

import struct
from math import inf, nan
from typing import NamedTuple

from tritonir.ir import Module, Type, Value, bit_width, f32, i8, i32
from tritonir.rewrite import Builder, replace
from tritonir.targets import Target

_F32_MANTISSA_BITS = 23
_F32_BIAS = 127
_F32_INFINITY = 0x7F800000
_SIGN = 0x80
_FIRST_WITH_FLOAT8 = 89


class _Format(NamedTuple):
    """`largest` and `nan` are codes. Where NaN has the code of -0, there is no -0."""

    mantissa_bits: int
    bias: int
    largest: int
    nan: int
    infinity: int | None = None

    @property
    def shift(self) -> int:
        return _F32_MANTISSA_BITS - self.mantissa_bits


_FORMATS = {
    "f8E4M3FN": _Format(3, 7, largest=0x7E, nan=0x7F),
    "f8E5M2": _Format(2, 15, largest=0x7B, nan=0x7F, infinity=0x7C),
    "f8E4M3FNUZ": _Format(3, 8, largest=0x7F, nan=_SIGN),
    "f8E5M2FNUZ": _Format(2, 16, largest=0x7F, nan=_SIGN),
}


def is_emulated(element: Type, target: Target) -> bool:
    form = _FORMATS.get(str(element))
    return form is not None and (form.nan == _SIGN or int(target.arch) < _FIRST_WITH_FLOAT8)


def emulate_conversions(module: Module, target: Target) -> None:
    for op in module.walk("tt.fp_to_fp"):
        value, result = op.operands[0], op.result.type.scalar
        truncate = op.attr("rounding") == "rtz"
        is_lacking = is_emulated(value.type.scalar, target) or is_emulated(result, target)
        if is_lacking or (truncate and str(result) in _FORMATS):
            builder = Builder.before(op)
            wide = _to_f32(builder, value)
            replace(op, _from_f32(builder, wide, result, truncate))


def _to_f32(builder: Builder, value: Value) -> Value:
    if form := _FORMATS.get(str(value.type.scalar)):
        codes = builder.cast("arith.extui", builder.cast("tt.bitcast", value, i8), i32)
        return _Bits(builder).decode(codes, form)
    return _resized(builder, value, f32)


def _from_f32(builder: Builder, value: Value, element: Type, truncate: bool) -> Value:
    if form := _FORMATS.get(str(element)):
        codes = _Bits(builder).encode(value, form, truncate)
        return builder.cast("tt.bitcast", builder.cast("arith.trunci", codes, i8), element)
    return _resized(builder, value, element)


def _resized(builder: Builder, value: Value, element: Type) -> Value:
    if value.type.scalar is element:
        return value
    grows = (bit_width(element) or 0) > (bit_width(value.type) or 0)
    return builder.cast("arith.extf" if grows else "arith.truncf", value, element)


def _bits_of(number: float) -> int:
    return int.from_bytes(struct.pack(">f", number))


class _Bits:
    """Arithmetic on i32 and f32 values in which a Python number may be the second operand."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    def _do(self, name: str, left: Value, right: Value | float) -> Value:
        return self._builder.binary(f"arith.{name}", left, self._like(left, right))

    def _test(self, predicate: str, left: Value, right: int) -> Value:
        return self._builder.compare(predicate, left, self._like(left, right))

    def _where(self, condition: Value, if_true: Value | float, if_false: Value) -> Value:
        return self._builder.select(condition, self._like(if_false, if_true), if_false)

    def _like(self, model: Value, value: Value | float) -> Value:
        return value if isinstance(value, Value) else self._builder.constant(value, model.type)

    def _as(self, element: Type, value: Value) -> Value:
        return self._builder.cast("tt.bitcast", value, element)

    def decode(self, codes: Value, form: _Format) -> Value:
        size = self._do("andi", codes, _SIGN - 1)
        # With its fields where f32 has them, only the bias is wrong, for subnormals too.
        tiny = self._as(f32, self._do("shli", size, form.shift))
        value = self._do("mulf", tiny, 2.0 ** (_F32_BIAS - form.bias))
        if form.nan == _SIGN:
            value = self._where(self._test("eq", codes, _SIGN), nan, value)
        else:
            value = self._where(self._test("ugt", size, form.largest), nan, value)
        if form.infinity:
            value = self._where(self._test("eq", size, form.infinity), inf, value)
        sign = self._do("shli", self._do("andi", codes, _SIGN), 24)
        return self._as(f32, self._do("ori", self._as(i32, value), sign))

    def encode(self, value: Value, form: _Format, truncate: bool) -> Value:
        """What is too large saturates. An infinity does not where AMD's conversion keeps it."""
        bits = self._as(i32, value)
        size = self._do("andi", bits, 2**31 - 1)
        is_subnormal = self._test("ult", size, _bits_of(2.0 ** (1 - form.bias)))
        subnormal = self._subnormal_code(size, form, truncate)
        code = self._where(is_subnormal, subnormal, self._normal_code(size, form, truncate))
        code = self._do("minui", code, form.largest)
        if truncate and form.infinity:
            code = self._where(self._test("eq", size, _F32_INFINITY), form.infinity, code)
        signed = self._do("ori", code, self._do("andi", self._do("shrui", bits, 24), _SIGN))
        if form.nan == _SIGN:
            signed = self._where(self._test("eq", code, 0), 0, signed)
        is_nan = self._test("uge" if form.nan == _SIGN else "ugt", size, _F32_INFINITY)
        return self._where(is_nan, form.nan, signed)

    def _normal_code(self, size: Value, form: _Format, truncate: bool) -> Value:
        if not truncate:
            is_odd = self._do("andi", self._do("shrui", size, form.shift), 1)
            size = self._do("addi", self._do("addi", size, is_odd), 2 ** (form.shift - 1) - 1)
        rebias = (_F32_BIAS - form.bias) << form.mantissa_bits
        return self._do("subi", self._do("shrui", size, form.shift), rebias)

    def _subnormal_code(self, size: Value, form: _Format, truncate: bool) -> Value:
        step = 2.0 ** (1 - form.bias - form.mantissa_bits)
        if truncate:
            steps = self._do("mulf", self._as(f32, size), 1 / step)
            return self._builder.cast("arith.fptosi", steps, i32)
        # Next to this number f32 has that very step, so the addition does the rounding.
        anchor = step * 2**_F32_MANTISSA_BITS
        rounded = self._as(i32, self._do("addf", self._as(f32, size), anchor))
        return self._do("subi", rounded, _bits_of(anchor))
