"""Small questions about values and ops that several steps of the lift ask."""

from __future__ import annotations

from tritonir.diagnostics import TritonIRError
from tritonir.dialects.flow import Flow
from tritonir.ir import Block, Operation, PointerType, Type, Value, i64
from tritonir.rewrite import Builder, constant_value, producer


def cannot_lift(op: Operation, why: str) -> TritonIRError:
    return op.error(f"cannot lift '{op.name}' to TTIR: {why}")


def constant_of(value: Value) -> int | None:
    """The value of an integer constant."""
    number = constant_value(value)
    return number if isinstance(number, int) else None


def zero(builder: Builder, type_: Type) -> Value:
    if isinstance(type_.scalar, PointerType):
        return builder.value("tt.int_to_ptr", type_, builder.constant(0, type_.with_element(i64)))
    return builder.constant(0, type_)


def sources(value: Value) -> list[Value]:
    """The values that control flow, or a select, can pass on as this one."""
    if value.op and value.op.name == "arith.select":
        return list(value.op.operands[1:])
    channel = Flow().channel(value)
    return channel.incoming if channel else []


def backward_slice(block: Block, values: list[Value]) -> tuple[set[Value], list[Operation]]:
    """These values with all that the block computes them from, and the ops that do so."""
    needed, ops = set(values), []
    for op in reversed(block.ops):
        if not needed.isdisjoint(op.results):
            ops.append(op)
            needed.update(operand for inner in op.walk() for operand in inner.operands)
    return needed, ops[::-1]


def ops_between(first: Operation, last: Operation) -> list[Operation] | None:
    """The ops after `first` and before `last`; None unless they lie in one block in that order."""
    found, op = [], first.next
    while op and op is not last:
        found.append(op)
        op = op.next
    return found if op else None


def is_after(user: Operation, op: Operation) -> bool:
    """For a user of something that the block of `op` defines: does `op` run before it?"""
    peer = next((o for o in (user, *user.ancestors()) if o.block is op.block), None)
    return peer is None or ops_between(op, peer) is not None


def is_inside(value: Value, op: Operation) -> bool:
    """Whether a region of `op` defines the value."""
    parent = value.block.parent if value.block else None
    return parent is not None and (parent is op or op in parent.ancestors())


def same_computation(first: Operation, second: Operation) -> bool:
    """Whether two ops would give the same results for the same operands, regions aside."""
    return (
        first.name == second.name
        and first.attributes == second.attributes
        and [v.type for v in first.operands] == [v.type for v in second.operands]
        and [v.type for v in first.results] == [v.type for v in second.results]
    )


def operand_orders(op: Operation) -> list[tuple[Value, ...]]:
    """The op's operands, and the other way round too where that makes no difference."""
    commutes = op.name in ("arith.addi", "arith.muli", "arith.andi", "arith.ori", "arith.addf")
    return [op.operands, op.operands[::-1]] if commutes else [op.operands]


def input_of(value: Value, name: str) -> Value | None:
    """What the op of this name made `value` from, if one did."""
    op = producer(value, name)
    return op.operands[0] if op else None


def splat_source(value: Value) -> Value | None:
    return input_of(value, "tt.splat")
