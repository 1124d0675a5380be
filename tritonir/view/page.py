"""The interactive page: one HTML file that holds its data, style and scripts.

The data is bases, never tables of elements, so a page's size does not grow with its tensors.
A scene shows panels side by side. Each panel's `link` maps its elements to numbers that all of
the scene's panels share: offsets into the buffer, if there is one.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from math import prod

from tritonir.analysis.performance.bank_conflicts import BufferAccess
from tritonir.analysis.performance.buffers import shared_buffers
from tritonir.ir import Operation, Value
from tritonir.layouts import LayoutError, LinearLayout, SharedAccess, gf2
from tritonir.layouts.linear import format_shape
from tritonir.targets import Target
from tritonir.view import palette
from tritonir.view.grid import Grid
from tritonir.view.report import Entry, ModuleReport, Record, access_record
from tritonir.view.subject import Subject

_SCRIPTS = ("dom.js", "layout.js", "grid.js", "banks.js", "scene.js", "tables.js", "app.js")


class _Page:
    def __init__(self) -> None:
        self._views: dict[Subject, int] = {}
        self._records: list[Record] = []
        self.scenes: list[Record] = []

    def panel(
        self, role: str, subject: Subject, buffer: LinearLayout | None = None, stored: bool = False
    ) -> Record:
        if subject not in self._views:
            self._records.append(_view_record(subject))
            self._views[subject] = len(self._views)
        shape = subject.linear.shape
        link = _offsets_in(buffer, shape) if buffer else gf2.powers_below(prod(shape))
        return {"role": role, "view": self._views[subject], "link": link, "stored": stored}

    def add_scene(self, group: str, title: str, detail: str, **content: object) -> int:
        empty: Record = {"panels": [], "accesses": [], "ops": [], "attribute": "", "note": ""}
        self.scenes.append({"group": group, "title": title, "detail": detail, **empty, **content})
        return len(self.scenes) - 1

    def add_layout(self, subject: Subject, **content: object) -> None:
        panels = [self.panel("Tensor", subject), self.panel("Storage", subject, stored=True)]
        content = {"attribute": str(subject.layout or ""), "panels": panels, **content}
        self.add_scene("Layouts", subject.title, format_shape(subject.linear.shape), **content)

    def render(self, title: str, target: Target | None, report: Record | None) -> str:
        data = {
            "title": title,
            "target": target and target.name,
            "fills": palette.FILLS,
            "inks": palette.INKS,
            "views": self._records,
            "scenes": self.scenes,
            "report": report,
        }
        parts = {
            "title": escape(title),
            "style": _asset("page.css"),
            # With no "<" in it, nothing from the user's file can end the script element.
            "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
            "script": "\n".join(map(_asset, _SCRIPTS)),
        }
        return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _asset("page.html"))


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _view_record(subject: Subject) -> Record:
    grid, linear = Grid(subject), subject.linear
    noun, span, _ = grid.colour_scheme
    return {
        "name": subject.title,
        "space": subject.space,
        "shape": linear.shape,
        "columns": grid.columns,
        "inputs": {name: linear.columns(name) for name in linear.inputs},
        "padding": subject.padding,
        "bits": subject.element_bits,
        "banks": subject.banks,
        "facts": subject.facts(),
        "colour": {"noun": noun, "span": span, "checker": grid.checker_lanes},
        "legend": grid.legend(),
    }


def _offsets_in(buffer: LinearLayout, shape: Sequence[int]) -> list[int]:
    """For each bit of a row-major index into `shape`: its offset, with the CTA above that."""
    by_axis = zip(buffer.pseudoinvert().bases.values(), shape, strict=True)
    size = buffer.inputs["offset"]
    steps = [steps[: gf2.log2(length)] for steps, length in by_axis]
    return [offset + size * sum(block) for axis in reversed(steps) for offset, *block in axis]


def _access_data(access: SharedAccess, label: str, panel: int | None) -> Record:
    return access_record(access) | {
        "label": label,
        "panel": panel,
        "banks": access.rule.banks,
        "groups": [phase.lanes for phase in access.phases()],
        "run_bits": access.run_bits,
        "element_bits": access.element_bits,
        "lanes": access.lanes,
        "repeats": access.repeats,
        "warps": access.warps,
        "padding": access.padding,
    }


def layout_page(subject: Subject) -> str:
    page = _Page()
    page.add_layout(subject)
    return page.render(subject.heading, None, None)


def access_page(
    registers: Subject, shared: Subject, accesses: Sequence[SharedAccess], target: Target
) -> str:
    """A register layout and a buffer, linked, with the bank view of these accesses."""
    page = _Page()
    panels = [
        page.panel("Registers", registers, shared.linear),
        page.panel("Shared memory", shared, shared.linear),
    ]
    data = [_access_data(access, "store" if access.is_store else "load", 0) for access in accesses]
    detail = format_shape(registers.linear.shape)
    page.add_scene("Buffers", shared.title, detail, panels=panels, accesses=data)
    page.add_layout(registers)
    page.add_layout(shared)
    return page.render(f"{registers.title} and {shared.title}", target, None)


def conversion_page(source: Subject, result: Subject, cost: str) -> str:
    page = _Page()
    _add_conversion(page, source, result, cost, [])
    page.add_layout(source)
    page.add_layout(result)
    return page.render(f"{source.title} to {result.title}", None, None)


def _add_conversion(
    page: _Page, source: Subject, result: Subject, cost: str, ops: list[Record]
) -> int:
    panels = [page.panel("From", source), page.panel("To", result)]
    detail = f"{format_shape(result.linear.shape)}, {cost}"
    return page.add_scene(
        "Conversions", f"{source.title} → {result.title}", detail, panels=panels, ops=ops
    )


def module_page(report: ModuleReport) -> str:
    page, record = _Page(), report.to_json()
    _add_buffers(page, report, record["shared_accesses"])
    _add_conversions(page, report, record["conversions"])
    for entry in report.entries:
        content = {"attribute": str(entry.attribute), "ops": _op_records(report, list(entry.ops))}
        try:
            page.add_layout(_drawable(entry), **content)
        except LayoutError as error:
            note = error.diagnostic.message
            page.add_scene("Layouts", entry.name, format_shape(entry.shape), note=note, **content)
    del record["layouts"]
    kernels = [function.name for function in report.module.functions if function.is_public]
    title = kernels[0] if len(kernels) == 1 else os.path.basename(report.module.filename)
    return page.render(title, report.target, record)


def _drawable(entry: Entry) -> Subject:
    if entry.subject is None:
        raise LayoutError(entry.error or "")
    return entry.subject


def _op_records(report: ModuleReport, ops: list[Operation]) -> list[Record]:
    return [{"line": op.line, "text": report.text_of(op)} for op in ops]


def _add_conversions(page: _Page, report: ModuleReport, records: list[Record]) -> None:
    groups: dict[tuple[Entry, Entry], list[tuple[Operation, Record]]] = {}
    for (op, cost, _), record in zip(report.conversions, records, strict=True):
        if cost:
            pair = report.entry(op.operands[0].type), report.entry(op.result.type)
            groups.setdefault(pair, []).append((op, record))
    for (source, result), members in groups.items():
        ops = _op_records(report, [op for op, _ in members])
        try:
            cost_words = members[0][1]["cost"]
            scene = _add_conversion(page, _drawable(source), _drawable(result), cost_words, ops)
        except LayoutError:
            continue
        for _, record in members:
            record["scene"] = scene


def _add_buffers(page: _Page, report: ModuleReport, records: list[Record]) -> None:
    roots = {
        view: buffer.views[0] for buffer in shared_buffers(report.module) for view in buffer.views
    }
    groups: dict[Value, list[tuple[BufferAccess, Record]]] = {}
    for use, record in zip(report.shared, records, strict=True):
        if use.access:
            groups.setdefault(roots.get(use.buffer, use.buffer), []).append((use, record))
    for root, members in groups.items():
        try:
            _add_buffer(page, report, root, members)
        except LayoutError:
            continue  # Too large to draw. The tables still list its accesses.


def _add_buffer(
    page: _Page, report: ModuleReport, root: Value, members: list[tuple[BufferAccess, Record]]
) -> None:
    """Its stores' layouts, the buffer, and its loads' layouts, with each distinct access once."""
    entry = report.entry(root.type)
    shared = _drawable(entry)
    distinct: dict[object, list[tuple[BufferAccess, Record]]] = {}
    for use, record in sorted(members, key=lambda member: not member[1]["is_store"]):
        key = use.access, use.tensor and report.entry(use.tensor.type)
        distinct.setdefault(key, []).append((use, record))
    origin = root.op or members[0][0].op
    centre = page.panel("Shared memory", shared, shared.linear)
    panels, accesses = [], []
    for (use, _), *_ in (groups := list(distinct.values())):
        assert use.access is not None
        if not use.access.is_store and centre not in panels:
            panels.append(centre)
        if use.tensor:
            held, view = (_drawable(report.entry(v.type)) for v in (use.tensor, use.buffer))
            panels.append(page.panel(_role(use.access, held), held, view.linear))
        label = use.op.name.partition(".")[2]
        accesses.append(_access_data(use.access, label, len(panels) - 1 if use.tensor else None))
    scene = page.add_scene(
        "Buffers",
        entry.name,
        f"{format_shape(entry.shape)} {root.type.scalar}, line {origin.line}",
        panels=panels if centre in panels else [*panels, centre],
        accesses=accesses,
        attribute=str(entry.attribute),
        ops=_op_records(report, [use.op for use, _ in members]),
    )
    for index, group in enumerate(groups):
        for _, record in group:
            record.update(scene=scene, access=index)


def _role(access: SharedAccess, held: Subject) -> str:
    if access.is_store:
        return "Stored from"
    return "Dot operand" if held.layout and held.layout.kind == "dot_op" else "Loaded into"
