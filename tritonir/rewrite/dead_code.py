"""Erases dead code by marking what is needed, so that dead cycles through loops go too."""

from __future__ import annotations

from collections.abc import Iterable

from tritonir import dialects
from tritonir.dialects.flow import Channel, Flow
from tritonir.ir import Block, Operation, Value

_Node = Operation | Channel


def erase_unneeded(values: Iterable[Value]) -> None:
    """Erase those of these values, and of all that they are made from, that nothing needs."""
    sources = _Sources(values)
    dead = sources.dead()
    channels = sorted(
        (node for node in dead if isinstance(node, Channel)), key=lambda c: -c.position
    )
    ops = [node for node in dead if isinstance(node, Operation)]
    # Uses go first, since dead values may use each other.
    for op, slots in _slots_by_sender(channels).items():
        for slot in sorted(slots, reverse=True):
            op.remove_operand(slot)
    for op in ops:
        for inner in op.walk():
            inner.set_operands((), ())
    for op in ops:
        op.erase()
    for channel in channels:
        for value in channel.receivers:
            if isinstance(value.owner, Block):
                value.owner.remove_argument(value.index)
            else:
                value.owner.remove_result(value.index)


class _Sources:
    """The removable ops and channels behind some values, each with the values that it reads."""

    def __init__(self, values: Iterable[Value]) -> None:
        self._flow = Flow()
        self._reads: dict[_Node, list[Value]] = {}
        self._maker: dict[Value, _Node] = {}
        pending = list(values)
        while pending:
            node = self._removable_maker(pending.pop())
            if node is not None and node not in self._reads:
                self._maker.update(dict.fromkeys(_outputs(node), node))
                self._reads[node] = node.incoming if isinstance(node, Channel) else [*node.operands]
                pending += self._reads[node]

    def _removable_maker(self, value: Value) -> _Node | None:
        if value in self._maker or value.block is None:
            return None
        if channel := self._flow.channel(value):
            return None if _has_positional_hints(channel) else channel
        return value.op if value.op and dialects.is_removable(value.op) else None

    def dead(self) -> list[_Node]:
        sent = _slots_by_sender(node for node in self._reads if isinstance(node, Channel))
        kept_by_sender = {
            op: {value for slot, value in enumerate(op.operands) if slot not in slots}
            for op, slots in sent.items()
        }

        def is_needed_by(value: Value, user: Operation) -> bool:
            return value in kept_by_sender[user] if user in sent else user not in self._reads

        live: set[_Node] = set()
        pending = [v for v in self._maker if any(is_needed_by(v, user) for user in v.users)]
        while pending:
            node = self._maker.get(pending.pop())
            if node is not None and node not in live:
                live.add(node)
                pending += self._reads[node]
        return [node for node in self._reads if node not in live]


def _slots_by_sender(channels: Iterable[Channel]) -> dict[Operation, set[int]]:
    slots: dict[Operation, set[int]] = {}
    for channel in channels:
        for sender in channel.senders:
            slots.setdefault(sender.op, set()).add(sender.slot(channel.position))
    return slots


def _outputs(node: _Node) -> Iterable[Value]:
    return node.receivers if isinstance(node, Channel) else node.results


def _has_positional_hints(channel: Channel) -> bool:
    # Hints such as `tt.divisibility_arg2` go by position, and would land on another value.
    receiver = channel.receivers[0]
    op = receiver.owner.parent if isinstance(receiver.owner, Block) else receiver.op
    return (
        op is not None
        and op.name != "tt.func"
        and any("_arg" in name or name.endswith(".outputs") for name in op.attributes)
    )
