"""Between a register's bits, held in a uint64, and the numbers that a type sees in them."""

from __future__ import annotations

import re
from collections.abc import Callable, Set

import ml_dtypes
import numpy as np

from tritonir.launches.dtypes import DTYPES, Array, bits_of, float_limits, unsigned_dtype

_FLOATS = {
    **{name: DTYPES[name] for name in ("f16", "bf16", "f32", "f64")},
    "tf32": DTYPES["f32"],
    "e4m3": DTYPES["f8E4M3FN"],
    "e5m2": DTYPES["f8E5M2"],
    "ue8m0": DTYPES["f8E8M0FNU"],
    "e2m1": np.dtype(ml_dtypes.float4_e2m1fn),
    "e2m3": np.dtype(ml_dtypes.float6_e2m3fn),
    "e3m2": np.dtype(ml_dtypes.float6_e3m2fn),
}
ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "rn": np.rint,
    "rna": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "rz": np.trunc,
    "rm": np.floor,
    "rp": np.ceil,
}


def mask(bits: int) -> np.uint64:
    return np.uint64((1 << bits) - 1)


class Type:
    """Such as `s32` or `f16x2`. Numbers have a row for each element, the lowest bits first."""

    def __init__(self, name: str) -> None:
        self.element, _, count = name.partition("x")
        self.count = int(count or 1)
        self.dtype = _FLOATS.get(self.element)
        self.is_signed = name[0] == "s"
        if self.dtype:
            self.bits = 4 if self.element == "e2m1" else 8 * self.dtype.itemsize
        else:
            self.bits = 1 if name == "pred" else int(self.element[1:])
        self._shifts = np.arange(self.count, dtype=np.uint64)[:, None] * np.uint64(self.bits)

    def numbers(self, register: Array, flags: Set[str] = frozenset()) -> Array:
        """Floats as float64, signed integers as int64, and others as uint64."""
        fields: Array = register >> self._shifts & mask(self.bits)
        if self.dtype:
            values = fields.astype(unsigned_dtype(self.dtype)).view(self.dtype).astype(np.float64)
            return self._flushed(values, flags)
        spare = 64 - self.bits
        return (fields << np.uint64(spare)).view(np.int64) >> spare if self.is_signed else fields

    def register(self, numbers: Array, flags: Set[str] = frozenset()) -> Array:
        if self.dtype:
            fields = self._float_bits(numbers, flags)
        elif self.count == 1:  # A register that is wider than the type is filled by the sign.
            return np.asarray(self.numbers(numbers.astype(np.uint64)[0])[0], np.uint64)
        else:
            fields = numbers.astype(np.uint64) & mask(self.bits)
        packed: Array = np.bitwise_or.reduce(fields << self._shifts)
        return packed

    def clamped(self, numbers: Array) -> Array:
        """To the range of an integer type."""
        highest = (1 << self.bits - self.is_signed) - 1
        lowest = -highest - 1 if self.is_signed else 0
        exact = [min(max(number, lowest), highest) for number in numbers.ravel().tolist()]
        dtype = np.int64 if self.is_signed else np.uint64
        return np.array(list(map(int, exact)), dtype).reshape(numbers.shape)

    def literal(self, text: str) -> int | None:
        """The bits of an immediate operand, or None if the text is not one."""
        if re.fullmatch(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}", text):
            return int(text[2:], 16)
        if self.dtype and re.fullmatch(r"-?\d+(\.\d*)?([eE][-+]?\d+)?", text):
            return int(self.register(np.full((self.count, 1), float(text)))[0])
        if found := re.fullmatch(
            r"(-?)(0[xX][0-9a-fA-F]+|0[bB][01]+|0([0-7]+)|[1-9]\d*|0)U?", text
        ):
            magnitude = int(found[3], 8) if found[3] else int(found[2], 0)
            return (-magnitude if found[1] else magnitude) % 2**64
        return None

    def _flushed(self, values: Array, flags: Set[str]) -> Array:
        if not (self.dtype and "ftz" in flags):
            return values
        tiny = float(float_limits(self.dtype).smallest_normal)
        return np.where(np.abs(values) < tiny, np.copysign(0, values), values)

    def _float_bits(self, values: Array, flags: Set[str]) -> Array:
        assert self.dtype
        limits = float_limits(self.dtype)
        mantissa = 10 if self.element == "tf32" else limits.nmant
        largest = float(limits.max)
        if "sat" in flags:
            values = np.fmin(np.fmax(values, 0), 1)
        if "relu" in flags:
            values = np.where(values <= 0, 0, values)
        mode = next((mode for mode in ROUNDINGS if mode in flags), "rn")
        step = np.ldexp(1.0, np.maximum(np.frexp(values)[1] - 1, limits.minexp) - mantissa)
        rounded = ROUNDINGS[mode](values / step) * step
        if self.element == "tf32":
            largest = float(np.uint32(0x7F7FE000).view(np.float32))
        goes_inwards = {"rz": True, "rm": values > 0, "rp": values < 0}.get(mode, False)
        stays_finite = ("satfinite" in flags) | (goes_inwards & np.isfinite(values))
        rounded = np.where(stays_finite, rounded.clip(-largest, largest), rounded)
        if self.element == "ue8m0":
            rounded = np.maximum(np.abs(rounded), 2.0**limits.minexp)
        fields = bits_of(self._flushed(rounded, flags).astype(self.dtype)).astype(np.uint64)
        # All bits but the sign: NaN, or the largest number in a type that has none.
        quiet = mask(limits.bits - (self.element != "ue8m0"))
        return np.where(np.isnan(values), quiet, fields)
