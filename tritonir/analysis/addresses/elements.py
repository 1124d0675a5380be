"""Follows single elements through the views and elementwise ops that make an address or a mask."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from tritonir.analysis.flow.traversal import evaluate_after_inputs
from tritonir.analysis.integers.facts import Axes, own_axes, source_axes
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.analysis.integers.runs import Runs
from tritonir.dialects import moves_elements
from tritonir.ir import Operation, Value, i32
from tritonir.rewrite import constant_value
from tritonir.semantics.integers import integer_op

Element = tuple[Value, Axes]
"""The element of a value that goes into one lane of an access."""

_ALSO_ELEMENTWISE = ("arith.cmpi", "arith.select", "tt.addptr")
# By predicate: the side that makes it false by growing.
_LIMITED_SIDE = {"slt": 0, "sle": 0, "ult": 0, "ule": 0, "sgt": 1, "sge": 1, "ugt": 1, "uge": 1}


def is_elementwise(op: Operation) -> bool:
    return bool(integer_op(op.name)) or op.name in _ALSO_ELEMENTWISE


def inputs_of(element: Element) -> list[Element]:
    """Empty where an element cannot be followed, as through a load, a loop or a reshape."""
    value, axes = element
    op = value.op
    if op and moves_elements(op) and (inner := source_axes(op, axes)) is not None:
        return [(op.operands[0], inner)]
    if op and is_elementwise(op):
        return [(operand, axes if operand.type.shape else ()) for operand in op.operands]
    return []


def elements_behind(value: Value) -> list[Element]:
    """All the tensor elements that a lane of `value` is made from, each after its inputs."""
    found: dict[Element, None] = {}
    evaluate_after_inputs(
        (value, own_axes(value)),
        found,
        lambda element: [each for each in inputs_of(element) if each[0].type.shape],
        lambda _: None,
    )
    return list(found)


def conjuncts(mask: Element) -> Iterator[Element]:
    """The parts of a mask, which is true where all of them are."""
    pending, seen = [mask], set()
    while pending:
        element = pending.pop()
        op, inputs = element[0].op, inputs_of(element)
        if element in seen:
            continue
        seen.add(element)
        if op and inputs and (op.name == "arith.andi" or moves_elements(op)):
            pending += inputs
        else:
            yield element


def is_decided_by_first(mask: Value, lengths: tuple[int, ...], runs: Runs) -> bool:
    """Cut a mask into blocks of these sizes. Is each block all false if its first lane is?

    So it is if each part is constant in a block, or limits a number that counts up from a multiple
    of the block's length. That number cannot wrap within the block, signed or unsigned.
    """

    def holds(value: Value, axes: Axes, may_rise: bool) -> bool:
        return all(
            along is None
            or axis.constancy >= lengths[along]
            or (may_rise and min(axis.contiguity, axis.divisibility) >= lengths[along])
            for axis, along in zip(runs[value].axes, axes or (), strict=False)
        )

    def never_rises(value: Value, axes: Axes) -> bool:
        if holds(value, axes, False):
            return True
        op = value.op
        if op is None or op.name != "arith.cmpi" or integer_bits(op.operands[0]) < i32.bits:
            return False
        side = _LIMITED_SIDE.get(op.attr("predicate"))
        return side is not None and all(
            holds(operand, axes, index == side) for index, operand in enumerate(op.operands)
        )

    return all(never_rises(*part) for part in conjuncts((mask, own_axes(mask))))


class Numbering:
    """Gives one number to elements that are computed alike, in whichever layouts and shapes."""

    def __init__(self) -> None:
        self._numbers: dict[Element, int] = {}
        self._by_recipe: dict[Hashable, int] = {}

    def __getitem__(self, element: Element) -> int:
        return evaluate_after_inputs(element, self._numbers, inputs_of, self._number)

    def implies(self, stronger: Element, weaker: Element) -> bool:
        """Whether one mask has every part of another."""
        parts = {self[part] for part in conjuncts(stronger)}
        return all(self[part] in parts for part in conjuncts(weaker))

    def _number(self, element: Element) -> int:
        (value, axes), op = element, element[0].op
        inputs = [self._numbers[each] for each in inputs_of(element)]
        recipe: Hashable = element
        if op and inputs:
            if moves_elements(op):
                return inputs[0]
            recipe = (op.name, op.attr("predicate"), value.type.scalar, *inputs)
        elif op and op.name == "tt.make_range":
            recipe = (op.name, op.attr("start"), axes)
        elif isinstance(number := constant_value(value), int):
            recipe = (number, value.type.scalar)
        return self._by_recipe.setdefault(recipe, len(self._by_recipe))
