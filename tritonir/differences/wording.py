"""A diff in words, as the text and the page both show it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from tritonir.checks.wording import counted
from tritonir.diagnostics import printable
from tritonir.diagnostics.python_sources import PythonSources
from tritonir.differences.builds import Figures
from tritonir.differences.causes import Cause
from tritonir.differences.kernels import KernelDiff, Side
from tritonir.differences.lines import COUNTED_IN_FULL, Change, LineChanges
from tritonir.differences.session import Diff

CAUSES = {
    "below": "The cause lies below the IR: swapping the back end changes most.",
    "ir": "The cause lies in the IR: swapping it changes most.",
    "both": "The cause lies both in the IR and below it.",
    "neither": "No figure changed.",
    "unknown": "The cause is unknown, since too few of the four compile.",
}
_MOST_OPCODES = 4
_MOST_PHRASES = 6


def summary(result: Diff) -> str:
    differing = sum(not kernel.is_same for kernel in result.kernels)
    parts = {
        "differ": differing,
        "are the same": len(result.kernels) - differing,
        "only in A": len(result.only_before),
        "only in B": len(result.only_after),
        "skipped": len(result.skipped),
    }
    if sum(parts.values()) == len(result.kernels) == 1:
        return "The kernels differ." if differing else "The kernels mean the same."
    return "Kernels: " + ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)


def title(kernel: KernelDiff) -> str:
    names = " -> ".join(dict.fromkeys(f"@{side.name}" for side in (kernel.before, kernel.after)))
    if kernel.same_ir:
        return f"{names}: the IR is the same, but not the machine code"
    return f"{names}: the IR differs" + ", but not the machine code" * bool(kernel.same_code)


def origin(side: Side) -> str:
    return side.file + (f" (Triton {side.triton})" if side.triton else "")


def figure_rows(kernel: KernelDiff) -> Iterator[tuple[str, str, str]]:
    for name, number in kernel.before.figures.items():
        label = name.replace("_", " ") + ", estimated" * (kernel.same_code is None)
        yield label, f"{number:,}", f"{kernel.after.figures[name]:,}"


def cause_rows(cause: Cause) -> Iterator[tuple[str, str, str]]:
    """One for each IR, with a column for each Triton."""

    def cell(figures: Figures | None) -> str:
        if figures is None:
            return "does not compile"
        return ", ".join(
            f"{figures[name]:,} {name}" for name in ("registers", "spills", "instructions")
        )

    for side, (by_old, by_new) in zip("AB", cause.figures, strict=True):
        yield f"IR of {side}", cell(by_old), cell(by_new)


def heading(line: LineChanges, sources: PythonSources) -> tuple[str, str]:
    """Where the line is, and its Python if that can be read."""
    position = line.after or line.before
    if position is None:
        return "with no line of Python", ""
    moved = line.before and line.after and line.before.line != position.line
    was = f" (line {line.before.line} in A)" if moved and line.before else ""
    return f"{position.file}:{position.line}{was}", sources.line(position).strip()


def columns(change: Change) -> tuple[list[str], list[str]]:
    """What to show for A and for B."""
    if change.topic not in COUNTED_IN_FULL:
        return _phrases(change.before), _phrases(change.after)
    old, new = Counter(change.before), Counter(change.after)
    moved = ((old - new) + (new - old)).most_common(_MOST_OPCODES)
    before, after = (
        [f"{side.total():,} in all; " + ", ".join(f"{side[name]} {name}" for name, _ in moved)]
        for side in (old, new)
    )
    return before, after


def _phrases(counts: Mapping[str, int]) -> list[str]:
    texts = [text + f" ({count} times)" * (count > 1) for text, count in counts.items()]
    rest = len(texts) - _MOST_PHRASES
    return texts if rest < 2 else [*texts[:_MOST_PHRASES], f"and {rest} more"]


def leftovers(result: Diff) -> Iterator[str]:
    for side, entries in (("A", result.only_before), ("B", result.only_after)):
        yield from (f"only in {side}: @{name} in {file}" for name, file in entries)
    yield from (f"skipped {name}: {reason}" for name, reason in result.skipped)


def as_text(result: Diff, most_lines: int | None = None) -> str:
    sources = PythonSources()
    changed = (kernel for kernel in result.kernels if not kernel.is_same)
    rows = [row for kernel in changed for row in (*_kernel(kernel, sources, most_lines), "")]
    return "".join(f"{printable(row)}\n" for row in (*rows, *leftovers(result), summary(result)))


def _kernel(kernel: KernelDiff, sources: PythonSources, most_lines: int | None) -> Iterator[str]:
    yield from (title(kernel), f"  A: {origin(kernel.before)}", f"  B: {origin(kernel.after)}")
    for name, old, new in figure_rows(kernel):
        yield f"  {name:<14} {old}" + (f" -> {new}" if new != old else "")
    if kernel.cause:
        yield f"  {CAUSES[kernel.cause.lies]}"
        for name, *cells in cause_rows(kernel.cause):
            yield from (f"    {name}, Triton of {s}: {c}" for s, c in zip("AB", cells, strict=True))
    yield from (f"  note: {note}" for note in kernel.notes)
    for line in kernel.lines[:most_lines]:
        yield from ("", "  " + "  ".join(filter(None, heading(line, sources))))
        for change in line.changes:
            signed = [
                f"{s} {t}" for s, texts in zip("-+", columns(change), strict=True) for t in texts
            ]
            yield from (
                f"    {'' if i else change.topic:<14} {row}" for i, row in enumerate(signed)
            )
    if hidden := len(kernel.lines) - len(kernel.lines[:most_lines]):
        yield from ("", f"  {counted(hidden, 'smaller line')} not shown: --lines 0 shows all")
