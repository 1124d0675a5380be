"""Reads one op of any kind, and records its text so that it can be printed as it was."""

from __future__ import annotations

import re
from types import MappingProxyType

from tritonir.dialects.checks import types_of
from tritonir.dialects.table import ALL_VERSIONS, OpSpec
from tritonir.ir import Block, Operation, Region
from tritonir.syntax.formats import op_attributes
from tritonir.syntax.formats.draft import RESULTS, Draft, ReadState
from tritonir.syntax.formats.generic import read_generic
from tritonir.syntax.reader.custom import find_spec, read_custom
from tritonir.syntax.reader.repeats import Repeats
from tritonir.syntax.text.limits import MAX_RESULTS
from tritonir.syntax.text.names import results_text
from tritonir.syntax.text.scanner import NAME, WORD, ParseError, integer_value, pattern
from tritonir.syntax.text.source import (
    WARP_SPECIALIZE,
    OpSource,
    RegionStyle,
    Template,
    escape,
    region_shape,
)
from tritonir.syntax.text.versions import reject_old_name

_RESULT = pattern(rf"%({NAME})(?:\s*:\s*(\d+))?|//.*")


def read_operation(parser: ReadState, block: Block, repeats: Repeats) -> Operation:
    s = parser.scanner
    lead, header_start = s.text[s.end : s.pos], s.pos
    header = s.take(RESULTS, "'=' after the results' names") if s.at("%") else None
    names = _result_names(header) if header else []
    start = s.pos
    line, column = parser.line_at(start), parser.column_at(start)
    draft = _read_body(parser, len(names))
    end = s.end
    if names and len(names) != len(draft.result_types):
        raise draft.error(f"has {len(draft.result_types)} results, but {len(names)} are named")
    op = _build(draft)
    op.loc, op.line, op.column = parser.locations.read_optional(), line, column
    template = _template(draft, op, end)
    source = op.source = OpSource(op, template, lead, parser.depth, s.text[end : s.end])
    for name, result in zip(names, op.results, strict=False):
        parser.scope.define(name, result, header_start)
    _note_spellings(source, draft, s.text[header_start:start], names)
    if op.name == WARP_SPECIALIZE:
        _nest_partitions(op, custom=s.text[start] != '"')
    if op.name == "tt.func":
        parser.scope.check_all_defined(since=start)
    if op.regions:
        template.shape = region_shape(op)
    elif draft.numbered_modifiers:
        parser.numbered_modifiers[op] = draft.numbered_modifiers
    elif not op.successors and draft.opaque_terms is None:
        repeats.remember(draft, end, template)
    source.trail = parser.read_trailing_comment()
    block.append(op)
    return op


def _result_names(header: re.Match[str]) -> list[str]:
    names: list[str] = []
    for name, count_text in _RESULT.findall(header[0]):
        count = integer_value(count_text or "1", header.start())
        if not 0 < count <= MAX_RESULTS - len(names):
            raise ParseError(f"an op may have from 1 to {MAX_RESULTS} results", header.start())
        if name:
            names += [name] if count == 1 else [f"{name}#{index}" for index in range(count)]
    return names


def _read_body(parser: ReadState, result_count: int) -> Draft:
    s = parser.scanner
    start = s.pos
    is_generic = s.at('"')
    name = s.string() if is_generic else s.take(WORD, "an op")[0]
    spec, versions = find_spec(name) or (None, None)
    if spec is None:
        reject_old_name(name, start)
        if "." not in name or not WORD.fullmatch(name):
            raise ParseError(f"expected an op, such as 'tt.load', found '{name[:40]}'", start)
        parser.unknown_names.setdefault(name, start)
    if is_generic:
        draft = Draft(parser, spec.name if spec else name, start)
        draft.versions = versions or draft.versions
        read_generic(draft, spec)
    elif spec and versions:
        draft = read_custom(parser, spec, versions, start)
    else:
        from tritonir.syntax.reader.opaque import read_opaque

        draft = Draft(parser, name, start)
        read_opaque(draft, result_count)
    if spec and draft.attributes:
        _normalise_attributes(draft, spec)
    return draft


