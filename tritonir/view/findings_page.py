"""The findings of `tritonir-check` as one page, with the layout viewer for those about layouts."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from importlib.resources import files

from tritonir.checks.kernel import RULES
from tritonir.checks.report import CheckReport, Entry
from tritonir.diagnostics import TritonIRError, printable
from tritonir.view.page import module_page
from tritonir.view.report import ModuleReport

_ABOUT_LAYOUTS = ("narrow-access", "uncoalesced", "bank-conflict", "layout-conversion")
_MOST_VIEWERS = 8
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def findings_page(report: CheckReport) -> str:
    entries = report.entries
    viewers = _viewers(entries)
    numbers = {file: number for number, file in enumerate(viewers)}
    body = [f"<h1>tritonir-check</h1><pre>{_text(report.summary(), lines=True)}</pre>"]
    body += [_card(entry, numbers.get(entry.job.file)) for entry in entries]
    body += _list("Undecided", [f"{u.position}: {u.rule}: {u.reason}" for u in report.doubts])
    body += _list("Skipped", [f"{name}: {reason}" for name, reason in report.skipped])
    for rule in dict.fromkeys(entry.finding.rule for entry in entries):
        body.append(
            f'<h2 id="{rule}">{rule}</h2><p>{_prose(" ".join(RULES[rule].EXPLANATION.split()))}</p>'
        )
    for number, (file, page) in enumerate(viewers.items()):
        body.append(f'<h2 id="layouts-{number}">Layouts of {_text(file)}</h2>')
        body.append(
            f'<iframe title="Layouts" sandbox="allow-scripts" srcdoc="{escape(page)}"></iframe>'
        )
    style = (files(__package__) / "assets" / "findings.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>tritonir-check</title><style>{style}</style></head>\n<body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _viewers(entries: list[Entry]) -> dict[str, str]:
    """For the kernels with the costliest findings. Each adds a whole page."""
    pages: dict[str, str] = {}
    for job in (entry.job for entry in entries if entry.finding.rule in _ABOUT_LAYOUTS):
        if job.file not in pages and len(pages) < _MOST_VIEWERS:
            try:
                if module := job.module():
                    pages[job.file] = module_page(ModuleReport(module))
            except TritonIRError:
                continue
    return pages


def _card(entry: Entry, viewer: int | None) -> str:
    finding, place = entry.finding, entry.finding.diagnostic
    line = finding.position.line if finding.position else place.line
    code = entry.code or ("" if finding.position else place.source_line or "")
    variants = f", {entry.variants} variants" * (entry.variants > 1)
    parts = [
        f'<header><b>{finding.severity}</b> <a href="#{finding.rule}">{finding.rule}</a>'
        f" {_text(f'{entry.path}:{line}')}"
        f" <span>in {_text(str(finding.function))}{variants}</span></header>",
        f"<p>{_prose(place.message)}</p>",
        f"<pre>{line} | {_text(code.expandtabs())}</pre>" if code else "",
        *(f'<p class="detail">{_prose(note)}</p>' for note in place.notes),
        f"<p><b>Fix:</b> {_prose(finding.fix)}</p>" if finding.fix else "",
    ]
    if viewer is not None and finding.rule in _ABOUT_LAYOUTS:
        parts.append(
            f'<p><a href="#layouts-{viewer}">See its layouts</a>, at IR line {place.line}</p>'
        )
    return f'<article class="{finding.severity}">{"".join(parts)}</article>'


def _list(title: str, items: list[str]) -> Iterator[str]:
    if items:
        yield f"<h2>{title}</h2><ul>{''.join(f'<li>{_prose(item)}</li>' for item in items)}</ul>"


def _text(text: str, *, lines: bool = False) -> str:
    return "\n".join(escape(printable(line)) for line in (text.split("\n") if lines else [text]))


def _prose(text: str) -> str:
    """Every second piece between backticks is code."""
    pieces = enumerate(map(_text, text.split("`")))
    return "".join(f"<code>{piece}</code>" if number % 2 else piece for number, piece in pieces)
