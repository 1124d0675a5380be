"""When two floats count as the same result, rounded in different ways."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tritonir.ir import FloatType, Module, Operation
from tritonir.launches.dtypes import DTYPES, Array, bits_of, dtype_of, epsilon, float_limits

_ROUNDING_STEPS = 4
_SUMMATION_STEPS = 1024
# Kernels mask with numbers such as -1e30.
_STANDS_FOR_INFINITY = 1e18
_MOST_NEIGHBOURS = 1 / 4
_DOTS = ("tt.dot", "tt.dot_scaled", "ttng.warp_group_dot")
_DOTS_IN_PLACE = ("ttng.tc_gen5_mma", "ttng.tc_gen5_mma_scaled")
_ROUNDING = (
    *("arith.truncf", "arith.addf", "arith.subf", "arith.mulf", "arith.divf", "math."),
    *("tt.fp_to_fp", "tt.extern_elementwise", "tt.atomic_rmw", "amdg.buffer_atomic_rmw", *_DOTS),
)


class Tolerance(NamedTuple):
    """Floats agree when `|a - b| <= atol + rtol * |a|`, or both are NaN. Integers must be equal.

    `rtol` defaults to a few rounding steps of the buffer's type, and is then at least `floor`.
    `atol` defaults to `rtol` times the 90th percentile of the magnitudes that the first run wrote,
    since the error of a sum follows the size of its terms and not that of its result.

    A few steps of an 8-bit float would be the whole value. Those get the `rtol` of f32, and up to
    a quarter of them may be the next code instead, as results near a tie are.
    """

    rtol: float | None = None
    atol: float | None = None
    floor: float = 0.0


def close(left: Array, right: Array, tolerance: Tolerance, results: Array) -> Array:
    """Which floats agree. `results` are those of `left` that its run computed."""
    rtol, atol = tolerance.rtol, tolerance.atol
    if rtol is None:
        # Wide types hold long sums, whose order differs between devices.
        steps = _ROUNDING_STEPS if left.itemsize == 2 else _SUMMATION_STEPS
        step = epsilon(left.dtype if left.itemsize > 1 else DTYPES["f32"])
        rtol = max(steps * step, tolerance.floor)
    with np.errstate(all="ignore"):
        expected, actual = left.astype(np.float64), right.astype(np.float64)
        if atol is None:
            atol = rtol * _typical_size(results.astype(np.float64))
        agree: Array = np.isclose(actual, expected, rtol, atol, equal_nan=True)
    if left.itemsize == 1 and tolerance.rtol is None:
        is_next = np.abs(_rank(left) - _rank(right)) == 1
        neighbours = is_next & ~agree & np.isfinite(expected) & np.isfinite(actual)
        if neighbours.sum() <= max(1, _MOST_NEIGHBOURS * len(results)):
            agree |= neighbours
    return agree


def _rank(values: Array) -> Array:
    """An 8-bit float's place among all of its type."""
    codes = bits_of(values).astype(np.int16)
    is_signed = float(float_limits(values.dtype).min) < 0
    return np.where(codes < 128, codes, 128 - codes) if is_signed else codes


def _typical_size(values: Array) -> float:
    sizes = np.abs(values)
    usual = sizes[(sizes > 0) & (sizes < _STANDS_FOR_INFINITY)]
    return float(np.quantile(usual, 0.9, method="nearest")) if len(usual) else 0.0


def rounding_floor(module: Module) -> float:
    """An f32 result is only as precise as the narrowest float that it was rounded to on the way."""
    return _ROUNDING_STEPS * max((s for op in module.walk() for s in _steps(op)), default=0.0)


def _steps(op: Operation) -> Iterator[float]:
    if op.name in _DOTS or op.name in _DOTS_IN_PLACE:
        factor = op.operands[0].type.scalar
        if "scaled" in op.name or (isinstance(factor, FloatType) and factor.bits < 64):
            # Matrix cores may cut f32 inputs, or their own sums, to the 10 bits that f16 has.
            yield epsilon(DTYPES["f16"])
    if op.name.startswith(_ROUNDING) and op.results:
        result = op.results[0].type.scalar
        widens = op.name == "tt.fp_to_fp" and not op.attr("rounding")
        if isinstance(result, FloatType) and result.bits >= 16 and not widens:
            yield epsilon(dtype_of(result))
