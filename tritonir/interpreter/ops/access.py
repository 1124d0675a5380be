"""Loads, stores and atomics, through pointers and through AMD's buffer ops."""

from __future__ import annotations

import numpy as np

from tritonir.interpreter.choices import Freedom
from tritonir.interpreter.machine import Compute, Machine, Unsupported
from tritonir.interpreter.meanings import by_name, meaning
from tritonir.interpreter.ops.blocks import load_through_block, store_through_block
from tritonir.interpreter.ops.integers import reader
from tritonir.interpreter.ops.lanes import ATOMICS, Lanes
from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.ir import Operation, PointerType, TensorType, Type
from tritonir.launches.dtypes import Array, Data, bits_of, dtype_of, in_full
from tritonir.targets import target_of

_NUM_RECORDS = 2**31 - 2
"""The size, in bytes, that Triton gives every buffer descriptor."""


def pointee_size(type_: Type) -> int:
    pointer = type_.scalar
    if not isinstance(pointer, PointerType):
        raise Unsupported(f"addresses of type {type_}")
    return dtype_of(pointer.pointee).itemsize


def _is_block_pointer(type_: Type) -> bool:
    return isinstance(type_, PointerType) and isinstance(type_.pointee, TensorType)


@meaning("tt.addptr")
def _add_pointer(op: Operation, machine: Machine) -> Compute:
    size, read = pointee_size(op.result.type), reader(op.operands[1].type, signed=True)
    return lambda pointer, offset: pointer + np.multiply(read(offset), size, dtype=np.int64)


@meaning("tt.load", "tt.atomic_load")
def _load(op: Operation, machine: Machine) -> Compute:
    if _is_block_pointer(op.operands[0].type):
        return load_through_block(op, machine)
    lanes = Lanes(op, machine, op.result.type)
    return lambda at, mask=None, other=None: lanes.load(at, mask, lanes.filling(mask, other))


@meaning("tt.store", "tt.atomic_store")
def _store(op: Operation, machine: Machine) -> Compute:
    if _is_block_pointer(op.operands[0].type):
        return store_through_block(op, machine)
    return Lanes(op, machine, op.operands[1].type).store


def _swap_if_equal(old: Array, expected: Array, new: Array) -> Array:
    return np.where(bits_of(old) == bits_of(expected), new, old)


@meaning("tt.atomic_rmw")
def _atomic(op: Operation, machine: Machine) -> Compute:
    lanes, combine = Lanes(op, machine, op.result.type), ATOMICS[op.attr("atomic_rmw_op")]
    return lambda pointer, value, mask=None: lanes.update(pointer, mask, combine, value)


@meaning("tt.atomic_cas")
def _compare_and_swap(op: Operation, machine: Machine) -> Compute:
    lanes = Lanes(op, machine, op.result.type)
    return lambda pointer, *operands: lanes.update(pointer, None, _swap_if_equal, *operands)


@meaning("ttg.async_copy_global_to_local")
def _copy_to_shared(op: Operation, machine: Machine) -> Compute:
    lanes, target = Lanes(op, machine, op.operands[1].type), target_of(machine.module)
    # With no `other`, cp.async writes zeros to masked slots, and AMD's copy leaves them alone.
    skips_masked = target is not None and target.backend == "hip"

    def copy(src: Data, result: Array, mask: Data = None, other: Data = None) -> None:
        other = lanes.filling(mask, other, Freedom.HABIT)

        def land() -> None:
            filling = result if other is None and skips_masked else other
            result[...] = lanes.load(src, mask, filling)

        machine.sync.start(op, Engine.COPY, land, writes=[result])

    return by_name(op, copy)


@meaning("amdg.async_copy_local_to_global")
def _copy_from_shared(op: Operation, machine: Machine) -> Compute:
    lanes = Lanes(op, machine, op.operands[0].type)

    def copy(src: Array, dst: Data, mask: Data = None) -> None:
        machine.sync.start(op, Engine.COPY, lambda: lanes.store(dst, src, mask), reads=[src])

    return copy


class _BufferLanes(Lanes):
    """A buffer op's byte offset wraps at 32 bits, and one past the descriptor's end is dropped."""

    def locate(self, base: Data, offsets: Data, mask: Data) -> tuple[Data, Data]:
        """Each lane's address, and which lanes reach memory."""
        size = self.dtype.itemsize
        byte_offsets = np.multiply(offsets, size, dtype=np.int64) & 0xFFFFFFFF
        if byte_offsets.max() + size <= _NUM_RECORDS:
            return base + byte_offsets, mask
        in_range = byte_offsets + size <= _NUM_RECORDS
        active = np.True_ if mask is None else mask

        def describe(lane: tuple[int, ...]) -> str:
            offset, byte = (in_full(data, self.shape)[lane] for data in (offsets, byte_offsets))
            effect = "reads zero" if "load" in self.op.name else "writes nothing"
            return (
                f"an active lane of a buffer op is out of range and {effect}: "
                f"offset {offset} is byte {byte:#x}, and the range ends at {_NUM_RECORDS:#x}"
            )

        self.machine.report(self.op, "buffer-range", active & ~in_range, self.shape, describe)
        return base + byte_offsets, active & in_range

    def load_at(
        self, ptr: Data, offsets: Data, mask: Data = None, other: Data = None, **_: Data
    ) -> Data:
        """`other` is a select on the mask, so an active lane out of range is zero instead."""
        values = self.load(*self.locate(ptr, offsets, mask))
        other = self.filling(mask, other, Freedom.HABIT)
        return values if mask is None or other is None else np.where(mask, values, other)


@meaning("amdg.buffer_load")
def _buffer_load(op: Operation, machine: Machine) -> Compute:
    return by_name(op, _BufferLanes(op, machine, op.result.type).load_at)


@meaning("amdg.buffer_load_to_local")
def _buffer_load_to_shared(op: Operation, machine: Machine) -> Compute:
    (destination,) = op.operand_group("dest")
    lanes = _BufferLanes(op, machine, destination.type)

    def copy(dest: Array, **operands: Data) -> None:
        machine.sync.start(
            op, Engine.COPY, lambda: np.copyto(dest, lanes.load_at(**operands)), writes=[dest]
        )

    return by_name(op, copy)


@meaning("amdg.buffer_store")
def _buffer_store(op: Operation, machine: Machine) -> Compute:
    (stored,) = op.operand_group("value")
    lanes = _BufferLanes(op, machine, stored.type)

    def store(value: Data, ptr: Data, offsets: Data, mask: Data = None, **_: Data) -> None:
        addresses, active = lanes.locate(ptr, offsets, mask)
        lanes.store(addresses, value, active)

    return by_name(op, store)


@meaning("amdg.buffer_atomic_rmw")
def _buffer_atomic(op: Operation, machine: Machine) -> Compute:
    lanes, combine = _BufferLanes(op, machine, op.result.type), ATOMICS[op.attr("atomic_rmw_op")]

    def update(value: Data, ptr: Data, offsets: Data, mask: Data = None, **_: Data) -> Data:
        return lanes.update(*lanes.locate(ptr, offsets, mask), combine, value)

    return by_name(op, update)


@meaning("amdg.buffer_atomic_cas")
def _buffer_compare_and_swap(op: Operation, machine: Machine) -> Compute:
    lanes = _BufferLanes(op, machine, op.result.type)

    def update(ptr: Data, offsets: Data, cmp: Data, val: Data, **_: Data) -> Data:
        return lanes.update(*lanes.locate(ptr, offsets, None), _swap_if_equal, cmp, val)

    return by_name(op, update)