def _normalise_attributes(draft: Draft, spec: OpSpec) -> None:
    draft.numbered_modifiers = op_attributes.numbered_modifiers(spec, draft.attributes)
    try:
        draft.attributes, draft.likely_versions = op_attributes.to_memory(spec, draft.attributes)
    except ValueError as problem:
        raise draft.error(str(problem)) from None
    # Triton prints default modifiers only among the properties, so elsewhere they tell nothing.
    numbered = draft.numbered_modifiers.keys()
    if numbered and numbered.isdisjoint([*draft.properties, *draft.attributes]):
        draft.likely_versions = ALL_VERSIONS


def _build(draft: Draft) -> Operation:
    use = draft.parser.scope.use
    return Operation(
        draft.name,
        [use(mention[1], type_, mention.start()) for _, mention, type_ in draft.operands],
        tuple([group for group, _, _ in draft.operands]),
        draft.result_types,
        MappingProxyType(draft.attributes),
        draft.regions,
        [block for _, block in draft.successors],
    )


def _template(draft: Draft, op: Operation, end: int) -> Template:
    mentions = [operand[1] for operand in draft.operands]
    mentions += [mention for mention, _ in (*draft.successors, *draft.arguments)]
    holes: list[tuple[int, int, int, RegionStyle | None]] = [
        (*mention.span(1), field, None) for field, mention in enumerate(mentions)
    ]
    holes += draft.region_spans
    holes.sort()
    text, position = draft.scanner.text, draft.start
    segments, pieces, regions = [], [], []
    for hole_start, hole_end, index, style in holes:
        pieces.append(escape(text[position:hole_start]))
        position = hole_end
        if style is None:
            pieces.append(f"{{{index}}}")
        else:
            regions.append((index, style))
            segments.append("".join(pieces))
            pieces = []
    segments.append("".join(pieces) + escape(text[position:end]))
    parser = draft.parser
    versions = parser.evidence.add_op(draft.versions, draft.likely_versions)
    template = Template(
        parser.file,
        op.name,
        op.operand_names,
        types_of(op.operands),
        draft.result_types,
        op.attributes,
        segments,
        versions,
    )
    parser.evidence.add_types(template)
    template.regions, template.properties = tuple(regions), draft.properties
    if draft.opaque_terms is not None:
        template.opaque_terms = draft.opaque_terms
        parser.file.opaque.append(template)
    return template


def _note_spellings(source: OpSource, draft: Draft, header: str, names: list[str]) -> None:
    """Keeps what the printer would otherwise spell its own way."""
    spellings = {}
    if source.op.results and header != (usual := results_text(names)):
        spellings[-1] = usual, header
    for field, (operand, (_, mention, _)) in enumerate(
        zip(source.op.operands, draft.operands, strict=True)
    ):
        if (
            operand.name != mention[1]
            or mention[1].removesuffix("#0") in draft.parser.scope.pending
        ):
            name = mention[1]
            spellings[field] = (name[:-2] if name.endswith("#0") else f"{name}#0"), name
    if spellings:
        source.spellings = spellings


def _nest_partitions(op: Operation, *, custom: bool) -> None:
    """Give the captures, and in custom syntax the partitions, to the op that holds them."""
    if custom:
        inner = Operation(f"{WARP_SPECIALIZE}.partitions", regions=op.regions[1:], loc=op.loc)
        holder = Region([Block()])
        holder.entry.append(inner)
        holder.op, op.regions = op, (op.regions[0], holder)
    holders = op.regions[1].blocks if len(op.regions) == 2 else []
    if op.operands and holders and (partitions := holders[0].last):
        partitions.set_operands(op.operands, op.operand_names)
        op.set_operands((), ())
        op.changed = partitions.changed = False
