"""NVIDIA's TMA. A descriptor is a window from the host, or the address of a tensor map."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Unsupported
from tritonir.interpreter.meanings import always, by_name, meaning
from tritonir.interpreter.ops.blocks import reduction_of
from tritonir.interpreter.ops.lanes import Lanes
from tritonir.interpreter.ops.synchronising import cluster_bases
from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.interpreter.windows import Window
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array, Data, in_full

# Far from every buffer, so that any other use of scratch memory is reported.
_SCRATCH = 1 << 60
_SCRATCH_PER_OP = 1 << 32
# The bytes of an element by PTX's number for its type. Later numbers are types of under a byte.
_ELEMENT_BYTES = (1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2)

MEANINGS["ttng.reinterpret_tensor_descriptor"] = always(lambda address: address)
MEANINGS["ttng.tensor_desc_to_tma_ptr"] = always(lambda address: address)


@meaning("ttg.global_scratch_alloc")
def _scratch(op: Operation, machine: Machine) -> Compute:
    address = np.int64(_SCRATCH + machine.module.walk(op.name).index(op) * _SCRATCH_PER_OP)
    return lambda: address


@meaning("ttng.tensormap_create")
def _create(op: Operation, machine: Machine) -> Compute:
    if op.attr("interleave_layout") or op.attr("elem_type") >= len(_ELEMENT_BYTES):
        raise Unsupported("tensor maps that are interleaved, or pad their elements")
    rank, size = len(op.operand_group("global_dim")), _ELEMENT_BYTES[op.attr("elem_type")]
    pads_with_nan = bool(op.attr("fill_mode"))

    def create(address: Data, base: Data, *numbers: Data) -> None:
        # The fastest axis comes first here, and has no stride. The others' are in bytes.
        sizes, strides, steps = numbers[rank : 2 * rank], numbers[2 * rank : -rank], numbers[-rank:]
        if any(step != 1 for step in steps):
            raise Unsupported("tensor maps that skip elements")
        in_elements = [*(stride // size for stride in reversed(strides)), np.int64(1)]
        machine.tensor_maps[int(address)] = Window(
            base, sizes[::-1], in_elements, (), pads_with_nan
        )

    return create


@meaning("ttng.async_tma_copy_global_to_local", "ttng.async_tma_gather")
def _load(op: Operation, machine: Machine) -> Compute:
    (target,) = op.operand_group("result")
    lanes, window = Lanes(op, machine, target.type), _window(op, machine)
    splits = sum(map(any, cluster_bases(target, machine)))

    def load(result: Array, barrier: Array, pred: Data, **_: Data) -> None:
        if pred:
            source, size = window(), result.nbytes >> splits  # Each CTA counts its own bytes.
            machine.sync.deliver(
                op, barrier, size, lambda: np.copyto(result, source.load(lanes)), result
            )

    return by_name(op, load)


@meaning("ttng.async_tma_copy_local_to_global", "ttng.async_tma_scatter", "ttng.async_tma_reduce")
def _store(op: Operation, machine: Machine) -> Compute:
    lanes, window = Lanes(op, machine, op.operands[-1].type), _window(op, machine)
    combine = reduction_of(op) if op.name == "ttng.async_tma_reduce" else None

    def store(src: Array, **_: Data) -> None:
        target = window()
        write = partial(target.update, lanes, combine) if combine else partial(target.store, lanes)
        machine.sync.start(op, Engine.TMA_STORE, partial(write, src), reads=[src])
        machine.sync.commit(Engine.TMA_STORE)

    return by_name(op, store)


def _window(op: Operation, machine: Machine) -> Callable[[], Window]:
    """Gives the part of a tensor that the op copies, each time that it runs."""
    if "offsets" in op.operand_names:
        raise Unsupported("TMA copies in im2col mode")
    named = zip(op.operand_names, op.operands, strict=True)
    coordinates = [value for name, value in named if name in ("coord", "x_offsets", "y_offset")]

    def window() -> Window:
        given = machine.values[op.operands[0]]
        found = given if isinstance(given, Window) else machine.tensor_maps.get(int(given))
        if not isinstance(found, Window):
            raise Unsupported("tensor maps that are passed as raw bytes")
        return found._replace(
            starts=[in_full(machine.values[v], v.type.shape) for v in coordinates]
        )

    return window
