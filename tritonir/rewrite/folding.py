"""Replaces an integer op by a constant or by one of its operands."""

from __future__ import annotations

from tritonir.dialects import moves_elements
from tritonir.ir import IntType, Operation, Value, bit_width
from tritonir.rewrite.builder import Builder
from tritonir.rewrite.matching import constant_value, producer
from tritonir.semantics.integers import BINARY_OPS, CAST_OPS, compare, compute
from tritonir.semantics.ranges import Range

# The right operand that leaves the left as it is, and the one that is itself the result.
_NEUTRAL = {
    **dict.fromkeys(("addi", "subi", "ori", "xori", "shli", "shrsi", "shrui"), 0),
    **dict.fromkeys(("muli", "divsi", "divui"), 1),
    "andi": -1,
}
_ABSORBING = {"muli": 0, "andi": 0, "ori": -1}
_COMMUTING = ("addi", "muli", "andi", "ori", "xori")


def fold(op: Operation, build: Builder) -> Value | None:
    """A rule for `apply_rules`. An op whose result would be undefined is left."""
    if op.name == "arith.select":
        test = _integer(op.operands[0])
        return None if test is None else op.operands[1 if test else 2]
    if len(op.results) != 1 or not isinstance(op.result.type.scalar, IntType) or not op.operands:
        return None
    numbers = list(map(_integer, op.operands))
    known = [number for number in numbers if number is not None]
    if len(known) == len(numbers) and (number := _computed(op, known)) is not None:
        return build.constant(number, op.result.type)
    if op.name == "arith.trunci":
        wide = producer(op.operands[0], "arith.extsi", "arith.extui")
        return wide.operands[0] if wide and wide.operands[0].type is op.result.type else None
    return _identity(op, numbers) if op.name in BINARY_OPS else None


def _integer(value: Value) -> int | None:
    number, scalar = constant_value(value), value.type.scalar
    if not isinstance(number, int) or not isinstance(scalar, IntType):
        return None
    return Range.constant(scalar.bits, number).smin


def _computed(op: Operation, numbers: list[int]) -> int | None:
    bits = bit_width(op.operands[0].type) or 64
    if op.name == "arith.cmpi":
        return compare(op.attr("predicate"), *(Range.constant(bits, n) for n in numbers))
    if op.name in BINARY_OPS or op.name in CAST_OPS:
        return compute(op.name, numbers, bits, bit_width(op.result.type) or 64)
    return numbers[0] if moves_elements(op) else None


def _identity(op: Operation, numbers: list[int | None]) -> Value | None:
    name = op.name.removeprefix("arith.")
    for side in (1, 0) if name in _COMMUTING else (1,):
        if numbers[side] is None:
            continue
        if numbers[side] == _NEUTRAL.get(name):
            return op.operands[1 - side]
        if numbers[side] == _ABSORBING.get(name):
            return op.operands[side]
    return None
