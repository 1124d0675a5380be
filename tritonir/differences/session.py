"""Compares two files, caches or logs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tritonir.checks.session import found_in, or_skipped
from tritonir.checks.sources.jobs import Job, Skipped
from tritonir.differences.causes import require_triton_folder
from tritonir.differences.kernels import Compiling, KernelDiff, diff_kernel
from tritonir.differences.pairing import Entry, Pairing, pair
from tritonir.ir import Module
from tritonir.runtime.compiler import as_target
from tritonir.targets import Target

FORMAT_VERSION = 1
Source = str | os.PathLike[str] | Module
_PAIRS_PER_PROCESS = 8


@dataclass
class Diff:
    """`kernels` has every pair, those that differ most first. The other lists have (name, file)."""

    kernels: list[KernelDiff] = field(default_factory=list)
    only_before: list[tuple[str, str]] = field(default_factory=list)
    only_after: list[tuple[str, str]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def is_same(self) -> bool:
        """False too if something could not be read."""
        is_paired = not (self.only_before or self.only_after or self.skipped)
        return is_paired and all(kernel.is_same for kernel in self.kernels)

    def as_record(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "same": self.is_same,
            "kernels": [kernel.as_record() for kernel in self.kernels],
            "only_before": [{"name": name, "file": file} for name, file in self.only_before],
            "only_after": [{"name": name, "file": file} for name, file in self.only_after],
            "skipped": [each._asdict() for each in self.skipped],
        }


def diff(
    before: Source,
    after: Source,
    *,
    tritons: tuple[str | os.PathLike[str], str | os.PathLike[str]] | None = None,
    target: Target | str | None = None,
    compile: int = 10,
    processes: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> Diff:
    """Compare two modules, IR files, caches, recordings or tritonparse logs.

    Triton compiles or disassembles at most `compile` pairs, those that differ most. With
    `tritons`, two folders that each hold one, each IR goes through both, to find the cause.
    """
    folders = (os.fspath(tritons[0]), os.fspath(tritons[1])) if tritons else None
    for folder in folders or ():
        require_triton_folder(folder)
    compiling, result = Compiling(folders, as_target(target) if target else None), Diff()
    pairing = _paired(_entries(before, result), _entries(after, result))
    result.only_before, result.only_after = (
        [(entry.name, entry.job.file) for entry in entries] for entries in pairing[1:]
    )
    pairs = [(one.job, other.job) for one, other in pairing.pairs]
    found = _each(pairs, None, min(processes, len(pairs) // _PAIRS_PER_PROCESS), progress)
    kernels = {i: each for i, each in enumerate(found) if isinstance(each, KernelDiff)}
    wanted = [
        index
        for index, kernel in sorted(kernels.items(), key=lambda item: item[1].size, reverse=True)
        if (folders and kernel.same_code is None)
        or (not kernel.is_same and (folders or not kernel.is_complete))
    ][:compile]
    again = _each([pairs[i] for i in wanted], compiling, min(processes, len(wanted)), progress)
    for index, each in zip(wanted, again, strict=True):
        found[index] = each
    result.skipped += [each for each in found if isinstance(each, Skipped)]
    result.kernels = [each for each in found if isinstance(each, KernelDiff)]
    result.kernels.sort(key=lambda kernel: (not kernel.is_same, kernel.size), reverse=True)
    return result


def _entries(source: Source, result: Diff) -> list[Entry]:
    entries: dict[object, Entry] = {}
    for job in found_in(source):
        entry = job if isinstance(job, Skipped) else or_skipped(Entry.of, job)
        if isinstance(entry, Skipped):
            result.skipped.append(entry)
        else:  # A kernel comes once for each launch, and in a log its variants share a name.
            entries[entry.job.file, id(entry.job.held)] = entry
    return list(entries.values())


def _paired(before: list[Entry], after: list[Entry]) -> Pairing:
    """Two files are a pair whatever they hold. One file is looked for in a whole cache."""
    is_one, is_other = (any(entry.job.is_named for entry in side) for side in (before, after))
    if is_one and is_other:
        return Pairing([(before[0], after[0])], [], [])
    pairs, only_before, only_after = pair(before, after)
    return Pairing(pairs, [] if is_other else only_before, [] if is_one else only_after)


def _compared(compiling: Compiling | None, jobs: tuple[Job, Job]) -> KernelDiff | Skipped:
    return or_skipped(partial(diff_kernel, second=jobs[1], compiling=compiling), jobs[0])


def _each(
    pairs: list[tuple[Job, Job]],
    compiling: Compiling | None,
    processes: int,
    progress: Callable[[int, int], None] | None,
) -> list[KernelDiff | Skipped]:
    found = []
    with ExitStack() as stack:
        results: Iterable[KernelDiff | Skipped] = map(partial(_compared, compiling), pairs)
        if processes > 1:
            pool = ProcessPoolExecutor(processes)
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(partial(_compared, compiling), pairs)
        for each in results:
            found.append(each)
            if progress:
                progress(len(found), len(pairs))
    return found
