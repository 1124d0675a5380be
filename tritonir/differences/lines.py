"""What differs on each line of Python, between two builds of one kernel."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from tritonir.diagnostics.findings import SourcePosition
from tritonir.differences.builds import Build
from tritonir.differences.facts import USUAL_TRIPS, Fact, Facts, Line
from tritonir.differences.listing import Listing, read_listing
from tritonir.differences.pairing import overlap
from tritonir.differences.statements import Statement, paired_statements
from tritonir.ir import Operation

TOPICS = (
    *("loop", "instructions", "access", "pipelining", "conversion"),
    *("shared memory", "layout", "settings", "ops"),
)
COUNTED_IN_FULL = TOPICS[:2]
_MOST_OPS_QUOTED = 16
_Key = TypeVar("_Key")
_LOCATION = re.compile(r" loc\((?:[^()]|\([^()]*\))*\)")


class Change(NamedTuple):
    """Counts the phrases that only one side has.

    For `loop` and `instructions` it counts all opcodes, of the whole loop or of the line.
    """

    topic: str
    before: dict[str, int]
    after: dict[str, int]


class LineChanges(NamedTuple):
    """A position is None where a side has none. `size` is an estimate, to rank lines by.

    `ir` has the first few ops of the line, for each side.
    """

    before: SourcePosition | None
    after: SourcePosition | None
    size: int
    changes: list[Change]
    ir: tuple[list[str], list[str]]


class _Side:
    def __init__(self, build: Build, *, by_line: bool, with_code: bool) -> None:
        self._module = build.module
        self.facts = Facts(build.module, by_line=by_line)
        listing = Listing([], [])
        if with_code and build.assembly:
            listing = read_listing(build.assembly, self.facts.positions)
        self.code = listing.by_line()
        self.loops: dict[Line, Counter[str]] = {}
        for loop, blocks in _matched_loops(self.facts, listing):
            opcodes = self.loops.setdefault(self.facts.line_of(loop), Counter())
            opcodes.update(opcode for _, opcode in listing.instructions(blocks))

    def quoted(self, numbers: list[int]) -> list[str]:
        texts = (self._module.source_line(number) or "" for number in numbers[:_MOST_OPS_QUOTED])
        more = len(numbers) - _MOST_OPS_QUOTED
        quoted = [_LOCATION.sub("", text).strip() for text in texts]
        return quoted + [f"... and {more:,} more"] * (more > 0)


def changed_lines(
    first: Build, second: Build, unlike: tuple[Operation, Operation] | None
) -> list[LineChanges]:
    """Largest first. `unlike` are the first ops at which the two modules part."""
    by_line = first.has_positions and second.has_positions
    with_code = bool(first.assembly and second.assembly)
    old, new = (_Side(build, by_line=by_line, with_code=with_code) for build in (first, second))
    found = [_in_statement(old, new, each) for each in paired_statements(old.facts, new.facts)]
    topics = {change.topic for each in found for change in each.changes}
    if unlike and topics.issubset(COUNTED_IN_FULL):
        found.append(_where_they_part(old, new, unlike))
    return sorted((each for each in found if each.changes), key=lambda each: -each.size)


def _where_they_part(old: _Side, new: _Side, ops: tuple[Operation, Operation]) -> LineChanges:
    """For a change that no phrase shows, such as two operands that have changed places."""
    ir = old.quoted([ops[0].line]), new.quoted([ops[1].line])
    phrases, positions = [], []
    for side, op, (text,) in zip((old, new), ops, ir, strict=True):
        types = ", ".join(str(result.type) for result in op.results)
        shown = f"{op.name} gives {types}" if ir[0] == ir[1] and types else text
        phrases.append({f"line {op.line} of the IR: {shown:.300}": 1})
        positions.append(side.facts.positions.get(side.facts.line_of(op)))
    return LineChanges(positions[0], positions[1], 1, [Change("first unlike", *phrases)], ir)


def _matched_loops(facts: Facts, listing: Listing) -> Iterator[tuple[Operation, set[int]]]:
    """Each loop of the IR gets the machine's loop whose own lines are most like its own."""
    candidates = []
    for number, blocks in enumerate(listing.loops):
        own = blocks.difference(*(inner for inner in listing.loops if inner < blocks))
        lines = {line for line, _ in listing.instructions(own)}
        for index, (loop, wanted) in enumerate(facts.loops.items()):
            candidates.append((-overlap(lines, wanted), -len(blocks), index, number, loop))
    taken: set[int | Operation] = set()
    for unlikeness, _, _, number, loop in sorted(candidates):
        if unlikeness and not taken & {number, loop}:
            taken |= {number, loop}
            yield loop, listing.loops[number]


def _in_statement(old: _Side, new: _Side, statement: Statement) -> LineChanges:
    facts, code, loops, positions, ir = [], [], [], [], []
    for side, lines in zip((old, new), statement, strict=True):
        facts.append(_total(side.facts.on, lines))
        code.append(_total(side.code, lines))
        loops.append(_total(side.loops, lines))
        positions.append(side.facts.positions.get(lines[0]) if lines else None)
        ir.append(sorted(number for line in lines for number in side.facts.ir_lines[line]))
    lost, gained = facts[0] - facts[1], facts[1] - facts[0]
    changes = [
        Change("loop", dict(loops[0]), dict(loops[1])),
        Change("instructions", *map(_opcodes, code)),
        *(Change(topic, _phrases(lost, topic), _phrases(gained, topic)) for topic in TOPICS[2:]),
    ]
    size = max(sum(fact.weight * count for fact, count in each.items()) for each in (lost, gained))
    if old.code:
        weights = [sum(n * USUAL_TRIPS**depth for (_, depth), n in each.items()) for each in code]
        in_loop = USUAL_TRIPS * abs(loops[0].total() - loops[1].total())
        size = max(abs(weights[0] - weights[1]), in_loop) + size // USUAL_TRIPS
    differing = [change for change in changes if change.before != change.after]
    quoted = (old.quoted(ir[0]), new.quoted(ir[1])) if differing else ([], [])
    return LineChanges(positions[0], positions[1], size, differing, quoted)


def _total(counts: Mapping[Line, Counter[_Key]], lines: list[Line]) -> Counter[_Key]:
    return sum((counts[line] for line in lines if line in counts), Counter())


def _phrases(facts: Counter[Fact], topic: str) -> dict[str, int]:
    return {fact.text: count for fact, count in facts.items() if fact.topic == topic}


def _opcodes(code: Counter[tuple[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for (opcode, _), count in code.items():
        total[opcode] += count
    return dict(total)
