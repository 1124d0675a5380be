"""The pieces that a format is made of. Each reads its part of an op's text, and writes it."""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.dialects.enums import ENUMS
from tritonir.dialects.table import AttributeSpec, Group
from tritonir.dialects.type_rules import QUALIFIERS
from tritonir.ir import (
    Attribute,
    DenseArrayAttr,
    IntAttr,
    KeywordAttr,
    StringAttr,
    SymbolAttr,
    UnitAttr,
    i1,
    i16,
    i32,
    i64,
)
from tritonir.syntax.formats.draft import Draft
from tritonir.syntax.formats.writer import OpWriter
from tritonir.syntax.text import numbers
from tritonir.syntax.text.scanner import WORD, ParseError, Scanner
from tritonir.syntax.text.term_parser import (
    read_attribute,
    read_dictionary,
    read_short_type,
    read_signature,
    read_type,
    read_types,
)

_INTEGERS = {"i16": i16, "i32": i32, "bool": i1}
_INTEGER_LISTS = {"ints": i32, "longs": i64}


class Element:
    """`groups` and `attributes` name the operands and attributes that it spells."""

    groups: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()

    def read(self, draft: Draft) -> None:
        raise NotImplementedError

    def write(self, out: OpWriter) -> None:
        raise NotImplementedError

    def comes_next(self, draft: Draft) -> bool:
        """For the start of an optional part: whether the text has it."""
        return True

    def has_content(self, out: OpWriter) -> bool:
        """For the inside of an optional part: whether the op has what it would write."""
        return False


class Literal(Element):
    def __init__(self, text: str, tokens: Sequence[str]) -> None:
        self.text = text
        self.tokens = [(token, bool(WORD.match(token))) for token in tokens]

    def read(self, draft: Draft) -> None:
        for token, is_word in self.tokens:
            if is_word:
                draft.scanner.expect_word(token)
            else:
                draft.scanner.expect(token)

    def skip(self, s: Scanner) -> bool:
        return all(s.accept_word(token) if word else s.accept(token) for token, word in self.tokens)

    def write(self, out: OpWriter) -> None:
        out.text(self.text)


class Operands(Element):
    def __init__(self, group: Group) -> None:
        self.group = group
        self.groups = (group.name,)

    def read(self, draft: Draft) -> None:
        if self.group.arity != "*":
            draft.uses[self.group.name] = [draft.read_value()]
        elif draft.at_value():
            draft.uses[self.group.name] = draft.read_values()

    def comes_next(self, draft: Draft) -> bool:
        return draft.at_value()

    def has_content(self, out: OpWriter) -> bool:
        return bool(out.group(self.group.name))

    def write(self, out: OpWriter) -> None:
        out.values(out.group(self.group.name))


class Types(Element):
    """The types of a group. In the short form a type leaves out its name, as in `<f16>`."""

    def __init__(self, group: Group, *, of_operands: bool, short: bool) -> None:
        self.group = group
        self.of_operands = of_operands
        self.qualifier = QUALIFIERS[group.kind or ""] if short else ""

    def read(self, draft: Draft) -> None:
        s, name = draft.scanner, self.group.name
        if self.qualifier:
            draft.types[name] = [read_short_type(s, self.qualifier)]
        elif self.of_operands and self.group.arity:
            draft.types[name] = draft.read_types_of(draft.uses.get(name, []))
        else:
            draft.types[name] = read_types(s) if self.group.arity == "*" else [read_type(s)]

    def comes_next(self, draft: Draft) -> bool:
        return self.group.name in draft.uses if self.of_operands else not draft.scanner.at("}")

    def has_content(self, out: OpWriter) -> bool:
        return bool(out.group(self.group.name))

    def write(self, out: OpWriter) -> None:
        out.text(out.types_of(out.group(self.group.name)).removeprefix(self.qualifier))


