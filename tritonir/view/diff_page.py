"""What `tritonir-diff` found, as one page with A and B side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tritonir.checks.wording import counted
from tritonir.diagnostics.python_sources import PythonSources
from tritonir.differences import wording
from tritonir.differences.kernels import KernelDiff
from tritonir.differences.lines import LineChanges
from tritonir.differences.session import Diff
from tritonir.view import parts
from tritonir.view.frame import Site, render
from tritonir.view.parts import Child, Html, address, tag


def diff_page(result: Diff, most_lines: int | None = None) -> str:
    sources, views, links = PythonSources(), {}, []
    for number, kernel in enumerate(each for each in result.kernels if not each.is_same):
        views[name := f"kernel-{number}"] = parts.joined(_kernel(kernel, sources, most_lines))
        detail = counted(len(kernel.lines), "line")
        links.append(parts.nav_link(address(view=name), tag("code", kernel.after.name), detail))
    summary, nav = wording.summary(result), [parts.nav_group("Differing", links)]
    if leftovers := list(wording.leftovers(result)):
        views["unpaired"] = parts.listed("Not compared", leftovers)
        count = parts.badge(f"{len(leftovers):,}", "bad")
        nav.append(parts.nav_link(address(view="unpaired"), tag("b", "Not compared"), None, count))
    views = views or {"same": tag("p.card.verdict", tag("b.good", summary))}
    site = Site("Differences", tag("span.muted", summary), nav if len(views) > 1 else None, views)
    return render("tritonir-diff", [site])


def _kernel(kernel: KernelDiff, sources: PythonSources, most_lines: int | None) -> Iterator[Child]:
    yield parts.heading(wording.title(kernel))
    sides = f"A: {wording.origin(kernel.before)}", f"B: {wording.origin(kernel.after)}"
    notes = (tag("p.muted", parts.sentence(note)) for note in kernel.notes)
    yield tag("section.card.verdict", _figures(sides, wording.figure_rows(kernel)), notes)
    if kernel.cause:
        table = _figures(("Triton of A", "Triton of B"), wording.cause_rows(kernel.cause))
        yield tag("section.card", tag("h3", wording.CAUSES[kernel.cause.lies]), table)
    shown = kernel.lines[:most_lines]
    yield (_line(line, sources) for line in shown)
    if hidden := len(kernel.lines) - len(shown):
        yield tag("p.muted", f"{counted(hidden, 'smaller line')} not shown: --lines 0 shows all")


def _line(line: LineChanges, sources: PythonSources) -> Html:
    (place, python), position = wording.heading(line, sources), line.after or line.before
    rows = (_row(change.topic, *wording.columns(change)) for change in line.changes)
    ir = tag("details", tag("summary.muted", "IR"), tag("table.rows.sides", _row("", *line.ir)))
    return tag(
        "article.card.finding",
        tag("h3", place),
        parts.quoted(position.line, python) if position and python else None,
        tag("table.rows.sides", rows),
        any(line.ir) and ir,
    )


def _figures(headings: Sequence[str], rows: Iterable[tuple[str, str, str]]) -> Html:
    head = tag("tr", (tag("th", heading, scope="col") for heading in ("", *headings)))
    body = (_row(name, [old], [new]) for name, old, new in rows)
    return tag("table.rows.sides", tag("thead", head), tag("tbody", body))


def _row(name: str, before: list[str], after: list[str]) -> Html:
    cells = (
        tag(f"td.{side}" if before != after else "td", (tag("div", text) for text in texts))
        for side, texts in (("before", before), ("after", after))
    )
    return tag("tr", tag("th", name, scope="row"), cells)
