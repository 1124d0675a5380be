"""Runs Triton IR on NumPy, and describes the launches and memory that every device shares."""

from tritonir.interpreter.comparison import Difference, first_difference
from tritonir.interpreter.execution import interpret
from tritonir.interpreter.ops.assembly import register_assembly
from tritonir.interpreter.runs import Report, RunOptions, RunResult, sample_programs
from tritonir.interpreter.tolerances import Tolerance
from tritonir.launches.launch import Launch
from tritonir.launches.memory import Memory

__all__ = [
    "Difference",
    "Launch",
    "Memory",
    "Report",
    "RunOptions",
    "RunResult",
    "Tolerance",
    "first_difference",
    "interpret",
    "register_assembly",
    "sample_programs",
]
