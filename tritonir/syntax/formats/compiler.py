"""Compiles the `syntax` column of a table into elements, which both read and write an op.

A format is the op's text as Triton prints it, spacing included, with these holes:

    $name               an operand group, or an attribute without its name and type
    type($name)         the types of a group; short($name) leaves out `!tt.ptr` and the like
    attrs               all other attributes, in braces
    {, $mask}           a part that may be left out; `|` joins parts that may come in any order
    name(arguments)     one of `_DIRECTIVES`

Types that the text leaves out follow from the signature's rules.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache

from tritonir.dialects.table import Group, OpSpec, Versions
from tritonir.dialects.type_rules import ruled_types
from tritonir.ir import Type, Version
from tritonir.syntax.formats import directives, elements, region_directives
from tritonir.syntax.formats.draft import Draft
from tritonir.syntax.formats.elements import Element

_DIRECTIVES: dict[str, Callable[..., Element]] = {
    "arrow_types": directives.ArrowTypes,
    "barriers": directives.Barriers,
    "branches": region_directives.Branches,
    "cases": directives.Cases,
    "constant": directives.Constant,
    "dependency": directives.Dependency,
    "flag": elements.Flag,
    "for_loop": region_directives.ForLoop,
    "function": region_directives.FunctionSyntax,
    "keyword_attrs": lambda: elements.Dictionary("attributes"),
    "operand_types": elements.OperandTypes,
    "region": region_directives.Body,
    "select_types": directives.SelectTypes,
    "signature": elements.Signature,
    "successor": directives.Successor,
    "symbol": directives.Symbol,
    "warp_specialize": region_directives.WarpSpecialize,
    "while_loop": region_directives.WhileLoop,
}
# These write the space before them themselves, and only where one is needed.
_SELF_SPACING = {
    *("attrs", "arrow_types", "barriers", "branches", "dependency", "flag", "for_loop"),
    *("keyword_attrs", "region", "warp_specialize", "while_loop"),
}
_NAMES = "|".join(("type", "short", "number", *_DIRECTIVES))
_TOKEN = re.compile(rf"(?:{_NAMES})\([^()]*\)|\$?\w+|->|.")


class Format:
    """One way to write an op, and the versions that use it."""

    def __init__(self, spec: OpSpec, text: str, versions: Versions) -> None:
        self.spec = spec
        self.versions = versions
        spaced = text if text.startswith(("(", "{")) else f" {text}"
        self.elements = _compile(spec, iter(_TOKEN.findall(spaced)))[0]
        spelled = {name for element in self.elements for name in element.groups}
        self.operands = [group for group in spec.operands if group.name in spelled]
        self.attributes = {name for element in self.elements for name in element.attributes}
        # A group that only some versions have is optional in the signature, but not in their text.
        always = {e.group.name for e in self.elements if isinstance(e, elements.Operands)}
        self.required = [g.name for g in self.operands if g.name in always and g.arity != "*"]
        results = [group for group in spec.results if versions <= group.versions]
        self._ruled = [group for group in (*results, *self.operands) if group.rule]

    def read(self, draft: Draft) -> None:
        for element in self.elements:
            element.read(draft)
        if draft.stated_operand_types is not None:
            self._share_out(draft, draft.stated_operand_types)
        self._infer_types(draft)
        for group in self.operands:
            if mentions := draft.uses.get(group.name):
                pairs = zip(mentions, draft.types[group.name], strict=True)
                draft.operands += [(group.name, mention, type_) for mention, type_ in pairs]
        if draft.stated_result_types is not None:
            draft.result_types = draft.stated_result_types
        else:
            draft.result_types = [t for g in self.spec.results for t in draft.types.get(g.name, ())]

    def _share_out(self, draft: Draft, types: list[Type]) -> None:
        count = sum(map(len, draft.uses.values()))
        if count != len(types):
            raise draft.error(f"has {count} operands, but gives {len(types)} types for them")
        remaining = iter(types)
        for group in self.operands:
            draft.types[group.name] = [next(remaining) for _ in draft.uses.get(group.name, ())]

    def _infer_types(self, draft: Draft) -> None:
        # Results come first, since no result's rule refers to a type that is itself inferred.
        for group in self._ruled:
            if group.name not in draft.types:
                count = self._count(draft, group)
                draft.types[group.name] = (count and ruled_types(group, count, draft.types)) or []

    def _count(self, draft: Draft, group: Group) -> int:
        if group in self.operands:
            return len(draft.uses.get(group.name, ()))
        return len(draft.types.get(group.rule or "", ())) if group.arity == "*" else not group.arity


@cache
def formats_of(spec: OpSpec) -> list[Format]:
    """The newest first."""
    listed = [(versions, text) for versions, text in spec.syntax.items() if text]
    return [Format(spec, text, versions) for versions, text in reversed(listed)]


def format_in(spec: OpSpec, version: Version) -> Format | None:
    return next((each for each in formats_of(spec) if version in each.versions), None)


def _compile(spec: OpSpec, tokens: Iterator[str]) -> tuple[list[Element], str]:
    """The elements up to the end or to a `|` or `}`, and which of those it was."""
    compiled: list[Element] = []
    literal: list[str] = []
    for token in tokens:
        if token in "|}":
            return compiled + _literal(literal), token
        element = _optional(spec, tokens) if token == "{" else _hole(spec, token)
        if element is None:
            literal.append(token)
            continue
        if token.partition("(")[0] in _SELF_SPACING and literal[-1:] == [" "]:
            literal.pop()
        compiled += [*_literal(literal), element]
        literal = []
    return compiled + _literal(literal), ""


def _literal(tokens: list[str]) -> list[Element]:
    words = [token for token in tokens if token != " "]
    return [elements.Literal("".join(tokens), words)] if tokens else []


def _optional(spec: OpSpec, tokens: Iterator[str]) -> Element:
    parts, closer = [], "|"
    while closer == "|":
        part, closer = _compile(spec, tokens)
        if len(part) < 2 or not isinstance(part[0], elements.Literal):
            raise ValueError(f"{spec.name}: an optional part must start with a space or a literal")
        parts.append(part)
    return elements.Optional(parts)


def _hole(spec: OpSpec, token: str) -> Element | None:
    if token == "attrs":
        return elements.Dictionary()
    if token[0] == "$":
        group = spec.groups.get(token[1:])
        is_operand = group in spec.operands
        return (
            elements.Operands(group)
            if group and is_operand
            else elements.OwnAttribute(spec.attributes[token[1:]])
        )
    name, _, listed = token.partition("(")
    if not listed:
        return None
    arguments = re.findall(r"\w+", listed)
    if name in ("type", "short"):
        group = spec.groups[arguments[0]]
        return elements.Types(group, of_operands=group in spec.operands, short=name == "short")
    if name == "number":
        return elements.OwnAttribute(spec.attributes[arguments[0]], as_number=True)
    return _DIRECTIVES[name](*arguments)
