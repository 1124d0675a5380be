"""Questions about loops and calls."""

from __future__ import annotations

from collections.abc import Callable

from tritonir.dialects.flow import Channel
from tritonir.ir import Block, Function, Module, Operation, Value

_FOR_BOUNDS = 3


def kernel_test(module: Module | None) -> Callable[[Function], bool]:
    """Tells whether only launches enter a function, so that their facts hold of its arguments."""
    called = {call.attr("callee") for call in module.walk("tt.call")} if module else set()
    return lambda function: function.is_public and function.name not in called


def is_in_loop(op: Operation) -> bool:
    return any(outer.name in ("scf.for", "scf.while") for outer in op.ancestors())


def loop_of_counter(value: Value) -> Operation | None:
    """The `scf.for` whose induction variable this is."""
    owner = value.owner
    if isinstance(owner, Block) and value.index == 0:
        loop = owner.parent
        return loop if loop and loop.name == "scf.for" else None
    return None


def loop_bounds(loop: Operation) -> tuple[Value, ...]:
    """The start, stop and step of an `scf.for`."""
    return loop.operands[:_FOR_BOUNDS]


def compares_signed(loop: Operation) -> bool:
    return "unsignedCmp" not in loop.attributes


def increments(channel: Channel) -> list[tuple[int, Value]] | None:
    """If each trip of an `scf.for` only adds to this integer: the (sign, value) pairs added."""
    if channel.for_loop is None:
        return None
    carried, current = channel.receivers[0], channel.incoming[1]
    steps = []
    while current is not carried:
        op = current.op
        if op is None or op.name not in ("arith.addi", "arith.subi"):
            return None
        current, step = op.operands
        if op.name == "arith.addi" and step is carried:
            current, step = step, current
        steps.append((1 if op.name == "arith.addi" else -1, step))
    return steps
