"""Checks many kernels: finds them, shares them among processes, and gathers the findings."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from difflib import get_close_matches
from functools import partial
from operator import add
from typing import TypeVar

from tritonir.checks import false_assumption, undefined_lane
from tritonir.checks.kernel import GROUPS, RULES, Checked, check_module
from tritonir.checks.report import CheckReport
from tritonir.checks.sources.folders import jobs_in_folder
from tritonir.checks.sources.jobs import Job, Skipped
from tritonir.checks.sources.tritonparse import is_log, jobs_in_log
from tritonir.diagnostics import Diagnostic, TritonIRError, TritonIRWarning
from tritonir.ir import Module
from tritonir.launches.launch import Launch
from tritonir.syntax.reader.loading import read_text

Path = str | os.PathLike[str]
_Result = TypeVar("_Result")
_JOBS_PER_PROCESS = 8
# On the way to TTGIR, Triton erases assumes and `other=0`, and adds masks of its own.
_BEST_ON_TTIR = (false_assumption.RULE, undefined_lane.RULE)


def check(
    *sources: Path | Module,
    launch: Launch | Path | None = None,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    baseline: Path | None = None,
    processes: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> CheckReport:
    """Check modules, IR files, caches, recordings and tritonparse logs.

    `launch` is for every kernel that has none of its own. A file that is named and cannot be read
    raises `TritonIRError`; one in a folder or a log is listed in the report's `skipped`.
    """
    rules = (rules_named(select) or set(RULES)) - rules_named(ignore)
    report = CheckReport(_fingerprints_in(baseline) if baseline else ())
    if launch is not None and not isinstance(launch, Launch):
        launch = Launch.load(launch)
    jobs = []
    for item in (item for source in sources for item in found_in(source)):
        if isinstance(item, Skipped):
            report.skipped.append(item)
        else:
            jobs.append(item._replace(launch=item.launch or launch))
    return check_jobs(jobs, rules, report, processes, progress)


def check_jobs(
    jobs: Sequence[Job],
    rules: Collection[str],
    report: CheckReport,
    processes: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> CheckReport:
    with ExitStack() as stack:
        processes = min(processes, len(jobs) // _JOBS_PER_PROCESS)
        results: Iterable[Checked | Skipped] = map(partial(_result_of, rules), jobs)
        if processes > 1 and not any(
            isinstance(job.held, Module) or job.file == "-" for job in jobs
        ):
            pool = ProcessPoolExecutor(processes)
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(partial(_result_of, rules), jobs, chunksize=4)
        for done, (job, result) in enumerate(zip(jobs, results, strict=True), 1):
            if isinstance(result, Skipped):
                report.skipped.append(result)
            else:
                report.add(job, result)
            if progress:
                progress(done, len(jobs))
    return report


def rules_named(names: str | Iterable[str]) -> set[str]:
    """From names of rules or groups, which commas may separate."""
    found: set[str] = set()
    text = names if isinstance(names, str) else ",".join(names)
    for name in text.replace(",", " ").split():
        if name not in RULES and name not in GROUPS:
            near = get_close_matches(name, [*RULES, *GROUPS], 1)
            hint = (
                f"did you mean {near[0]!r}?"
                if near
                else f"choose from {', '.join([*GROUPS, *RULES])}"
            )
            raise TritonIRError(f"there is no rule {name!r}; {hint}")
        found.update(GROUPS.get(name, [name]))
    return found


def found_in(source: Path | Module) -> Iterator[Job | Skipped]:
    if isinstance(source, Module):
        yield Job(source.filename, held=source, is_named=True)
        return
    path = os.fspath(source)
    if not os.path.isdir(path) and not (is_log(path) and os.path.exists(path)):
        yield Job(path, is_named=True)
        return
    items = list(jobs_in_folder(path) if os.path.isdir(path) else jobs_in_log(path))
    if not items:
        raise TritonIRError(Diagnostic("there is no kernel in it", path))
    yield from items


def _result_of(rules: Collection[str], job: Job) -> Checked | Skipped:
    return or_skipped(partial(_checked, rules), job)


def or_skipped(work: Callable[[Job], _Result], job: Job) -> _Result | Skipped:
    """Only a file that the user named may fail."""
    if job.is_named:
        return work(job)
    try:
        with warnings.catch_warnings(action="ignore", category=TritonIRWarning):
            return work(job)
    except TritonIRError as error:
        place = error.diagnostic
        return Skipped(
            (place.file or job.file) + f":{place.line}" * bool(place.line), place.message
        )
    except OSError as error:
        return Skipped(job.file, f"cannot read it: {error.strerror}")
    except Exception as error:  # One kernel must not cost the rest of a cache.
        if os.environ.get("TRITONIR_TRACEBACK"):
            raise
        return Skipped(job.file, f"a bug in tritonir: {type(error).__name__}: {error}")


def _checked(rules: Collection[str], job: Job) -> Checked:
    module, launch = job.module(), job.read_launch()
    assert module is not None
    early = {rule for rule in rules if rule in _BEST_ON_TTIR}
    ttir = job.module(".ttir") if early and not job.file.endswith(".ttir") else None
    if ttir is None or len(ttir.kernel.arguments) != len(module.kernel.arguments):
        return check_module(module, launch, rules, job.compiled())
    one = check_module(module, launch, set(rules) - early, job.compiled())
    return Checked._make(map(add, one, check_module(ttir, launch, early)))


def _fingerprints_in(baseline: Path) -> set[str]:
    found = set()
    for number, line in enumerate(read_text(baseline).split("\n"), 1):
        try:
            found |= {json.loads(line)["fingerprint"]} if line.strip() else set()
        except (ValueError, LookupError, TypeError, RecursionError):
            note = "a baseline is what `tritonir-check --format jsonl` wrote"
            place = Diagnostic("this is not a finding", os.fspath(baseline), number, notes=(note,))
            raise TritonIRError(place) from None
    return found
