"""What the IR says about each line of Python, as short phrases that can be counted."""

from __future__ import annotations

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from tritonir.analysis.performance.bank_conflicts import is_shared, shared_accesses
from tritonir.analysis.performance.coalescing import global_accesses
from tritonir.analysis.performance.conversions import layout_conversions
from tritonir.analysis.performance.matrix_instructions import DOTS, accumulator_of
from tritonir.checks.wording import user_position
from tritonir.diagnostics.findings import SourcePosition
from tritonir.dialects import access_of
from tritonir.differences.meaning import attributes_of
from tritonir.ir import Module, Operation, Type, Value
from tritonir.layouts import Conversion, LayoutError, layout_of
from tritonir.targets import target_of

LOOPS = ("scf.for", "scf.while")
USUAL_TRIPS = 16
_CONVERSION_WEIGHTS = {Conversion.FREE: 1, Conversion.WARP: 8}
_UNWRITTEN = ("arith.constant", "tt.func", "tt.return", "scf.yield")
_SIGNATURE = ("function_type", "arg_attrs", "sym_visibility")
_SYNCHRONISING = re.compile("async|barrier|wait|commit")


class Line(NamedTuple):
    """A file goes by its last name, since two installations have different folders."""

    file: str
    number: int

    @classmethod
    def of(cls, position: SourcePosition | None) -> Line:
        return cls(_last_name(position.file), position.line) if position else NOWHERE


NOWHERE = Line("", 0)


@lru_cache(maxsize=256)
def _last_name(file: str) -> str:
    return PurePath(file).name


class Fact(NamedTuple):
    """`weight` is a rough cost in instructions, times the trips of the loops around it."""

    topic: str
    text: str
    weight: int


class Facts:
    """Without `by_line`, all is put on one line that is nowhere."""

    def __init__(self, module: Module, *, by_line: bool) -> None:
        self.on: dict[Line, Counter[Fact]] = defaultdict(Counter)
        self.kinds: dict[Line, list[str]] = defaultdict(list)
        self.variables: dict[Line, set[str]] = defaultdict(set)
        self.ir_lines: dict[Line, list[int]] = defaultdict(list)
        self.positions: dict[Line, SourcePosition] = {}
        self.loops: dict[Operation, set[Line]] = defaultdict(set)
        self._origins: dict[str, _Origin] = {}
        self._places: dict[Operation, tuple[Line, int]] = {}
        for function in module.functions:
            self._visit(function.op, None, 0, by_line)
        described = {op for op, *_ in self._note_all(_costs(module))}
        self._note_all(_settings(module))
        self._note_all(_pipelining(self._places))
        self._note_all(each for op in self._places for each in _layouts(op))
        plain = (op for op in self._places if op.name not in _UNWRITTEN)
        self._note_all((op, *_described(op), 1) for op in plain if op not in described)

    def line_of(self, op: Operation) -> Line:
        return self._places.get(op, (NOWHERE,))[0]

    def _visit(self, op: Operation, loop: Operation | None, depth: int, by_line: bool) -> None:
        position, variable = self._origin_of(op) if by_line else (None, None)
        line = Line.of(position)
        self._places[op] = line, depth
        if op.line and op.name != "arith.constant":
            self.ir_lines[line].append(op.line)
        if position:
            self.positions.setdefault(line, position)
        if kind := _kind(op):
            self.kinds[line].append(kind)
            self.variables[line].update([variable] if variable else ())
        if op.name in LOOPS:
            loop, depth = op, depth + 1
        if loop:
            self.loops[loop].add(line)
        for inner in (each for region in op.regions for block in region.blocks for each in block):
            self._visit(inner, loop, depth, by_line)

    def _origin_of(self, op: Operation) -> _Origin:
        """Most ops share a location with others. One with no position takes its parent's."""
        if op.loc is None:
            return user_position(op), None
        if op.loc.text in self._origins:
            return self._origins[op.loc.text]
        origin = user_position(op), op.loc.name
        if op.loc.position:
            self._origins[op.loc.text] = origin
        return origin

    def _note_all(self, notes: Iterator[_Note]) -> list[_Note]:
        listed = list(notes)
        for op, topic, text, cost in listed:
            line, depth = self._places[op]
            where = f", {'in a loop' if depth == 1 else f'{depth} loops deep'}" if depth else ""
            self.on[line][Fact(topic, text + where, cost * USUAL_TRIPS**depth)] += 1
        return listed


_Origin = tuple[SourcePosition | None, str | None]
_Note = tuple[Operation, str, str, int]


