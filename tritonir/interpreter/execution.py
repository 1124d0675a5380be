"""Runs a launch on the CPU, one program after another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import tritonir.interpreter.ops  # noqa: F401
from tritonir.interpreter.hints import Hints
from tritonir.interpreter.machine import Machine, Step
from tritonir.interpreter.ops.synchronising import DotResults
from tritonir.interpreter.range_assumption import (
    Naturals,
    RangeAssumption,
    marked_arguments,
)
from tritonir.interpreter.runs import RunOptions, RunResult
from tritonir.ir import Module, Operation, Value
from tritonir.launches.dtypes import Data
from tritonir.launches.launch import Launch

Observe = Callable[[Value, Data], None]


def interpret(
    module: Module,
    launch: Launch,
    options: RunOptions | None = None,
    *,
    observe: Observe | None = None,
) -> RunResult:
    """Run the module's kernel. What the launch does wrong is in the result's `reports`.

    `observe(value, data)` is called for every result and block argument, each time that it is set.
    A tensor's data is a NumPy array or scalar that broadcasts to its shape; do not change it.
    """
    options = options or RunOptions()
    return Interpreter(module, observe, check_hints=options.check_hints).run(launch, options)


class Interpreter:
    """For many launches of a module that does not change: its ops are read only once."""

    def __init__(self, module: Module, observe: Observe | None, *, check_hints: bool) -> None:
        self._kernel = module.kernel
        self._machine = machine = Machine(module)
        self._assumption = RangeAssumption(machine, self._kernel, None)
        if check_hints:
            machine.watchers.append(Hints(machine))
        machine.watchers += DotResults.needed_in(machine)
        if observe:
            machine.watchers.append(_Observer(machine, observe))
        if marked_arguments(self._kernel):
            machine.watchers.append(self._assumption)

    def run(self, launch: Launch, options: RunOptions) -> RunResult:
        launch = launch.bind(self._kernel)
        self._assumption.needs_naturals = False
        reports = self._machine.launch(launch, options)
        if self._assumption.needs_naturals:
            again = self._following_naturals.launch(launch, replace(options, progress=None))
            reports += [report for report in again if report.kind == "trust-range"]
        result = RunResult(self._machine.memory, "the CPU interpreter", reports)
        result.choices, result.longest_program = self._machine.choices, self._machine.longest
        return result

    @cached_property
    def _following_naturals(self) -> Machine:
        module = self._machine.module
        machine = Machine(module, {op for op in module.walk() if op.name != "tt.print"})
        naturals = Naturals(machine)
        machine.watchers += [naturals, RangeAssumption(machine, self._kernel, naturals)]
        return machine


class _Observer:
    def __init__(self, machine: Machine, observe: Observe) -> None:
        self.values = machine.values
        self.observe = observe

    def after(self, op: Operation) -> Step | None:
        if len(op.results) != 1:
            return lambda: self.assigned(op.results, None)
        observe, values, result = self.observe, self.values, op.result
        return lambda: observe(result, values[result])

    def assigned(self, targets: Sequence[Value], sources: Sequence[Value] | None) -> None:
        for value in targets:
            self.observe(value, self.values[value])
