"""Reductions and scans. Their regions are run on whole arrays at a time where they allow it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tritonir.interpreter.machine import Compute, Machine, Unsupported
from tritonir.interpreter.meanings import meaning
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array, Data, dtype_of, in_full

_UFUNCS: dict[str, np.ufunc] = {
    "arith.addf": np.add,
    "arith.addi": np.add,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
}
_ELEMENTWISE = ("arith.", "math.", "tt.extern_", "tt.precise_", "tt.bitcast", "tt.clampf")


def _single_ufunc(op: Operation) -> np.ufunc | None:
    """NumPy's own function, if the region is one op. Narrow floats lose too much in a row."""
    block = op.regions[0].entry
    combine, last = block.ops[0], block.terminator
    is_one_op = len(block.ops) == 2 and last.operands == tuple(combine.results)
    if not is_one_op or set(combine.operands) != set(block.arguments):
        return None
    return _UFUNCS.get(combine.name) if dtype_of(op.operands[0].type).itemsize >= 4 else None


def _region_function(op: Operation, machine: Machine) -> Callable[[Sequence[Array]], list[Array]]:
    """Runs the region for each element of some arrays of one shape."""
    region = op.regions[0]
    dtypes = [dtype_of(result.type) for result in op.results]

    def on_arrays(arrays: Sequence[Array]) -> list[Array]:
        return [in_full(data, arrays[0].shape) for data in machine.call(region, arrays)]

    def on_each_element(arrays: Sequence[Array]) -> list[Array]:
        results = [np.empty(arrays[0].shape, dtype) for dtype in dtypes]
        for index in np.ndindex(arrays[0].shape):
            found = machine.call(region, [array[index] for array in arrays])
            for result, data in zip(results, found, strict=True):
                result[index] = data
        return results

    is_straight = len(region.blocks) == 1 and all(
        inner.name.startswith(_ELEMENTWISE) for inner in region.entry.ops[:-1]
    )
    return on_arrays if is_straight else on_each_element


def _one_or_all(results: list[Array]) -> Data:
    return results[0] if len(results) == 1 else results


@meaning("tt.reduce")
def _reduce(op: Operation, machine: Machine) -> Compute:
    shape, axis = op.operands[0].type.shape, op.attr("axis")
    if ufunc := _single_ufunc(op):
        return lambda x: ufunc.reduce(in_full(x, shape), axis, x.dtype)
    combine = _region_function(op, machine)

    def reduce(*operands: Data) -> Data:
        rows = [np.moveaxis(in_full(data, shape), axis, 0) for data in operands]
        while (count := len(rows[0])) > 1:
            # Neighbours are paired, so the region need not be commutative.
            paired = count - count % 2
            halves = [row[start:paired:2] for start in (0, 1) for row in rows]
            merged = zip(combine(halves), rows, strict=True)
            rows = [np.concatenate([pairs, row[paired:]]) for pairs, row in merged]
        return _one_or_all([row[0] for row in rows])

    return reduce


@meaning("tt.scan")
def _scan(op: Operation, machine: Machine) -> Compute:
    shape, axis = op.operands[0].type.shape, op.attr("axis")
    direction = -1 if op.attr("reverse") else 1
    ufunc, combine = _single_ufunc(op), _region_function(op, machine)

    def prefixes(rows: list[Array]) -> list[Array]:
        if ufunc:
            return [ufunc.accumulate(rows[0], 0, rows[0].dtype)]
        distance = 1
        while distance < shape[axis]:
            sums = combine([row[:-distance] for row in rows] + [row[distance:] for row in rows])
            merged = zip(rows, sums, strict=True)
            rows = [np.concatenate([row[:distance], rest]) for row, rest in merged]
            distance *= 2
        return rows

    def scan(*operands: Data) -> Data:
        rows = [np.moveaxis(in_full(data, shape), axis, 0)[::direction] for data in operands]
        return _one_or_all([np.moveaxis(row[::direction], 0, axis) for row in prefixes(rows)])

    return scan


@meaning("tt.map_elementwise")
def _map(op: Operation, machine: Machine) -> Compute:
    if op.attr("pack") != 1:
        raise Unsupported("'tt.map_elementwise' on packs, whose members depend on the layout")
    shape, apply = op.operands[0].type.shape, _region_function(op, machine)
    return lambda *operands: _one_or_all(apply([in_full(data, shape) for data in operands]))
