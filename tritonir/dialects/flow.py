"""How values travel through loops, branches and warp specialisation, read from the rows.

A row's `flows` column lists its routes. `"initArgs 0 -> 0 results"` is that of `scf.for`: the
operands `initArgs`, and what region 0 yields, arrive as the last arguments of region 0 and as the
results. `*` stands for every region. A branch needs no column: it passes its last operands to its
successors.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tritonir.dialects import lookup
from tritonir.ir import Block, Operation, Region, Type, Value
from tritonir.ir.dominance import reverse_postorder, successors_of

_Edges = dict[Block, list[tuple[Operation, int]]]


class Sender(NamedTuple):
    """Operands that an op passes on: a whole `group`, or its share for one `successor`."""

    op: Operation
    group: str
    successor: int | None = None

    def slot(self, position: int) -> int:
        """The index among the op's operands of the `position`th that is sent."""
        op = self.op
        if self.successor is not None:
            later = sum(len(block.arguments) for block in op.successors[self.successor :])
            return len(op.operands) - later + position
        return len(op.operands) - op.operand_names.count(self.group) + position


class Channel(NamedTuple):
    """One value that control flow passes on: who sends it, and the values that it arrives as.

    For a value that an `scf.for` carries, the senders are the loop, with the initial value, and the
    `scf.yield`. The receivers are the body's argument and the loop's result.

    What `senders[0]` sends never depends on the channel. `cyclic` says whether the others may.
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

    def beside(self, type: Type) -> Channel:
        """Opens a channel along the same way. Follow it with `send`."""
        position = self.position + len(_siblings(self.receivers[0])) - self.receivers[0].index
        slots = [sender.slot(position) for sender in self.senders]
        receivers = tuple(
            owner.add_argument(type) if isinstance(owner, Block) else owner.add_result(type)
            for owner in (receiver.owner for receiver in self.receivers)
        )
        # Backwards, since one branch may send to the same block several times.
        for sender, slot in reversed(list(zip(self.senders, slots, strict=True))):
            sender.op.insert_operand(slot, sender.group, receivers[0])
        return self._replace(position=position, receivers=receivers)

    def send(self, values: Iterable[Value]) -> None:
        """Sets what each sender passes on."""
        for sender, value in zip(self.senders, values, strict=True):
            sender.op.set_operand(sender.slot(self.position), value)


class Flow:
    """Finds channels on demand, and remembers them until it is thrown away."""

    def __init__(self) -> None:
        self._channels: dict[Value, Channel | None] = {}
        self._predecessors: dict[Region, _Edges] = {}
        self._understood: dict[Region, bool] = {}

    def channel(self, value: Value) -> Channel | None:
        """None for a value that is computed, or that arrives in a way not known here."""
        if value.op is not None and not value.op.regions:
            return None
        if value not in self._channels:
            self._channels[value] = self._find_channel(value)
        return self._channels[value]

    def predecessors(self, region: Region) -> _Edges:
        """Reachable blocks in reverse post-order, with each (branch, successor index) into them."""
        if region not in self._predecessors:
            found: _Edges = {block: [] for block in reverse_postorder(region.entry)}
            for block in found:
                for index, successor in enumerate(successors_of(block)):
                    found[successor].append((block.terminator, index))
            self._predecessors[region] = found
        return self._predecessors[region]

    def _find_channel(self, value: Value) -> Channel | None:
        owner = value.owner
        if isinstance(owner, Operation):
            return self._along_route(owner, value)
        if owner.region is None or owner.parent is None:
            return None
        if owner is owner.region.entry:
            return self._along_route(owner.parent, value)
        if not self._is_understood(owner.region):
            return None
        edges = self.predecessors(owner.region)[owner]
        senders = tuple(_branch_sender(branch, index) for branch, index in edges)
        return Channel(senders, value.index, (value,), cyclic=True)

    def _along_route(self, op: Operation, value: Value) -> Channel | None:
        for sources, places in _routes(op):
            if not any(place is _siblings(value) for place in places):
                continue
            if not all(self._is_understood(region) for region in op.regions):
                return None
            senders = tuple(sender for source in sources for sender in _senders(op, source))
            if not senders:
                return None
            count = senders[0].op.operand_names.count(senders[0].group)
            from_end = value.index - len(_siblings(value))
            if count + from_end < 0:  # A loop's counter.
                return None
            receivers = tuple(place[from_end] for place in places)
            cyclic = senders[0].op is op and len(senders) > 1
            return Channel(senders, count + from_end, receivers, cyclic)
        return None

    def _is_understood(self, region: Region) -> bool:
        """A block that is never reached may use its own results, and an opaque op go anywhere."""
        if len(region.blocks) < 2:
            return True
        if region not in self._understood:
            reached = self.predecessors(region)
            branches = (branch for edges in reached.values() for branch, _ in edges)
            is_known = all(lookup(branch.name) for branch in branches)
            self._understood[region] = is_known and len(reached) == len(region.blocks)
        return self._understood[region]


def is_control_flow(op: Operation) -> bool:
    """Whether the op only steers, and passes values on unchanged."""
    row = lookup(op.name)
    if row is None or row.flows or op.successors:
        return row is not None
    return row.terminator and op.parent is not None and bool(_routes(op.parent))


def shares_values(op: Operation) -> bool:
    """Whether the op's regions may use what is computed before it, and are no worse for that."""
    row = lookup(op.name)
    return row is not None and bool(row.flows) and not row.isolated


def destinations(op: Operation, index: int) -> list[Value]:
    """The block arguments and results as which an operand arrives, if `op` passes it on."""
    if not is_control_flow(op):
        return []
    from_end = index - len(op.operands)
    if op.successors:
        arguments = [argument for block in op.successors for argument in block.arguments]
        return [arguments[from_end]] if len(arguments) >= -from_end else []
    owner = op if op.regions else op.parent or op
    for sources, places in _routes(owner):
        for sender in (each for source in sources for each in _senders(owner, source)):
            if sender.op is op and op.operand_names[index] == sender.group:
                return [place[from_end] for place in places]
    return []


def _routes(op: Operation) -> list[tuple[list[str], list[list[Value]]]]:
    """Each route's sources, and the lists of values at the end of which it arrives."""
    row, found = lookup(op.name), []
    for sources, targets in row.routes if row else ():
        places = [
            region.entry.arguments
            for index, region in enumerate(op.regions)
            if region.blocks and (str(index) in targets or "*" in targets)
        ]
        found.append((sources, places + [op.results] * ("results" in targets)))
    return found


def _senders(op: Operation, source: str) -> Iterator[Sender]:
    if not source.isdigit():
        yield Sender(op, source)
        return
    for block in op.regions[int(source)].blocks:
        end = block.terminator
        if not end.successors and (row := lookup(end.name)) and row.operand_names:
            yield Sender(end, row.operand_names[-1])


def _branch_sender(branch: Operation, successor: int) -> Sender:
    row = lookup(branch.name)
    assert row is not None
    groups = [group.name for group in row.operands if group.arity == "*"]
    return Sender(branch, groups[min(successor, len(groups) - 1)], successor)


def _siblings(value: Value) -> list[Value]:
    owner = value.owner
    return owner.arguments if isinstance(owner, Block) else owner.results
