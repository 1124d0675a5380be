"""Blackwell's cluster launch control, by which a program takes over one that has not started."""

from __future__ import annotations

from functools import partial

import numpy as np

from tritonir.interpreter.machine import MEANINGS, Compute, Machine
from tritonir.interpreter.meanings import always, meaning
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array

# Only these ops read a response. Here its 16 bytes are x, y, z, and whether it was granted.
MEANINGS["ttng.clc_is_canceled"] = always(lambda response: response[3] != 0)


@meaning("ttng.clc_try_cancel")
def _try_to_cancel(op: Operation, machine: Machine) -> Compute:
    def ask(result: Array, barrier: Array) -> None:
        land = partial(np.copyto, result, _response(machine))
        machine.sync.deliver(op, barrier, 16, land, result)

    return ask


@meaning("ttng.clc_try_cancel_sync")
def _try_to_cancel_and_wait(op: Operation, machine: Machine) -> Compute:
    return partial(_response, machine)


def _response(machine: Machine) -> Array:
    taken = next(machine.cancellable, None)
    return np.array([*taken, 1] if taken else [0] * 4, np.int32).view(np.int64)


@meaning("ttng.clc_load_result")
def _load_response(op: Operation, machine: Machine) -> Compute:
    def load(view: Array) -> Array:
        machine.sync.access(op, [view])
        return np.array(view).view(np.int32)

    return load


@meaning("ttng.clc_get_program_id")
def _program_of_response(op: Operation, machine: Machine) -> Compute:
    axis = "xyz".index(op.attr("dim"))
    return lambda response: response[axis]
