"""How values travel through loops and branches: the one place that knows their operand slots."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tritonir import dialects
from tritonir.ir import Block, Function, Module, Operation, Region, Type, Value
from tritonir.ir.dominance import reverse_postorder, successors_of

_BRANCHES = ("cf.br", "cf.cond_br")
_FOR_BOUNDS = 3


class Sender(NamedTuple):
    """A group of operands that an op passes on, one for each channel of the destination."""

    op: Operation
    group: str

    def slot(self, position: int) -> int:
        """The operand index of the group's `position`th member, present or next to be added."""
        row = dialects.lookup(self.op.name)
        assert row is not None
        earlier = row.operand_names[: row.operand_names.index(self.group)]
        names = self.op.operand_names
        if self.group in names:
            return names.index(self.group) + position
        return sum(name in earlier for name in names) + position

    def append(self, value: Value) -> None:
        count = self.op.operand_names.count(self.group)
        self.op.insert_operand(self.slot(count), self.group, value)


class Channel(NamedTuple):
    """One value that control flow passes on: who sends it, and the values it arrives as.

    `senders[0]` never depends on the channel itself. `cyclic` says whether the others may.
    """

    senders: tuple[Sender, ...]
    position: int
    receivers: tuple[Value, ...]
    cyclic: bool

    @property
    def incoming(self) -> list[Value]:
        return [sender.op.operands[sender.slot(self.position)] for sender in self.senders]

    @property
    def for_loop(self) -> Operation | None:
        op = self.senders[0].op
        return op if op.name == "scf.for" else None

    def add_receivers(self, type: Type) -> list[Value]:
        """Open a parallel channel. The caller then appends one value to each sender."""
        owners = [receiver.owner for receiver in self.receivers]
        return [
            owner.add_argument(type) if isinstance(owner, Block) else owner.add_result(type)
            for owner in owners
        ]


class Flow:
    """The channels of one function, found on demand."""

    def __init__(self) -> None:
        self._channels: dict[Value, Channel | None] = {}
        self._predecessors: dict[Region, dict[Block, list[tuple[Operation, int]]]] = {}

    def channel(self, value: Value) -> Channel | None:
        """None for a value that is computed, or that arrives in a way not known here."""
        if value.op is not None and not value.op.regions:
            return None
        if value not in self._channels:
            self._channels[value] = self._find_channel(value)
        return self._channels[value]

    def predecessors(self, region: Region) -> dict[Block, list[tuple[Operation, int]]]:
        """Reachable blocks in reverse post-order, with each (branch, successor index) into them."""
        if region not in self._predecessors:
            found: dict[Block, list[tuple[Operation, int]]] = {
                block: [] for block in reverse_postorder(region.entry)
            }
            for block in found:
                for index, successor in enumerate(successors_of(block)):
                    found[successor].append((block.terminator, index))
            self._predecessors[region] = found
        return self._predecessors[region]

    def _find_channel(self, value: Value) -> Channel | None:
        owner = value.owner
        if isinstance(owner, Operation):
            return _structured_channel(owner, value)
        if owner.region is None or owner.parent is None:
            return None
        if owner is owner.region.entry:
            return _structured_channel(owner.parent, value)
        predecessors = self.predecessors(owner.region)
        if len(predecessors) < len(owner.region.blocks):
            return None  # An unreachable block may branch here too.
        edges = predecessors[owner]
        if any(branch.name not in _BRANCHES for branch, _ in edges):
            return None
        senders = tuple(_sender(branch, index - len(branch.successors)) for branch, index in edges)
        return Channel(senders, value.index, (value,), cyclic=True)


def _sender(op: Operation, group: int = -1) -> Sender:
    row = dialects.lookup(op.name)
    assert row is not None
    return Sender(op, row.operand_names[group])


def _structured_channel(op: Operation, value: Value) -> Channel | None:
    if op.name not in ("scf.for", "scf.if", "scf.while"):
        return None
    blocks = [region.entry for region in op.regions if region.blocks]
    ends = [_sender(block.terminator) for block in blocks]
    index = value.index
    if op.name == "scf.if":
        return Channel(tuple(ends), index, (value,), cyclic=False)
    if op.name == "scf.for":
        index -= value.op is None
        if index < 0:
            return None
        receivers = (blocks[0].arguments[1 + index], op.results[index])
        return Channel((_sender(op), ends[0]), index, receivers, cyclic=True)
    if value.owner is blocks[0]:
        return Channel((_sender(op), ends[1]), index, (value,), cyclic=True)
    return Channel((ends[0],), index, (blocks[1].arguments[index], op.results[index]), False)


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
