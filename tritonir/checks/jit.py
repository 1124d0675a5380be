"""Checks a `@triton.jit` function from a test, with no GPU and no large tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tritonir.checks.report import CheckReport
from tritonir.checks.session import check_jobs, rules_named
from tritonir.checks.sources.jobs import Job, Logged
from tritonir.diagnostics import TritonIRError
from tritonir.dialects.table import version_text
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import Pointer
from tritonir.launches.contents import random_pattern
from tritonir.launches.dtypes import DTYPES
from tritonir.launches.launch import Launch
from tritonir.launches.python_arguments import flattened, unpacked
from tritonir.runtime.arguments import Example
from tritonir.runtime.frontend import stock_call
from tritonir.targets import Target

Sizes = int | Sequence[int]
GridOf = Sizes | Callable[[Mapping[str, Any]], Sizes]


class CheckError(TritonIRError, AssertionError):
    """`check_kernel` found an error. `report` has everything that it found."""

    def __init__(self, report: CheckReport) -> None:
        errors = [entry for entry in report.entries if entry.finding.severity == "error"]
        super().__init__(errors[0].finding.diagnostic)
        self.report, self._text = report, "\n\n".join(map(str, errors))

    def __str__(self) -> str:
        return self._text


def check_kernel(
    kernel: Any,
    grid: GridOf,
    /,
    *args: Any,
    target: Target | str = "cuda:90",
    select: str | Iterable[str] = "correctness",
    ignore: str | Iterable[str] = (),
    **kwargs: Any,
) -> CheckReport:
    """Check the launch `kernel[grid](*args, **kwargs)`, and raise `CheckError` if it has an error.

    Pass an `Example` for a tensor whose contents do not matter, and an array or tensor for indices.
    One `Example` that is passed twice is one tensor.
    """
    __tracebackhide__ = True
    job = job_of(kernel, grid, target, args, kwargs)
    report = check_jobs([job], rules_named(select) - rules_named(ignore), CheckReport())
    if report.errors:
        raise CheckError(report)
    return report


def job_of(
    kernel: Any, grid: GridOf, target: Target | str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Job:
    call = stock_call(kernel, target, args, kwargs)
    given = unpacked(call.passed)
    known = (0 if isinstance(each, Example) else each for each in given)
    launch = Launch.of(grid(call.values) if callable(grid) else grid, *known)
    examples = ((seed, each) for seed, each in enumerate(given) if isinstance(each, Example))
    pointers = {id(each): _pointer_to(each, seed) for seed, each in examples}
    pairs = zip(flattened(given), launch.arguments, strict=True)
    launch = replace(launch, arguments=tuple(pointers.get(id(each), own) for each, own in pairs))
    texts = {f".{stage}": text for stage, text in call.stages.items()}
    held = Logged.of(texts, {"triton_version": version_text(call.version)})
    return Job(f"<{call.name}>", launch, held, is_named=True)


def _pointer_to(example: Example, seed: int) -> Pointer:
    dtype = DTYPES[example.dtype]
    pattern = random_pattern(dtype, seed)[: example.elements]
    buffer = Buffer("example", example.elements, pattern, is_given=False)
    return Pointer(buffer, example.start * dtype.itemsize, dtype)
