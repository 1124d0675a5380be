"""Runs a kernel on any device, checks a launch, and compares two runs."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from math import prod
from time import perf_counter
from typing import NamedTuple

from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import (
    Difference,
    Launch,
    Report,
    RunOptions,
    RunResult,
    Tolerance,
    interpret,
    sample_programs,
)
from tritonir.interpreter.behaviours import Behaviours
from tritonir.interpreter.checks import assume_failures, condition_failures, mark_failures
from tritonir.interpreter.tolerances import rounding_floor
from tritonir.interpreter.verdicts import judge
from tritonir.ir import Module
from tritonir.launches.arguments import Grid

Progress = Callable[[int, int], None]
_Runner = Callable[[Module, Launch, RunOptions], RunResult]

# Imported only when asked for, since they need Triton.
_RUNNERS = {
    "cuda": ("tritonir.runtime.cuda", "run_on_cuda"),
    "hip": ("tritonir.runtime.hip", "run_on_hip"),
    "emulator": ("tritonir.runtime.emulate", "run_on_emulator"),
}
DEVICES = ("cpu", *_RUNNERS)
GPUS = ("cuda", "hip")
_BENCH_RUNS = 5
_BENCH_SECONDS = 3.0


class LaunchError(TritonIRError):
    """A launch that was refused, or a run that went wrong. `reports` has each fault."""

    def __init__(self, reports: Sequence[Report]) -> None:
        super().__init__(next(report for report in reports if report.is_error).diagnostic)
        self.reports = list(reports)

    def __str__(self) -> str:
        return "\n".join(map(str, self.reports))

    def __reduce__(self) -> tuple[type[LaunchError], tuple[list[Report]]]:
        return type(self), (self.reports,)


class ComparisonWarning(UserWarning):
    """Two runs agree, but that shows less than it seems to."""


class _Compared(NamedTuple):
    first: RunResult
    second: RunResult
    difference: Difference | None
    tolerance: Tolerance | None


class Comparison(_Compared):
    """`difference` is None if the runs agree; `tolerance` is None if they had to bit for bit.

    `compared` counts the elements that were written and compared. `vacuous` says why an agreement
    shows nothing, if so. `reports` has that and the comparison's other warnings and notes.
    `excused` counts the elements in which the first kernel allows more than the second did.
    """

    compared: int = 0
    excused: int = 0
    vacuous: str | None = None
    reports: Sequence[Report] = ()


def check_launch(
    module: Module, launch: Launch, *, progress: Progress | None = None
) -> list[Report]:
    """What the launch fails of the kernel's condition, its arguments' marks and its assumes."""
    kernel = module.kernel
    launch = launch.bind(kernel)
    failures = condition_failures(kernel, launch) + mark_failures(kernel, launch)
    return failures + assume_failures(module, launch, progress)


def run(
    module: Module,
    launch: Launch,
    device: str = "cpu",
    *,
    sample: int | None = None,
    bench: bool = False,
    check_hints: bool = False,
    progress: Progress | None = None,
) -> RunResult:
    """Run the kernel, and update in place the arrays and tensors that the launch was made of.

    Raises LaunchError, and leaves them alone, if the launch is refused or the run reports an
    error. `sample` runs only so many programs, on the CPU or the emulator.
    """
    if sample is not None and device in GPUS:
        raise TritonIRError(f"a GPU runs the whole grid: {device} cannot run a sample of programs")
    options = RunOptions(_sampled(launch, sample), bench, progress, check_hints)
    result = _run(module, launch, device, options)
    launch.write_back(result.memory)
    return result


def compare(
    first: Module,
    second: Module,
    launch: Launch,
    devices: tuple[str, str] = ("cpu", "cpu"),
    *,
    tolerance: Tolerance | None = None,
    exact: bool = False,
    sample: int | None = None,
    bench: bool = False,
    check_hints: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Run both from the same memory, and compare what they leave. The launch's arrays are kept.

    Two runs on the CPU must agree bit for bit, and any others within rounding, unless `tolerance`
    or `exact` says otherwise. Against a GPU, a sample is compared where it wrote.

    `first` is the reference: it is a difference if a result of `second` alone depends on a choice
    that the IR leaves open. An agreement that shows nothing gives a ComparisonWarning.
    """
    if sample is not None and set(devices) <= set(GPUS):
        raise TritonIRError("a GPU runs the whole grid: a sample needs the CPU or the emulator")
    if exact:
        tolerance = None
    elif tolerance or devices != ("cpu", "cpu"):
        floor = max(rounding_floor(first), rounding_floor(second))
        tolerance = tolerance or Tolerance()
        tolerance = tolerance._replace(floor=max(floor, tolerance.floor))
    options = RunOptions(_sampled(launch, sample), bench, progress, check_hints)
    one, other = _run(first, launch, devices[0], options), _run(second, launch, devices[1], options)
    written_by = None
    if sample is not None and set(devices) & set(GPUS):
        written_by = other.memory if devices[0] in GPUS else one.memory
    behaviours = _behaviours((first, second), launch, devices, (one, other), options.programs)
    verdict = judge(
        one.memory, other.memory, behaviours, tolerance, exact=exact, written_by=written_by
    )
    if not prod(launch.grid):
        verdict.call_vacuous("the grid is empty")
    comparison = Comparison(one, other, verdict.difference, verdict.tolerance)
    comparison.compared, comparison.vacuous = verdict.compared, verdict.vacuous
    comparison.excused, comparison.reports = verdict.excused, verdict.reports
    for report in verdict.reports:
        if report.diagnostic.severity == "warning":
            warnings.warn(report.diagnostic.message, ComparisonWarning, stacklevel=2)
    return comparison


