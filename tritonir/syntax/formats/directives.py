"""Elements for the few pieces of syntax, without regions, that a format cannot spell out."""

from __future__ import annotations

from tritonir.ir import (
    ASYNC_TOKEN,
    DenseAttr,
    FloatAttr,
    IntAttr,
    StringAttr,
    SymbolAttr,
    Value,
    i1,
)
from tritonir.ir.types import VectorType
from tritonir.syntax.formats.draft import Draft
from tritonir.syntax.formats.elements import Element
from tritonir.syntax.formats.writer import OpWriter
from tritonir.syntax.text import numbers
from tritonir.syntax.text.scanner import ParseError
from tritonir.syntax.text.term_parser import read_attribute, read_result_types, read_type


class Constant(Element):
    """The value of `arith.constant`, whose type is the result's."""

    attributes = ("value",)

    def read(self, draft: Draft) -> None:
        start = draft.scanner.pos
        value = read_attribute(draft.scanner)
        if not isinstance(value, IntAttr | FloatAttr | DenseAttr):
            raise ParseError("expected a number or a dense constant", start)
        draft.add_attributes({"value": value})
        draft.types["result"] = [value.type]

    def write(self, out: OpWriter) -> None:
        out.text(out.term(out.attribute("value")))


class SelectTypes(Element):
    """The result's type, after the condition's unless that is i1."""

    def read(self, draft: Draft) -> None:
        s = draft.scanner
        first = read_type(s)
        condition, result = (first, read_type(s)) if s.accept(",") else (i1, first)
        draft.types.update(condition=[condition], result=[result])

    def write(self, out: OpWriter) -> None:
        condition = [value for value in out.group("condition") if value.type is not i1]
        out.text(out.types_of([*condition, *out.op.results]))


class ArrowTypes(Element):
    """` -> (types)`, if there are any."""

    def __init__(self, group: str) -> None:
        self.group = group

    def read(self, draft: Draft) -> None:
        if draft.scanner.accept("->"):
            draft.types[self.group] = read_result_types(draft.scanner)

    def write(self, out: OpWriter) -> None:
        if values := out.group(self.group):
            out.text(f" -> ({out.types_of(values)})")


class Symbol(Element):
    """A string attribute written as `@name`."""

    def __init__(self, name: str) -> None:
        self.attributes = (name,)

    def read(self, draft: Draft) -> None:
        draft.add_attributes({self.attributes[0]: StringAttr(draft.scanner.symbol())})

    def comes_next(self, draft: Draft) -> bool:
        return draft.scanner.at("@")

    def has_content(self, out: OpWriter) -> bool:
        return self.attributes[0] in out.attributes

    def write(self, out: OpWriter) -> None:
        out.text(str(SymbolAttr(out.attribute(self.attributes[0]).value)))


def _read_branch(draft: Draft, group: str) -> None:
    s = draft.scanner
    draft.read_successor()
    if s.accept("("):
        mentions = draft.read_values()
        s.expect(":")
        draft.uses.setdefault(group, []).extend(mentions)
        draft.types.setdefault(group, []).extend(draft.read_types_of(mentions))
        s.expect(")")


def _write_branch(out: OpWriter, index: int, values: list[Value]) -> None:
    out.successor(index)
    if values:
        out.text("(")
        out.values(values)
        out.text(f" : {out.types_of(values)})")


class Successor(Element):
    """`^block(%values : types)`."""

    def __init__(self, group: str, index: str) -> None:
        self.groups = (group,)
        self.index = int(index)

    def read(self, draft: Draft) -> None:
        _read_branch(draft, self.groups[0])

    def write(self, out: OpWriter) -> None:
        _write_branch(out, self.index, out.group(self.groups[0]))


class Cases(Element):
    """`default: ^a, 1: ^b` of `cf.switch`."""

    attributes = ("case_values",)

    def __init__(self, default: str, cases: str) -> None:
        self.groups = (default, cases)

    def read(self, draft: Draft) -> None:
        s, (flag,) = draft.scanner, draft.types["flag"]
        s.expect_word("default")
        s.expect(":")
        _read_branch(draft, self.groups[0])
        values = []
        while s.accept(","):
            values.append(numbers.typed(numbers.read_literal(s), flag))
            s.expect(":")
            _read_branch(draft, self.groups[1])
        if values:
            listed = DenseAttr(tuple(values), VectorType((len(values),), flag))
            draft.add_attributes({"case_values": listed})

    def write(self, out: OpWriter) -> None:
        cases = ["default", *(IntAttr(value).literal for value in out.op.attr("case_values", ()))]
        for index, case in enumerate(cases):
            out.text(f"{',' if index else ''}{out.new_line()}  {case}: ")
            _write_branch(out, index, out.op.successor_operands(index))
        out.text(out.new_line())


class Dependency(Element):
    """`[%token]` or `[]` after a tensor-memory operand. Either gives the op a token result."""

    def __init__(self, group: str) -> None:
        self.groups = (group,)

    def read(self, draft: Draft) -> None:
        if draft.scanner.accept("["):
            draft.types["token"] = [ASYNC_TOKEN]
            if not draft.scanner.at("]"):
                draft.uses[self.groups[0]] = [draft.read_value()]
            draft.scanner.expect("]")

    def write(self, out: OpWriter) -> None:
        if out.group("token") or out.group(self.groups[0]):
            out.text("[")
            out.values(out.group(self.groups[0]))
            out.text("]")


class Barriers(Element):
    """`, %barrier[%predicate]`, any number of times."""

    def __init__(self, barriers: str, predicates: str) -> None:
        self.groups = (barriers, predicates)

    def read(self, draft: Draft) -> None:
        s = draft.scanner
        while s.accept(","):
            for group, closer in zip(self.groups, "[]", strict=True):
                draft.uses.setdefault(group, []).append(draft.read_value())
                s.expect(closer)

    def write(self, out: OpWriter) -> None:
        for barrier, predicate in zip(*map(out.group, self.groups), strict=False):
            out.text(f", {out.name(barrier)}[{out.name(predicate)}]")
