"""A module's report as tables for the terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from tritonir.diagnostics import printable
from tritonir.layouts.linear import format_shape
from tritonir.view.report import Record, conversion_way
from tritonir.view.subject import counted, ranges

_BAD, _GOOD = "bold #D55E00", "#56B4E9"
_MOST_OP_KINDS = 4
_MISALIGNED = "the padding misaligns these vectors, which faults on NVIDIA"
_ASSUMED = "* The lane groups of this instruction are assumed: no source documents them."


def report_tables(report: Record) -> Iterator[RenderableType]:
    """From what `ModuleReport.to_json` gives."""
    target = report["target"] or "no target, so no banks: pass --target"
    yield Text.assemble((printable(report["file"]), "bold"), f" ({target})")
    if not report["layouts"]:
        yield Text("It has no layouts: they appear in TTGIR, not in TTIR.")
    sections = (
        ("What is slow, the costliest first", _findings, report["findings"]),
        ("Better layouts", _remedies, report["remedies"]),
        ("Layouts", _layouts, report["layouts"]),
        ("Shared memory, per warp", _shared, report["shared_accesses"]),
        ("Global memory, per warp", _global, report["global_accesses"]),
        ("Layout conversions, per warp", _conversions, report["conversions"]),
        ("Reductions, per warp", _reductions, report["reductions"]),
        ("TMA copies, per CTA", _copies, report["tile_copies"]),
    )
    for title, render, records in sections:
        if records:
            yield Text(f"\n{title}", "bold")
            yield from render(records)


def _table(headers: Sequence[str], rows: Iterator[Sequence[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    table.header_style = "dim"
    for header in headers:
        table.add_column(header + " ", overflow="fold")
    for row in rows:
        table.add_row(*(c if isinstance(c, Text) else Text(printable(f"{c} ")) for c in row))
    return table


def _findings(records: list[Record]) -> Iterator[RenderableType]:
    def row(record: Record) -> list[object]:
        return [f"{record['cost']:,}", record["line"], f"{record['message']} [{record['rule']}]"]

    yield _table(("cycles lost", "line", "what"), map(row, records))


def _remedies(records: list[Record]) -> Iterator[RenderableType]:
    for record in records:
        worst = max(record["cycles"], key=lambda each: each["before"] - each["after"])
        gain = f"{worst['op']} goes from {worst['before']} cycles to {worst['after']}"
        yield Text(printable(f"{record['buffer']}, line {record['line']}: {gain}"))
        for where, text in record["texts"].items():
            yield from (Text(printable(f"  {where}: {line}"), _GOOD) for line in text.split("\n"))


def _layouts(records: list[Record]) -> Iterator[RenderableType]:
    by_name: dict[str, list[Record]] = {}
    for record in records:
        by_name.setdefault(record["name"], []).append(record)

    def row(name: str, group: list[Record]) -> list[object]:
        uses = {(use["op"], use["line"]) for record in group for use in record["ops"]}
        kinds = Counter(op for op, _ in sorted(uses))
        # Arithmetic follows a layout; the other ops are why it is there.
        ranked = sorted(kinds, key=lambda op: (op.startswith(("arith.", "math.")), -kinds[op]))
        shown = [f"{kinds[op]} {op}" for op in ranked[:_MOST_OP_KINDS]]
        more = sum(kinds[op] for op in ranked[_MOST_OP_KINDS:])
        shapes = " ".join(dict.fromkeys(format_shape(record["shape"]) for record in group))
        return [name, shapes, ", ".join(shown + [f"{more} more"] * bool(more))]

    yield _table(("layout", "shapes", "used by"), (row(*item) for item in by_name.items()))
    for name, (record, *_) in by_name.items():
        if " of " not in name:
            yield Text(printable(f"{name} = {record['attribute']}"), "dim")
    for record in records:
        if "error" in record:
            yield Text(printable(f"{record['name']}: {record['error']}"), _BAD)


def _conflict_words(record: Record) -> str:
    words = f"{record['ways']}-way" if record["ways"] > 1 else "none"
    return f"{words}*" if record["assumed"] else words


def _collision_words(record: Record) -> str:
    """Who collides in the worst phase, on the first of the worst banks."""
    worst = max(record["collisions"], key=lambda collision: collision["ways"])
    banks = [other["bank"] for other in record["collisions"] if other["lanes"] == worst["lanes"]]
    plural = "s" if len(banks) > 1 else ""
    return f"lanes {ranges(worst['lanes'])} collide on bank{plural} {ranges(banks)}"


def access_lines(record: Record) -> Iterator[Text]:
    """One access in words."""
    ways = f"{record['ways']}-way conflict" if record["ways"] > 1 else "no conflicts"
    yield Text.assemble(
        f"{'store' if record['is_store'] else 'load'}: "
        f"{record['instructions']} x {record['instruction']} per warp, ",
        (ways, _BAD if record["ways"] > 1 else _GOOD),
        " (assumed lane groups)" * record["assumed"],
        f", {counted(record['cycles'], 'cycle')}",
    )
    if record["collisions"]:
        yield Text(f"  {_collision_words(record)}")
    if record["misaligned"]:
        yield Text(f"  {_MISALIGNED}", _BAD)


def _short(record: Record) -> list[object]:
    return [record["line"], record["op"].partition(".")[2]]


def _shared(records: list[Record]) -> Iterator[RenderableType]:
    def row(record: Record) -> list[object]:
        start = [*_short(record), record["buffer"]]
        if "note" in record:
            return [*start, "", "", "", record["note"]]
        conflicts = Text(_conflict_words(record), _BAD if record["ways"] > 1 else _GOOD)
        if record["collisions"]:
            conflicts.append(f": {_collision_words(record)}", "not bold default")
        if record["misaligned"]:
            conflicts.append(f"; {_MISALIGNED}", _BAD)
        run = f"{record['instructions']} x {record['instruction']}"
        return [*start, run, record["vector_bits"], record["cycles"], conflicts]

    headers = ("line", "op", "buffer", "instructions", "bits", "cycles", "conflicts")
    yield _table(headers, map(row, records))
    if any(record.get("assumed") for record in records):
        yield Text(_ASSUMED, "dim")


def _global(records: list[Record]) -> Iterator[RenderableType]:
    def row(record: Record) -> list[object]:
        lines = f"{'<=' * record['at_most']}{record['lines']} (best {record['ideal_lines']})"
        remark = record["buffer_op"]
        return [
            *_short(record),
            f"{record['instructions']} x {record['vector_bits']} bits",
            lines,
            record["limit"] or "",
            *([remark["status"] if remark else ""] if has_remarks else []),
        ]

    has_remarks = any(record["buffer_op"] for record in records)
    headers = ("line", "op", "instructions", "cache lines each", "narrow because")
    yield _table((*headers, *["--buffer-ops"] * has_remarks), map(row, records))


def _conversions(records: list[Record]) -> Iterator[RenderableType]:
    def row(record: Record) -> list[object]:
        bits = record["least_vector_bits"]
        layouts = [format_shape(record["shape"]), record["from"], record["to"]]
        moves = conversion_way(record), f">={bits}" if bits else ""
        return [record["line"], *layouts, *moves, *_exchange(record)]

    headers = ("line", "shape", "from", "to", "moves data", "bits", "cycles", "conflicts")
    yield _table(headers, map(row, records))


def _exchange(record: Record) -> list[object]:
    return [record.get("cycles", ""), _conflict_words(record) if record.get("steps") else ""]


def _reductions(records: list[Record]) -> Iterator[RenderableType]:
    def row(record: Record) -> list[object]:
        what = format_shape(record["shape"]), record["axis"], record["registers"]
        return [record["line"], *what, record.get("barriers", ""), *_exchange(record)]

    headers = ("line", "shape", "axis", "layout", "barriers", "cycles", "conflicts")
    yield _table(headers, map(row, records))


def _copies(records: list[Record]) -> Iterator[RenderableType]:
    def row(record: Record) -> list[object]:
        cycles = f"{record['cycles']} (best {record['ideal_cycles']})"
        return [*_short(record), record["buffer"], record["bytes"], record["row_bytes"], cycles]

    yield _table(("line", "op", "buffer", "bytes", "in rows of", "cycles"), map(row, records))
