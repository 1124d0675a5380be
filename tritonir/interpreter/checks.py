"""Whether a kernel accepts a launch: its condition, the marks on its arguments, and its assumes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import prod

from tritonir.interpreter.machine import Machine
from tritonir.interpreter.runs import Report, RunOptions, sample_programs
from tritonir.interpreter.slicing import ops_needed_by
from tritonir.ir import Function, Module
from tritonir.launches.arguments import Pointer
from tritonir.launches.conditions import launch_condition
from tritonir.launches.launch import Launch

_LARGEST_MARKED_ALLOCATION = 2**31 - 1
_MOST_PROGRAMS_CHECKED = 2**16


def condition_failures(kernel: Function, launch: Launch) -> list[Report]:
    """The parts of a `guard=launch` condition that a bound launch fails."""
    condition = launch_condition(kernel)
    if condition is None:
        return []
    advice = (
        "run the original kernel for this launch, or convert it with --for-launch or guard=kernel"
    )
    return [
        Report("condition", kernel.op.diagnostic(f"the launch fails the condition: {text}", advice))
        for text in condition.failures(launch.arguments, launch.grid)
    ]


def mark_failures(kernel: Function, launch: Launch, severity: str = "error") -> list[Report]:
    """The `tt.divisibility` and `tt.pointer_range` marks that a bound launch contradicts."""
    return [
        Report("mark", kernel.op.diagnostic(text, severity=severity))
        for index in range(len(launch.arguments))
        for text in _broken_marks(kernel, index, launch)
    ]


def _broken_marks(kernel: Function, index: int, launch: Launch) -> Iterator[str]:
    marks, name = kernel.argument_attributes(index), kernel.argument_name(index)
    argument, divisor = launch.arguments[index], marks.get("tt.divisibility")
    if isinstance(divisor, int) and divisor > 1:
        marked = f"{name} is marked tt.divisibility = {divisor}"
        if isinstance(argument, Pointer) and argument.offset % divisor:
            yield f"{marked}, but it points {argument.offset} bytes into its buffer"
        if isinstance(argument, int) and argument % divisor:
            yield f"{marked}, but it is {argument}"
    is_marked_small = marks.get("tt.pointer_range") == 32 and isinstance(argument, Pointer)
    size = argument.buffer.size if isinstance(argument, Pointer) else 0
    if is_marked_small and size > _LARGEST_MARKED_ALLOCATION:
        yield (
            f"{name} is marked tt.pointer_range = 32, which allows a buffer of "
            f"{_LARGEST_MARKED_ALLOCATION} bytes, but it has {size}"
        )


def assume_failures(
    module: Module, launch: Launch, progress: Callable[[int, int], None] | None = None
) -> list[Report]:
    """Runs only the ops that the assumes depend on, and only one program if all are alike."""
    assumes = module.walk("llvm.intr.assume")
    if not assumes:
        return []
    needed = ops_needed_by(assumes, module)
    differ = any(op.name in ("tt.get_program_id", "tt.store") for op in needed)
    programs = sample_programs(launch.grid, _MOST_PROGRAMS_CHECKED if differ else 1)
    reports = Machine(module, needed).launch(launch, RunOptions(programs, progress=progress))
    broken = [report for report in reports if report.kind == "assume"]
    if differ and not broken and len(programs) < prod(launch.grid):
        text = f"the assumes were checked in {len(programs)} of {prod(launch.grid)} programs"
        return [Report("assume", assumes[0].diagnostic(text, severity="warning"))]
    return broken
