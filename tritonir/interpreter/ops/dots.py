"""Matrix products. Floats multiply in f32 or f64, whatever `inputPrecision` allows."""

from __future__ import annotations

from itertools import zip_longest

import ml_dtypes
import numpy as np

from tritonir.dialects.amdg import has_transposed_scales
from tritonir.interpreter.machine import Compute, Machine, Unsupported
from tritonir.interpreter.meanings import by_name, meaning
from tritonir.interpreter.ops.casts import pack_nibbles, unpack_fp4
from tritonir.interpreter.ops.shared_memory import contents_of, memory_of
from tritonir.interpreter.ops.synchronising import committing_ctas
from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.ir import MemDescType, Operation
from tritonir.launches.dtypes import (
    DTYPES,
    Array,
    Data,
    DType,
    bits_of,
    dtype_of,
    float_limits,
    in_full,
    is_float,
)

_SCALED_FORMATS = {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "bf16": "bf16", "fp16": "f16"}
# A look-up is several times as fast as NumPy's own conversion.
_HALF_TO_SINGLE = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def _widened(matrix: Array, dtype: DType) -> Array:
    if matrix.dtype == np.float16 and dtype == np.float32:
        return _HALF_TO_SINGLE.take(matrix.view(np.uint16))
    return matrix.astype(dtype, order="C", copy=False)


def _multiply_add(a: Array, b: Array, c: Data, dtype: DType) -> Data:
    if not is_float(dtype):
        # Sums of 8-bit products are exact in f64, which has a fast matrix product.
        wide = DTYPES["f64" if a.itemsize == 1 else "i64"]
        return (_widened(a, wide) @ _widened(b, wide)).astype(np.int64).astype(dtype) + c
    wide = DTYPES["f64" if dtype.itemsize == 8 else "f32"]
    product = _widened(a, wide) @ _widened(b, wide)
    product += np.asarray(c).astype(wide, copy=False)
    return product.astype(dtype, copy=False)


@meaning("tt.dot")
def _dot(op: Operation, machine: Machine) -> Compute:
    left, right = (operand.type.shape for operand in op.operands[:2])
    dtype = dtype_of(op.result.type)

    def dot(a: Data, b: Data, c: Data, accumulates: Data = True) -> Data:
        start = c if accumulates else dtype.type(0)
        return _multiply_add(in_full(a, left), in_full(b, right), start, dtype)

    return dot


@meaning("ttng.warp_group_dot")
def _warp_group_dot(op: Operation, machine: Machine) -> Compute:
    multiply, shape, dtype = _dot(op, machine), op.result.type.shape, dtype_of(op.result.type)
    first_view = 0 if isinstance(op.operands[0].type, MemDescType) else 1
    is_async, engine = op.attr("isAsync"), Engine.WARP_GROUP_DOT

    def dot(*operands: Data) -> Data:
        sync, result = machine.sync, np.zeros(shape, dtype)
        sync.allocate(op, result, reuses_memory=False)
        views = operands[first_view:2]
        sync.start(op, engine, lambda: np.copyto(result, multiply(*operands)), views, [result])
        sync.commit(engine)
        if not is_async:
            sync.finish(engine, 0)
        return result

    return dot


def _on_tensor_cores(op: Operation, machine: Machine, factors: Compute) -> Compute:
    """`factors` gives the two matrices from the operands, by name."""
    barriers = op.operand_group("barrier") + op.operand_group("barriers")
    signals = list(zip_longest(barriers, op.operand_group("barrier_preds")))
    names = [name for name in ("a", "b", "a_scale", "b_scale") if name in op.operand_names]
    inputs = [view for name in names for view in op.operand_group(name)]
    count = committing_ctas(inputs if op.attr("multicast") else (), machine)
    is_async, engine = bool(barriers or op.attr("is_async")), Engine.TENSOR_CORE

    def dot(d: Array, useD: Data, pred: Data, **rest: Data) -> None:
        def multiply() -> None:
            left, right = factors(d=d, **{name: contents_of(rest[name]) for name in names})
            d[...] = _multiply_add(left, right, d if useD else d.dtype.type(0), d.dtype)

        if not pred:
            return
        sync, values = machine.sync, machine.values
        sync.start(op, engine, multiply, [memory_of(rest[name]) for name in names], [d])
        for barrier, condition in signals:
            if condition is None or values[condition]:
                sync.arrive(op, values[barrier], count, after=engine)
        if not is_async:
            sync.commit(engine)
            sync.finish(engine, 0)

    return by_name(op, dot)


@meaning("ttng.tc_gen5_mma")
def _dot_in_tensor_memory(op: Operation, machine: Machine) -> Compute:
    if op.attr("is_unsigned"):
        return _on_tensor_cores(op, machine, lambda a, b, **_: (bits_of(a), bits_of(b)))
    return _on_tensor_cores(op, machine, lambda a, b, **_: (a, b))