class OwnAttribute(Element):
    """An attribute written without its name and type. `as_number` writes an enum as a number."""

    def __init__(self, own: AttributeSpec, *, as_number: bool = False) -> None:
        self.own = own
        self.attributes = (own.name,)
        self.enum = ENUMS.get(own.kind)
        self.as_number = as_number

    def read(self, draft: Draft) -> None:
        draft.add_attributes({self.own.name: self._read_value(draft.scanner)})

    def _read_value(self, s: Scanner) -> Attribute:
        kind = self.own.kind
        if self.as_number or kind in _INTEGERS:
            return numbers.typed(numbers.read_literal(s), _INTEGERS.get(kind, i32))
        if self.enum:
            flags = [self._read_keyword(s)]
            while self.enum.separator and s.accept(self.enum.separator.strip()):
                flags.append(self._read_keyword(s))
            return KeywordAttr(self.enum.separator.join(flags))
        if kind in _INTEGER_LISTS:
            items = [] if s.at("]") else [s.integer()]
            while s.accept(","):
                items.append(s.integer())
            return DenseArrayAttr(tuple(items), _INTEGER_LISTS[kind])
        if kind == "str":
            return StringAttr(s.string())
        return SymbolAttr(s.symbol()) if kind == "symbol" else read_attribute(s)

    def _read_keyword(self, s: Scanner) -> str:
        cases = self.enum.numbers if self.enum else {}
        start = s.pos
        keyword = s.string() if s.at('"') else s.peek_word()
        if keyword not in cases:
            raise ParseError(f"expected one of {', '.join(cases)}", start)
        if s.pos == start:
            s.accept(keyword)
        return keyword

    def comes_next(self, draft: Draft) -> bool:
        return not self.enum or draft.scanner.peek_word() in self.enum.numbers

    def has_content(self, out: OpWriter) -> bool:
        return self.own.name in out.attributes

    def write(self, out: OpWriter) -> None:
        attribute = out.attribute(self.own.name)
        if self.enum and self.as_number:
            out.text(str(self.enum.number(attribute.value)))
        elif isinstance(attribute, DenseArrayAttr):
            out.text(", ".join(map(str, attribute.value)))
        else:
            out.text(attribute.literal if isinstance(attribute, IntAttr) else out.term(attribute))


class Flag(Element):
    """A keyword that stands for a unit attribute."""

    def __init__(self, name: str, keyword: str) -> None:
        self.attributes = (name,)
        self.keyword = keyword

    def read(self, draft: Draft) -> None:
        if draft.scanner.accept_word(self.keyword):
            draft.add_attributes({self.attributes[0]: UnitAttr()})

    def write(self, out: OpWriter) -> None:
        if self.attributes[0] in out.attributes:
            out.text(f" {self.keyword}")


class Dictionary(Element):
    """The attributes that no other element spells, in braces after an optional keyword."""

    def __init__(self, keyword: str = "") -> None:
        self.keyword = keyword

    def read(self, draft: Draft) -> None:
        s = draft.scanner
        if s.accept_word(self.keyword) if self.keyword else s.at("{"):
            draft.add_attributes(read_dictionary(s))

    def write(self, out: OpWriter) -> None:
        if text := out.other_attributes():
            out.text(f" {self.keyword} {text}" if self.keyword else f" {text}")


class Signature(Element):
    """`(operand types) -> result types`."""

    def read(self, draft: Draft) -> None:
        draft.stated_operand_types, draft.stated_result_types = read_signature(draft.scanner)

    def write(self, out: OpWriter) -> None:
        out.signature(out.op.operands)


class OperandTypes(Element):
    def read(self, draft: Draft) -> None:
        draft.stated_operand_types = read_types(draft.scanner)

    def write(self, out: OpWriter) -> None:
        out.text(out.types_of(out.op.operands))


class Optional(Element):
    """Parts that may each be left out, and may be read in any order."""

    def __init__(self, parts: list[list[Element]]) -> None:
        self.parts = parts
        inside = [element for part in parts for element in part]
        self.groups = tuple(name for element in inside for name in element.groups)
        self.attributes = tuple(name for element in inside for name in element.attributes)

    def read(self, draft: Draft) -> None:
        unread = list(self.parts)
        while part := next((part for part in unread if _begins(part, draft)), None):
            unread.remove(part)
            for element in part[1:]:
                element.read(draft)

    def write(self, out: OpWriter) -> None:
        for part in self.parts:
            if any(element.has_content(out) for element in part):
                for element in part:
                    element.write(out)


def _begins(part: list[Element], draft: Draft) -> bool:
    """Consumes the literal that a part starts with, if the part is there."""
    s, literal = draft.scanner, part[0]
    assert isinstance(literal, Literal)
    before = s.pos, s.end
    # After a keyword the part is certain, which gives a better message if the rest is wrong.
    if literal.skip(s) and (any(word for _, word in literal.tokens) or part[1].comes_next(draft)):
        return True
    # MLIR lets a comma stand although the operand after it is left out.
    if not (isinstance(part[1], Operands) and literal.text == ", " and s.at(":")):
        s.pos, s.end = before
    return False
