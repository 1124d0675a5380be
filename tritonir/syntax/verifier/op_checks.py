"""Checks one op against its table entry: counts, attributes and types."""

from __future__ import annotations

from collections.abc import Callable

from tritonir.dialects.checks import types_of
from tritonir.dialects.enums import ENUMS
from tritonir.dialects.groups import fits, operand_groups, result_groups
from tritonir.dialects.table import AttributeSpec, Group, OpSpec
from tritonir.dialects.type_rules import KINDS, all_equivalent, ruled_types
from tritonir.ir import (
    UNKNOWN,
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DenseAttr,
    DictAttr,
    IntAttr,
    KeywordAttr,
    Operation,
    StringAttr,
    SymbolAttr,
    Type,
    TypeAttr,
    UnitAttr,
    i1,
    i32,
)


def _is_dictionaries(attribute: Attribute) -> bool:
    return isinstance(attribute, ArrayAttr) and all(
        isinstance(i, DictAttr) for i in attribute.items
    )


ATTRIBUTE_KINDS: dict[str, tuple[str, Callable[[Attribute], bool]]] = {
    "any": ("an attribute", lambda a: True),
    "bool": ("true or false", lambda a: isinstance(a, IntAttr) and a.type is i1),
    "dense": ("a dense constant", lambda a: isinstance(a, DenseAttr)),
    "dicts": ("a list of dictionaries", _is_dictionaries),
    "i16": ("an integer", lambda a: isinstance(a, IntAttr)),
    "i32": ("an i32", lambda a: isinstance(a, IntAttr) and a.type is i32),
    "ints": ("an array<i32>", lambda a: isinstance(a, DenseArrayAttr) and a.type is i32),
    "longs": ("an array<i64>", lambda a: isinstance(a, DenseArrayAttr)),
    "str": ("a string", lambda a: isinstance(a, StringAttr)),
    "symbol": ("a symbol", lambda a: isinstance(a, SymbolAttr)),
    "type": ("a type", lambda a: isinstance(a, TypeAttr)),
    "unit": ("without a value", lambda a: isinstance(a, UnitAttr)),
}

# Names and types of operands and results that have passed, since most ops repeat an earlier one's.
_valid_signatures: set[object] = set()
_MAX_SIGNATURES = 8192


def problem_with(op: Operation, spec: OpSpec) -> str | None:
    if spec.regions is not None and len(op.regions) != spec.regions:
        return f"needs {spec.regions} regions, not {len(op.regions)}"
    if spec.successors is not None and len(op.successors) != spec.successors:
        return f"needs {spec.successors} successors, not {len(op.successors)}"
    for own in spec.attributes.values():
        if problem := _attribute_problem(own, op.attributes.get(own.name)):
            return problem
    operand_types, result_types = types_of(op.operands), types_of(op.results)
    signature = spec, op.operand_names, tuple(operand_types), tuple(result_types)
    if signature not in _valid_signatures:
        if problem := _signature_problem(op, spec):
            return problem
        if len(_valid_signatures) >= _MAX_SIGNATURES:
            _valid_signatures.clear()
        _valid_signatures.add(signature)
    is_typed = UNKNOWN not in operand_types and UNKNOWN not in result_types
    return spec.check(op) if spec.check and is_typed else None


def _attribute_problem(own: AttributeSpec, attribute: Attribute | None) -> str | None:
    if attribute is None:
        return f"needs the attribute '{own.name}'" if own.required else None
    if enum := ENUMS.get(own.kind):
        if isinstance(attribute, KeywordAttr) and enum.number(attribute.value) is not None:
            return None
        return f"needs '{own.name}' to be one of {', '.join(enum.numbers)}, not {attribute}"
    description, is_valid = ATTRIBUTE_KINDS[own.kind]
    return None if is_valid(attribute) else f"needs '{own.name}' to be {description}"


def _signature_problem(op: Operation, spec: OpSpec) -> str | None:
    operands, results = operand_groups(op), result_groups(spec, op.results)
    if results is None:
        return f"cannot have {len(op.results)} results"
    in_order = tuple(name for name in spec.operand_names for _ in operands.get(name, ()))
    if in_order != op.operand_names or len(in_order) != len(op.operands):
        return f"has the operands {op.operand_names}, but takes {spec.operand_names} in that order"
    types = {name: types_of(values) for name, values in (operands | results).items()}
    for group in spec.operands:
        if not fits(group, count := len(types.get(group.name, ()))):
            return f"cannot have {count} operands named '{group.name}'"
    if any(UNKNOWN in each for each in types.values()):
        return None
    for group in spec.groups.values():
        if group.kind and (problem := _kind_problem(group.name, group.kind, types)):
            return problem
    for group in spec.groups.values():
        if group.rule and (problem := _rule_problem(group, types)):
            return problem
    return None


def _kind_problem(name: str, kind: str, types: dict[str, list[Type]]) -> str | None:
    description, is_valid = KINDS[kind]
    for type_ in types.get(name, ()):
        if not is_valid(type_):
            return f"needs '{name}' to be {description}, not {type_}"
    return None


def _rule_problem(group: Group, types: dict[str, list[Type]]) -> str | None:
    found = types.get(group.name, [])
    if group.name not in types:
        return None
    expected = ruled_types(group, len(found), types)
    if expected is None or all_equivalent(found, expected):
        return None
    if group.kind == "pointer" and getattr(found[0], "pointee", 0) is getattr(
        expected[0], "pointee", 1
    ):
        return None
    listed = [", ".join(map(str, each)) or "nothing" for each in (expected, found)]
    return f"needs '{group.name}' to have type {listed[0]}, not {listed[1]}"
