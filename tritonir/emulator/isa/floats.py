"""Floating-point behaviour that NumPy lacks: fused operations, NaN rules and the MODE register."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tritonir.emulator.isa.operands import F16, F32, F64, U64
from tritonir.launches.dtypes import Array, DType, unsigned_dtype

# Fields of MODE. Each pair of denormal bits allows denormal inputs, then denormal outputs.
DENORMALS_32, DENORMALS_16_64, FP16_OVERFLOW = 4, 6, 23
IEEE_MODE = 0b1111 << DENORMALS_32
SUPPORTED_MODE_BITS = IEEE_MODE | 1 << FP16_OVERFLOW


def as_input(value: Array, mode: int) -> Array:
    return value if _allows_denormals(value.dtype, mode) & 1 else flush(value)


def as_output(value: Array, inputs: Sequence[Array], mode: int) -> Array:
    if value.dtype == F16 and mode >> FP16_OVERFLOW & 1:
        # An overflow gives the largest finite value, but a true infinity stays.
        overflowed = np.isinf(value)
        for each in inputs:
            overflowed = overflowed & np.isfinite(each)
        value = np.where(overflowed, np.copysign(np.finfo(F16).max, value), value)
    return value if _allows_denormals(value.dtype, mode) & 2 else flush(value)


def _allows_denormals(dtype: DType, mode: int) -> int:
    if dtype.kind != "f":
        return 0b11
    return mode >> (DENORMALS_32 if dtype == F32 else DENORMALS_16_64) & 0b11


def is_denormal(value: Array) -> Array:
    denormal: Array = (np.abs(value) < np.finfo(value.dtype).smallest_normal) & (value != 0)
    return denormal


def flush(value: Array) -> Array:
    denormal = is_denormal(value)
    return np.where(denormal, value * value.dtype.type(0), value) if denormal.any() else value


def clamp(value: Array) -> Array:
    """To [0, 1], with NaN going to 0."""
    return np.where(value > 0, np.minimum(value, 1), 0).astype(value.dtype)


def exponent_field(value: Array) -> Array:
    info = np.finfo(value.dtype)
    field: Array = value.view(unsigned_dtype(value.dtype)) >> info.nmant
    return field.astype(np.int32) & ((1 << info.nexp) - 1)


def is_signalling(value: Array) -> Array:
    quiet_bit = 1 << (np.finfo(value.dtype).nmant - 1)
    signalling: Array = np.isnan(value) & (value.view(unsigned_dtype(value.dtype)) & quiet_bit == 0)
    return signalling


def maximum(a: Array, b: Array) -> Array:
    return _extreme(a, b, np.maximum, np.bitwise_and)


def minimum(a: Array, b: Array) -> Array:
    return _extreme(a, b, np.minimum, np.bitwise_or)


def _extreme(a: Array, b: Array, pick: np.ufunc, combine_signs: np.ufunc) -> Array:
    """A quiet NaN loses to a number, a signalling one wins, and -0 is less than +0."""
    bits = unsigned_dtype(a.dtype)
    result: Array = pick(a, b)
    if (result == 0).any():
        result = np.where(a == b, combine_signs(a.view(bits), b.view(bits)).view(a.dtype), result)
    if np.isnan(result).any():
        number = np.where(np.isnan(a), b, np.where(np.isnan(b), a, result))
        result = np.where(is_signalling(a) | is_signalling(b), a + b, number)
    return result


def median(a: Array, b: Array, c: Array) -> Array:
    low = minimum(a, b)
    middle = maximum(low, minimum(maximum(a, b), c))
    return np.where(np.isnan(a) | np.isnan(b) | np.isnan(c), minimum(low, c), middle)


def fma(a: Array, b: Array, c: Array, scale: Array | None = None) -> Array:
    """(a * b + c) * 2**scale, rounded once."""
    if a.dtype == F64:
        return _fma_double(a, b, c, scale)
    # Doubles hold the product exactly, but their sum is a first rounding.
    product, addend = a.astype(F64) * b.astype(F64), c.astype(F64)
    if scale is not None:
        product, addend = np.ldexp(product, scale), np.ldexp(addend, scale)
    total: Array = product + addend
    rounded: Array = total.astype(a.dtype)
    # That matters only if it lands half way between two results, which leaves many zero bits.
    maybe_tie = (total.view(U64).astype(np.uint32) << 4 == 0) & (rounded != total)
    if maybe_tie.any():
        product, addend = np.broadcast_arrays(product, addend)
        rounded[maybe_tie] = _add_to_odd(product[maybe_tie], addend[maybe_tie])
    return rounded


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum and its exact error (Knuth)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _add_to_odd(a: Array, b: Array) -> Array:
    """A sum whose last bit is set if it is inexact, so that rounding it again is harmless."""
    total, error = _two_sum(a, b)
    nudge = (np.abs(error) > 0) & (total.view(U64) & 1 == 0)
    return np.where(nudge, np.nextafter(total, np.copysign(np.inf, error)), total)


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded product and its exact error (Dekker), away from overflow and underflow."""

    def split(value: Array) -> tuple[Array, Array]:
        scaled = value * (2.0**27 + 1)
        high = scaled - (scaled - value)
        return high, value - high

    (a_high, a_low), (b_high, b_low), product = split(a), split(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _fma_double(a: Array, b: Array, c: Array, scale: Array | None) -> Array:
    """Boldo and Melquiond's algorithm, and exact fractions where its steps could leave range."""
    a, b, c, scale = np.broadcast_arrays(a, b, c, 0 if scale is None else scale)
    product, product_error = _two_product(a, b)
    total, total_error = _two_sum(c, product)
    result = total + _add_to_odd(total_error, product_error)
    ordinary = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
    result = np.ldexp(np.where(ordinary, result, product + c), scale)
    result = np.where(ordinary & np.isinf(c), c, result)
    extreme = scale != 0
    for value in (a, b, c):
        extreme |= np.abs(np.frexp(value)[1]) > 400
    extreme &= ordinary & np.isfinite(c)
    if extreme.any():
        columns = (each[extreme].tolist() for each in (a, b, c, scale))
        result[extreme] = list(map(_exact_fma, *columns))
    return result


def _exact_fma(a: float, b: float, c: float, scale: int) -> float:
    exact = (Fraction(a) * Fraction(b) + Fraction(c)) * Fraction(2) ** scale
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
