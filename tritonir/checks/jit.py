"""Checks a `@triton.jit` function from a test, with no GPU and no large tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tritonir.checks.report import CheckReport
from tritonir.checks.session import check
from tritonir.diagnostics import TritonIRError
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import Pointer
from tritonir.launches.contents import random_pattern
from tritonir.launches.dtypes import DTYPES
from tritonir.launches.launch import Launch
from tritonir.launches.python_arguments import flattened, unpacked
from tritonir.runtime.arguments import Example
from tritonir.runtime.frontend import traced_call
from tritonir.targets import Target

Sizes = int | Sequence[int]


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
    grid: Sizes | Callable[[Mapping[str, Any]], Sizes],
    /,
    *args: Any,
    target: Target | str = "cuda:90",
    select: str | Iterable[str] = "correctness",
    **kwargs: Any,
) -> CheckReport:
    """Check the launch `kernel[grid](*args, **kwargs)`, and raise `CheckError` if it has an error.

    Pass an `Example` for a tensor whose contents do not matter, and an array or tensor for indices.
    One `Example` that is passed twice is one tensor.
    """
    __tracebackhide__ = True
    module, signature, values = traced_call(kernel, target, args, kwargs)
    given = unpacked([values[name] for name, type_ in signature.items() if type_ != "constexpr"])
    known = (0 if isinstance(each, Example) else each for each in given)
    launch = Launch.of(grid(values) if callable(grid) else grid, *known)
    pointers = {id(each): _pointer_to(each) for each in given if isinstance(each, Example)}
    pairs = zip(flattened(given), launch.arguments, strict=True)
    launch = replace(launch, arguments=tuple(pointers.get(id(each), own) for each, own in pairs))
    report = check(module, launch=launch, select=select)
    if report.errors:
        raise CheckError(report)
    return report


def _pointer_to(example: Example) -> Pointer:
    dtype = DTYPES[example.dtype]
    pattern = random_pattern(dtype, example.elements)[: example.elements]
    buffer = Buffer("example", example.elements, pattern, is_given=False)
    return Pointer(buffer, example.start * dtype.itemsize, dtype)
