"""The table of a module's accesses, conversions and reductions, the costliest first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from tritonir.checks.wording import counted, in_bytes
from tritonir.ir import Operation
from tritonir.layouts.linear import format_shape
from tritonir.view import cards, parts
from tritonir.view.parts import Child, Html, tag
from tritonir.view.report import ModuleReport, Record, conversion_way
from tritonir.view.subject import ranges

MISALIGNED = "The padding misaligns these vectors, which faults on NVIDIA."
_TIMES = "\N{MULTIPLICATION SIGN}"
_KINDS = {
    "global": "Global",
    "shared": "Shared",
    "conversion": "Conversions",
    "reduction": "Reductions",
    "loop": "In loops",
}
_LEGEND = (
    "Figures are for one run of one warp. Cycles lost are those of “What is slow”, over all runs;"
    " ops that lose none follow by how busy they keep memory. A * marks an assumed model."
)


@dataclass
class _Row:
    place: Record
    kinds: dict[str, None] = field(default_factory=dict)
    details: list[Child] = field(default_factory=list)
    cycles: int = 0


def operations_view(report: ModuleReport, view: str, pictures: Mapping[Operation, str]) -> Html:
    """`view` is its own name, and `pictures` has the address of each op's scene."""
    rows = _rows(report)
    if not rows:
        return parts.joined(parts.heading("Operations"), tag("p.card", why_empty(report)))
    kinds = {kind for row in rows.values() for kind in row.kinds}
    choices = {"": "All", **{kind: name for kind, name in _KINDS.items() if kind in kinds}}
    tools = tag(
        "div.choices",
        parts.filters("show", choices),
        parts.filters("order", {"": "Costliest first", "line": "In order of the IR"}),
    )
    costliest = max(row.place["lost_cycles"] for row in rows.values())
    ranked = sorted(
        rows.items(), key=lambda i: (-i[1].place["lost_cycles"], -i[1].cycles * i[1].place["runs"])
    )
    body = (
        _row(report, op, row, costliest, parts.address(view=view, op=op.line), pictures.get(op))
        for op, row in ranked
    )
    names = {"th.lost": "cycles lost", "th.number": "IR line", "th.source": "op", "th": "does"}
    head = tag("thead", tag("tr", (tag(cell, name) for cell, name in names.items())))
    return parts.joined(
        parts.heading("Operations", None, tools),
        not report.target and tag("p.card", "The module names no target: pass --target for banks."),
        tag("section.card", tag("table.rows", head, tag("tbody.ranked", body))),
        tag("p.muted", _LEGEND),
    )


def listed_ops(report: ModuleReport) -> set[Operation]:
    groups = report.global_, report.shared, report.conversions, report.reductions, report.copies
    return {each.op for group in groups for each in group}


def why_empty(report: ModuleReport) -> str:
    if report.entries:
        return "This kernel has no memory access, layout conversion or reduction to list."
    return (
        "This file has no tensor with a layout, and no memory access to list. Layouts appear in"
        " TTGIR: from TTIR, get that with tritonir-compile --emit ttgir."
    )


def _rows(report: ModuleReport) -> dict[Operation, _Row]:
    record, rows = report.to_json(), dict[Operation, _Row]()
    copied = {copy.op for copy in report.copies}
    sections: list[tuple[str, list[Operation], str, Callable[[Record], Iterator[Child]]]] = [
        ("global", [each.op for each in report.global_], "global_accesses", _global),
        ("shared", [each.op for each in report.shared], "shared_accesses", _shared),
        ("shared", [each.op for each in report.copies], "tile_copies", _copy),
        ("conversion", [each.op for each in report.conversions], "conversions", _conversion),
        ("reduction", [each.op for each in report.reductions], "reductions", _reduction),
    ]
    for kind, ops, key, describe in sections:
        for op, own in zip(ops, record[key], strict=True):
            if not (describe is _shared and op in copied):
                row = rows.setdefault(op, _Row(own))
                row.kinds |= dict.fromkeys([kind, *["loop"] * bool(own["loops"])])
                row.details += describe(own)
                row.cycles += own.get("cycles") or own.get("instructions", 0) * own.get("lines", 0)
    return rows


