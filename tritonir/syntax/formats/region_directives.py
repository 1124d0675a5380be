"""Elements for the ops that have regions and a syntax of their own."""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.ir import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DictAttr,
    FunctionType,
    Region,
    StringAttr,
    SymbolAttr,
    Type,
    TypeAttr,
    Value,
)
from tritonir.ir.types import INDEX
from tritonir.syntax.formats.draft import Argument, Draft, Mention
from tritonir.syntax.formats.elements import Dictionary, Element
from tritonir.syntax.formats.writer import OpWriter
from tritonir.syntax.text.scanner import ParseError, Scanner
from tritonir.syntax.text.source import PLAIN, RegionStyle
from tritonir.syntax.text.term_parser import (
    read_dictionary,
    read_result_types,
    read_signature,
    read_type,
)

_NAMED = RegionStyle(names_arguments=True)
_IMPLICIT_YIELD = RegionStyle(names_arguments=True, implies_yield=True)
_KEYWORD_ATTRIBUTES = Dictionary("attributes")


class Body(Element):
    """The one region of an op, which has no arguments."""

    def read(self, draft: Draft) -> None:
        draft.read_region(_NAMED, [])

    def write(self, out: OpWriter) -> None:
        out.region(out.op.regions[0], _NAMED)


def _read_assignments(draft: Draft) -> tuple[list[Mention], list[Mention]]:
    """`(%inside = %outside, ...)`."""
    inside, outside = [], []
    draft.scanner.expect("(")
    for _ in draft.scanner.items(")"):
        inside.append(draft.read_value())
        draft.scanner.expect("=")
        outside.append(draft.read_value())
    return inside, outside


def _assignments(out: OpWriter, inside: Sequence[Value], outside: Sequence[Value]) -> str:
    pairs = zip(inside, outside, strict=False)
    return f"({', '.join(f'{out.name(left)} = {out.name(right)}' for left, right in pairs)})"


def _typed(draft: Draft, mentions: list[Mention], types: list[Type]) -> list[Argument]:
    if len(mentions) != len(types):
        raise draft.error(f"carries {len(mentions)} values, but gives {len(types)} types for them")
    return list(map(Argument, mentions, types))


class ForLoop(Element):
    groups = ("lowerBound", "upperBound", "step", "initArgs")

    def read(self, draft: Draft) -> None:
        s = draft.scanner
        counter = draft.read_value()
        s.expect("=")
        draft.uses["lowerBound"] = [draft.read_value()]
        for keyword, group in (("to", "upperBound"), ("step", "step")):
            s.expect_word(keyword)
            draft.uses[group] = [draft.read_value()]
        carried = []
        if s.accept_word("iter_args"):
            inside, draft.uses["initArgs"] = _read_assignments(draft)
            s.expect("->")
            draft.types["initArgs"] = draft.types["results"] = read_result_types(s)
            carried = _typed(draft, inside, draft.types["results"])
        counter_type = read_type(s) if s.accept(":") else INDEX
        draft.types["lowerBound"] = [counter_type]
        draft.read_region(_IMPLICIT_YIELD, [Argument(counter, counter_type), *carried])

    def write(self, out: OpWriter) -> None:
        op = out.op
        counter, *carried = op.regions[0].entry.arguments
        lower, upper, step = map(out.name, op.operands[:3])
        out.text(f" {out.name(counter)} = {lower} to {upper} step {step}")
        if carried:
            assigned = _assignments(out, carried, op.operands[3:])
            out.text(f" iter_args{assigned} -> ({out.types_of(op.results)})")
        if counter.type is not INDEX:
            out.text(f"  : {out.term(counter.type)}")
        out.region(op.regions[0], _IMPLICIT_YIELD)


class Branches(Element):
    def read(self, draft: Draft) -> None:
        draft.read_region(_IMPLICIT_YIELD, [])
        if draft.scanner.accept_word("else"):
            draft.read_region(_IMPLICIT_YIELD, [])
        else:
            draft.regions.append(Region())

    def write(self, out: OpWriter) -> None:
        then, otherwise = out.op.regions
        out.region(then, _IMPLICIT_YIELD)
        if otherwise.blocks:
            out.text(" else")
            out.region(otherwise, _IMPLICIT_YIELD)


class WhileLoop(Element):
    groups = ("inits",)

    def read(self, draft: Draft) -> None:
        s = draft.scanner
        inside: list[Mention] = []
        if s.at("("):
            inside, draft.uses["inits"] = _read_assignments(draft)
        s.expect(":")
        draft.types["inits"], draft.types["results"] = read_signature(s)
        draft.read_region(_NAMED, _typed(draft, inside, draft.types["inits"]))
        s.expect_word("do")
        draft.read_region(PLAIN)

    def write(self, out: OpWriter) -> None:
        op = out.op
        if op.operands:
            out.text(" " + _assignments(out, op.regions[0].entry.arguments, op.operands))
        out.text(" : ")
        out.signature(op.operands)
        out.region(op.regions[0], _NAMED)
        out.text(" do")
        out.region(op.regions[1], PLAIN)


def _read_marks(s: Scanner) -> DictAttr:
    return DictAttr(read_dictionary(s) if s.at("{") else {})