def _behaviours(
    modules: tuple[Module, Module],
    launch: Launch,
    devices: tuple[str, str],
    results: tuple[RunResult, RunResult],
    programs: Sequence[Grid] | None,
) -> tuple[Behaviours, Behaviours] | None:
    """None if the interpreter cannot run a kernel, or the launch may be far too large for it."""
    if set(devices) <= set(GPUS):
        return None
    sides = list(zip(modules, devices, results, strict=True))
    if modules[0] is modules[1] or str(modules[0]) == str(modules[1]):
        sides = [sides[devices[0] != "cpu"]]
    try:
        found = [
            Behaviours(module, launch, programs, result if device == "cpu" else None)
            for module, device, result in sides
        ]
    except TritonIRError:
        return None
    return found[0], found[-1]


def _sampled(launch: Launch, sample: int | None) -> list[Grid] | None:
    if sample is not None and sample < 1:
        raise TritonIRError(f"a sample needs at least one program, not {sample}")
    return None if sample is None else sample_programs(launch.grid, sample)


def _run(module: Module, launch: Launch, device: str, options: RunOptions) -> RunResult:
    if device not in DEVICES:
        raise TritonIRError(f"unknown device {device!r}: choose from {', '.join(DEVICES)}")
    launch = launch.bind(module.kernel)
    if prod(launch.grid) == 0:
        return RunResult(launch.allocate(), "no device, as the grid is empty")
    reports = _admission(module, launch, device)
    _raise_on_error(reports)
    result = _runner(device)(module, launch, options)
    result.reports[:0] = reports
    _raise_on_error(result.reports)
    return result


def _admission(module: Module, launch: Launch, device: str) -> list[Report]:
    """Compiled code relies on the marks. The interpreter does not, so it only warns."""
    kernel, severity = module.kernel, "warning" if device == "cpu" else "error"
    return condition_failures(kernel, launch) + mark_failures(kernel, launch, severity)


def _raise_on_error(reports: Sequence[Report]) -> None:
    if any(report.is_error for report in reports):
        raise LaunchError(reports)


def _runner(device: str) -> _Runner:
    if device == "cpu":
        return _run_on_cpu
    module_name, function_name = _RUNNERS[device]
    runner: _Runner = getattr(import_module(module_name), function_name)
    return runner


def _run_on_cpu(module: Module, launch: Launch, options: RunOptions) -> RunResult:
    times: list[float] = []
    while True:
        start = perf_counter()
        result = interpret(module, launch, options)
        times.append(perf_counter() - start)
        if not options.bench:
            return result
        if len(times) == _BENCH_RUNS or sum(times) > _BENCH_SECONDS:
            result.times = times
            return result
