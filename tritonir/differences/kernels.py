"""Compares two builds of one kernel."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tritonir.checks.sources.jobs import Job
from tritonir.diagnostics import TritonIRError
from tritonir.differences.builds import Build, Figures
from tritonir.differences.causes import Cause, cause_of, compiled_by
from tritonir.differences.lines import LineChanges, changed_lines
from tritonir.differences.meaning import first_unlike
from tritonir.ir.collection import collecting_seldom
from tritonir.runtime.installed import installed_triton
from tritonir.runtime.worker import JobFailed
from tritonir.targets import Target, target_of

# A few spills or instructions more, on top of none, are no great change.
_SMALLEST_SCALE = {"spills": 32, "instructions": 200, "registers": 32, "shared_bytes": 16384}


class Side(NamedTuple):
    """`triton` is the version that a cache records. `figures` are empty where there is no code."""

    name: str
    file: str
    triton: str | None
    figures: Figures


@dataclass
class KernelDiff:
    """`same_code` is None unless both sides have machine code."""

    before: Side
    after: Side
    same_ir: bool
    same_code: bool | None
    lines: list[LineChanges] = field(default_factory=list)
    cause: Cause | None = None
    notes: list[str] = field(default_factory=list)
    is_complete: bool = True
    """Triton could add nothing to it."""

    @property
    def is_same(self) -> bool:
        return self.same_ir and self.same_code is not False

    @property
    def size(self) -> tuple[float, int]:
        old, new = self.before.figures, self.after.figures
        changes = (
            abs(new[name] - number) / max(number, new[name], _SMALLEST_SCALE.get(name, 1))
            for name, number in old.items()
        )
        return sum(changes), sum(line.size for line in self.lines)

    def as_record(self) -> dict[str, Any]:
        lines = [
            {
                "before": line.before and line.before._asdict(),
                "after": line.after and line.after._asdict(),
                "size": line.size,
                "changes": [change._asdict() for change in line.changes],
            }
            for line in self.lines
        ]
        sides = {"before": self.before._asdict(), "after": self.after._asdict()}
        verdicts = {"same": self.is_same, "same_ir": self.same_ir, "same_code": self.same_code}
        cause = self.cause and self.cause._asdict()
        return sides | verdicts | {"cause": cause, "lines": lines, "notes": self.notes}


class Compiling(NamedTuple):
    """`tritons` are two folders, or none for the installed one. `target` is for TTIR."""

    tritons: tuple[str, str] | None
    target: Target | None


@collecting_seldom()
def diff_kernel(first: Job, second: Job, compiling: Compiling | None = None) -> KernelDiff:
    """Triton is used only with `compiling`."""
    builds, notes, cause = [Build.of(first), Build.of(second)], list[str](), None
    unlike = first_unlike(builds[0].module, builds[1].module)
    if compiling:
        try:
            builds, cause = _completed(builds, compiling, notes)
            builds = [build.disassembled() for build in builds]
        except (TritonIRError, JobFailed) as error:
            reason = error.diagnostic.message if isinstance(error, TritonIRError) else error
            notes.append(f"there are no machine instructions to compare: {reason}")
    old, new = builds
    has_code = old.has_code and new.has_code
    figures = [build.figures if has_code else build.estimated_figures() for build in builds]
    sides = [
        Side(
            b.module.kernel.name,
            job.file,
            b.metadata.get("triton_version"),
            own if all(figures) else {},
        )
        for job, b, own in zip((first, second), builds, figures, strict=True)
    ]
    same_code = (old.figures == new.figures and old.code == new.code) if has_code else None
    result = KernelDiff(sides[0], sides[1], not unlike, same_code, cause=cause, notes=notes)
    result.is_complete = bool(compiling or (old.assembly and new.assembly))
    if not result.is_same:
        result.lines = changed_lines(old, new, unlike)
    return result


def _completed(
    builds: list[Build], compiling: Compiling, notes: list[str]
) -> tuple[list[Build], Cause | None]:
    own = [target_of(build.module) for build in builds]
    target = compiling.target or own[0] or own[1]
    if not compiling.tritons and all(build.has_code for build in builds):
        return builds, None
    if target is None:
        raise TritonIRError("TTIR needs a target to be compiled for, as in --target gfx942")
    if not compiling.tritons:
        compiled = [b.compiled(chip or target) for b, chip in zip(builds, own, strict=True)]
        notes.append("both were compiled by Triton {}.{}".format(*installed_triton().version))
        return compiled, None
    if all(own) and own[0] != own[1]:
        raise TritonIRError(f"one is for {own[0]} and the other for {own[1]}")
    columns = [compiled_by(folder, builds, target) for folder in compiling.tritons]
    rows = list(zip(*columns, strict=True))
    for ir, row in zip("AB", rows, strict=True):
        failed = (
            (side, made) for side, made in zip("AB", row, strict=True) if isinstance(made, str)
        )
        notes += [f"the IR of {ir} with the Triton of {side}: {reason}" for side, reason in failed]
    cause = cause_of([[m.figures if isinstance(m, Build) else None for m in row] for row in rows])
    old, new = rows[0][0], rows[1][1]
    are_made = isinstance(old, Build) and isinstance(new, Build)
    return [old, new] if are_made else builds, cause
