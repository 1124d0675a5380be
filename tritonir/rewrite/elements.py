"""Computes one element of a tensor of integers or pointers with scalar ops."""

from __future__ import annotations

from tritonir.dialects import view_of
from tritonir.dialects.traits import View
from tritonir.ir import Operation, Value
from tritonir.rewrite.builder import Builder
from tritonir.rewrite.matching import constant_value
from tritonir.semantics.integers import integer_op

Index = tuple[int, ...]
_Element = tuple[Value, Index]
_ALSO_ELEMENTWISE = ("arith.cmpi", "arith.select", "tt.addptr", "tt.bitcast", "tt.ptr_to_int")
_MOST_OPS = 256


def element_at(build: Builder, tensor: Value, index: Index | None = None) -> Value | None:
    """By default the first. None, with nothing built, if it needs a loaded or a carried tensor."""
    shape = tensor.type.shape
    index = (0,) * len(shape) if index is None else tuple(index)
    if len(index) != len(shape) or not all(0 <= i < n for i, n in zip(index, shape, strict=True)):
        raise IndexError(f"a {tensor.type} has no element {index}")
    root = (tensor, index)
    inputs: dict[_Element, list[_Element]] = {}
    if not _plan(root, inputs, 0):
        return None
    built: dict[_Element, Value] = {}
    for element, needed in inputs.items():
        built[element] = _scalar(build, *element, [built[each] for each in needed])
    return built[root]


def _plan(element: _Element, inputs: dict[_Element, list[_Element]], depth: int) -> bool:
    """Adds each element after those that it is computed from."""
    if element in inputs:
        return True
    needed = _inputs(*element) if depth + len(inputs) < _MOST_OPS else None
    if needed is None or not all(_plan(each, inputs, depth + 1) for each in needed):
        return False
    inputs[element] = needed
    return True


def _inputs(value: Value, index: Index) -> list[_Element] | None:
    op = value.op
    if not value.type.shape or isinstance(constant_value(value), int):
        return []
    if op is None or op.name == "tt.make_range":
        return None if op is None else []
    if view_of(op):
        source = _source_index(op, index)
        return None if source is None else [(op.operands[0], source)]
    if integer_op(op.name) or op.name in _ALSO_ELEMENTWISE:
        return [(operand, index if operand.type.shape else ()) for operand in op.operands]
    return None


def _source_index(view: Operation, index: Index) -> Index | None:
    shape = view.operands[0].type.shape
    if view.name in ("tt.splat", "tt.broadcast") or view_of(view) is View.SAME_PLACES:
        return tuple(place % size for place, size in zip(index, shape, strict=False))
    if view.name == "tt.expand_dims":
        return index[: view.attr("axis")] + index[view.attr("axis") + 1 :]
    if view.name == "tt.trans":
        return tuple(index[view.attr("order").index(axis)] for axis in range(len(index)))
    return None


def _scalar(build: Builder, value: Value, index: Index, operands: list[Value]) -> Value:
    op, type_ = value.op, value.type.scalar
    if op is None or not value.type.shape:
        return value
    if not operands:
        is_range = op.name == "tt.make_range"
        number = op.attr("start") + index[0] if is_range else constant_value(value)
        return build.constant(number or 0, type_)
    if view_of(op):
        return operands[0]
    predicate = {"predicate": op.attributes["predicate"]} if op.name == "arith.cmpi" else {}
    return build.value(op.name, type_, *operands, **predicate)
