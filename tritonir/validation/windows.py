"""Block pointers and descriptors, as fields: a base, and a size, stride and start for each axis."""

from __future__ import annotations

from collections.abc import Callable

from tritonir.ir import Operation, PointerType, Value, bit_width
from tritonir.semantics import terms
from tritonir.semantics.terms import TRUE, ZERO, Term
from tritonir.validation.elements import Element

_RENAMING = ("ttng.reinterpret_tensor_descriptor", "ttng.tensor_desc_to_tma_ptr")


def field_of(element: Element, at: Callable[[Element], Term]) -> Term | None:
    """None where the op that made the window is not known. Strides count elements."""
    op, scope = element.value.op, element.scope
    assert element.field is not None
    name, axis = element.field

    def number(value: Value) -> Term:
        return at(Element(value, (), scope))

    if op is None:
        return None
    if op.name in _RENAMING:
        return at(element.of(op.operands[0]))
    if op.name == "tt.advance":
        before = at(element.of(op.operands[0]))
        return before + number(op.operands[1 + axis]) if name == "start" else before
    if op.name in ("tt.make_tensor_ptr", "tt.make_tensor_descriptor"):
        groups = {"base": "base", "size": "shape", "stride": "strides", "start": "offsets"}
        if name == "rank":
            return terms.constant(len(op.operand_group("shape")))
        group = op.operand_group(groups[name])
        return number(group[axis]) if group else ZERO
    makers = [user for user in element.value.users if user.name == "ttng.tensormap_create"]
    if op.name != "ttg.global_scratch_alloc" or len(makers) != 1:
        return None
    return _of_tensor_map(makers[0], name, axis, number) if makers[0].block is op.block else None


def _of_tensor_map(
    maker: Operation, name: str, axis: int, number: Callable[[Value], Term]
) -> Term | None:
    """Here the fastest axis comes first and has no stride. The others' are in bytes."""
    base, sizes = maker.operands[1], maker.operand_group("global_dim")[::-1]
    if maker.attr("interleave_layout") or not isinstance(base.type, PointerType):
        return None
    if name == "stride":
        strides = maker.operands[2 + 2 * len(sizes) : -len(sizes)][::-1]
        width = (bit_width(base.type.pointee) or 8) // 8
        return terms.divide(number(strides[axis]), width) if axis < len(strides) else TRUE
    if name == "size":
        return number(sizes[axis])
    return {"base": number(base), "rank": terms.constant(len(sizes)), "start": ZERO}[name]
