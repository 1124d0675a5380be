"""Conversions between number formats. gfx942's 8-bit floats have no infinity and no -0."""

from __future__ import annotations

from functools import partial

import ml_dtypes
import numpy as np

from tritonir.emulator.isa import floats
from tritonir.emulator.isa.alu import alu
from tritonir.emulator.isa.operands import F16, F32, F64, TYPES, U16, U32, join_dwords, join_halves
from tritonir.emulator.isa.subdword import BYTES, HALVES
from tritonir.launches.dtypes import Array, DType

FLOAT8: dict[str, DType] = {
    "fp8": np.dtype(ml_dtypes.float8_e4m3fnuz),
    "bf8": np.dtype(ml_dtypes.float8_e5m2fnuz),
}


def _saturated(dtype: DType, value: Array) -> Array:
    """To an integer type: toward zero, NaN to 0, and anything out of range to the nearest end."""
    limits = np.iinfo(dtype)
    wide = value.astype(F64)
    clipped: Array = np.clip(np.where(np.isnan(wide), 0, wide), limits.min, limits.max)
    return clipped.astype(dtype)


def _pack_saturated(dtype: DType, low: Array, high: Array) -> Array:
    return join_halves(_saturated(dtype, low), _saturated(dtype, high))


def _saturated_bytes(dwords: Array) -> Array:
    low, high = (half.extract(dwords, signed=True).view(np.int32).clip(0, 255) for half in HALVES)
    pair: Array = low | high << 8
    return pair


def _half_toward_zero(value: Array) -> Array:
    nearest = value.astype(F16)
    return np.where(np.abs(nearest) > np.abs(value), np.nextafter(nearest, F16.type(0)), nearest)


def _from_float8(dtype: DType, dwords: Array) -> Array:
    return dwords.astype(np.uint8).view(dtype).astype(F32)


def _from_float8_pair(dtype: DType, dwords: Array) -> Array:
    low, high = (_from_float8(dtype, part).view(U32) for part in (dwords, dwords >> 8))
    return join_dwords(low, high)


def _to_float8_pair(dtype: DType, low: Array, high: Array, mode: Array) -> Array:
    """An overflow gives NaN, or the largest value if MODE asks for it. Infinity is always NaN."""
    largest = _from_float8(dtype, np.array(0x7F))
    saturates = (mode >> floats.FP16_OVERFLOW) & 1 == 1

    def convert(value: Array) -> Array:
        limited = np.where(saturates & np.isfinite(value), value.clip(-largest, largest), value)
        return limited.astype(dtype).view(np.uint8).astype(U16)

    pair: Array = convert(low) | convert(high) << 8
    return pair


# Writing a result converts it to the result's type, rounding to nearest even.
for _result, _sources in {
    "f16": ("u16", "i16", "f32"),
    "f32": ("u32", "i32", "f16", "f64"),
    "f64": ("u32", "i32", "f32"),
}.items():
    for _source in _sources:
        alu(f"v_cvt_{_result}_{_source}", f"{_source} -> {_result}", lambda a: a)

for _kind in "ui":
    for _result, _source in (f"{_kind}16", "f16"), (f"{_kind}32", "f32"), (f"{_kind}32", "f64"):
        _function = partial(_saturated, TYPES[_result])
        alu(f"v_cvt_{_result}_{_source}", f"{_source} -> {_result}", _function)
    _function = partial(_pack_saturated, TYPES[f"{_kind}16"])
    alu(f"v_cvt_pk_{_kind}16_{_kind}32", f"{_kind}32 {_kind}32 -> u32", _function)

for _index, _field in enumerate(BYTES):
    alu(f"v_cvt_f32_ubyte{_index}", "u32 -> f32", _field.extract)

for _name, _dtype in FLOAT8.items():
    alu(f"v_cvt_f32_{_name}", "u32 -> f32", partial(_from_float8, _dtype))
    alu(f"v_cvt_pk_f32_{_name}", "u32 -> u64", partial(_from_float8_pair, _dtype))
    _function = partial(_to_float8_pair, _dtype)
    alu(f"v_cvt_pk_{_name}_f32", "f32 f32 u32@mode -> u16", _function, halves=True)

alu("v_sat_pk_u8_i16", "u32 -> u16", _saturated_bytes)
_to_i32 = partial(_saturated, TYPES["i32"])
alu("v_cvt_flr_i32_f32", "f32 -> i32", lambda a: _to_i32(np.floor(a)))
alu("v_cvt_rpi_i32_f32", "f32 -> i32", lambda a: _to_i32(np.floor(a + F32.type(0.5))))
alu("v_pack_b32_f16", "f16 f16 -> u32", join_halves, halves=True)
alu(
    "v_cvt_pkrtz_f16_f32",
    "f32 f32 -> u32",
    lambda low, high: join_halves(_half_toward_zero(low), _half_toward_zero(high)),
)
