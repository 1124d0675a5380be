"""A finding, a remedy and an op's place in the source, as the pages show them."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.checks.kernel import GROUPS, RULES
from tritonir.checks.report import Entry
from tritonir.checks.wording import counted
from tritonir.view import parts
from tritonir.view.parts import Child, Html, badge, tag
from tritonir.view.remedies import Remedy
from tritonir.view.report import Record
from tritonir.view.verdicts import Verdict

TONES = {"error": "error", "warning": "bad", "note": "good"}
_VERDICT_TONES = {"converted": "good", "already": "good", "left": "bad"}


def finding_card(
    entry: Entry,
    costliest: float,
    op: Record | None = None,
    remedy: Remedy | None = None,
    links: Child = None,
) -> Html:
    """`op` is what the report's `place` gives for the op at fault, where that is at hand."""
    finding, diagnostic = entry.finding, entry.finding.diagnostic
    line = finding.position.line if finding.position else diagnostic.line
    code = entry.code or ("" if finding.position else diagnostic.source_line or "")
    variants = f", {entry.variants} variants" * (entry.variants > 1)
    is_slow = finding.rule in GROUPS["performance"]
    header = tag(
        "header",
        not is_slow and badge(finding.severity, TONES[finding.severity]),
        tag("h3", finding.rule),
        tag("span.place", f"{entry.path}:{line}"),
        tag("span.muted", f"in {finding.function}{variants}"),
        op and loop_badge(op),
        is_slow and finding.cost >= 1 and cost_meter(finding.cost, costliest, " cycles lost"),
    )
    fix = finding.fix and tag("p", tag("b", "Fix: "), parts.prose(finding.fix))
    why = " ".join(RULES[finding.rule].EXPLANATION.split())
    return tag(
        f"article.card.finding.{finding.severity}",
        header,
        tag("p.message", parts.sentence(diagnostic.message)),
        code and parts.quoted(line, code),
        op and _calls(op),
        (tag("p.muted", parts.sentence(note)) for note in diagnostic.notes),
        remedy_block(remedy) if remedy else fix,
        tag("footer", links, tag("details", tag("summary", "About this rule"), parts.prose(why))),
        data_tags=f"{finding.rule} {finding.severity}",
    )


def cost_meter(cost: float, costliest: float, unit: str = "") -> Html:
    bar = tag("i", style=f"width:{100 * cost / max(costliest, 1):.0f}%")
    return tag("span.cost", tag("span", tag("b", f"{cost:,.0f}"), unit), tag("span.meter", bar))


def remedy_block(remedy: Remedy) -> Html:
    changes = dict.fromkeys(
        (op.name.partition(".")[2], before.cycles, after.cycles)
        for op, (before, after) in sorted(remedy.accesses.items(), key=lambda i: -i[1][0].cycles)
        if after.cycles != before.cycles
    )
    words = ", and ".join(
        f"{name} goes from {before:,} cycles to {after:,}" for name, before, after in changes
    )
    is_whole = "IR" in remedy.texts or "Shell" in remedy.texts
    return tag(
        "div.remedy",
        tag("p", tag("b", "Fix: "), f"with this layout, {words}."),
        not is_whole and tag("p.muted", "A descriptor that fills the buffer needs it too."),
        parts.copyable(({} if "IR" in remedy.texts else {"Layout": remedy.layout}) | remedy.texts),
    )


def loop_badge(op: Record) -> Html | None:
    words = "in a loop" if op["loops"] == 1 else f"in {op['loops']} loops"
    title = f"Counted as {counted(op['runs'], 'run')}"
    return badge(words, "plain", title) if op["loops"] else None


def verdict_badge(verdict: Verdict) -> Html:
    words = "buffer op" if verdict.status == "already" else verdict.status
    return badge(words, _VERDICT_TONES.get(verdict.status, "plain"), verdict.message)


def source_cell(op: Record, href: str | None, *marks: Child) -> Html:
    """The op and its line of Python, or of IR if the Python cannot be read."""
    source = op["source"]
    return tag(
        "td.source",
        tag(
            "div.tags",
            tag("a" if href else "b", op["op"], href=href),
            source and parts.place(source["file"], source["line"]),
            loop_badge(op),
            marks,
        ),
        tag("div.code", op["source_text"] or op["text"], title=op["text"]),
        _calls(op),
    )


def _calls(op: Record) -> Iterator[Html]:
    for call in op["calls"]:
        where = parts.place(call["file"], call["line"])
        code = call["text"] and tag("code", call["text"])
        yield tag("div.call", "called from ", where, " ", code, title=call["text"])
