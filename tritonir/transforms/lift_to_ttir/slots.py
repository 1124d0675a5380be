"""Proves that a ring of shared buffers only passes values on, so that values can replace it.

A pipeliner stores a tile through a view of one slot, hands the view to a later iteration, and reads
it there. The read sees that tile, unless another store reached the same slot in between. Slot
numbers come from small counters, so the proof visits every state that they can be in.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tritonir.ir import Block, MemDescType, Operation, Value, i32
from tritonir.transforms.lift_to_ttir.values import constant_of, sources

_LARGEST_COUNTER = 32
_MOST_STEPS = 200_000
_ARITHMETIC: dict[str, Callable[[int, int], int | None]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.andi": operator.and_,
    "arith.remsi": lambda left, right: left % right if right else None,
    "arith.remui": lambda left, right: left % right if right else None,
}


@dataclass
class Ring:
    """Allocations whose views can stand in for each other, and all those views."""

    allocations: list[Operation]
    views: list[Value]

    def accesses(self, name: str) -> list[Operation]:
        return [op for view in self.views for op in view.users if op.name == name]


def slot_count(allocation: Operation) -> int:
    buffer = allocation.result
    is_indexed = any(op.name.startswith("ttg.memdesc_") for op in buffer.users)
    return buffer.type.shape[0] if is_indexed else 1


class _View(NamedTuple):
    """`slot` is None where unknown. `current` says that its own last store is still there."""

    allocation: Operation
    slot: int | None
    current: bool

    def may_alias(self, other: _View) -> bool:
        same_slot = self.slot is None or other.slot is None or self.slot == other.slot
        return self.allocation is other.allocation and same_slot


_Fact = int | _View | None
_State = dict[Value, _Fact]


class _NotProved(Exception):
    pass


def reads_see_own_stores(ring: Ring, block: Block) -> bool:
    """`block` holds all of the ring's ops."""
    try:
        _Explorer(ring).run(block, {})
    except _NotProved:
        return False
    return True


def _counters(ring: Ring) -> set[Value]:
    """The integers that slot numbers are computed from."""
    makers = [view.op for view in ring.views if view.op]
    pending = [op.operands[1] for op in makers if op.name.startswith("ttg.memdesc_")]
    found: set[Value] = set()
    while pending:
        value = pending.pop()
        if value not in found and not value.type.shape and constant_of(value) is None:
            found.add(value)
            op = value.op
            computed = op and op.name in (*_ARITHMETIC, "arith.cmpi", "arith.select")
            pending += op.operands if op and computed else sources(value)
    return found


class _Explorer:
    def __init__(self, ring: Ring) -> None:
        self._tracked = {*ring.views, *_counters(ring)}
        self._steps = 0
        touching = [op for value in self._tracked for op in (value.op, *value.users) if op]
        self._relevant = {outer for op in touching for outer in (op, *op.ancestors())}

    def run(self, block: Block, state: _State) -> list[_State]:
        """The states in which the block can end."""
        states = [state]
        for op in block:
            if op in self._relevant:
                states = _distinct([new for old in states for new in self._step(op, dict(old))])
        return states

    def _step(self, op: Operation, state: _State) -> list[_State]:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _NotProved
        if op.name == "scf.for":
            return self._for(op, state)
        if op.name == "scf.if":
            return self._if(op, state)
        if op.regions and any(inner in self._relevant for inner in op.walk()[1:]):
            raise _NotProved
        if op.name == "arith.select" and op.result in self._tracked:
            condition = _fact(op.operands[0], state)
            choices = op.operands[1:] if condition is None else [op.operands[1 if condition else 2]]
            return [{**state, op.result: _fact(choice, state)} for choice in choices]
        if op.name == "ttg.local_store" and op.operands[1] in self._tracked:
            _store(op, state)
        elif op.name == "ttg.local_load" and op.operands[0] in self._tracked:
            if not _view(op.operands[0], state).current:
                raise _NotProved
        elif len(op.results) == 1 and op.result in self._tracked:
            state[op.result] = _evaluate(op, state)
        return [state]

    def _pass_on(
        self, scope: _State, state: _State, values: Sequence[Value], to: Sequence[Value]
    ) -> _State:
        """`state` cut down to the values of `scope`, with `values` bound to `to`."""
        passed = zip(to, values, strict=True)
        bound = {new: _fact(old, state) for new, old in passed if new in self._tracked}
        return {**{value: state[value] for value in scope}, **bound}

    def _if(self, op: Operation, state: _State) -> list[_State]:
        ends = []
        for region in op.regions:
            if not region.blocks:
                ends.append(state)
                continue
            yielded = region.entry.terminator.operands
            reached = self.run(region.entry, state)
            ends += [self._pass_on(state, end, yielded, op.results) for end in reached]
        return ends

    def _for(self, op: Operation, state: _State) -> list[_State]:
        body = op.regions[0].entry
        carried, yielded = body.arguments[1:], body.terminator.operands
        seen = [self._pass_on(state, state, op.operands[3:], carried)]
        for start in seen:
            for end in self.run(body, start):
                if (following := self._pass_on(state, end, yielded, carried)) not in seen:
                    seen.append(following)
        return [self._pass_on(state, start, carried, op.results) for start in seen]


def _distinct(states: list[_State]) -> list[_State]:
    return list({frozenset(state.items()): state for state in states}.values())


def _fact(value: Value, state: _State) -> _Fact:
    return state[value] if value in state else _small(constant_of(value))


def _small(number: int | None) -> int | None:
    return number if number is not None and 0 <= number <= _LARGEST_COUNTER else None


def _view(value: Value, state: _State) -> _View:
    view = state.get(value)
    if not isinstance(view, _View):
        raise _NotProved
    return view


def _store(op: Operation, state: _State) -> None:
    target = op.operands[1]
    written = _view(target, state)
    for value, fact in state.items():
        if isinstance(fact, _View) and fact.may_alias(written):
            state[value] = fact._replace(current=False)
    # Only in the view's own block can its later uses simply take the stored value.
    state[target] = written._replace(current=target.block is op.block)


def _evaluate(op: Operation, state: _State) -> _Fact:
    if op.name == "ttg.local_alloc":
        return _View(op, 0, current=False)
    numbers = [fact if isinstance(fact := _fact(v, state), int) else None for v in op.operands]
    if isinstance(op.result.type, MemDescType):
        buffer = op.operands[0]
        assert buffer.op is not None
        return _View(buffer.op, 0 if buffer.type.shape[0] == 1 else numbers[1], current=False)
    if len(numbers) != 2 or numbers[0] is None or numbers[1] is None:
        return None
    if op.name == "arith.cmpi":
        # Counters are never negative, so signed and unsigned comparisons agree.
        return int(getattr(operator, op.attr("predicate")[-2:])(*numbers))
    rule = _ARITHMETIC.get(op.name)
    return _small(rule(numbers[0], numbers[1])) if rule and op.result.type is i32 else None
