"""Recognising ops, and applying rewrite rules until none fits."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from tritonir.dialects import view_of
from tritonir.ir import DenseAttr, FloatAttr, Function, IntAttr, Module, Operation, Value
from tritonir.rewrite.builder import Builder
from tritonir.rewrite.edits import erase_if_dead, replace

Rule = Callable[[Operation, Builder], Value | Operation | None]

_REWRITES_PER_OP = 100


def producer(value: Value | None, *names: str) -> Operation | None:
    """The op that defines `value`, if it has one of these names."""
    op = value.op if value else None
    return op if op and op.name in names else None


def constant_value(value: Value | None) -> int | float | None:
    """The number in a constant scalar, or in every element of a constant tensor."""
    while value and value.op and view_of(value.op):
        value = value.op.operands[0]
    op = producer(value, "arith.constant")
    item = op.attributes.get("value") if op else None
    number = item.splat if isinstance(item, DenseAttr) else item
    return number.value if isinstance(number, IntAttr | FloatAttr) else None


def apply_rules(scope: Module | Function | Operation, *rules: Rule) -> int:
    """Rewrite until no rule fits, and return how many times one did.

    A rule gets an op and a builder placed before it. It returns the op's replacement, or None to
    leave it. Inputs that a replacement leaves dead are erased.
    """
    pending = deque(scope.walk())
    count, limit = 0, _REWRITES_PER_OP * len(pending)
    while pending:
        op = pending.popleft()
        for rule in rules:
            if op.block is None or (touched := _apply(rule, op)) is None:
                continue
            count += 1
            if count > limit:
                name = getattr(rule, "__name__", rule)
                culprit = next((other for other in touched if other.block), op)
                raise culprit.error(f"the rule '{name}' keeps matching its own result")
            pending += touched
            break
    return count


def _apply(rule: Rule, op: Operation) -> list[Operation] | None:
    """The ops that deserve another look, or None if the rule does not fit."""
    previous = op.previous
    new = rule(op, Builder.before(op))
    if new is None:
        return None
    touched = []
    built = op.previous
    while built is not None and built is not previous:
        touched += built.walk()
        built = built.previous
    touched += [user for result in op.results for user in result.users]
    if new is op:
        return [op, *touched]
    inputs = op.operands
    replace(op, new)
    erase_if_dead(inputs)
    return touched
