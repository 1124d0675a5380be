"""Turn a signature and a NumPy function into the rule of a scalar or vector ALU opcode.

A signature lists the types of the sources, `->`, and those of the results. The assembly writes
results first. `type@name` is an operand that it leaves out: a named register, `mode`, or `dst` and
`src` for the first two operands again. So `v_fmac_f32 d, a, b` is "f32 f32 f32@dst -> f32".
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tritonir.emulator.instruction import MODE, NAMED_REGISTERS, Instruction, Operand, Register
from tritonir.emulator.isa import floats, subdword
from tritonir.emulator.isa.crosslane import Dpp
from tritonir.emulator.isa.operands import (
    TYPES,
    Reader,
    Writer,
    reader,
    scalar_reader,
    scalar_writer,
    writer,
)
from tritonir.emulator.isa.rules import Rule, Step, add_rule
from tritonir.emulator.waves import Lanes, Waves
from tritonir.launches.dtypes import Array, DType

Function = Callable[..., Any]

_IMPLIED = {**NAMED_REGISTERS, "mode": Register(False, MODE)}


class _Typed(NamedTuple):
    operand: Operand
    dtype: DType


class _Definition(NamedTuple):
    signature: str
    function: Function
    saturates: bool
    halves: bool


def alu(
    opcode: str,
    signature: str,
    function: Function,
    *,
    saturates: bool = False,
    halves: bool = False,
) -> None:
    """`saturates`: the opcode takes `clamp` on an integer result. `halves`: it takes `op_sel`."""
    kind, bind = ("scalar", _bind_scalar) if opcode.startswith("s_") else ("vector", _bind_vector)
    add_rule(opcode, Rule(kind, partial(bind, _Definition(signature, function, saturates, halves))))


def swapped(function: Function) -> Function:
    """For the `rev` opcodes, which take their first two operands in the other order."""
    return lambda a, b, *rest: function(b, a, *rest)


def with_clamp(
    instruction: Instruction, function: Function, result: DType, *, saturates: bool = False
) -> Function:
    """The function, followed by the instruction's `clamp` if it has one and may."""
    if result.kind == "f" and instruction.take_flag("clamp"):
        return lambda *values: floats.clamp(function(*values).astype(result))
    if saturates and instruction.take_flag("clamp"):
        limits = np.iinfo(result)
        return lambda *values: np.clip(
            function(*(value.astype(np.int64) for value in values)), limits.min, limits.max
        )
    return function


def _sources_and_results(
    signature: str, instruction: Instruction
) -> tuple[list[_Typed], list[_Typed]]:
    sources, results = (side.split() for side in signature.split("->"))
    operands = instruction.operands(sum("@" not in slot for slot in sources + results))
    written = iter(operands)

    def resolve(slot: str) -> _Typed:
        type_name, _, implied = slot.partition("@")
        if implied in ("dst", "src"):
            return _Typed(operands[implied == "src"], TYPES[type_name])
        return _Typed(Operand(_IMPLIED[implied]) if implied else next(written), TYPES[type_name])

    typed_results = [resolve(slot) for slot in results]
    return [resolve(slot) for slot in sources], typed_results


def _bind_scalar(definition: _Definition, instruction: Instruction) -> Step:
    sources, results = _sources_and_results(definition.signature, instruction)
    compute = _computation(definition.function, [scalar_reader(*source) for source in sources])
    writers = [scalar_writer(*result) for result in results]
    return lambda waves: _write_all(waves, writers, compute(waves), None)


def _bind_vector(definition: _Definition, instruction: Instruction) -> Step:
    sources, results = _sources_and_results(definition.signature, instruction)
    if instruction.encoding == "sdwa":
        readers, write_first = subdword.sdwa(instruction, sources, results[0])
    elif definition.halves:
        readers, write_first = subdword.op_sel(instruction, sources, results[0])
    else:
        readers, write_first = [reader(*source) for source in sources], writer(*results[0])
    writers = [write_first, *(writer(*result) for result in results[1:])]
    dpp = Dpp(instruction) if instruction.encoding == "dpp" else None
    if dpp:
        readers[0] = dpp.reader(*sources[0])

    dtype = results[0].dtype
    function = with_clamp(instruction, definition.function, dtype, saturates=definition.saturates)
    if any(each.dtype.kind == "f" for each in sources + results):
        compute = float_computation(function, readers, dtype)
    else:
        compute = _computation(function, readers)
    return lambda waves: _write_all(
        waves, writers, compute(waves), dpp.written_lanes(waves) if dpp else waves.lanes
    )


def _write_all(waves: Waves, writers: list[Writer], outcome: Any, lanes: Lanes) -> None:
    if len(writers) == 1:
        writers[0](waves, outcome, lanes)
        return
    for write, value in zip(writers, outcome, strict=True):
        write(waves, value, lanes)


def _computation(function: Function, readers: list[Reader]) -> Callable[[Waves], Any]:
    return lambda waves: function(*[read(waves) for read in readers])


def float_computation(
    function: Function, readers: list[Reader], result: DType
) -> Callable[[Waves], Any]:
    """Applies a function under the waves' mode, which seldom differs from IEEE's."""

    def compute(waves: Waves) -> Any:
        values = [read(waves) for read in readers]
        mode = waves.mode
        if mode == floats.IEEE_MODE:
            return function(*values)
        outcome = function(*(floats.as_input(value, mode) for value in values))
        first, *others = outcome if isinstance(outcome, tuple) else (outcome,)
        finished: Array = floats.as_output(first.astype(result), values, mode)
        return (finished, *others) if others else finished

    return compute
