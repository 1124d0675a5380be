"""Loops, branches, calls, program ids, and the ops that state or print something."""

from __future__ import annotations

import sys

import numpy as np

from tritonir.interpreter.machine import Compute, Machine, Step, Unsupported
from tritonir.interpreter.meanings import control, meaning
from tritonir.interpreter.ops.integers import integer_bits, reader
from tritonir.ir import Function, Module, Operation, Value
from tritonir.launches.dtypes import Data, dtype_of, in_full

_COMPARISON_SIGNS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


@control("scf.for")
def _for(op: Operation, machine: Machine) -> Step:
    body, signed = op.regions[0], not op.attr("unsignedCmp")
    counter, *carried = body.entry.arguments
    read, dtype = reader(counter.type, signed=signed), dtype_of(counter.type)
    limit = 1 << integer_bits(counter.type) - signed
    number = read(dtype.type(0)).dtype.type

    def loop() -> None:
        start, stop, step = (int(read(machine.values[bound])) for bound in op.operands[:3])
        if start < stop and step <= 0:
            raise op.error(f"a loop from {start} to {stop} in steps of {step} does not end")
        counts = range(start, stop, step if step > 0 else 1)
        sources = op.operands[3:]
        for count in counts:
            machine.copy(carried, sources)
            machine.assign([counter], [number(count).view(dtype)])
            sources = machine.run(body).operands
        machine.copy(op.results, sources)
        if counts and counts[-1] + step >= limit:
            text = f"the loop's counter overflows after {counts[-1]}"
            machine.report(op, "undefined", np.True_, (), lambda _: text)

    return loop


@control("scf.if")
def _if(op: Operation, machine: Machine) -> Step:
    def branch() -> None:
        region = op.regions[0 if machine.values[op.operands[0]] else 1]
        if region.blocks:
            machine.copy(op.results, machine.run(region).operands)

    return branch


@control("scf.while")
def _while(op: Operation, machine: Machine) -> Step:
    before, after = op.regions

    def loop() -> None:
        sources = op.operands
        while True:
            machine.copy(before.entry.arguments, sources)
            condition, *passed = machine.run(before).operands
            if not machine.values[condition]:
                return machine.copy(op.results, passed)
            machine.copy(after.entry.arguments, passed)
            sources = machine.run(after).operands

    return loop


@control("scf.execute_region")
def _execute_region(op: Operation, machine: Machine) -> Step:
    return lambda: machine.copy(op.results, machine.run(op.regions[0]).operands)


def callee_of(call: Operation, module: Module) -> Function | None:
    return next((f for f in module.functions if f.name == call.attr("callee")), None)


@control("tt.call")
def _call(op: Operation, machine: Machine) -> Step:
    callee = callee_of(op, machine.module)
    if callee is None:
        raise Unsupported(f"a body for @{op.attr('callee')}")

    def call() -> None:
        calls = machine.sync.partition.calls
        if any(running.op is callee.op for running in calls):
            raise Unsupported("recursive calls")
        calls.append(callee)
        machine.copy(callee.arguments, op.operands)
        machine.copy(op.results, machine.run(callee.body).operands)
        calls.pop()

    return call


@meaning("tt.get_program_id")
def _program_id(op: Operation, machine: Machine) -> Compute:
    axis = "xyz".index(op.attr("axis"))
    return lambda: np.int32(machine.program[axis])


@meaning("tt.get_num_programs")
def _program_count(op: Operation, machine: Machine) -> Compute:
    axis = "xyz".index(op.attr("axis"))
    return lambda: np.int32(machine.grid[axis])


@meaning("llvm.intr.assume")
def _assume(op: Operation, machine: Machine) -> Compute:
    def assume(condition: Data, *_: Data) -> None:
        if not condition:
            text = "this launch breaks an assume" + _comparison_text(op.operands[0], machine)
            machine.report(op, "assume", np.True_, (), lambda _: text)

    return assume


def _comparison_text(condition: Value, machine: Machine) -> str:
    """Such as `: stride > 0, where stride is -4`."""
    comparison = condition.op
    if comparison is None or comparison.name != "arith.cmpi":
        return ""
    sides, facts = [], []
    for value in comparison.operands:
        number = str(machine.values[value])
        if value.op and value.op.name == "arith.constant":
            sides.append(number)
        else:
            sides.append((value.loc and value.loc.name) or f"%{value.name}")
            facts.append(f"{sides[-1]} is {number}")
    sign = _COMPARISON_SIGNS[comparison.attr("predicate")[-2:]]
    return f": {sides[0]} {sign} {sides[1]}" + (f", where {' and '.join(facts)}" if facts else "")


@meaning("tt.assert", "cf.assert")
def _assert(op: Operation, machine: Machine) -> Compute:
    shape, message = op.operands[0].type.shape, op.attr("message", op.attr("msg"))
    text = f"assertion failed: {message!r}"
    return lambda holds: machine.report(op, "assert", ~holds, shape, lambda _: text)


@meaning("tt.print")
def _print(op: Operation, machine: Machine) -> Compute:
    prefix = "".join(char if char.isprintable() else " " for char in op.attr("prefix"))
    signs = op.attr("isSigned", ())

    def show(*operands: Data) -> None:
        shown = []
        for index, (value, data) in enumerate(zip(op.operands, operands, strict=True)):
            if data.dtype.kind == "i" and index < len(signs) and not signs[index]:
                data = reader(value.type, signed=False)(data)
            shown.append(in_full(data, value.type.shape))
        with np.printoptions(formatter={"int": hex} if op.attr("hex") else None):
            print(f"pid {machine.program}{prefix}", *map(np.array2string, shown), file=sys.stderr)

    return show
