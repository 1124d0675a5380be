"""The NumPy type that stands for each element type of the IR and of launch files."""

from __future__ import annotations

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tritonir.ir import IntType, PointerType, Type

Array = NDArray[Any]
DType = np.dtype[Any]
Data = Any
"""A value at run time. A scalar is a NumPy scalar. A tensor is anything that broadcasts to its
shape, and is either a scalar or has the tensor's rank, so that splats and broadcasts are free."""

_FLOATS = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
}
DTYPES: dict[str, DType] = {
    "i1": np.dtype(np.bool_),
    **{f"i{8 * size}": np.dtype(f"i{size}") for size in (1, 2, 4, 8)},
    **{f"u{8 * size}": np.dtype(f"u{size}") for size in (1, 2, 4, 8)},
    **{name: np.dtype(scalar) for name, scalar in _FLOATS.items()},
}
"""By the name that MLIR and launch files use."""

_NAMES = {dtype: name for name, dtype in DTYPES.items()}
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


@cache
def dtype_of(type_: Type) -> DType:
    """For a scalar, or a tensor's element. A pointer is an int64. Raises KeyError if none fits."""
    scalar = type_.scalar
    if isinstance(scalar, PointerType) or str(scalar) == "index":
        return DTYPES["i64"]
    if isinstance(scalar, IntType):
        # An odd width, such as i4, is held sign-extended in the next larger type.
        bits = next((bits for bits in (1, 8, 16, 32, 64) if bits >= scalar.bits), scalar.bits)
        return DTYPES[f"i{bits}"]
    return DTYPES[str(scalar)]


def dtype_name(dtype: DType) -> str:
    return _NAMES[dtype]


def is_float(dtype: DType) -> bool:
    return dtype.kind not in "biu"


def unsigned_dtype(dtype: DType) -> DType:
    """The unsigned integer of the same width, which holds any value's bits."""
    return _UNSIGNED[dtype.itemsize]


def bits_of(values: Array) -> Array:
    return values.view(unsigned_dtype(values.dtype))


def float_limits(dtype: DType) -> Any:
    """As `np.finfo`, for bf16 and fp8 too."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def epsilon(dtype: DType) -> float:
    """The gap between 1 and the next float."""
    return float(float_limits(dtype).eps)


def in_full(data: Data, shape: tuple[int, ...]) -> Array:
    """A value with all of its elements, in row-major order. It must not be written to."""
    if data.shape == shape:
        return np.asarray(data, order="C")
    full = np.empty(shape, data.dtype)
    full[...] = data
    return full
