"""One module on a page: what is slow, its operations, and a scene for each buffer and layout."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tritonir.analysis.performance.bank_conflicts import BufferAccess
from tritonir.analysis.performance.buffers import shared_buffers
from tritonir.analysis.performance.exchanges import Exchange
from tritonir.checks import report as checks
from tritonir.checks.performance.costs import USUAL_TRIPS
from tritonir.checks.wording import counted
from tritonir.dialects import access_of
from tritonir.dialects.flow import Flow
from tritonir.ir import Operation, Type, Value
from tritonir.layouts import LayoutError, LinearLayout, SharedAccess
from tritonir.layouts.linear import format_shape, unpack
from tritonir.view import cards, operations, parts
from tritonir.view.frame import Site
from tritonir.view.parts import Child, Html, tag
from tritonir.view.report import Entry, ModuleReport, Record, access_record, exchange_record
from tritonir.view.scenes import Scenes, access_data
from tritonir.view.subject import Subject

_MOST_OPS_OPEN = 12
_HOW_RANKED = (
    "Ranked as tritonir-check ranks them: by the cycles that a warp loses, over all runs of the op."
    f" A loop of unknown length counts as {USUAL_TRIPS} trips. These are estimates, for ranking."
)


class KernelSite:
    """`prefix` starts the name of each view, for a page that has several kernels."""

    def __init__(self, report: ModuleReport, scenes: Scenes, prefix: str = "") -> None:
        self._report, self._scenes, self._prefix = report, scenes, prefix
        self._views: dict[str, Html] = {}
        self._links: dict[str, list[tuple[float, Html]]] = defaultdict(list)
        self._pictures: dict[Operation, str] = {}
        self._ops = {(op.line, op.column): op for op in report.module.walk()}
        self._listed = operations.listed_ops(report)
        self._add_buffers()
        self._add_exchanges()
        self._add_layouts()

    def site(self, back: Child = None) -> Site:
        report, name = self._report, self._prefix + "operations"
        first = {
            self._prefix + "slow": self._slow_view(),
            name: operations.operations_view(report, name, self._pictures),
        }
        details = (
            parts.badge(report.target.name) if report.target else None,
            tag("span.muted", report.module.filename),
        )
        return Site(report.title, details, [back, *self._nav()], first | self._views)

    def card(self, entry: checks.Entry, costliest: float) -> Html:
        """With its remedy, and links to its op."""
        place = entry.finding.diagnostic
        op = self._ops.get((place.line, place.column))
        if op is None:
            return cards.finding_card(entry, costliest)
        remedy = next(
            (
                each
                for each in self._report.remedies
                if entry.finding.rule == "bank-conflict" and op in each.accesses
            ),
            None,
        )
        links = op in self._pictures and (
            tag("a.button", "View its layouts", href=self._pictures[op]),
            tag("a.button", f"IR line {op.line}", href=self._row_of(op)),
        )
        return cards.finding_card(entry, costliest, self._report.place(op), remedy, links)

    def _row_of(self, op: Operation) -> str:
        return parts.address(view=self._prefix + "operations", op=op.line)

    def _slow_view(self) -> Html:
        ranking = self._report.ranking
        costliest = max((entry.finding.cost for entry in ranking.entries), default=0)
        problem = ranking.problem and tag("p.card.bad", f"Not all rules ran: {ranking.problem}.")
        if ranking.entries:
            found = [self.card(entry, costliest) for entry in ranking.entries]
            return parts.joined(parts.heading("What is slow", _HOW_RANKED), problem, found)
        count = len(self._listed)
        href = parts.address(view=self._prefix + "operations")
        rest = (
            tag("a", f"See the cycles of its {counted(count, 'operation')}.", href=href)
            if count
            else operations.why_empty(self._report)
        )
        verdict = tag("b.good", "No rule finds anything slow. ") if count and not problem else None
        return parts.joined(parts.heading("What is slow"), problem, tag("p.card", verdict, rest))

    def _nav(self) -> Iterator[Html]:
        report = self._report
        found, count = len(report.ranking.entries), len(self._listed)
        slow, table = (self._prefix + name for name in ("slow", "operations"))
        mark = parts.badge(f"{found}", "bad" if found else "good")
        yield parts.nav_link(parts.address(view=slow), tag("b", "What is slow"), None, mark)
        mark = parts.badge(f"{count}")
        yield parts.nav_link(parts.address(view=table), tag("b", "Operations"), None, mark)
        if counts := Counter(verdict.status for verdict in report.verdicts.values()):
            words = ", ".join(f"{n} {status}" for status, n in counts.items() if status != "left")
            mark = parts.badge(f"{counts['left']} left", "bad" if counts["left"] else "good")
            href = parts.address(view=table, show="global")
            yield parts.nav_link(href, tag("b", "Buffer ops"), words, mark)
        for group in ("Buffers", "Conversions", "Reductions"):
            ranked = sorted(self._links[group], key=lambda link: -link[0])
            yield parts.nav_group(group, (link for _, link in ranked))
        slices = [link for _, link in self._links["Slices"]]
        summary = tag("summary", f"{len(slices)} slices and rows")
        folded = tag("details", summary, slices) if slices else None
        yield parts.nav_group("Layouts", [*(link for _, link in self._links["Layouts"]), folded])

    def _add_view(
        self, group: str, title: str, detail: str, ops: Sequence[Operation], *content: Child,
        attribute: object = None, mark: Child = None, cycles: int = 0,
    ) -> str:  # fmt: skip
        name = f"{self._prefix}{group.lower()[:-1]}-{len(self._links[group])}"
        code = tag("code.attribute", str(attribute)) if attribute else None
        heading = parts.heading(title, detail, code)
        self._views[name] = parts.joined(heading, content, self._op_list(ops))
        link = parts.nav_link(parts.address(view=name), tag("code", title), detail, mark)
        ranking = self._report.ranking
        weight = sum(ranking.cost(op) + cycles * ranking.runs(op) / 1e6 for op in ops)
        self._links[group].append((weight, link))
        return name

    def _op_list(self, ops: Sequence[Operation]) -> Html:
        def row(op: Operation) -> Html:
            verdict = self._report.verdicts.get(op)
            href = self._row_of(op) if op in self._listed else None
            mark = verdict and cards.verdict_badge(verdict)
            cell = cards.source_cell(self._report.place(op), href, mark)
            return tag("tr", tag("td.number.muted", f"{op.line}"), cell)

        summary = tag("summary", f"Used by {counted(len(ops), 'op')}")
        table = tag("table.rows", map(row, ops))
        return tag("details.card.ops", summary, table, open=len(ops) <= _MOST_OPS_OPEN)

    def _drawable(self, type_: Type) -> Subject:
        if type_.encoding is None:
            raise LayoutError("the tensor has no layout")
        entry = self._report.entry(type_)
        if entry.subject is None:
            raise LayoutError(entry.error or "")
        return entry.subject

    def _add_layouts(self) -> None:
        names: dict[Entry, str] = {}
        for entry in self._report.entries:
            try:
                if entry.subject is None:
                    raise LayoutError(entry.error or "")
                stage = self._scenes.layout_stage(entry.subject)
            except LayoutError as error:
                stage = tag("p.card.bad", error.diagnostic.message)
            # Slices, and the single rows and columns made from them, are many and seldom wanted.
            is_slice = entry.name.startswith("slice ") or (
                len(entry.shape) == 2 and 1 in entry.shape
            )
            group, shape = "Slices" if is_slice else "Layouts", format_shape(entry.shape)
            names[entry] = self._add_view(
                group, entry.name, shape, list(entry.ops), stage, attribute=entry.attribute
            )
        for op in self._listed:
            if type_ := next((v.type for v in op.operands if v.type.encoding), None):
                self._pictures.setdefault(op, parts.address(view=names[self._report.entry(type_)]))

    def _add_exchanges(self) -> None:
        groups: dict[object, list[Exchange]] = defaultdict(list)
        conversions = [
            Exchange(op, note="there is no target") for op, *_ in self._report.conversions
        ]
        for exchange in self._report.exchanges.values() or conversions:
            op = exchange.op
            groups[op.name, op.attr("axis"), *(v.type for v in (*op.operands, *op.results))].append(
                exchange
            )
        for members in groups.values():
            with suppress(LayoutError):  # Too large to draw. The table still lists it.
                self._add_exchange(members[0], [exchange.op for exchange in members])

    def _add_exchange(self, exchange: Exchange, ops: list[Operation]) -> None:
        op, scenes = exchange.op, self._scenes
        source, scratch = self._drawable(op.operands[0].type), _scratch_subject(exchange)
        buffer, shape = scratch and scratch.linear, format_shape(source.linear.shape)
        if op.name == "tt.reduce":
            group, title = "Reductions", f"axis {op.attr('axis')} of {source.title}"
            panels = [scenes.panel("Reduced", source)]
        else:
            result = self._drawable(op.result.type)
            group, title = "Conversions", f"{source.title} → {result.title}"
            panels = [scenes.panel("From", source, buffer), scenes.panel("To", result, buffer)]
            if scratch:
                scratch = scratch.for_target(self._report.target)
                panels.insert(1, scenes.panel("Shared memory", scratch, buffer))
        accesses = [
            access_data(access, label, (0 if access.is_store else 2) if scratch else None)
            for label, access in dict.fromkeys(step[:2] for step in exchange.steps)
        ]
        rounds = exchange.scratch.rounds if exchange.scratch else 1
        verdict = tag(
            "section.card.verdict",
            tag("p", operations.exchange_words(exchange_record(exchange))),
            rounds > 1 and tag("p.muted", f"It takes {rounds} rounds, which use the same memory."),
            self._fixes(ops),
        )
        cycles = "" if exchange.note else f", {counted(exchange.cycles, 'cycle')}"
        mark = parts.conflict_badge(exchange.ways) if exchange.ways > 1 else None
        stage = scenes.stage(panels, accesses)
        name = self._add_view(
            group, title, shape + cycles, ops, verdict, stage, mark=mark, cycles=exchange.cycles
        )
        self._pictures |= dict.fromkeys(ops, parts.address(view=name))

    def _fixes(self, ops: Sequence[Operation]) -> Iterator[Html]:
        found = (finding for op in ops for finding in self._report.ranking.findings.get(op, ()))
        for fix in dict.fromkeys(finding.fix for finding in found if finding.fix):
            yield tag("p", tag("b", "Fix: "), parts.prose(fix))

    def _add_buffers(self) -> None:
        buffers = shared_buffers(self._report.module)
        roots = {view: buffer.views[0] for buffer in buffers for view in buffer.views}
        groups: dict[Value, list[BufferAccess]] = defaultdict(list)
        for use in self._report.shared:
            groups[roots.get(use.buffer, use.buffer)].append(use)
        for root, uses in groups.items():
            with suppress(LayoutError):  # Too large to draw. The table still lists its accesses.
                self._add_buffer(root, uses)

    def _add_buffer(self, root: Value, uses: list[BufferAccess]) -> None:
        report, entry = self._report, self._report.entry(root.type)
        distinct: dict[tuple[SharedAccess, Entry | None], list[BufferAccess]] = defaultdict(list)
        for use in sorted(uses, key=lambda use: not (use.access and use.access.is_store)):
            if use.access:
                held = report.entry(use.tensor.type) if use.tensor else None
                distinct[use.access, held].append(use)
        if not distinct:
            return
        labelled = [(group[0].op.name.partition(".")[2], key[0]) for key, group in distinct.items()]
        worst = max((access for _, access in labelled), key=lambda access: access.ways)
        remedy = next((each for each in report.remedies if each.buffer is root), None)
        no_remedy = worst.ways > 1 and tag("p", "No other swizzle is known to take fewer cycles.")
        verdict = tag(
            "section.card.verdict",
            access_verdicts(labelled),
            cards.remedy_block(remedy) if remedy else no_remedy,
        )
        stage = self._buffer_stage(root, [group[0] for group in distinct.values()])
        ops = sorted({use.op for use in uses} | _loads_behind(uses), key=lambda op: op.line or 0)
        source = report.place(uses[0].op if root.op is None else root.op)
        origin = source["source"] or {"file": "IR", "line": source["line"]}
        where = f"{os.path.basename(origin['file'])}:{origin['line']}"
        name = self._add_view(
            "Buffers",
            entry.name,
            f"{format_shape(entry.shape)} {root.type.scalar}, {where}",
            ops,
            verdict,
            stage,
            attribute=entry.attribute,
            mark=parts.conflict_badge(worst.ways, worst.assumed),
            cycles=worst.cycles,
        )
        self._pictures |= dict.fromkeys((use.op for use in uses), parts.address(view=name))
        for index, group in enumerate(distinct.values()):
            self._pictures |= {use.op: parts.address(view=name, access=index) for use in group}

    def _buffer_stage(self, root: Value, uses: Sequence[BufferAccess]) -> Html:
        """Its stores' layouts, the buffer, and its loads' layouts."""
        scenes, shared = self._scenes, self._drawable(root.type)
        centre = scenes.panel("Shared memory", shared, shared.linear)
        panels: list[Record] = []
        accesses = []
        for op, buffer, tensor, access, _ in uses:
            assert access is not None
            if not access.is_store and centre not in panels:
                panels.append(centre)
            if tensor:
                held, view = self._drawable(tensor.type), self._drawable(buffer.type)
                panels.append(scenes.panel(_role(access, held), held, view.linear))
            label = op.name.partition(".")[2]
            accesses.append(access_data(access, label, len(panels) - 1 if tensor else None))
        return scenes.stage(panels if centre in panels else [*panels, centre], accesses)


def access_verdicts(accesses: Iterable[tuple[str, SharedAccess]]) -> Iterator[Html]:
    """A line for each access that has a conflict, or one for all if none has."""
    records = [(label, access_record(access)) for label, access in accesses]
    for label, record in records:
        if record["ways"] > 1:
            conflict = tag("b.bad", f"{label} has a {record['ways']}-way conflict: ")
            yield tag("p", conflict, operations.cycles_of(record), ".")
    if all(record["ways"] == 1 for _, record in records):
        each = "; ".join(f"{label} {counted(r['cycles'], 'cycle')}" for label, r in records)
        yield tag("p", tag("b.good", "No conflicts: "), f"{each}.")
    if any(record["misaligned"] for _, record in records):
        yield tag("p.bad", operations.MISALIGNED)


def _loads_behind(uses: Sequence[BufferAccess]) -> set[Operation]:
    """The global loads whose values are stored, perhaps cast, turned or carried round a loop."""
    flow, loads, seen = Flow(), set(), set()
    values = [use.tensor for use in uses if use.tensor and use.tensor in use.op.operands]
    for value in values:
        if value in seen:
            continue
        seen.add(value)
        if channel := flow.channel(value):
            values += channel.incoming
        elif value.op and access_of(value.op):
            loads.add(value.op)
        elif value.op and len(value.op.operands) == 1:
            values += value.op.operands
    return loads


def _scratch_subject(exchange: Exchange) -> Subject | None:
    """None also where the tensor is split among CTAs, so that the scratch holds only a part."""
    shape, scratch = exchange.op.operands[0].type.shape, exchange.scratch
    if scratch is None:
        return None
    bases = [unpack(step, shape[::-1])[::-1] for step in scratch.elements]
    linear = LinearLayout({"offset": bases, "block": []}, shape)
    subject = Subject("Triton's own swizzle", None, linear, scratch.store.element_bits)
    return subject if linear.is_surjective else None


def _role(access: SharedAccess, held: Subject) -> str:
    if access.is_store:
        return "Stored from"
    return "Dot operand" if held.layout and held.layout.kind == "dot_op" else "Loaded into"
