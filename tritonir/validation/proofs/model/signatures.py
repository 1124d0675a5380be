"""What two ops must share, besides operands, to do the same thing."""

from __future__ import annotations

from collections.abc import Hashable

from tritonir.analysis.integers.facts import HINTS
from tritonir.dialects import lookup
from tritonir.ir import FloatAttr, Operation, Value, bit_width

_PLAIN_NAMES = {
    "amdg.buffer_load": "tt.load",
    "amdg.buffer_store": "tt.store",
    "amdg.buffer_atomic_rmw": "tt.atomic_rmw",
    "amdg.buffer_atomic_cas": "tt.atomic_cas",
    "amdg.buffer_load_to_local": "ttg.async_copy_global_to_local",
}
_ABOUT_SPEED = ("cache", "evict", "cachePolicy", "contiguity", "isVolatile")


def plain_name(op: Operation) -> str:
    return _PLAIN_NAMES.get(op.name, op.name)


def is_volatile(op: Operation) -> bool:
    """Triton compiles two cache modifiers to a volatile access, but not on a buffer op."""
    has_modifier = op.attr("cache") in ("cv", "wt") and op.name in ("tt.load", "tt.store")
    return bool(op.attr("isVolatile")) or has_modifier


def of_access(op: Operation, *more: Hashable) -> Hashable:
    row = lookup(op.name)
    assert row is not None
    kept = {(n, op.attr(n)) for n in row.attributes if n not in _ABOUT_SPEED and op.attr(n)}
    return plain_name(op), frozenset(kept), is_volatile(op), more


def of_elementwise(op: Operation, result: Value) -> Hashable:
    """An integer is turned into the same float whatever its width."""
    is_of_number = op.name == "arith.sitofp" and bit_width(op.operands[0].type) != 1
    types = tuple(value.type.scalar for value in (*op.operands, result)[is_of_number:])
    return op.name, _attributes(op), types, result.index


def of_op(op: Operation, numbers: dict[Value, int], outside: list[Value]) -> Hashable:
    """With its regions. `outside` gets its operands, and what its regions use from around it."""

    def number(value: Value) -> Hashable:
        if value in numbers:
            return numbers[value]
        if op.parent and numbers and value.op and value.op.name == "arith.constant":
            return value.op.attributes["value"]
        outside.append(value)
        return value.type

    operands, regions = tuple(map(number, op.operands)), []
    for region in op.regions:
        for block in region.blocks:
            numbers.update({value: len(numbers) + value.index for value in block.arguments})
        for block in region.blocks:
            body = (of_op(inner, numbers, outside) for inner in block)
            regions.append((region.blocks.index(block), tuple(body)))
    numbers.update({value: len(numbers) + value.index for value in op.results})
    targets = tuple(block.region.blocks.index(block) for block in op.successors if block.region)
    types = tuple(value.type for value in op.results)
    # Hints inside a region are not proved, so they must be the same.
    hints = (
        tuple(map(op.attr, HINTS))
        if op.parent and op.parent.name.startswith("tt.") and op.parent.name != "tt.func"
        else ()
    )
    return (
        op.name,
        _attributes(op),
        hints,
        operands,
        tuple(op.operand_names),
        types,
        tuple(regions),
        targets,
    )


def of_float(number: FloatAttr) -> Hashable:
    is_exact = number.bits is None or number.value == number.value
    return "float", number.type, number.value.hex() if is_exact else number.bits


def _attributes(op: Operation) -> Hashable:
    left_out = (*HINTS, "tritonir.fallback")
    return frozenset(item for item in op.attributes.items() if item[0] not in left_out)
