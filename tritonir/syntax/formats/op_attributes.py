"""Translates an op's attributes between each Triton's spelling and the one form in memory."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from tritonir.dialects.enums import ENUMS, EnumSpec
from tritonir.dialects.table import ALL_VERSIONS, AttributeSpec, OpSpec, Versions, version_range
from tritonir.ir import (
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    IntAttr,
    KeywordAttr,
    Operation,
    StringAttr,
    Version,
)

_HAS_CACHE_POLICY = version_range("3.9-")
_POLICY_FIELDS = {"cache": "cache_modifier", "evict": "eviction_policy"}
_IGNORED = "ignored_"
# These repeat what the operands and results say, or are constant wherever Triton makes the op.
_DERIVED = {
    "operandSegmentSizes",
    "operand_segment_sizes",
    "resultSegmentSizes",
    "case_operand_segments",
}
_CONSTANT = {
    "llvm.intr.assume": ("op_bundle_sizes", DenseArrayAttr(())),
    "ub.poison": ("value", DialectAttr("ub.poison")),
    "gpu.barrier": ("scope", DialectAttr("gpu.barrier_scope", ("<workgroup>",))),
}


def to_memory(
    spec: OpSpec, written: Mapping[str, Attribute]
) -> tuple[dict[str, Attribute], Versions]:
    """The attributes as passes see them, and the versions that spell them as `written`.

    Raises ValueError for an enum that has no such case.
    """
    attributes = {}
    versions = ALL_VERSIONS
    for name, attribute in written.items():
        own = spec.attributes.get(name)
        if name in _DERIVED or _CONSTANT.get(spec.name) == (name, attribute):
            continue
        if own is None:
            attributes[name] = attribute
            continue
        versions &= own.versions
        if name in _POLICY_FIELDS and _takes_policy(spec):
            versions -= _HAS_CACHE_POLICY
        if name == "cachePolicy" and _takes_policy(spec) and _is_policy(attribute):
            attributes.update(_from_policy(spec, attribute))
        else:
            attributes[name] = _as_keyword(own, attribute) if own.kind in ENUMS else attribute
    return _without_defaults(spec, attributes), versions


def to_text(spec: OpSpec, held: Mapping[str, Attribute], version: Version) -> dict[str, Attribute]:
    """The attributes that a version writes. Enums stay keywords: see `in_dictionary`."""
    attributes = _without_defaults(spec, held)
    if version in _HAS_CACHE_POLICY and _takes_policy(spec):
        stated = {name: attributes.pop(name) for name in _POLICY_FIELDS if name in attributes}
        if stated:
            fields = {
                field: str(stated.get(name, spec.attributes[name].default))
                for name, field in _POLICY_FIELDS.items()
            }
            listed = ", ".join(f"{field} = {keyword}" for field, keyword in fields.items())
            attributes["cachePolicy"] = DialectAttr("tt.cache_policy", (f"<{listed}>",))
    return attributes


def constant_attributes(name: str) -> dict[str, Attribute]:
    """What the generic form of an op needs although it says nothing."""
    return dict([_CONSTANT[name]]) if name == "llvm.intr.assume" else {}


def in_dictionary(own: AttributeSpec | None, attribute: Attribute, version: Version) -> Attribute:
    """An attribute as it stands between braces, where an enum is a number or a wrapped keyword."""
    enum = ENUMS.get(own.kind) if own else None
    if enum is None or not isinstance(attribute, KeywordAttr):
        return attribute
    if enum.wrapper and version in version_range(enum.wrapped_in):
        name, _, rest = enum.wrapper.format(attribute.value).partition("<")
        return DialectAttr(name, (f"<{rest}",))
    number = enum.number(attribute.value)
    return attribute if number is None else IntAttr(number, enum.type)


def numbered_modifiers(spec: OpSpec, written: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """Those like `{cache = 3 : i32}`, which mean something only up to 3.8."""
    names = _POLICY_FIELDS if _takes_policy(spec) and "cachePolicy" not in written else ()
    return {name: written[name] for name in names if isinstance(written.get(name), IntAttr)}


def settle_modifiers(op: Operation, numbered: Mapping[str, Attribute], version: Version) -> None:
    """Once the file's version is known: where Triton ignores them, passes must do so too."""
    if version in _HAS_CACHE_POLICY:
        kept = {name: item for name, item in op.attributes.items() if name not in numbered}
        kept.update((_IGNORED + name, item) for name, item in numbered.items())
        op.attributes = op.source.template.attributes = MappingProxyType(kept)


def written_name(name: str, version: Version) -> str:
    ignored = name.removeprefix(_IGNORED)
    return ignored if ignored in _POLICY_FIELDS and version in _HAS_CACHE_POLICY else name


def _takes_policy(spec: OpSpec) -> bool:
    return "cache" in spec.attributes and "cachePolicy" in spec.attributes


def _is_policy(attribute: Attribute) -> bool:
    return isinstance(attribute, DialectAttr) and attribute.name == "tt.cache_policy"


def _from_policy(spec: OpSpec, policy: Attribute) -> dict[str, Attribute]:
    params = policy.value.params
    if params.keys() != set(_POLICY_FIELDS.values()):
        raise ValueError("needs a cache policy with 'cache_modifier' and 'eviction_policy'")
    return {
        name: _as_keyword(spec.attributes[name], KeywordAttr(str(params[field])))
        for name, field in _POLICY_FIELDS.items()
    }


def _as_keyword(own: AttributeSpec, attribute: Attribute) -> KeywordAttr:
    enum = ENUMS[own.kind]
    number = _number(enum, attribute)
    keyword = None if number is None else enum.keyword(number)
    if keyword is None:
        raise ValueError(
            f"has {own.name} = {attribute}, which is none of {', '.join(enum.numbers)}"
        )
    return KeywordAttr(keyword)


def _number(enum: EnumSpec, attribute: Attribute) -> int | None:
    if isinstance(attribute, IntAttr):
        return attribute.value
    if isinstance(attribute, KeywordAttr):
        return enum.number(attribute.value)
    before, _, after = f"#{enum.wrapper}".partition("{}")
    text = str(attribute)
    if enum.wrapper and text.startswith(before):
        return enum.number(text.removeprefix(before).removesuffix(after))
    return None


def _without_defaults(spec: OpSpec, attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    return {
        name: attribute
        for name, attribute in attributes.items()
        if not is_default(spec.attributes.get(name), attribute)
    }


def is_default(own: AttributeSpec | None, attribute: Attribute) -> bool:
    if own is None or not own.default:
        return False
    if isinstance(attribute, IntAttr):
        return attribute.literal == own.default
    if isinstance(attribute, DenseArrayAttr):
        return own.default == "empty" and not attribute.value
    return isinstance(attribute, KeywordAttr | StringAttr) and attribute.value == own.default
