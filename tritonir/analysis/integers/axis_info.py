"""Contiguity, divisibility and constancy along each axis, as Triton infers them.

Triton chooses vector widths from these. Like Triton, the rules believe the `tt.divisibility` and
other hints, and take it that nothing overflows and that no dividend is negative: the result says
what Triton will assume, and proves nothing about a launch.
"""

from __future__ import annotations

from collections import deque

from tritonir.analysis.integers.axis_rules import ANY, RULES, Axis, AxisInfo, Rule, unknown
from tritonir.analysis.integers.facts import HINTS
from tritonir.dialects.flow import destinations, is_control_flow
from tritonir.ir import Function, Module, Operation, Value

__all__ = ["AxisAnalysis", "AxisInfo"]


class AxisAnalysis:
    """`AxisAnalysis(function)[value]` is the AxisInfo of an integer, mask or pointer."""

    def __init__(self, scope: Module | Function) -> None:
        functions = scope.functions if isinstance(scope, Module) else [scope]
        self._callees = {function.name: function for function in functions}
        self._known: dict[Value, AxisInfo] = {}
        ops = [op for function in functions for op in function.walk()]
        self._pending, self._queued = deque(ops), set(ops)
        self._enter(functions, ops)
        while self._pending:
            op = self._pending.popleft()
            self._queued.remove(op)
            self._visit(op)

    def __getitem__(self, value: Value) -> AxisInfo:
        return self._known.get(value) or unknown(value.type)

    def _enter(self, functions: list[Function], ops: list[Operation]) -> None:
        called = {op.attr("callee") for op in ops if op.name == "tt.call"}
        for function in (function for function in functions if function.name not in called):
            for index, argument in enumerate(function.arguments):
                marks = list(map(function.argument_attributes(index).get, HINTS))
                self._join(argument, _hinted(unknown(argument.type), marks))

    def _rule_for(self, op: Operation) -> Rule | None:
        return RULES.get(op.name)

    def _refined(self, value: Value, info: AxisInfo) -> AxisInfo:
        op = value.op
        return _hinted(info, [op.attr(name) for name in HINTS]) if op and op.attributes else info

    def _join(self, value: Value, info: AxisInfo) -> None:
        old = self._known.get(value)
        if len(info.axes) != max(1, len(value.type.shape)):
            info = unknown(value.type)
        new = old.join(info, value.type) if old else info
        if new != old:
            self._known[value] = new
            fresh = [user for user in value.users if user not in self._queued]
            self._pending += fresh
            self._queued.update(fresh)

    def _visit(self, op: Operation) -> None:
        steers = is_control_flow(op)
        for position, operand in enumerate(op.operands) if steers or op.name == "tt.call" else ():
            if operand in self._known:
                for receiver in self._receivers(op, position):
                    self._join(receiver, self._known[operand])
        if op.name == "scf.for":
            self._visit_induction_variable(op)
        if steers:
            return
        rule = self._rule_for(op)
        if rule is None or len(op.results) != 1:
            inner = [] if op.name == "tt.func" else op.regions
            arguments = [a for region in inner for block in region.blocks for a in block.arguments]
            for value in op.results + arguments:
                self._join(value, self._refined(value, unknown(value.type)))
        elif all(operand in self._known for operand in op.operands):
            info = rule(op, *(self._known[operand] for operand in op.operands))
            self._join(op.result, self._refined(op.result, info.normalized(op.result.type)))

    def _receivers(self, op: Operation, position: int) -> list[Value]:
        if op.name == "tt.call" and (callee := self._callees.get(op.attr("callee"))):
            return callee.arguments[position : position + 1]
        return destinations(op, position)

    def _visit_induction_variable(self, loop: Operation) -> None:
        start, _, step = (self._known.get(operand) for operand in loop.operands[:3])
        if start and step:
            divisibility = min(start.divisibility[0], step.divisibility[0])
            self._join(loop.regions[0].entry.arguments[0], AxisInfo((Axis(1, divisibility, 1),)))


def _hinted(info: AxisInfo, hints: list[object]) -> AxisInfo:
    """`info`, with contiguity, divisibility and constancy each replaced by its hint, if any."""
    columns = [info.contiguity, info.divisibility, info.constancy]
    for index, hint in enumerate(hints):
        values = hint if isinstance(hint, tuple) else (hint,)
        values *= len(info.axes) if len(values) == 1 else 1
        if len(values) == len(info.axes) and all(isinstance(value, int) for value in values):
            columns[index] = tuple(min(ANY, value & -value) or 1 for value in values)
    return AxisInfo(tuple(map(Axis, *columns)), info.constant).spread()
