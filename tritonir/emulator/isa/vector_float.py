"""Floating-point operations of the vector ALU.

The hardware's reciprocals, roots, logarithms, exponentials and sines are approximations whose
tables are not published. Here they are NumPy's, so they may differ from it in the last bit.
"""

from __future__ import annotations

import functools
import math
import operator

import numpy as np

from tritonir.emulator.isa import floats
from tritonir.emulator.isa.alu import Function, alu, swapped
from tritonir.emulator.isa.floats import exponent_field, fma, maximum, minimum
from tritonir.emulator.isa.operands import F32, F64
from tritonir.launches.dtypes import Array, DType

# By how many binades a division's operands are scaled, and the gap in exponents that forces it.
_DIVISION_SCALE: dict[DType, tuple[int, int]] = {F32: (64, 96), F64: (128, 768)}
_TWO_OVER_PI_BITS = 1201


def _fraction(a: Array) -> Array:
    below_one = np.nextafter(a.dtype.type(1), a.dtype.type(0))
    fraction: Array = np.minimum(a - np.floor(a), below_one)
    return fraction


def _of_turns(function: Function, a: Array) -> Array:
    """Sine or cosine of an angle in turns, which is exactly zero at the zero crossings."""
    turns = a.astype(F64) - np.rint(a)
    value = function(2 * np.pi * turns)
    return np.where((np.abs(value) < 1e-15) & (np.abs(turns) >= 0.25), 0, value)


def _flushing(function: Function, a: Array) -> Array:
    """Single-precision approximations treat denormals as zero whatever the mode."""
    return floats.flush(function(floats.flush(a)).astype(F32, copy=False))


def _in_double(function: Function, a: Array) -> Array:
    result: Array = function(a.astype(F64, copy=False))
    return result


def _scale_division(value: Array, denominator: Array, numerator: Array) -> tuple[Array, Array]:
    """Scale one side of a division so that no step of its refinement meets a denormal.

    The mask says that the quotient is scaled too. The manual's pseudocode scales up a denominator
    that is too large already, and tests its reciprocal at the wrong precision; neither divides.
    """
    scale, gap = _DIVISION_SCALE[value.dtype]
    info = np.finfo(value.dtype)
    numerator_exponent, denominator_exponent = map(exponent_field, (numerator, denominator))
    difference = numerator_exponent - denominator_exponent
    huge_quotient, tiny_quotient = difference >= gap, difference <= -gap
    huge_denominator = denominator_exponent >= 2 * info.maxexp - 3
    tiny_operand = (denominator_exponent == 0) | (numerator_exponent <= info.nmant + 1)
    rescaled = huge_quotient | tiny_quotient
    if (rescaled | huge_denominator | tiny_operand).any():
        is_denominator, is_numerator = value == denominator, value == numerator
        direction = np.select(
            [huge_quotient, tiny_quotient & huge_denominator, huge_denominator, tiny_quotient],
            [1 * is_denominator, -1 * is_denominator, -1, 1 * is_numerator],
            tiny_operand,
        )
        value = np.ldexp(value, (direction * scale).astype(np.int32))
    by_or_of_zero = (numerator == 0) | (denominator == 0)
    if by_or_of_zero.any():
        return np.where(by_or_of_zero, np.nan, value), rescaled & ~by_or_of_zero
    return value, rescaled


def _finish_division(a: Array, b: Array, quotient: Array, rescaled: Array) -> Array:
    """The last refinement, which also undoes `v_div_scale`: up if the quotient was large."""
    if not rescaled.any():
        return fma(a, b, quotient)
    scale = _DIVISION_SCALE[a.dtype][0]
    return fma(a, b, quotient, np.where(np.abs(quotient) >= 1, scale, -scale) * rescaled)


def _fix_division(quotient: Array, denominator: Array, numerator: Array) -> Array:
    """Give a quotient its sign, and IEEE's answer for zeros, infinities, NaNs and overflow."""
    exact = numerator / denominator
    special = ~np.isfinite(exact) | (exact == 0)
    return np.where(special, exact, np.copysign(quotient, exact))


