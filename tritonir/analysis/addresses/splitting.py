"""Finds a tensor of pointers as one scalar base plus an offset for each lane."""

from __future__ import annotations

from enum import Enum, auto
from math import inf
from typing import NamedTuple

from tritonir.analysis.addresses.splits import Split, SplitRules, is_pointer, is_splittable
from tritonir.analysis.addresses.terms import (
    UNBOUNDED,
    Lanes,
    Merge,
    Span,
    Term,
    Uniform,
    hull,
    lane_steps,
)
from tritonir.analysis.flow.traversal import evaluate_after_inputs
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.analysis.launch.bounds import NO_CLAUSES, Clauses
from tritonir.analysis.launch.launch_bounds import LaunchBounds
from tritonir.dialects import moves_elements
from tritonir.dialects.flow import Channel, shares_values
from tritonir.ir import Operation, TensorType, Value
from tritonir.semantics.ranges import Range

_ROUNDS_BEFORE_WIDENING = 3
_MOST_ROUNDS = 8


class Base(Enum):
    """How much of an address goes into the scalar."""

    ARGUMENT = auto()
    """None: even scalar steps are counted in the offsets."""
    OWN = auto()
    """The scalar pointer that the kernel itself computed."""
    REBASED = auto()
    """All that is the same on every lane, and can be moved exactly."""


class _Guess(NamedTuple):
    """What is taken to hold of a value that goes round a loop, until a trip shows otherwise."""

    uniform_moves: bool
    uniform_zeros: int
    lanes_move: bool = False
    span: Span = (inf, -inf)
    lane_zeros: int = 64
    needs: Clauses = NO_CLAUSES
    is_whole: bool = False
    obstacle: Value | None = None


class _Loop(NamedTuple):
    channel: Channel
    uniform: Merge
    lanes: Merge


