"""The vector width and bank conflicts of each shared-memory access of a module."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.performance.coalescing import global_access
from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir import MemDescType, Module, Operation, Type, Value, bit_width
from tritonir.layouts import (
    DistributedLayout,
    LayoutError,
    Linear,
    SharedAccess,
    SharedLayout,
    gf2,
    layout_of,
    shared_access,
    tiling,
)
from tritonir.layouts.access import locate, renamed, vector_access
from tritonir.layouts.registry import laid_out_shape
from tritonir.targets import Target, target_of

__all__ = ["BufferAccess", "shared_accesses"]

ASYNC_COPY = "ttg.async_copy_global_to_local"
_DIRECT_TO_LDS = (ASYNC_COPY, "amdg.buffer_load_to_local")
_MATRIX_READERS = {
    "ttng.warp_group_dot": "wgmma",
    "ttng.tc_gen5_mma": "tcgen05.mma",
    "ttng.tc_gen5_mma_scaled": "tcgen05.mma",
}
_INDEXED = ("ttg.local_gather", "ttg.local_scatter", "ttg.local_atomic_scatter_rmw")
_ENGINES = ("_tma_", "_tdm_", "tmem_copy")
_OTHERS = ("local_load_packed_transposed", "async_copy_local_to_global", "async_shared_store")
# An unrolled loop has many like buffers, and the search tries the same swizzles on each.
_remembered_access = lru_cache(maxsize=4096)(shared_access)


class BufferAccess(NamedTuple):
    """One op's use of one shared buffer. Where `access` is None, `note` says why."""

    op: Operation
    buffer: Value
    tensor: Value | None
    access: SharedAccess | None
    note: str = ""


def shared_accesses(module: Module, target: Target | None = None) -> list[BufferAccess]:
    """Every op that reads or writes data in a shared buffer, in order."""
    model = AccessModel(module, required_target(module, target))
    return [use for op in module.walk() for use in model.uses(op)]


def required_target(module: Module, target: Target | None) -> Target:
    if found := target or target_of(module):
        return found
    message = "the module has no ttg.target, so its banks are unknown: name a target"
    raise TritonIRError(Diagnostic(message, module.filename))


def is_shared(type_: Type) -> bool:
    return isinstance(type_, MemDescType) and "tensor_memory" not in str(type_.memory_space)


def moved_tensor(op: Operation) -> tuple[Value, Value, bool] | None:
    """(buffer, tensor, whether it is stored) for an op that moves a whole tensor."""
    if op.name == "ttg.local_load":
        return op.operands[0], op.result, False
    if op.name == "ttg.local_store":
        return op.operands[1], op.operands[0], True
    if op.name == "ttg.local_alloc" and op.operands:
        return op.result, op.operands[0], True
    if op.name == ASYNC_COPY:
        return op.operands[1], op.operands[0], True
    offsets = op.operand("offsets") if op.name == "amdg.buffer_load_to_local" else None
    return (op.operands[0], offsets, True) if offsets else None


class AccessModel:
    """Works out accesses, with a buffer's own layout or with another that is being tried."""

    def __init__(self, module: Module, target: Target) -> None:
        self.target = target
        self._axes = AxisAnalysis(module) if module.walk(*_DIRECT_TO_LDS) else None
        self._copy_bits: dict[Operation, int] = {}

    def uses(self, op: Operation) -> Iterator[BufferAccess]:
        moved = moved_tensor(op)
        buffers = [moved[0]] if moved else [v for v in op.operands if is_shared(v.type)]
        for buffer in buffers:
            tensor = moved[1] if moved else None
            try:
                if moved:
                    yield BufferAccess(op, buffer, tensor, self.access(op, shared_layout(buffer)))
                elif op.name in _MATRIX_READERS and buffer in op.operands[:2]:
                    yield BufferAccess(op, buffer, None, self._matrix_read(op, buffer))
                elif buffer.type.element_count > 1 and (note := _why_not_counted(op)):
                    yield BufferAccess(op, buffer, None, None, note)
            except LayoutError as error:
                yield BufferAccess(op, buffer, tensor, None, error.diagnostic.message)

    def access(self, op: Operation, shared: SharedLayout) -> SharedAccess:
        """Of an op for which `moved_tensor` answers."""
        moved = moved_tensor(op)
        registers = layout_of(moved[1].type) if moved else None
        if not moved or not isinstance(registers, DistributedLayout):
            raise LayoutError("the tensor has no register layout")
        buffer, tensor, is_store = moved
        shape, whole = tensor.type.shape, laid_out_shape(buffer.type, shared)
        bits = _stored_bits(buffer.type)
        if op.name not in _DIRECT_TO_LDS:
            return _remembered_access(
                registers, shared, shape, bits, self.target, store=is_store, buffer_shape=whole
            )
        offsets = locate(registers.to_linear(shape), shared.to_linear(whole), bits, shared.padding)
        copy = vector_access(offsets, self.target, True, self._global_bits(op))
        if self.target.backend == "cuda":
            return renamed(copy, f"cp.async.b{copy.vector_bits}")
        if self.target.warp_size == 32:
            return renamed(copy, f"global_load_async_to_lds_b{copy.vector_bits}")
        # A wave fills one run of LDS in lane order, and any swizzle moves to the global addresses.
        run = copy.vector_bits // bits
        lanes = tuple(run * step for step in gf2.powers_below(self.target.warp_size))
        starts = [
            tuple(step & -run * self.target.warp_size for step in steps)
            for steps in (copy.repeats, copy.warps)
        ]
        in_order = replace(copy, lanes=lanes, repeats=starts[0], warps=starts[1])
        return renamed(in_order, f"load_lds_b{copy.vector_bits}")

    def _global_bits(self, op: Operation) -> int:
        if op not in self._copy_bits:
            source = self._axes and global_access(op, self._axes, self.target)
            self._copy_bits[op] = source.vector_bits if source else 32
        return self._copy_bits[op]

    def _matrix_read(self, op: Operation, buffer: Value) -> SharedAccess:
        """Tensor cores are taken to read as `ldmatrix` does: 16 bytes from each of 8 rows."""
        shared, shape, bits = shared_layout(buffer), buffer.type.shape, _stored_bits(buffer.type)
        whole = shared.to_linear(laid_out_shape(buffer.type, shared))
        first = next(filter(any, whole.bases["offset"]), (0,))
        inner = first.index(max(first))
        outer = len(shape) - 1 if inner != len(shape) - 1 else len(shape) - 2
        rows = tiling.tile(len(shape), [("register", inner, 128 // bits), ("lane", outer, 32)])
        held = Linear.of(rows).to_linear(tiling.shape_per_cta(shape, whole.bases["block"]))
        access = vector_access(locate(held, whole, bits, shared.padding), self.target, False)
        return renamed(access, _MATRIX_READERS[op.name])


def shared_layout(buffer: Value) -> SharedLayout:
    layout = layout_of(buffer.type)
    if not isinstance(layout, SharedLayout):
        raise LayoutError("the buffer has no shared layout")
    return layout


def _stored_bits(type_: Type) -> int:
    return max(8, bit_width(type_) or 8)


def _why_not_counted(op: Operation) -> str | None:
    if op.name in _INDEXED:
        return "its addresses depend on data"
    if any(part in op.name for part in _ENGINES):
        return "a copy engine moves it, not lanes"
    return "there is no model of this instruction" if op.name.endswith(_OTHERS) else None
