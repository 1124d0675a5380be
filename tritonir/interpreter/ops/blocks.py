"""Block pointers and tensor descriptors, which TTIR has: windows onto a strided tensor."""

from __future__ import annotations

import re
from collections.abc import Callable

from tritonir.interpreter.machine import Compute, Machine, Unsupported
from tritonir.interpreter.meanings import meaning
from tritonir.interpreter.ops.lanes import ATOMICS, Lanes
from tritonir.interpreter.windows import Window
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array, Data, in_full

# As a keyword, or as the number that an attribute dictionary holds.
_NAN_PADDING = ("nan", 2)


@meaning("tt.make_tensor_ptr", "tt.make_tensor_descriptor")
def _make_window(op: Operation, machine: Machine) -> Compute:
    rank = (len(op.operands) - 1) // (3 if op.name == "tt.make_tensor_ptr" else 2)
    pads_with_nan = op.attr("padding") in _NAN_PADDING
    return lambda base, *rest: Window(
        base, rest[:rank], rest[rank : 2 * rank], rest[2 * rank :], pads_with_nan
    )


@meaning("tt.advance")
def _advance(op: Operation, machine: Machine) -> Compute:
    return lambda window, *steps: window._replace(
        starts=[start + step for start, step in zip(window.starts, steps, strict=True)]
    )


def load_through_block(op: Operation, machine: Machine) -> Compute:
    lanes, checked = Lanes(op, machine, op.result.type), op.attr("boundaryCheck", ())
    if padding := op.attr("padding"):
        pads_with_nan = padding in _NAN_PADDING
        return lambda window: window._replace(pads_with_nan=pads_with_nan).load(lanes, checked)

    def load_unpadded(window: Window) -> Data:
        addresses, inside = window.locate(lanes, checked)
        return lanes.load(addresses, inside, lanes.filling(inside, None))

    return load_unpadded


def store_through_block(op: Operation, machine: Machine) -> Compute:
    lanes, checked = Lanes(op, machine, op.operands[1].type), op.attr("boundaryCheck", ())
    return lambda window, values: window.store(lanes, values, checked)


@meaning("tt.descriptor_load")
def _descriptor_load(op: Operation, machine: Machine) -> Compute:
    lanes = Lanes(op, machine, op.result.type)
    return lambda window, *starts: window._replace(starts=starts).load(lanes)


@meaning("tt.descriptor_store")
def _descriptor_store(op: Operation, machine: Machine) -> Compute:
    lanes = Lanes(op, machine, op.operands[1].type)
    return lambda window, values, *starts: window._replace(starts=starts).store(lanes, values)


@meaning("tt.descriptor_gather", "tt.descriptor_scatter")
def _descriptor_rows(op: Operation, machine: Machine) -> Compute:
    lanes = Lanes(op, machine, (op.results or op.operands)[-1].type)

    def access(window: Window, rows: Data, column: Data, values: Data = None) -> Data:
        window = window._replace(starts=(in_full(rows, lanes.shape[:1]), column))
        return window.load(lanes) if values is None else window.store(lanes, values)

    return access


@meaning("tt.descriptor_reduce")
def _descriptor_reduce(op: Operation, machine: Machine) -> Compute:
    lanes, combine = Lanes(op, machine, op.operands[1].type), reduction_of(op)
    return lambda window, values, *at: window._replace(starts=at).update(lanes, combine, values)


def reduction_of(op: Operation) -> Callable[[Array, Array], Array]:
    """Only the descriptor's type says that its elements are unsigned."""
    kind = op.attr("kind")
    if kind not in ATOMICS:
        raise Unsupported(f"'{op.name}' of kind {kind}")
    is_unsigned = re.search(r"\dxui\d", str(op.operands[0].type))
    return ATOMICS[f"u{kind}" if is_unsigned and kind in ("min", "max") else kind]
