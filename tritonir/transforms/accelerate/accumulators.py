"""Which reductions and loop accumulators may take their elements on other lanes."""

from __future__ import annotations

from math import inf, nan

from tritonir.analysis.integers.ranges import integer_bits
from tritonir.ir import Operation, Value
from tritonir.rewrite import constant_value, producer
from tritonir.semantics.ranges import signed_limits
from tritonir.transforms.accelerate.edges import conjuncts

_COMMUTING = (
    *("arith.addf", "arith.addi", "arith.maxnumf", "arith.minnumf", "arith.maximumf"),
    *("arith.minimumf", "arith.maxsi", "arith.minsi", "arith.maxui", "arith.minui"),
)
_IDENTITIES = {
    "arith.addf": -0.0,
    "arith.maxnumf": nan,
    "arith.minnumf": nan,
    "arith.maximumf": -inf,
    "ogt": -inf,
    "arith.minimumf": inf,
    "olt": inf,
    "arith.addi": 0,
    "arith.maxui": 0,
    "arith.minui": -1,
}


def identity_of(op: Operation) -> float | None:
    """The element that changes nothing in a reduction along a row, if the op is a known one."""
    kind = _reduction(op)
    if kind in ("arith.maxsi", "arith.minsi"):
        return signed_limits(integer_bits(op.result))[kind == "arith.minsi"]
    return _IDENTITIES.get(kind or "")


def is_reordered_safely(loop: Operation, position: int, inside: Value) -> bool:
    """It starts uniform, combines in the lanes that are `inside`, and is then reduced likewise."""
    body, result = loop.regions[0].entry, loop.results[position]
    carried, sent = body.arguments[position + 1], body.terminator.operands[position]
    if (
        constant_value(loop.operands[position + 3]) is None
        or carried.type.shape != inside.type.shape
    ):
        return False
    kept = producer(sent, "arith.select")
    is_masked = kept and kept.operands[2] is carried and inside in conjuncts(kept.operands[0])
    combined = kept.operands[1] if kept and is_masked else sent
    kind, ops, element = _combination(combined, carried)
    if element is None or not (
        is_masked or (kind[6:9] == "add" and _is_zero_outside(element, inside))
    ):
        return False
    own = {*ops, body.terminator, *([kept] if is_masked else [])}
    made = [carried, *(value for op in own if op for value in op.results)]
    if element in made or body.terminator.operands.count(sent) != 1:
        return False
    is_sent_alone = all(value is sent or value not in body.terminator.operands for value in made)
    is_private = all(user in own for value in made for user in value.users)
    return is_sent_alone and is_private and all(_reduction(user) == kind for user in result.users)


def _combination(value: Value, carried: Value) -> tuple[str, list[Operation], Value | None]:
    """How `value` combines `carried` with an element: a name, the ops that do it, the element."""
    op = value.op
    if op and op.name in _COMMUTING and carried in op.operands:
        return op.name, [op], op.operands[op.operands[0] is carried]
    # The maximum or minimum that keeps a NaN: `a if a > b or a != a else b`.
    either = producer(op.operands[0], "arith.ori") if op and op.name == "arith.select" else None
    tests = [producer(operand, "arith.cmpf") for operand in either.operands] if either else []
    if op and either and tests[0] and tests[1] and op.operands[1] is carried:
        order, is_nan, element = tests[0], tests[1], op.operands[2]
        is_ordered = order.operands == (carried, element) and order.attr("predicate") in (
            "ogt",
            "olt",
        )
        if (
            is_ordered
            and is_nan.operands == (carried, carried)
            and is_nan.attr("predicate") == "une"
        ):
            return order.attr("predicate"), [op, either, order, is_nan], element
    return "", [], None


def _reduction(op: Operation) -> str | None:
    is_along_row = op.name == "tt.reduce" and op.attr("axis") == len(op.operands[0].type.shape) - 1
    if not is_along_row or len(op.operands) != 1:
        return None
    block = op.regions[0].entry
    kind, ops, element = _combination(block.terminator.operands[0], block.arguments[0])
    return kind if element is block.arguments[1] and {*ops} == {*block.ops[:-1]} else None


def _is_zero_outside(value: Value, inside: Value) -> bool:
    while op := producer(value, "arith.extf", "arith.extsi", "arith.extui"):
        value = op.operands[0]
    if op := producer(value, "arith.select"):
        return inside in conjuncts(op.operands[0]) and constant_value(op.operands[2]) == 0
    op = producer(value, "tt.load")
    return op is not None and constant_value(op.operand("other")) == 0
