"""Ops that make tensors or move their elements about. Layouts have no effect on these."""

from __future__ import annotations

from itertools import product

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine
from tritonir.interpreter.meanings import always, meaning
from tritonir.ir import Operation
from tritonir.launches.dtypes import Data, dtype_of, in_full

UNCHANGING = ("tt.splat", "tt.broadcast", "ttg.convert_layout", "amdg.in_thread_transpose")
"""Their result's data is their operand's."""
REARRANGING = ("tt.expand_dims", "tt.reshape", "tt.trans", "tt.unsplat", "amdg.extract_slice")
"""They take each element from their one operand, whatever its type."""

MEANINGS.update(dict.fromkeys(UNCHANGING, always(lambda x: x)))
MEANINGS["tt.unsplat"] = always(lambda x: np.ravel(x)[0])


@meaning("tt.make_range")
def _make_range(op: Operation, machine: Machine) -> Compute:
    data = np.arange(op.attr("start"), op.attr("end"), dtype=dtype_of(op.result.type))
    return lambda: data


@meaning("tt.expand_dims")
def _expand_dims(op: Operation, machine: Machine) -> Compute:
    index = (*[slice(None)] * op.attr("axis"), None)
    return lambda x: x[index] if x.ndim else x


@meaning("tt.trans", "ttg.memdesc_trans")
def _transpose(op: Operation, machine: Machine) -> Compute:
    order = op.attr("order")
    return lambda x: x.transpose(order) if x.ndim else x


def window(starts: tuple[int, ...], shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(start, start + size) for start, size in zip(starts, shape, strict=True))


@meaning("amdg.extract_slice")
def _extract_slice(op: Operation, machine: Machine) -> Compute:
    shape, part = op.operands[0].type.shape, window(op.attr("static_offsets"), op.result.type.shape)
    return lambda x: in_full(x, shape)[part]


@meaning("amdg.concat")
def _tile(op: Operation, machine: Machine) -> Compute:
    tile, shape = op.operands[0].type.shape, op.result.type.shape
    corners = list(product(*(range(0, size, step) for size, step in zip(shape, tile, strict=True))))

    def concatenate(*tiles: Data) -> Data:
        whole = np.empty(shape, tiles[0].dtype)
        for corner, data in zip(corners, tiles, strict=True):
            whole[window(corner, tile)] = data
        return whole

    return concatenate


@meaning("tt.join")
def _join(op: Operation, machine: Machine) -> Compute:
    shape = op.operands[0].type.shape
    return lambda a, b: np.stack([in_full(a, shape), in_full(b, shape)], axis=-1)


@meaning("tt.split")
def _split(op: Operation, machine: Machine) -> Compute:
    return lambda x: (x[..., 0], x[..., -1]) if x.ndim else (x, x)


@meaning("tt.gather")
def _gather(op: Operation, machine: Machine) -> Compute:
    source_shape, shape, axis = op.operands[0].type.shape, op.result.type.shape, op.attr("axis")
    size = source_shape[axis]

    def gather(source: Data, indices: Data, *_: Data) -> Data:
        chosen = in_full(indices, shape)
        outside = (chosen < 0) | (chosen >= size)
        text = "gather of element {} along an axis of " + str(size)
        machine.report(op, "undefined", outside, shape, lambda lane: text.format(chosen[lane]))
        found = np.take_along_axis(
            in_full(source, source_shape), np.where(outside, 0, chosen), axis
        )
        return machine.choices.where_undefined(op, outside, found)

    return gather


@meaning("tt.histogram")
def _histogram(op: Operation, machine: Machine) -> Compute:
    shape, (bins,) = op.operands[0].type.shape, op.result.type.shape
    dtype = dtype_of(op.result.type)

    def histogram(source: Data, mask: Data = np.True_) -> Data:
        numbers = in_full(source, shape)
        counted = numbers[(numbers >= 0) & (numbers < bins) & mask]
        return np.bincount(counted, minlength=bins).astype(dtype)

    return histogram
