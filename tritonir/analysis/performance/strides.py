"""How far apart two elements of an address tensor lie, where the IR fixes that."""

from __future__ import annotations

from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.dialects import view_of
from tritonir.dialects.traits import View
from tritonir.ir import Operation, Value

_MAX_DEPTH = 200
_RESIZING = ("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast")


class Strides:
    """How many elements lie between the addresses of a tensor's first element and another.

    By default the answer is a typical one: it takes a loop's first trip, and a dividend that starts
    at 0. With `exact`, it answers only where the distance is the same anywhere in the tensor.
    """

    def __init__(self, axes: AxisAnalysis, *, exact: bool = False) -> None:
        self._axes = axes
        self._exact = exact
        self._known: dict[tuple[Value, int, int], int | None] = {}

    def distance(self, value: Value, element: tuple[int, ...]) -> int | None:
        """From the first element to this one; None if only a run would tell."""
        parts = [self._along(value, axis, step, 0) for axis, step in enumerate(element) if step]
        return None if None in parts else sum(filter(None, parts))

    def _along(self, value: Value, axis: int, step: int, depth: int) -> int | None:
        info = self._axes[value]
        if not value.type.shape or value.type.shape[axis] == 1 or step < info.constancy[axis]:
            return 0
        if step < info.contiguity[axis]:
            return step
        key = value, axis, step
        if key not in self._known and depth < _MAX_DEPTH:
            self._known[key] = self._derive(value, axis, step, depth + 1)
        return self._known.get(key)

    def _derive(self, value: Value, axis: int, step: int, depth: int) -> int | None:
        op = value.op
        if not self._exact and (initial := _initial_value(value)):
            return self._along(initial, axis, step, depth)
        if op is None or not op.operands:
            return None
        if op.name == "tt.expand_dims":
            return self._along(op.operands[0], axis - (axis > op.attr("axis")), step, depth)
        if op.name == "tt.trans":
            return self._along(op.operands[0], op.attr("order")[axis], step, depth)
        if op.name in (*_RESIZING, "tt.broadcast") or view_of(op) is View.SAME_PLACES:
            return self._along(op.operands[0], axis, step, depth)
        if len(op.operands) == 2 and op.name.startswith(("arith.", "tt.addptr")):
            left, right = (self._along(operand, axis, step, depth) for operand in op.operands)
            if left is None or right is None:
                return None
            # Within an aligned run of consecutive numbers, a step changes only its own bit.
            run = self._axes[op.operands[0]]
            is_one_bit = left == step < min(run.contiguity[axis], run.divisibility[axis])
            return self._combine(op, left, right, is_one_bit=is_one_bit)
        return None

    def _combine(self, op: Operation, left: int, right: int, *, is_one_bit: bool) -> int | None:
        first, second = (self._axes[operand].constant for operand in op.operands)
        match op.name.partition(".")[2]:
            case "addi" | "addptr":
                return left + right
            case "subi":
                return left - right
            case _ if left == right == 0:
                return 0
            case "muli" if first is not None or second is not None:
                return left * (second or 0) + right * (first or 0)
            case "shli" if second is not None and 0 <= second < 64:
                return left << second
            case "remsi" | "remui" if second and left % second == 0:
                return 0
            case "andi" if second and second > 0 and left % (1 << second.bit_length()) == 0:
                return 0
            case "andi" if is_one_bit and second is not None:
                return left & second
            case "shrsi" | "shrui" if is_one_bit and second is not None and 0 <= second < 64:
                return left >> second
            case _ if self._exact:
                return None
            case "divsi" | "divui" if second and second > 0 and left > 0:
                return left // second
            case "remsi" | "remui" if right == 0 and left > 0:
                # A bound given at run time is there for the last tile; the others do not wrap.
                return left % second if second else left
        return None


def _initial_value(value: Value) -> Value | None:
    """What an `scf.for` starts one of its carried values or results with."""
    loop = value.op or (value.block.parent if value.block else None)
    if loop is None or loop.name != "scf.for":
        return None
    return loop.operands[value.index + (3 if value.op else 2)]
