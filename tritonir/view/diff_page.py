"""What `tritonir-diff` found, as one page with A and B side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files

from tritonir.checks.wording import counted
from tritonir.diagnostics import printable
from tritonir.diagnostics.python_sources import PythonSources
from tritonir.differences import wording
from tritonir.differences.kernels import KernelDiff
from tritonir.differences.lines import LineChanges
from tritonir.differences.session import Diff

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_KERNELS_OPEN = 5


def diff_page(result: Diff, most_lines: int | None = None) -> str:
    sources = PythonSources()
    body = [f"<h1>tritonir-diff</h1><p>{_text(wording.summary(result))}</p>"]
    for number, kernel in enumerate(each for each in result.kernels if not each.is_same):
        body.append(f"<details{' open' * (number < _KERNELS_OPEN)}>")
        body += [*_kernel(kernel, sources, most_lines), "</details>"]
    body += [f"<p>{_text(each)}</p>" for each in wording.leftovers(result)]
    style = (files(__package__) / "assets" / "diff.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>tritonir-diff</title><style>{style}</style></head>\n<body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _kernel(kernel: KernelDiff, sources: PythonSources, most_lines: int | None) -> Iterator[str]:
    yield f"<summary><h2>{_text(wording.title(kernel))}</h2></summary>"
    yield _table(
        ("", f"A: {wording.origin(kernel.before)}", f"B: {wording.origin(kernel.after)}"),
        (_row(name, [old], [new]) for name, old, new in wording.figure_rows(kernel)),
    )
    if kernel.cause:
        yield f'<p class="cause">{wording.CAUSES[kernel.cause.lies]}</p>'
        rows = (_row(name, [old], [new]) for name, old, new in wording.cause_rows(kernel.cause))
        yield _table(("", "Triton of A", "Triton of B"), rows)
    yield from (f"<p>Note: {_text(note)}</p>" for note in kernel.notes)
    shown = kernel.lines[:most_lines]
    yield from (_line(line, sources) for line in shown)
    if hidden := len(kernel.lines) - len(shown):
        yield f"<p>{counted(hidden, 'smaller line')} not shown: --lines 0 shows all</p>"


def _line(line: LineChanges, sources: PythonSources) -> str:
    place, python = wording.heading(line, sources)
    rows = (_row(change.topic, *wording.columns(change)) for change in line.changes)
    ir = f"<details><summary>IR</summary>{_table((), [_row('', *line.ir)])}</details>"
    code = f"<pre>{_text(python)}</pre>" if python else ""
    return f"<article><h3>{_text(place)}</h3>{code}{_table((), rows)}{ir * any(line.ir)}</article>"


def _table(headings: Iterable[str], rows: Iterable[str]) -> str:
    head = "".join(f'<th scope="col">{_text(heading)}</th>' for heading in headings)
    return f"<table>{head and f'<tr>{head}</tr>'}{''.join(rows)}</table>"


def _row(name: str, before: list[str], after: list[str]) -> str:
    cells = "".join(
        f'<td class="{side * (before != after)}">'
        + "".join(f"<div>{_text(text)}</div>" for text in texts)
        + "</td>"
        for side, texts in (("before", before), ("after", after))
    )
    return f'<tr><th scope="row">{_text(name)}</th>{cells}</tr>'


def _text(text: str) -> str:
    return escape(printable(text))