def _marks_attribute(name: str, marks: list[DictAttr]) -> dict[str, Attribute]:
    return {name: ArrayAttr(tuple(marks))} if any(each.items for each in marks) else {}


class FunctionSyntax(Element):
    attributes = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")

    def read(self, draft: Draft) -> None:
        s = draft.scanner
        if (visibility := s.peek_word()) in ("public", "private", "nested"):
            s.accept(visibility)
            draft.add_attributes({"sym_visibility": StringAttr(visibility)})
        draft.add_attributes({"sym_name": StringAttr(s.symbol())})
        inputs, arguments = self._read_arguments(draft)
        results = self._read_results(draft) if s.accept("->") else []
        signature = FunctionType(tuple(inputs), tuple(results))
        draft.add_attributes({"function_type": TypeAttr(signature)})
        _KEYWORD_ATTRIBUTES.read(draft)
        if not s.at("{"):
            draft.regions.append(Region())
        elif len(arguments) == len(inputs):
            draft.read_region(_NAMED, arguments)
        else:
            draft.read_region(PLAIN)

    def _read_arguments(self, draft: Draft) -> tuple[list[Type], list[Argument]]:
        s = draft.scanner
        types, marks, named = [], [], []
        s.expect("(")
        has_names = s.at("%")
        for _ in s.items(")"):
            mention = draft.read_value() if has_names else None
            if mention:
                s.expect(":")
            types.append(read_type(s))
            marks.append(_read_marks(s))
            loc = draft.parser.locations.read_optional()
            if mention:
                named.append(Argument(mention, types[-1], loc))
        draft.add_attributes(_marks_attribute("arg_attrs", marks))
        return types, named

    def _read_results(self, draft: Draft) -> list[Type]:
        s = draft.scanner
        if not s.accept("("):
            return [read_type(s)]
        results = [(read_type(s), _read_marks(s)) for _ in s.items(")")]
        draft.add_attributes(_marks_attribute("res_attrs", [marks for _, marks in results]))
        return [type_ for type_, _ in results]

    def write(self, out: OpWriter) -> None:
        op, body = out.op, out.op.regions[0]
        signature = out.attribute("function_type").value
        if visibility := op.attr("sym_visibility"):
            out.text(f"{visibility} ")
        if body.blocks:
            values = body.entry.arguments
            typed = self._marked(out, "arg_attrs", [value.type for value in values])
            pairs = zip(values, typed, strict=True)
            inputs = [
                f"{out.name(value)}: {text}{out.location(value.loc)}" for value, text in pairs
            ]
        else:
            inputs = self._marked(out, "arg_attrs", signature.inputs)
        out.text(f"{SymbolAttr(out.attribute('sym_name').value)}({', '.join(inputs)})")
        if results := self._marked(out, "res_attrs", signature.results):
            bare = len(results) == 1 and "res_attrs" not in op.attributes and results[0][0] != "("
            out.text(f" -> {results[0]}" if bare else f" -> ({', '.join(results)})")
        _KEYWORD_ATTRIBUTES.write(out)
        if body.blocks:
            out.region(body, _NAMED)

    def _marked(self, out: OpWriter, name: str, types: Sequence[Type]) -> list[str]:
        texts = [out.term(type_) for type_ in types]
        for index, marks in enumerate(getattr(out.op.attributes.get(name), "items", ())):
            if marks.items and index < len(texts):
                texts[index] += f" {out.term(marks)}"
        return texts


class WarpSpecialize(Element):
    """The text shows the captures and partitions, which belong to an op inside this one."""

    attributes = ("partitionNumWarps",)

    def read(self, draft: Draft) -> None:
        s = draft.scanner
        s.expect("(")
        captures = [draft.read_value() for _ in s.items(")")]
        _KEYWORD_ATTRIBUTES.read(draft)
        s.expect_word("default")
        draft.read_region(_NAMED, [])
        warps: list[int] = []
        while s.accept_word(f"partition{len(warps)}"):
            arguments = draft.parser.read_arguments()
            s.expect_word("num_warps")
            s.expect("(")
            warps.append(s.integer())
            s.expect(")")
            draft.read_region(_NAMED, arguments)
        s.expect(":")
        start = s.pos
        types, draft.stated_result_types = read_signature(s)
        if len(types) != len(captures):
            raise ParseError(f"expected {len(captures)} types, one for each capture", start)
        draft.add_attributes({"partitionNumWarps": DenseArrayAttr(tuple(warps))})
        draft.operands = [("explicitCaptures", *pair) for pair in zip(captures, types, strict=True)]

    def write(self, out: OpWriter) -> None:
        op = out.op
        partitions = op.regions[1].entry.terminator
        out.text("(")
        out.values(partitions.operands)
        out.text(")")
        _KEYWORD_ATTRIBUTES.write(out)
        out.text(f"{out.new_line()}default")
        out.region(op.regions[0], _NAMED)
        counts = out.attribute("partitionNumWarps").value
        for index, (region, warps) in enumerate(zip(partitions.regions, counts, strict=False)):
            arguments = out.arguments(region.entry.arguments)
            out.text(f"{out.new_line()}partition{index}({arguments}) num_warps({warps})")
            out.region(region, _NAMED)
        out.text(" : ")
        out.signature(partitions.operands)