def _kind(op: Operation) -> str | None:
    """What the Python asked for, however it was lowered."""
    if access := access_of(op):
        return "store" if access.writes else "load"
    if op.name in DOTS:
        return "dot"
    is_written = op.name.startswith(("arith.", "math.", "scf.", "tt."))
    return op.name if is_written and op.name not in _UNWRITTEN else None


def _shape(type_: Type) -> str:
    return "x".join(map(str, (*type_.shape, type_.scalar)))


@lru_cache(maxsize=4096)
def _layout(type_: Type) -> str:
    with contextlib.suppress(LayoutError):
        return re.sub(r"#\w+\.|[{}]", "", str(layout_of(type_))).replace(" = ", "=")
    return str(type_.encoding)


def _flags(op: Operation) -> str:
    shown = [f"{name}={str(each).partition(' : ')[0]}" for name, each in attributes_of(op).items()]
    return f" {{{', '.join(shown)}}}" if shown else ""


def _costs(module: Module) -> Iterator[_Note]:
    for access in global_accesses(module):
        op, count = access.op, access.instructions
        masked = ", masked" * ("mask" in op.operand_names)
        text = f"{op.name}{_flags(op)} as {count} x {access.vector_bits} bits{masked}"
        yield op, "access", text, 4 * count
    for op, cost, _ in layout_conversions(module):
        how = f" {cost}" if cost else ""
        text = f"{_shape(op.result.type)}{how}".replace(" free", " within each thread")
        yield op, "conversion", text, _CONVERSION_WEIGHTS.get(cost, 32) if cost else 32
    for op, view, _, use, _ in shared_accesses(module) if target_of(module) else ():
        if use:
            conflict = f", {use.ways}-way conflict" * (use.ways > 1)
            verb = "write" if use.is_store else "read"
            text = f"{verb} {_shape(view.type)} as {use.instructions} x {use.vector_bits} bits"
            yield op, "shared memory", text + conflict, use.instructions * use.ways


def _settings(module: Module) -> Iterator[_Note]:
    kernel = module.kernel
    for name, attribute in attributes_of(module.op).items() if module.op else ():
        text = f"{name} = {attribute}".partition(" : ")[0].removesuffix(" = unit")
        yield kernel.op, "settings", text, 64
    for name in sorted(attributes_of(kernel.op).keys() - _SIGNATURE):
        yield kernel.op, "settings", f"{name} = {kernel.op.attributes[name]}", 1
    for value in kernel.arguments:
        marks = kernel.argument_attributes(value.index).items()
        facts = "".join(f", {name} = {number}" for name, number in sorted(marks))
        yield kernel.op, "settings", f"argument {value.index} is {value.type}{facts}", 4


def _pipelining(places: dict[Operation, tuple[Line, int]]) -> Iterator[_Note]:
    """A pipeliner leaves copies of a loop's load ahead of the loop, with the same position."""
    loads: dict[tuple[SourcePosition, ...], list[Operation]] = defaultdict(list)
    for op in places:
        if (access := access_of(op)) and access.reads and op.loc:
            loads[tuple(op.loc.positions)].append(op)
        if op.name == "ttg.local_alloc" and is_shared(op.result.type):
            yield op, "shared memory", f"a buffer of {_shape(op.result.type)}", 8
    for copies in (copies for position, copies in loads.items() if position):
        deepest = max(copies, key=lambda op: places[op][1])
        if ahead := sum(places[op][1] < places[deepest][1] for op in copies):
            yield deepest, "pipelining", f"loaded {ahead} trip{'s' * (ahead > 1)} ahead", 8


def _layouts(op: Operation) -> Iterator[_Note]:
    """Only where a layout is chosen. Other ops take theirs from these."""
    value: Value | None = None
    if op.name in DOTS:
        value = accumulator_of(op)
    elif access := access_of(op):
        value = access.offsets or access.address
    elif op.name in ("tt.reduce", "tt.scan"):
        value = op.operands[0]
    elif op.name in ("ttg.local_alloc", "ttg.local_load", "ttg.convert_layout"):
        value = op.results[0]
    if value and value.type.encoding:
        yield op, "layout", f"{_kind(op) or op.name}: {_layout(value.type)}", 4


def _described(op: Operation) -> tuple[str, str]:
    """The topic, and a phrase with the op's type and constant operands."""
    typed = op.results if op.results and op.name not in LOOPS else ()
    makers = (value.op for value in op.operands)
    values = (each.attr("value") for each in makers if each and each.name == "arith.constant")
    constants = [each[0] if isinstance(each, tuple) and len(each) == 1 else each for each in values]
    text = op.name + _flags(op) + "".join(f" {_shape(value.type)}" for value in typed[:1])
    if constants:
        text += f" with {', '.join(f'{number!s:.24}' for number in constants)}"
    return "pipelining" if _SYNCHRONISING.search(op.name) else "ops", text
