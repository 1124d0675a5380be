"""gfx1250's tensor data mover (TDM), which copies tiles through a descriptor."""

from __future__ import annotations

from functools import partial

import numpy as np

from tritonir.interpreter.machine import Compute, Machine, Unsupported
from tritonir.interpreter.meanings import meaning
from tritonir.interpreter.ops.lanes import Lanes
from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.interpreter.windows import Window
from tritonir.ir import MemDescType, Operation, Value
from tritonir.launches.descriptors import block_of
from tritonir.launches.dtypes import DTYPES, Array, Data, in_full

_ORIGIN = np.int64(0)


def _moved(window: Window, offsets: list[Data], size: int, *, clamps: bool) -> Window:
    """The hardware knows only a tile's start and how far the tensor goes on from there.

    So Triton gives a tile that starts before the tensor no elements at all.
    """
    steps = [np.int64(offset) for offset in offsets]
    base = window.base + size * sum(map(np.multiply, steps, window.strides))
    if not clamps:
        return window._replace(base=base)
    pairs = zip(window.sizes, steps, strict=True)
    sizes = [max(bound - step, _ORIGIN) if step >= 0 else _ORIGIN for bound, step in pairs]
    return window._replace(base=base, sizes=sizes)


def _data(op: Operation, machine: Machine, *groups: str) -> list[Data]:
    return [machine.values[value] for group in groups for value in op.operand_group(group)]


@meaning("amdg.update_tensor_descriptor")
def _update(op: Operation, machine: Machine) -> Compute:
    block = block_of(op.result.type)
    if block is None:
        raise Unsupported(f"descriptors of type {op.result.type}")
    size, clamps = DTYPES[block.element].itemsize, bool(op.attr("clamp_bounds"))

    def update(window: Window, *_: Data) -> Window:
        if offsets := _data(op, machine, "add_offsets"):
            window = _moved(window, offsets, size, clamps=clamps)
        if bounds := _data(op, machine, "set_bounds"):
            window = window._replace(sizes=bounds)
        if predicate := _data(op, machine, "pred"):
            window = window._replace(is_enabled=bool(predicate[0]))
        return window

    return update


def _load(window: Window, lanes: Lanes, view: Array) -> None:
    view[...] = window.load(lanes)


@meaning(
    *("amdg.async_tdm_copy_global_to_local", "amdg.async_tdm_copy_local_to_global"),
    *(
        "amdg.async_tdm_gather",
        "amdg.async_tdm_scatter",
        "amdg.async_tdm_fused_copy_global_to_local",
    ),
)
def _copy(op: Operation, machine: Machine) -> Compute:
    barriers, is_store = op.operand_group("barrier"), "src" in op.operand_names
    if barriers and op.attr("warp_used_hint"):
        raise Unsupported("TDM copies by some warps only that signal a barrier")
    descriptors = [value for value in op.operands if block_of(value.type)]
    views = [v for v in op.operands if isinstance(v.type, MemDescType) and v not in barriers]
    tiles = [Lanes(op, machine, view.type) for view in views]

    def placed(descriptor: Value, lanes: Lanes) -> Window:
        window: Window = machine.values[descriptor]
        starts: list[Data] = [_ORIGIN] * len(window.sizes)
        # Up to Triton 3.7 the copy itself has the offsets.
        offsets = _data(op, machine, "indices", "src_col_offset", "dst_col_offset")
        if rows := _data(op, machine, "src_row_indices", "dst_row_indices"):
            starts[0], offsets = in_full(rows[0], lanes.shape[:1]), offsets and [0, *offsets]
        if offsets:
            window = _moved(window, offsets, lanes.dtype.itemsize, clamps=True)
        return window._replace(starts=starts)

    def copy(*_: Data) -> Data:
        sync, is_running = machine.sync, False
        for descriptor, shared, lanes in zip(descriptors, views, tiles, strict=True):
            window, view = placed(descriptor, lanes), machine.values[shared]
            if not (window.is_enabled and all(_data(op, machine, "pred", "predicate"))):
                continue
            is_running = True
            if is_store:
                sync.start(op, Engine.TDM, partial(window.store, lanes, view), reads=[view])
            else:
                sync.start(op, Engine.TDM, partial(_load, window, lanes, view), writes=[view])
        for barrier in _data(op, machine, "barrier") if is_running else ():
            sync.arrive(op, barrier, sync.partition.warps, after=Engine.TDM)
        return sync.commit(Engine.TDM)

    return copy


@meaning("amdg.tdm_prefetch")
def _prefetch(op: Operation, machine: Machine) -> Compute:
    if op.results:
        raise Unsupported("'amdg.tdm_prefetch' that returns its offsets")
    return lambda *_: None
