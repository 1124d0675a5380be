"""Tries launches on the interpreter, as `tritonir-run --compare` would, until one shows a fault."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import tee
from math import prod
from time import thread_time

from tritonir.diagnostics import TritonIRError
from tritonir.ir import Module
from tritonir.launches.launch import Launch
from tritonir.runtime import devices
from tritonir.validation.proofs.examples import Examples
from tritonir.validation.proofs.fitting import LaunchFile, fitted, touched
from tritonir.validation.proofs.kernels import Attempt
from tritonir.validation.proofs.legality import is_legal_throughout
from tritonir.validation.proofs.logic.session import OutOfTime
from tritonir.validation.proofs.verdicts import Proof

_MOST_PROGRAMS = 1024
_FIRST_AND_LAST = 2
_SHARE_LEFT_AFTER_A_RUN = 0.7
_HARMLESS = ("trust-range", "buffer-range", "conversion")
_TRUSTED = (
    "this launch breaks what --buffer-ops assumes under trust=range, its default;"
    " trust=none and guard=launch make no such assumption"
)


def refuted(attempt: Attempt, deadline: float) -> Proof:
    """The attempt's result, unless a launch is found by `deadline`."""
    result, before, after = attempt.result, attempt.before.op.module, attempt.after.op.module
    assert result.reason and before and after
    has_one_kernel = all(sum(f.is_public for f in m.functions) == 1 for m in (before, after))
    if not (attempt.obligations and has_one_kernel):
        return result
    with suppress(OutOfTime, RecursionError):
        for file in _launch_files(before, attempt, deadline):
            sample = _sample(file["grid"])
            with suppress(TritonIRError):  # The interpreter lacks an op, or the launch is illegal.
                if touched(after, file, sample or _MOST_PROGRAMS, deadline) is not None and (
                    shown := _difference(before, after, Launch.from_json(file), sample)
                ):
                    reason = result.reason._replace(notes=(*result.reason.notes, *shown[1:]))
                    return Proof("refuted", [], result.accesses, reason, file, shown[0], sample)
    return result


def _sample(grid: list[int]) -> int | None:
    return _FIRST_AND_LAST if prod(grid) > _MOST_PROGRAMS else None


def _launch_files(before: Module, attempt: Attempt, deadline: float) -> Iterator[LaunchFile]:
    """Overlapping buffers come last, since a reader expects them least."""
    assert attempt.obligations is not None
    examples, tried = Examples(attempt.obligations, deadline), []
    for overlap, some in zip((False, True), tee(examples), strict=True):
        for example in some:
            sample = _sample(list(example.grid)) or _MOST_PROGRAMS
            # Comparing takes several runs, so one that is slow gives way to the next example.
            soon = deadline - (deadline - thread_time()) * _SHARE_LEFT_AFTER_A_RUN
            with suppress(TritonIRError, KeyError, OutOfTime):  # KeyError: a type with no dtype
                file = fitted(before, example, sample, soon, overlap=overlap)
                if file and file not in tried:
                    tried.append(file)
                    launch = Launch.from_json(file).bind(before.kernel)
                    if attempt.admits(launch) and (
                        sample == _MOST_PROGRAMS
                        or is_legal_throughout(attempt.obligations, launch, deadline)
                    ):
                        yield file


def _difference(before: Module, after: Module, launch: Launch, sample: int | None) -> list[str]:
    """What the launch shows, then notes on it. Nothing if it is not legal for the original."""
    kinds = {report.kind for report in devices.run(before, launch, sample=sample).reports}
    if not kinds.issubset(_HARMLESS):
        return []
    notes = [_TRUSTED] if "trust-range" in kinds else []
    try:
        with warnings.catch_warnings(action="ignore", category=devices.ComparisonWarning):
            difference = devices.compare(before, after, launch, sample=sample).difference
    except devices.LaunchError as error:
        return [f"only the rewrite fails: {error.diagnostic.message}", *notes]
    return [f"memory differs: {difference}", *notes] if difference else []
