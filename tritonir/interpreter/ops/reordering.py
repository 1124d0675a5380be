"""The ops that may put elements in any order: `tt.cat`, and `tt.reshape` with `allow_reorder`.

Once they have layouts the order is settled, since Triton leaves each thread's registers as they
are and only gives them another type.
"""

from __future__ import annotations

from functools import lru_cache
from math import prod

import numpy as np

from tritonir.interpreter.machine import Compute, Machine
from tritonir.interpreter.meanings import meaning
from tritonir.ir import Operation, Type
from tritonir.launches.dtypes import Array, Data, in_full
from tritonir.layouts.linear import LayoutError
from tritonir.layouts.registry import linear_of


@meaning("tt.reshape")
def _reshape(op: Operation, machine: Machine) -> Compute:
    before, after = op.operands[0].type.shape, op.result.type.shape
    if not op.attr("allow_reorder"):
        return lambda x: in_full(x, before).reshape(after) if x.ndim else x
    reordered = _reordered(op, machine)
    return lambda x: reordered(in_full(x, before).reshape(after)) if x.ndim else x


@meaning("tt.cat")
def _concatenate(op: Operation, machine: Machine) -> Compute:
    shape, reordered = op.operands[0].type.shape, _reordered(op, machine)
    return lambda a, b: reordered(np.concatenate([in_full(a, shape), in_full(b, shape)]))


def _reordered(op: Operation, machine: Machine) -> Compute:
    """From the result with the operands' elements in order, to the result."""
    sources = _sources(tuple(value.type for value in op.operands), op.result.type)
    if sources is None:
        return lambda data: machine.choices.in_any_order(op, data)
    if np.array_equal(sources, np.arange(len(sources))):
        return lambda data: data
    order = sources.tobytes()

    def as_in_registers(data: Array) -> Data:
        machine.choices.orders.add(order)
        return data.take(sources).reshape(data.shape)

    return as_in_registers


@lru_cache(maxsize=64)
def _sources(operands: tuple[Type, ...], result: Type) -> Array | None:
    """For each element of the result, its place among the operands' elements.

    None if the layouts do not settle that: there are none, or threads would disagree.
    """
    try:
        parts = [held_by_threads(type_) + i * prod(type_.shape) for i, type_ in enumerate(operands)]
        before, after = np.concatenate(parts, axis=1), held_by_threads(result)
    except LayoutError:
        return None
    if before.shape != after.shape:
        return None
    sources = np.full(prod(result.shape), -1)
    sources[after] = before
    is_permutation = np.array_equal(np.sort(sources), np.arange(len(sources)))
    return sources if is_permutation and np.array_equal(sources[after], before) else None


def held_by_threads(type_: Type) -> Array:
    """Each thread's row of the elements in its registers, without repeats."""
    layout = linear_of(type_)
    registers = _span([column for column in layout.columns("register") if column])
    held: Array = _span(layout.columns("lane", "warp", "block"))[:, None] ^ registers
    return held


def _span(columns: list[int]) -> Array:
    elements = np.zeros(1, np.int64)
    for column in columns:
        elements = np.concatenate([elements, elements ^ column])
    return elements