class Addresses:
    """`addresses[pointers]` is their `Split`. Given `bounds`, it may put conditions on the launch.

    For a pointer that a loop carries, it guesses that the lanes stay as they were on entry. It then
    follows one trip, and weakens the guess until a trip confirms it.
    """

    def __init__(self, ranges: Ranges, base: Base, bounds: LaunchBounds | None = None) -> None:
        self._ranges = ranges
        self._base = base
        self._rules = SplitRules(ranges, bounds)
        self._splits: dict[Value, Split] = {}
        self._guesses: dict[Channel, _Guess] = {}
        self._merges: dict[Channel, _Loop] = {}
        self._unchecked: list[_Loop] = []

    def __getitem__(self, pointers: Value) -> Split:
        settled, merged = len(self._splits), len(self._merges)
        round_ = 0
        while True:
            found = self._resolve(pointers)
            for loop in self._unchecked:  # Resolving may append to it.
                for value in loop.channel.incoming:
                    self._resolve(value)
            loops, self._unchecked = self._unchecked, []
            if all([self._confirm(loop, round_) for loop in loops]):  # noqa: C419
                return found
            while len(self._splits) > settled:
                self._splits.popitem()
            while len(self._merges) > merged:
                self._merges.popitem()
            round_ += 1

    def _resolve(self, value: Value) -> Split:
        return evaluate_after_inputs(value, self._splits, self._inputs, self._split)

    def _is_followed(self, value: Value) -> bool:
        if is_pointer(value):
            return isinstance(value.type, TensorType) or self._base is Base.ARGUMENT
        is_tensor = isinstance(value.type, TensorType)
        return self._base is Base.REBASED and is_tensor and integer_bits(value) > 0

    def _inputs(self, value: Value) -> list[Value]:
        if not self._is_followed(value):
            return []
        if channel := self._ranges.flow.channel(value):
            return channel.incoming[:1] if channel.cyclic else channel.incoming
        return list(value.op.operands) if value.op and is_splittable(value.op) else []

    def _split(self, value: Value) -> Split:
        rules, op = self._rules, value.op
        if not self._is_followed(value):
            in_offsets = self._base is Base.ARGUMENT and integer_bits(value) > 0
            return rules.in_lanes(value) if in_offsets else rules.whole(value)
        if channel := self._ranges.flow.channel(value):
            return self._looped(channel, value) if channel.cyclic else self._joined(channel, value)
        if op and is_splittable(op) and (is_pointer(value) or _reads_integers(op)):
            return rules.of_result(op, [self._splits[operand] for operand in op.operands])
        return rules.constant(op) if op and op.name == "arith.constant" else rules.whole(value)

    def _merges_of(self, channel: Channel) -> _Loop:
        if channel not in self._merges:
            self._merges[channel] = _Loop(channel, Merge(channel), Merge(channel))
            if channel.cyclic:
                self._unchecked.append(self._merges[channel])
        return self._merges[channel]

    def _joined(self, channel: Channel, value: Value) -> Split:
        splits = [self._splits[incoming] for incoming in channel.incoming]
        if lost := next((split for split in splits if split.obstacle), None):
            return lost
        if all(split.uniform is None for split in splits):
            return self._rules.whole(value)
        merges, source = self._merges_of(channel), channel.senders[0].op.parent
        merges.uniform.incoming = uniforms = [split.uniform for split in splits]
        merges.lanes.incoming = lanes = [split.lanes for split in splits]
        uniform, moved = uniforms[0], lanes[0]
        is_walled_off = value.op is None and not shares_values(channel.senders[0].op)
        if not _is_shared(uniforms, source) or (is_walled_off and uniform):
            bits = integer_bits(value) or 64
            known, *others = (term.range if term else Range.constant(bits, 0) for term in uniforms)
            for other in others:
                known = known.join(other)
            uniform = Uniform("", value.type.scalar, value=value, merge=merges.uniform, known=known)
        if not _is_shared(lanes, source) or (is_walled_off and moved):
            moved = _merged_lanes(value, merges.lanes, hull(list(map(_span, lanes))), _zeros(lanes))
        return Split(uniform, moved, NO_CLAUSES.union(*(split.needs for split in splits)))

    def _looped(self, channel: Channel, value: Value) -> Split:
        start = self._splits[channel.incoming[0]]
        if start.obstacle:
            return start
        bits = integer_bits(value) or 64
        zeros = start.uniform.range.zeros if start.uniform else bits
        guess = self._guesses.setdefault(channel, _Guess(self._base is Base.REBASED, zeros))
        if guess.is_whole:
            return (
                Split(None, None, obstacle=guess.obstacle)
                if guess.obstacle
                else self._rules.whole(value)
            )
        merges = self._merges_of(channel)
        uniform, lanes = start.uniform, start.lanes
        if guess.uniform_moves:
            known = Range.full(bits, guess.uniform_zeros)
            uniform = Uniform("", value.type.scalar, value=value, merge=merges.uniform, known=known)
        if guess.lanes_move:
            lanes = _merged_lanes(value, merges.lanes, guess.span, guess.lane_zeros)
        return Split(uniform, lanes, guess.needs | start.needs)

    def _confirm(self, loop: _Loop, round_: int) -> bool:
        """Whether the guess about a loop held. If not, it is weakened."""
        channel = loop.channel
        old = self._guesses[channel]
        splits = [self._splits[value] for value in channel.incoming]
        loop.uniform.incoming = uniforms = [split.uniform for split in splits]
        loop.lanes.incoming = lanes = [split.lanes for split in splits]
        obstacle = next((split.obstacle for split in splits if split.obstacle), None)
        lanes_move = old.lanes_move or not _is_shared(lanes, None)
        span = hull([old.span, self._next_span(loop, lanes)]) if lanes_move else old.span
        if round_ >= _ROUNDS_BEFORE_WIDENING and old.lanes_move:
            span = (
                -inf if span[0] < old.span[0] else span[0],
                inf if span[1] > old.span[1] else span[1],
            )
        new = _Guess(
            old.uniform_moves or not _is_shared(uniforms, None),
            min([old.uniform_zeros, *(term.range.zeros for term in uniforms if term)]),
            lanes_move,
            span,
            min(old.lane_zeros, _zeros(lanes)) if lanes_move else old.lane_zeros,
            old.needs.union(
                *(split.needs for split in splits[1:] if split.needs - splits[0].needs)
            ),
        )
        # Moving lanes of an integer are better known from its range.
        is_hopeless = obstacle or (lanes_move and not is_pointer(channel.receivers[0]))
        if is_hopeless or (new != old and round_ >= _MOST_ROUNDS):
            new = new._replace(is_whole=True, obstacle=obstacle)
        self._guesses[channel] = new
        return new == old

    def _next_span(self, loop: _Loop, incoming: list[Lanes | None]) -> Span:
        steps, op = lane_steps(loop.lanes), loop.channel.for_loop
        if steps is None or op is None:
            return hull(list(map(_span, incoming)))
        trips = self._ranges.most_trips(op)
        if trips is None:
            return UNBOUNDED
        low, high = _span(incoming[0])
        if trips:
            low += trips * min(0, sum(step.span[0] for step in steps))
            high += trips * max(0, sum(step.span[1] for step in steps))
        return low, high


def _reads_integers(op: Operation) -> bool:
    return moves_elements(op) or all(integer_bits(v) or is_pointer(v) for v in op.operands)


def _merged_lanes(receiver: Value, merge: Merge, span: Span, zeros: int) -> Lanes:
    lanes = Lanes("merge", receiver.type, value=receiver, merge=merge)
    lanes.span, lanes.zeros = span, zeros
    return lanes


def _span(lanes: Lanes | None) -> Span:
    return lanes.span if lanes else (0, 0)


def _zeros(terms: list[Lanes | None]) -> int:
    return min((lanes.zeros for lanes in terms if lanes), default=64)


def _is_shared(terms: list[Uniform | None] | list[Lanes | None], source: Operation | None) -> bool:
    """Whether one term serves for all, and is visible outside `source`."""
    first: Term | None = terms[0]
    if any(term is not first for term in terms):
        return False
    if first is None or source is None:
        return True
    block = first.site.block if first.site else first.value and first.value.block
    parent = block.parent if block else None
    return parent is None or (parent is not source and source not in parent.ancestors())
