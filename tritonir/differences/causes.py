"""Whether a change comes from the IR or from below it: each IR goes through each back end."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tritonir import syntax
from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.differences.builds import Build, Figures
from tritonir.runtime.compiler import compile_module
from tritonir.targets import Target

INSTALLED = "installed"
_MOSTLY = 0.75
_Made = tuple[dict[str, Any], int] | str


class Cause(NamedTuple):
    """`figures[i][j]` are of IR i through back end j, or None if that failed.

    `lies` is "ir", "below" or "both"; "neither" if nothing changed; "unknown" after failures.
    """

    lies: str
    figures: list[list[Figures | None]]


def require_triton_folder(folder: str) -> None:
    if folder != INSTALLED and not Path(folder, "triton", "__init__.py").is_file():
        note = f"name the site-packages of an environment, a `pip install --target`, or {INSTALLED}"
        raise TritonIRError(Diagnostic("there is no `triton` in this", folder, notes=(note,)))


def compiled_by(folder: str, builds: list[Build], target: Target) -> list[Build | str]:
    """Each build, or why it failed."""
    jobs = [
        (str(target), str(b.given), b.given.filename, b.given.version, b.options(target))
        for b in builds
    ]
    results = [_compile(*job) for job in jobs] if folder == INSTALLED else _apart(folder, jobs)
    return [
        made if isinstance(made, str) else build.with_compiled(target, *made)
        for build, made in zip(builds, results, strict=True)
    ]


def _apart(folder: str, jobs: Sequence[object]) -> list[_Made]:
    """A process can hold only one Triton, so this starts another."""
    path = os.pathsep.join(map(os.path.abspath, [folder, *sys.path]))
    done = subprocess.run(
        [sys.executable, "-P", "-W", "ignore", "-m", __name__],
        input=pickle.dumps(jobs),
        capture_output=True,
        env={**os.environ, "PYTHONPATH": path},
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise TritonIRError(Diagnostic(f"cannot compile with this Triton: {reason}", folder))
    return list(pickle.loads(done.stdout))


def cause_of(figures: list[list[Figures | None]]) -> Cause:
    """Weighs, over the figures that changed, what each of the two swaps does alone."""
    (old, old_by_new), (new_by_old, new) = figures
    if not (old and new and (old_by_new or new_by_old)):
        return Cause("unknown", figures)

    def effect(*swaps: tuple[Figures | None, Figures | None]) -> float:
        known = [(start, end) for start, end in swaps if start and end]
        changed = [name for name in old if old[name] != new[name]]
        return sum(
            abs(end[name] - start[name]) / max(old[name], new[name]) / len(known)
            for start, end in known
            for name in changed
        )

    below = effect((old, old_by_new), (new_by_old, new))
    above = effect((old, new_by_old), (old_by_new, new))
    if not below + above:
        return Cause("neither", figures)
    share = below / (below + above)
    return Cause("below" if share >= _MOSTLY else "ir" if 1 - share >= _MOSTLY else "both", figures)


def _compile(target: str, text: str, filename: str, version: Any, options: Any) -> _Made:
    try:
        made = compile_module(
            syntax.parse(text, filename=filename, version=version), target, **options
        )
    except TritonIRError as error:
        return error.diagnostic.message
    return dict(made.artifacts), made.metadata["shared"]


if __name__ == "__main__":
    pickle.dump([_compile(*job) for job in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
