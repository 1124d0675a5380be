"""MLIR's generic form, which any op has: `"tt.splat"(%x) : (i32) -> tensor<4xi32>`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from tritonir.dialects.groups import fits, group_sizes
from tritonir.dialects.table import Group, OpSpec, Versions, version_range
from tritonir.ir import Attribute, DenseArrayAttr, Operation, Value, Version
from tritonir.syntax.formats.compiler import format_in
from tritonir.syntax.formats.draft import Draft
from tritonir.syntax.formats.op_attributes import constant_attributes, in_dictionary
from tritonir.syntax.formats.writer import OpWriter
from tritonir.syntax.text.source import PLAIN, WARP_SPECIALIZE
from tritonir.syntax.text.term_parser import read_dictionary, read_signature

# In memory the captures belong to the op that holds the partitions, as they do in later versions.
CAPTURES_OUTSIDE = version_range("-3.6")


def read_generic(draft: Draft, spec: OpSpec | None) -> None:
    s = draft.scanner
    s.expect("(")
    mentions = [draft.read_value() for _ in s.items(")")]
    if s.accept("["):
        for _ in s.items("]"):
            draft.read_successor()
    if s.accept("<"):
        draft.add_attributes(read_dictionary(s))
        s.expect(">")
        draft.properties = frozenset(draft.attributes)
    if s.accept("("):
        for _ in s.items(")"):
            draft.read_region(PLAIN)
    if s.at("{"):
        draft.add_attributes(read_dictionary(s))
    s.expect(":")
    types, draft.result_types = read_signature(s)
    if len(types) != len(mentions):
        raise draft.error(f"has {len(mentions)} operands, but gives {len(types)} types for them")
    names = _operand_names(draft, spec, len(mentions)) if spec else [""] * len(mentions)
    draft.operands = list(zip(names, mentions, types, strict=True))


@cache
def operands_in(spec: OpSpec, version: Version) -> Sequence[Group]:
    """The operand groups that an op has in a version."""
    custom = format_in(spec, version)
    if custom is None:
        return spec.operands
    return [Group(g.name) if g.name in custom.required else g for g in custom.operands]


def _operand_names(draft: Draft, spec: OpSpec, count: int) -> list[str]:
    """Also narrows the draft's versions to those in which the operands fit in this way."""
    if spec.name == WARP_SPECIALIZE and count:
        draft.versions &= CAPTURES_OUTSIDE
        return ["explicitCaptures"] * count
    if spec.name.startswith(WARP_SPECIALIZE) and count:
        draft.versions -= CAPTURES_OUTSIDE
    attributes = draft.attributes
    stated = attributes.get("operandSegmentSizes") or attributes.get("operand_segment_sizes")
    readings: dict[tuple[str, ...], Versions] = {}
    for version in sorted(draft.versions, reverse=True):
        groups = operands_in(spec, version)
        sizes = group_sizes(groups, count, equal=spec.equal_groups)
        if isinstance(stated, DenseArrayAttr):
            sizes = list(stated.value) if len(stated.value) == len(groups) else None
        if sizes is not None and sum(sizes) == count and all(map(fits, groups, sizes)):
            names = tuple(
                g.name for g, size in zip(groups, sizes, strict=True) for _ in range(size)
            )
            readings[names] = readings.get(names, frozenset()) | {version}
    if readings:
        newest = next(iter(readings))
        draft.versions = readings[newest]
        return list(newest)
    listed = ", ".join(group.name + group.arity for group in spec.operands)
    hint = (
        "" if stated or sum(bool(g.arity) for g in spec.operands) < 2 else " by its segment sizes"
    )
    raise draft.error(f"has {count} operands, which cannot be sorted into ({listed}){hint}")


def write_generic(out: OpWriter) -> None:
    op = out.op
    operands = generic_operands(op, out.version)
    properties, marks = _split_attributes(out)
    out.text(f'"{out.spec.name_in(out.version) if out.spec else op.name}"(')
    out.values(operands)
    out.text(")")
    for index in range(len(op.successors)):
        out.text(", " if index else "[")
        out.successor(index)
    out.text("]" if op.successors else "")
    out.text(f" <{out.dictionary(properties)}>" if properties else "")
    for index, region in enumerate(op.regions):
        out.region(region, PLAIN, before=", " if index else " (")
    out.text(")" if op.regions else "")
    out.text(f" {out.dictionary(marks)} : " if marks else " : ")
    out.signature(operands)


def generic_operands(op: Operation, version: Version) -> Sequence[Value]:
    if version in CAPTURES_OUTSIDE and op.name.startswith(WARP_SPECIALIZE):
        return op.regions[1].entry.terminator.operands if op.name == WARP_SPECIALIZE else ()
    return op.operands


def _split_attributes(out: OpWriter) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
    """The op's own attributes, which MLIR calls properties, and the marks that passes left."""
    spec = out.spec
    own: Iterable[str] = spec.attributes if spec else out.properties_as_read()
    properties = _derived_attributes(out, spec) if spec else {}
    marks = {}
    for name, attribute in out.attributes.items():
        if name in own:
            described = spec.attributes[name] if spec else None
            properties[name] = in_dictionary(described, attribute, out.version)
        else:
            marks[name] = attribute
    return properties, marks


def _derived_attributes(out: OpWriter, spec: OpSpec) -> dict[str, Attribute]:
    derived = constant_attributes(spec.name)
    sized: Mapping[str, Sequence[Group]] = {
        "operandSegmentSizes": () if spec.equal_groups else operands_in(spec, out.version),
        "resultSegmentSizes": [group for group in spec.results if out.version in group.versions],
    }
    for name, groups in sized.items():
        if sum(bool(group.arity) for group in groups) > 1:
            derived[name] = DenseArrayAttr(tuple(len(out.group(group.name)) for group in groups))
    if spec.name == "cf.switch":
        counts = [len(block.arguments) for block in out.op.successors[1:]]
        derived["case_operand_segments"] = DenseArrayAttr(tuple(counts))
    return derived
