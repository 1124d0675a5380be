"""Folders of IR at any depth: Triton's cache, Inductor's, a recording, or a user's own."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tritonir.checks.sources.jobs import Job, Skipped
from tritonir.checks.sources.tritonparse import is_log, jobs_in_log
from tritonir.diagnostics import TritonIRError
from tritonir.launches.launch_file import read_json
from tritonir.runtime.recording import RECORDING_MARK, RECORDING_VERSION

_LAUNCH = re.compile(r"(.*?)(\.[0-9a-f]{12})?\.launch\.json")


def jobs_in_folder(root: str) -> Iterator[Job | Skipped]:
    failures: list[OSError] = []
    for folder, inner, names in os.walk(root, onerror=failures.append):
        # Triton writes each file in a folder `tmp.pid_...` first.
        inner[:] = sorted(name for name in inner if not name.startswith("tmp.pid_"))
        files = sorted(name for name in names if Path(folder, name).is_file())
        if RECORDING_MARK in files and (fault := _fault_in_mark(Path(folder, RECORDING_MARK))):
            yield Skipped(folder, fault)
        else:
            yield from _jobs_among(folder, files)
    yield from (
        Skipped(str(each.filename), f"cannot read it: {each.strerror}") for each in failures
    )


def _jobs_among(folder: str, files: list[str]) -> Iterator[Job | Skipped]:
    launches: dict[str, list[str | None]] = {}
    for name in files:
        if found := _LAUNCH.fullmatch(name):
            launches.setdefault(found[1], []).append(os.path.join(folder, name))
    names, has_ir = set(files), False
    for name in files:
        stem, suffix = os.path.splitext(name)
        if suffix == ".ttgir" or (suffix == ".ttir" and f"{stem}.ttgir" not in names):
            has_ir = True
            yield from (
                Job(os.path.join(folder, name), each) for each in launches.get(stem, [None])
            )
        elif is_log(name):
            yield from jobs_in_log(os.path.join(folder, name))
    if not has_ir and any(name.startswith("__grp__") or name.endswith(".source") for name in files):
        yield Skipped(folder, "it has no IR: it is unfinished, or TRITON_STORE_BINARY_ONLY was set")


def _fault_in_mark(path: Path) -> str | None:
    try:
        mark = read_json(path)
    except TritonIRError as error:
        return f"{path.name}: {error.diagnostic.message}"
    if not isinstance(mark, dict) or mark.get("version") != RECORDING_VERSION:
        return f"this tritonir reads recordings of version {RECORDING_VERSION} only"
    return None