def _row(
    report: ModuleReport, op: Operation, row: _Row, costliest: int, href: str, picture: str | None
) -> Html:
    cost, verdict = row.place["lost_cycles"], report.verdicts.get(op)
    remark = verdict and tag(
        "div.remark",
        cards.verdict_badge(verdict),
        " ",
        parts.prose(verdict.message),
        verdict.fix and tag("div.muted", "Fix: ", parts.prose(verdict.fix)),
    )
    fixes = [
        tag("p", tag("b", f"{found.rule}: "), parts.sentence(found.fix))
        for found in report.ranking.findings.get(op, ())
        if found.fix
    ]
    more = tag("div.more", fixes, tag("code", row.place["text"]))
    return tag(
        "tr",
        tag("td.lost", cards.cost_meter(cost, costliest) if cost else None),
        tag("td.number.muted", f"{op.line}"),
        cards.source_cell(row.place, href),
        tag("td", picture and tag("a.button", "View", href=picture), row.details, remark, more),
        data_tags=" ".join(row.kinds),
        data_op=op.line,
    )


def cycles_of(record: Record) -> Html:
    cycles, ideal = record["cycles"], record["ideal_cycles"]
    best = f" where {ideal:,} would do" * (cycles > ideal)
    return parts.joined(tag("b", counted(cycles, "cycle")), best)


def _conflicts(record: Record) -> Html:
    return parts.conflict_badge(record["ways"], record["assumed"])


def _global(record: Record) -> Iterator[Child]:
    lines = f"{'up to ' * record['at_most']}{counted(record['lines'], 'cache line')} each"
    best = f" where {record['ideal_lines']} would do" * (record["lines"] > record["ideal_lines"])
    yield tag(
        "div",
        tag("b", f"{record['instructions']} {_TIMES} {record['vector_bits']} bits"),
        ", ",
        lines,
        best,
    )
    yield record["limit"] and tag("div.muted", f"No wider because {record['limit']}")


def _shared(record: Record) -> Iterator[Child]:
    buffer = tag("code", record["buffer"]), f" {format_shape(record['shape'])} {record['element']}"
    if "note" in record:
        yield tag("div", f"Not counted: {record['note']}"), tag("div.muted", buffer)
        return
    worst = next((each for each in record["collisions"] if each["ways"] == record["ways"]), None)
    lanes = worst and f"; lanes {ranges(worst['lanes'])} meet on bank {worst['bank']}"
    yield tag("div", cycles_of(record), " ", _conflicts(record))
    yield tag(
        "div.muted", f"{record['instructions']} {_TIMES} {record['instruction']} on ", buffer, lanes
    )
    yield record["misaligned"] and tag("div.bad", MISALIGNED)


def _copy(record: Record) -> Iterator[Child]:
    rows = f"TMA moves {in_bytes(record['bytes'])} in rows of {record['row_bytes']} bytes, "
    yield tag("div", cycles_of(record), " for the CTA ", parts.conflict_badge(1))
    yield tag("div.muted", rows, tag("code", record["buffer"]))


def exchange_words(record: Record) -> Html:
    if "cycles" not in record:
        return parts.joined(f"Not counted: {record.get('note', 'there is no target')}")
    if not record["cycles"]:
        return parts.joined(tag("b", "Free"), ": nothing leaves its thread")
    extras = (counted(record[f"{n}s"], n) for n in ("shuffle", "barrier") if record[f"{n}s"])
    conflicts = bool(record["steps"]) and _conflicts(record)
    return parts.joined(cycles_of(record), (f", {each}" for each in extras), " ", conflicts)


def _conversion(record: Record) -> Iterator[Child]:
    way = conversion_way(record)
    layouts = tag("code", record["from"]), " → ", tag("code", record["to"])
    yield tag("div", exchange_words(record))
    yield tag("div.muted", layouts, f", {format_shape(record['shape'])}, {way}")


def _reduction(record: Record) -> Iterator[Child]:
    way = "across warps" if record.get("steps") else "within each warp"
    along = f"Axis {record['axis']} of {format_shape(record['shape'])} in "
    yield tag("div", exchange_words(record))
    yield tag(
        "div.muted", along, tag("code", record["registers"]), "steps" in record and f", {way}"
    )
