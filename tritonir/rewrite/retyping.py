"""Changes the type in which a loop or a branch carries a value."""

from __future__ import annotations

from collections.abc import Callable

from tritonir.dialects.flow import Flow
from tritonir.ir import Type, Value
from tritonir.rewrite.builder import Builder

Conversion = Callable[[Builder, Value], Value]


def retype(value: Value, type: Type, to_new: Conversion, to_old: Conversion) -> bool:
    """Carry a loop's counter, a block argument or a result of `scf` as `type`.

    `to_new` converts each value that is sent, and `to_old` each that arrives, for its users. It is
    for the caller to know that nothing is lost, which for a counter includes its last step. Gives
    False, and changes nothing, if control flow does not pass this value on.
    """
    loop = value.block.parent if value.op is None and value.block else None
    receivers: tuple[Value, ...]
    if loop and loop.name == "scf.for" and value.index == 0:
        slots, receivers = [(loop, slot) for slot in range(3)], (value,)
    elif channel := Flow().channel(value):
        slots = [(sender.op, sender.slot(channel.position)) for sender in channel.senders]
        receivers = channel.receivers
    else:
        return False
    for receiver in receivers:
        users, block = receiver.users, receiver.block
        assert block is not None
        receiver.set_type(type)
        if users:
            build = Builder.after(receiver.op) if receiver.op else Builder.at_start(block)
            as_before = to_old(build, receiver)
            for user in users:
                user.replace_operand(receiver, as_before)
    for op, slot in slots:
        op.set_operand(slot, to_new(Builder.before(op), op.operands[slot]))
    return True