@meaning("tt.dot_scaled")
def _dot_scaled(op: Operation, machine: Machine) -> Compute:
    shapes = dict(zip(op.operand_names, (value.type.shape for value in op.operands), strict=True))
    dtype = dtype_of(op.result.type)

    def factor(side: str, packs_along_k: bool, operands: dict[str, Data]) -> Array:
        """One operand in f32, scaled, with K as its last axis."""
        matrix = in_full(operands[side], shapes[side])
        rows = _decoded(
            matrix if side == "a" else matrix.swapaxes(-1, -2),
            op.attr(f"{side}_elem_type"),
            -1 if packs_along_k else -2,
        )
        if (name := f"{side}_scale") not in operands:
            return rows
        return _scaled(rows, in_full(operands[name], shapes[name]))

    def dot(**operands: Data) -> Data:
        a = factor("a", op.attr("lhs_k_pack", True), operands)
        b = factor("b", op.attr("rhs_k_pack", True), operands)
        return _multiply_add(a, b.swapaxes(-1, -2), operands["c"], dtype)

    return by_name(op, dot)


@meaning("ttng.tc_gen5_mma_scaled")
def _scaled_dot_in_tensor_memory(op: Operation, machine: Machine) -> Compute:
    scales = (*op.operand_group("a_scale"), *op.operand_group("b_scale"))
    if any(len(view.type.shape) != 2 for view in scales):
        raise Unsupported(f"'{op.name}' with scales that are not shaped as a matrix")

    def factor(rows: Array, format_: str, scale: Array, length: int) -> Array:
        return _scaled(_decoded(rows, format_, -1 if len(rows) == length else -2), scale)

    def factors(a: Array, b: Array, d: Array, **rest: Data) -> tuple[Array, Array]:
        left = factor(a, op.attr("a_type"), rest["a_scale"], d.shape[0])
        return left, factor(b.T, op.attr("b_type"), rest["b_scale"], d.shape[1]).T

    return _on_tensor_cores(op, machine, factors)


@meaning("amdg.scaled_upcast_fp4", "amdg.scaled_upcast_fp8", "amdg.upcast_mxfp")
def _scaled_upcast(op: Operation, machine: Machine) -> Compute:
    """What AMD's back end makes of `tt.dot_scaled`'s operands."""
    (packed, scale_shape), shape = (value.type.shape for value in op.operands), op.result.type.shape
    packed_axis = next((axis for axis, size in enumerate(shape) if packed[axis] != size), None)
    is_transposed = has_transposed_scales(op)

    def upcast(source: Data, scales: Data) -> Data:
        values = in_full(source, packed)
        if packed_axis is not None:
            values = unpack_fp4(values, packed_axis)
        elif not is_float(values.dtype):
            values = _decoded(values, op.attr("fp_type"), -1)
        scales = in_full(scales, scale_shape)
        if is_transposed:
            scales = scales.swapaxes(-1, -2)
        scaled = _scaled(values.astype(np.float32), scales)
        return scaled.astype(dtype_of(op.result.type))

    return upcast


@meaning("amdg.scaled_downcast_fp4", "amdg.scaled_downcast_fp8")
def _scaled_downcast(op: Operation, machine: Machine) -> Compute:
    """Rounds to the nearest, and what is too large becomes the largest."""
    (shape, scale_shape), dtype = (
        (value.type.shape for value in op.operands),
        dtype_of(op.result.type),
    )
    narrow = dtype if is_float(dtype) else np.dtype(ml_dtypes.float4_e2m1fn)
    largest = float(float_limits(narrow).max)

    def downcast(source: Data, scales: Data) -> Data:
        factors = _scaled(np.ones(shape), in_full(scales, scale_shape))
        rounded = (source.astype(np.float64) / factors).clip(-largest, largest).astype(narrow)
        if is_float(dtype):
            return rounded
        return pack_nibbles(rounded.view(np.uint8), op.attr("axis")).view(dtype)

    return downcast


def _decoded(matrix: Array, format_: str, packed_axis: int) -> Array:
    if format_ == "e2m1":
        return unpack_fp4(matrix, packed_axis)
    if format_ not in _SCALED_FORMATS:
        raise Unsupported(f"'tt.dot_scaled' on {format_}")
    return matrix.view(DTYPES[_SCALED_FORMATS[format_]]).astype(np.float32)


def _scaled(values: Array, scales: Array) -> Array:
    """Each scale covers a block. A byte is a power of two, biased by 127, with 255 for NaN."""
    factors = (scales if is_float(scales.dtype) else scales.view(DTYPES["f8E8M0FNU"])).astype("f4")
    for axis, size in enumerate(values.shape):
        factors = factors.repeat(size // scales.shape[axis], axis)
    scaled: Array = values * factors
    return scaled
