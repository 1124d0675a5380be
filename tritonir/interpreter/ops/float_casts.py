"""Conversions from one float type to another."""

from __future__ import annotations

import numpy as np

from tritonir.interpreter.machine import Compute, Machine
from tritonir.interpreter.meanings import meaning
from tritonir.ir import Operation
from tritonir.launches.dtypes import (
    Array,
    Data,
    DType,
    bits_of,
    dtype_of,
    float_limits,
    in_full,
    unsigned_dtype,
)
from tritonir.targets import Target, target_of

_FIRST_CUDA_WITH_FLOAT8 = 89


def _is_nan_without(bits: int) -> Compute:
    """Cutting off the low bits of such a NaN leaves an infinity."""
    return lambda x: np.isnan(x) & (bits_of(np.asarray(x)) & bits == 0)


# By source, result and whether it rounds towards zero: the inputs that Triton 3.9's code for gfx942
# converts wrongly, and what it makes of them.
_FAULTS_ON_GFX942: dict[tuple[str, str, bool], tuple[Compute, str]] = {
    ("f16", "f8E4M3FN", False): (lambda x: (np.abs(x) > 464) & (np.abs(x) < 480), "NaN"),
    ("f16", "f8E5M2FNUZ", True): (lambda x: np.isnan(x) | (np.abs(x) >= 2**-17), "another value"),
    ("f16", "f8E5M2", True): (_is_nan_without(0x300), "an infinity"),
    ("f32", "f8E5M2", True): (_is_nan_without(0x600000), "an infinity"),
    ("f32", "bf16", True): (_is_nan_without(0x7F0000), "an infinity"),
    ("f8E4M3FN", "bf16", False): (np.isnan, "a finite number"),
    ("f8E5M2", "bf16", False): (lambda x: ~np.isfinite(x), "a finite number"),
}


@meaning("arith.extf", "arith.truncf", "tt.fp_to_fp")
def _float_to_float(op: Operation, machine: Machine) -> Compute:
    source, target = op.operands[0].type, target_of(machine.module)
    towards_zero = op.attr("rounding") == "rtz" or op.attr("roundingmode") == "toward_zero"
    convert = _conversion(op, target, towards_zero=towards_zero)
    fault = _FAULTS_ON_GFX942.get((str(source.scalar), str(op.result.type.scalar), towards_zero))
    if not (fault and target and target.arch == "gfx942"):
        return convert
    is_affected, outcome = fault

    def convert_and_warn(x: Data) -> Data:
        def describe(lane: tuple[int, ...]) -> str:
            value = in_full(x, source.shape)[lane]
            return f"Triton 3.9's code for gfx942 gives {outcome} when it converts {value} here"

        machine.report(op, "conversion", is_affected(x), source.shape, describe)
        return convert(x)

    return convert_and_warn


def _conversion(op: Operation, target: Target | None, *, towards_zero: bool) -> Compute:
    dtype, name = dtype_of(op.result.type), str(op.result.type.scalar)
    if dtype.itemsize > 1 and not towards_zero and dtype_of(op.operands[0].type).itemsize > 1:
        return lambda x: np.asarray(x).astype(dtype)
    largest = float(float_limits(dtype).max)
    saturates, keeps_infinity = dtype.itemsize == 1, name.endswith("FNUZ")
    is_old_cuda = target and target.backend == "cuda" and int(target.arch) < _FIRST_CUDA_WITH_FLOAT8
    if name == "f8E5M2" and (towards_zero or is_old_cuda):
        # These are done on the bits of an f16, with no clamp.
        saturates = False

    def convert(x: Data) -> Data:
        wide = np.asarray(x).astype(np.float64)
        if saturates:
            # The FNUZ types have no infinity, so one that is kept becomes NaN.
            wide = np.where(np.isinf(wide) & keeps_infinity, wide, wide.clip(-largest, largest))
        return _rounded_towards_zero(wide, dtype) if towards_zero else wide.astype(dtype)

    return convert


def _rounded_towards_zero(wide: Array, dtype: DType) -> Data:
    nearest = wide.astype(dtype)
    went_up = np.abs(nearest.astype(np.float64)) > np.abs(wide)
    stepped = np.asarray(nearest.view(unsigned_dtype(dtype)) - went_up).view(dtype)
    # The FNUZ types keep NaN where a step down would put -0.
    return np.where(went_up & np.isnan(stepped), dtype.type(0), stepped)
