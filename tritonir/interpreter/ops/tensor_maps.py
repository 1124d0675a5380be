"""NVIDIA's TMA. A descriptor is a window from the host, or the address of a tensor map."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from tritonir.diagnostics import TritonIRWarning
from tritonir.interpreter.machine import MEANINGS, Compute, Machine, Unsupported
from tritonir.interpreter.meanings import always, by_name, meaning
from tritonir.interpreter.ops.blocks import reduction_of
from tritonir.interpreter.ops.lanes import Lanes
from tritonir.interpreter.ops.synchronising import cluster_bases
from tritonir.interpreter.synchronisation.clocks import Engine
from tritonir.interpreter.windows import Window
from tritonir.ir import Module, Operation
from tritonir.launches.dtypes import Array, Data, in_full
from tritonir.transforms.migrate.nvidia import starts_within_padded_fp4
from tritonir.transforms.migrate.step import possible_versions

# Far from every buffer, so that any other use of scratch memory is reported.
_SCRATCH = 1 << 60
_SCRATCH_PER_OP = 1 << 32
# The bytes of an element by PTX's number for its type. An element here is a pair of fp4.
_PADDED_FP4 = 14
_ELEMENT_BYTES = {**dict(enumerate((1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2))), _PADDED_FP4: 1}

MEANINGS["ttng.reinterpret_tensor_descriptor"] = always(lambda address: address)
MEANINGS["ttng.tensor_desc_to_tma_ptr"] = always(lambda address: address)


@meaning("ttg.global_scratch_alloc")
def _scratch(op: Operation, machine: Machine) -> Compute:
    address = np.int64(_SCRATCH + machine.module.walk(op.name).index(op) * _SCRATCH_PER_OP)
    return lambda: address


@meaning("ttng.tensormap_create")
def _create(op: Operation, machine: Machine) -> Compute:
    kind = op.attr("elem_type")
    if op.attr("interleave_layout") or kind not in _ELEMENT_BYTES:
        raise Unsupported("tensor maps that are interleaved, or of this type")
    rank, size = len(op.operand_group("global_dim")), _ELEMENT_BYTES[kind]
    pads_with_nan = bool(op.attr("fill_mode"))

    def create(address: Data, base: Data, *numbers: Data) -> None:
        # The fastest axis comes first here, and has no stride. The others' are in bytes.
        sizes, strides, steps = numbers[rank : 2 * rank], numbers[2 * rank : -rank], numbers[-rank:]
        if any(step != 1 for step in steps):
            raise Unsupported("tensor maps that skip elements")
        in_elements = [*(stride // size for stride in reversed(strides)), np.int64(1)]
        extents = [*sizes[:0:-1], sizes[0] // (2 if kind == _PADDED_FP4 else 1)]
        machine.tensor_maps[int(address)] = Window(base, extents, in_elements, (), pads_with_nan)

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
    offsets, counts_halves = op.operand_group("offsets"), _counts_halves(op, machine.module)
    named = zip(op.operand_names, op.operands, strict=True)
    coordinates = [value for name, value in named if name in ("coord", "x_offsets", "y_offset")]

    def window() -> Window:
        given = machine.values[op.operands[0]]
        found = given if isinstance(given, Window) else machine.tensor_maps.get(int(given))
        if not isinstance(found, Window):
            raise Unsupported("tensor maps that are passed as raw bytes")
        *outer, last = (in_full(machine.values[v], v.type.shape) for v in coordinates)
        found = found._replace(starts=[*outer, last // 2 if counts_halves else last])
        if not offsets:
            return found
        (target,) = op.operand_group("result")
        return found.at_pixels(target.type.shape[0], [machine.values[v] for v in offsets])

    return window


def _counts_halves(op: Operation, module: Module) -> bool:
    if not starts_within_padded_fp4(op):
        return False
    if min(possible_versions(module)) < (3, 7) <= module.version:
        message = "this is run as Triton 3.7's, whose last coordinate of padded fp4 counts bytes"
        note = "if it is from 3.6, which counts their halves, load it with version=(3, 6)"
        warnings.warn(
            TritonIRWarning(op.diagnostic(message, note, severity="warning")), stacklevel=1
        )
    return module.version < (3, 7)
