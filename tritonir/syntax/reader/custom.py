"""Reads an op in its own syntax, trying the format of each Triton version."""

from __future__ import annotations

from functools import cache

from tritonir import dialects
from tritonir.dialects.table import OpSpec, Versions
from tritonir.dialects.type_rules import equivalent
from tritonir.ir import UNKNOWN
from tritonir.syntax.formats.compiler import Format, formats_of
from tritonir.syntax.formats.draft import Draft, ReadState
from tritonir.syntax.text.scanner import ParseError

_SHORT_NAMES = {name: f"builtin.{name}" for name in ("module", "unrealized_conversion_cast")}
# The tables that may hold an op which is no longer spelled with this prefix and name.
_MOVED_TO = {"amdgpu": ("amdg",), "amdg": ("amdg",), "tt": ("tt", "ttng")}


@cache
def _renamed(dialect: str) -> dict[str, OpSpec]:
    specs = (spec for table in _MOVED_TO[dialect] for spec in dialects.ops_of(table).values())
    return {name: spec for spec in specs for name in spec.old_names.values()}


def find_spec(written: str) -> tuple[OpSpec, Versions] | None:
    """The table entry for an op's name in a file, and the versions that spell it so."""
    spec = dialects.lookup(_SHORT_NAMES.get(written, written))
    dialect = written.partition(".")[0]
    if spec is None and dialect in _MOVED_TO:
        spec = _renamed(dialect).get(written)
    if spec is None:
        return None
    if not spec.old_names:
        return spec, spec.versions
    return spec, frozenset(v for v in spec.versions if spec.name_in(v) == written)


def read_custom(parser: ReadState, spec: OpSpec, named: Versions, start: int) -> Draft:
    formats = [each for each in formats_of(spec) if each.versions & named]
    if not formats:
        raise ParseError(f"'{spec.name}' has no syntax of its own: write it in generic form", start)
    if len(formats) == 1:
        return _read(parser, formats[0], named, start)
    s = parser.scanner
    after_name = s.end
    readings, failures = [], []
    for each in formats:
        try:
            readings.append((_read(parser, each, named, start), s.end))
        except ParseError as error:
            failures.append(error)
            s.depth = 0
        s.advance(after_name)
    end = max((end for _, end in readings), default=-1)
    failure = max(failures, key=lambda error: error.offset, default=None)
    # A format that stops short of a fault in the middle of the line has not read the op either.
    if failure and failure.offset > end and not (readings and _may_end(s.text, end)):
        raise failure
    s.advance(end)
    return _agreed([draft for draft, reached in readings if reached == end])


def _read(parser: ReadState, custom: Format, named: Versions, start: int) -> Draft:
    draft = Draft(parser, custom.spec.name, start)
    draft.versions = custom.versions & named
    custom.read(draft)
    return draft


def _may_end(text: str, offset: int) -> bool:
    rest = text[offset : offset + 80].lstrip(" \t")
    return not rest or rest.startswith(("\n", "loc(", "}", "//"))


def _agreed(drafts: list[Draft]) -> Draft:
    """The first reading whose types suit its operands, with all versions that read the same."""
    best = next(filter(_suits_its_operands, drafts), drafts[0]) if len(drafts) > 1 else drafts[0]
    for draft in drafts:
        if [group for group, _, _ in draft.operands] == [group for group, _, _ in best.operands]:
            best.versions |= draft.versions
    return best


def _suits_its_operands(draft: Draft) -> bool:
    found = ((draft.parser.scope.find(mention[1]), type_) for _, mention, type_ in draft.operands)
    return all(
        not value or value.type is UNKNOWN or equivalent(value.type, type_)
        for value, type_ in found
    )