@functools.cache
def _two_over_pi() -> int:
    """2/pi times 2**1201, by Machin's formula."""
    one = 1 << (_TWO_OVER_PI_BITS + 64)

    def arctangent_of_reciprocal(x: int) -> int:
        terms = range(1, _TWO_OVER_PI_BITS, 2)
        return sum((-1) ** (n // 2) * (one // (n * x**n)) for n in terms)

    pi = 16 * arctangent_of_reciprocal(5) - 4 * arctangent_of_reciprocal(239)
    return (2 * one << _TWO_OVER_PI_BITS) // pi


@functools.cache
def _reduction_segment(exponent: int, segment: int) -> float:
    """The 53 bits of 2/pi that matter when reducing an angle with this exponent."""
    skipped = 53 * segment + max(exponent - 1077, 0)
    bits = (_two_over_pi() << skipped) % (1 << _TWO_OVER_PI_BITS) >> (_TWO_OVER_PI_BITS - 53)
    return math.ldexp(bits, -53 - skipped + (128 if exponent >= 1968 else 0))


def _trig_preop(angle: Array, segment: Array) -> Array:
    segments: Array = np.vectorize(_reduction_segment, "d")(exponent_field(angle), segment & 31)
    return segments


_APPROXIMATIONS: dict[str, Function] = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsq": functools.partial(_in_double, lambda a: 1 / np.sqrt(a)),
    "exp": functools.partial(_in_double, np.exp2),
    "log": functools.partial(_in_double, np.log2),
}
_ROUNDINGS: dict[str, Function] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "rndne": np.rint,
    "fract": _fraction,
    "frexp_mant": lambda a: np.frexp(a)[0],
}


def _define_every_width(t: str) -> None:
    one, two, three = f"{t} -> {t}", f"{t} {t} -> {t}", f"{t} {t} {t} -> {t}"
    exponent = "i16" if t == "f16" else "i32"
    alu(f"v_add_{t}", two, operator.add)
    alu(f"v_mul_{t}", two, operator.mul)
    alu(f"v_min_{t}", two, minimum)
    alu(f"v_max_{t}", two, maximum)
    alu(f"v_fma_{t}", three, fma, halves=t == "f16")
    alu(f"v_div_fixup_{t}", three, _fix_division, halves=t == "f16")
    alu(f"v_ldexp_{t}", f"{t} {exponent} -> {t}", np.ldexp)
    alu(f"v_frexp_exp_{exponent}_{t}", f"{t} -> {exponent}", _binary_exponent)
    for name, function in _ROUNDINGS.items():
        alu(f"v_{name}_{t}", one, function)
    for name, function in _APPROXIMATIONS.items():
        if t == "f32":
            alu(f"v_{name}_{t}", one, functools.partial(_flushing, function))
        elif t == "f16" or name not in ("exp", "log"):
            alu(f"v_{name}_{t}", one, function)


def _binary_exponent(a: Array) -> Array:
    return np.where(np.isfinite(a), np.frexp(a)[1], 0)


def _define_half_and_single(t: str) -> None:
    three = functools.partial(alu, signature=f"{t} {t} {t} -> {t}", halves=t == "f16")
    alu(f"v_sub_{t}", f"{t} {t} -> {t}", operator.sub)
    alu(f"v_subrev_{t}", f"{t} {t} -> {t}", swapped(operator.sub))
    alu(f"v_sin_{t}", f"{t} -> {t}", functools.partial(_of_turns, np.sin))
    alu(f"v_cos_{t}", f"{t} -> {t}", functools.partial(_of_turns, np.cos))
    three(f"v_min3_{t}", function=lambda a, b, c: minimum(minimum(a, b), c))
    three(f"v_max3_{t}", function=lambda a, b, c: maximum(maximum(a, b), c))
    three(f"v_med3_{t}", function=floats.median)


def _define_single_and_double(t: str) -> None:
    alu(f"v_fmac_{t}", f"{t} {t} {t}@dst -> {t}", fma)
    alu(f"v_div_scale_{t}", f"{t} {t} {t} -> {t} mask", _scale_division)
    alu(f"v_div_fmas_{t}", f"{t} {t} {t} mask@vcc -> {t}", _finish_division)


for _type in ("f16", "f32", "f64"):
    _define_every_width(_type)
for _type in ("f16", "f32"):
    _define_half_and_single(_type)
for _type in ("f32", "f64"):
    _define_single_and_double(_type)

# These two differ only in which source is the literal.
alu("v_fmaak_f32", "f32 f32 f32 -> f32", fma)
alu("v_fmamk_f32", "f32 f32 f32 -> f32", fma)
alu("v_fma_legacy_f16", "f16 f16 f16 -> f16", fma)
alu("v_div_fixup_legacy_f16", "f16 f16 f16 -> f16", _fix_division)
alu("v_mul_legacy_f32", "f32 f32 -> f32", lambda a, b: np.where((a == 0) | (b == 0), 0, a * b))
alu("v_rcp_iflag_f32", "f32 -> f32", functools.partial(_flushing, np.reciprocal))
alu("v_trig_preop_f64", "f64 u32 -> f64", _trig_preop)
