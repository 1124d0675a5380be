"""Follows the masked lanes of loads with no `other` to whatever is computed from them."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.dialects import access_of, view_of
from tritonir.dialects.flow import Channel, destinations
from tritonir.dialects.traits import View
from tritonir.ir import MemDescType, Operation, Value, i1
from tritonir.semantics import terms
from tritonir.semantics.terms import FALSE, Term, any_of, equal
from tritonir.validation.elements import (
    LOOPS,
    Element,
    Index,
    Scope,
    is_elementwise,
    loops_around,
    moved_from,
    owner_of,
    with_axis,
)
from tritonir.validation.program import Program, TooLarge

_MOST_STEPS = 3000
_DOTS = ("tt.dot", "ttng.warp_group_dot")


class Undefined:
    """`test(element)` holds if a masked lane of `load` may decide that element.

    It errs towards yes. Where any lane or earlier trip will do, the term has a new variable.
    """

    def __init__(self, program: Program, load: Operation) -> None:
        self._program, self._load = program, load
        copied_to = load.operand("result")
        starts = _views_of(copied_to, program) if copied_to else load.results
        self._target = copied_to
        self.reached = _reached_from(list(starts), program)
        self.is_rough = False
        """Whether a test went through shared memory or an op that is not known."""
        self._tests: dict[tuple[Element, frozenset[Value]], Term] = {}
        self._open: dict[Value, list[Index]] = {}

    def test(self, element: Element) -> Term:
        if element.value not in self.reached:
            return FALSE
        element = self._program.normalised(element)
        if element.value in self._open:
            self._open[element.value].append(element.lane)
            return FALSE
        key = (element, frozenset(self._open))
        if key not in self._tests:
            if len(self._tests) > _MOST_STEPS:
                raise TooLarge
            self._tests[key] = any_of(*self._causes(element))
        return self._tests[key]

    def _causes(self, element: Element) -> Iterator[Term]:
        value, op, scope = element.value, element.value.op, element.scope
        if isinstance(value.type, MemDescType):
            yield from self._in_shared_memory(element)
        elif channel := self._program.flow.channel(value):
            yield from self._passed_on(element, channel)
        elif op is None:
            owner = owner_of(value)
            if owner and owner.name == "tt.func" and scope.call:
                yield self.test(element.of(scope.call[0].operands[value.index], scope.call[1]))
        elif (moved := moved_from(element)) is not None:
            yield from (case & self.test(source) for case, source in moved)
        elif op.name in ("tt.load", "amdg.buffer_load"):
            yield from self._loaded(op, element)
        elif is_elementwise(op):
            yield from self._elementwise(op, element)
        else:
            yield from self._mixed(op, element)

    def _loaded(self, op: Operation, element: Element) -> Iterator[Term]:
        """An undefined address or mask is reported at the load itself."""
        mask, other = op.operand("mask"), op.operand("other")
        self.is_rough |= op is self._load and not mask
        is_off = ~self._program.at(element.of(mask)) if mask else terms.TRUE
        if other:
            yield is_off & self.test(element.of(other))
        elif op is self._load:
            yield is_off & self._program.runs(op, element.scope)

    def _elementwise(self, op: Operation, element: Element) -> Iterator[Term]:
        operands = [element.of(operand) for operand in op.operands]
        tests = [self.test(operand) for operand in operands]
        if op.name == "arith.select" and any_of(*tests[1:]) is not FALSE:
            is_first = self._program.at(operands[0])
            yield from (tests[0], is_first & tests[1], ~is_first & tests[2])
        elif op.name in ("arith.andi", "arith.ori") and element.value.type.scalar is i1:
            for own, other in ((0, 1), (1, 0)):
                passes = equal(self._program.at(operands[other]), int(op.name == "arith.andi"))
                yield tests[own] & (passes | tests[other])
        else:
            yield from tests

    def _mixed(self, op: Operation, element: Element) -> Iterator[Term]:
        index, scope = element.lane, element.scope
        if op.name in ("tt.reduce", "tt.scan"):
            axis, is_scan = op.attr("axis"), op.name == "tt.scan"
            place = _any_below(op.operands[0].type.shape[axis])
            ends = (
                (index[axis], place)
                if is_scan and op.attr("reverse")
                else (place, *index[axis:][:1])
            )
            is_counted = terms.at_most(*ends) if is_scan else terms.TRUE
            for source in op.operands:
                own = with_axis(index, axis, place, replace=is_scan)
                yield is_counted & self.test(Element(source, own, scope))
        elif op.name in _DOTS:
            left, right, total = op.operands[:3]
            inner = _any_below(left.type.shape[-1])
            yield self.test(Element(left, (*index[:-1], inner), scope))
            yield self.test(Element(right, (*index[:-2], inner, index[-1]), scope))
            yield self.test(element.of(total))
        elif op.name == "ttg.local_load":
            yield self.test(element.of(op.operands[0]))
        elif op.name == "ttng.warp_group_dot_wait":
            yield self.test(element.of(op.operands[element.value.index]))
        else:
            self.is_rough = True
            yield from (self.test(_anywhere(source, scope)) for source in op.operands)
            callee = self._program.callee(op, scope) if op.name == "tt.call" else None
            for end in callee.walk("tt.return") if callee else ():
                yield self.test(
                    element.of(end.operands[element.value.index], Scope((), (op, scope)))
                )

    def _in_shared_memory(self, element: Element) -> Iterator[Term]:
        value, op = element.value, element.value.op
        if op and op.name == "ttg.local_alloc" and not getattr(value.type, "mutable", True):
            yield self.test(element.of(op.operands[0]))
            return
        if op and op.name == "ttg.memdesc_trans":
            index = tuple(element.lane[op.attr("order").index(n)] for n in range(len(element.lane)))
            yield self.test(Element(op.operands[0], index, element.scope))
            return
        self.is_rough = True
        views = _views_of(value, self._program)
        keeps_places = all(view.type.shape[-2:] == value.type.shape[-2:] for view in views)
        self._open[value] = []
        try:
            if self._target in views:
                mask, scope = (
                    self._load.operand("mask"),
                    self._any_moment(self._load, element.scope),
                )
                assert mask is not None
                is_alike = keeps_places and mask.type.shape == value.type.shape
                lane = element.of(mask, scope) if is_alike else _anywhere(mask, scope)
                yield ~self._program.at(lane) & self._program.runs(self._load, scope)
            for writer in _writers(views):
                scope = self._any_moment(writer, element.scope)
                for source in (each for each in writer.operands if each not in views):
                    is_alike = keeps_places and source.type.shape == value.type.shape
                    own = element.of(source, scope) if is_alike else _anywhere(source, scope)
                    yield self.test(own)
        finally:
            del self._open[value]

    def _any_moment(self, op: Operation, now: Scope) -> Scope:
        scope = Scope((), now.call)
        for loop in loops_around(op):
            scope = scope.inside(_any_below(self._program.loops.most_trips(loop, scope)))
        return scope

    def _passed_on(self, element: Element, channel: Channel) -> Iterator[Term]:
        value, scope, program = element.value, element.scope, self._program
        owner = owner_of(value)
        assert owner is not None
        if owner.name in LOOPS and value.op:
            trip = _any_below(program.loops.most_trips(owner, scope) + 1)
            last = scope.inside(trip)
            inner = channel.receivers[0] if channel.cyclic else channel.incoming[0]
            yield ~program.loops.goes_on(owner, last) & self.test(element.of(inner, last))
        elif owner.name in LOOPS and channel.cyclic:
            yield self.test(element.of(channel.incoming[0], scope.outside))
            yield self._from_earlier_trips(owner, channel, element)
        else:
            self._open[value] = []
            for sender, sent in zip(channel.senders, channel.incoming, strict=True):
                yield program.runs(sender.op, scope) & self.test(element.of(sent))
            del self._open[value]

    def _from_earlier_trips(self, loop: Operation, channel: Channel, element: Element) -> Term:
        """What came in at any trip may still be there, and in any place if the loop moves it."""
        outside, trip = element.scope.outside, element.scope.trips[-1]
        earlier = outside.inside(_any_below(trip.high))
        is_earlier = terms.less(earlier.trips[-1], trip) & self._program.loops.goes_on(
            loop, earlier
        )
        places: list[Index] = []
        self._open[element.value] = places
        try:
            found = self.test(element.of(channel.incoming[1], earlier))
            if any(place != element.lane for place in places):
                found = self.test(_anywhere(channel.incoming[1], earlier))
                found |= self.test(_anywhere(channel.incoming[0], outside))
        finally:
            del self._open[element.value]
        return is_earlier & found


def _any_below(size: int) -> Term:
    return terms.variable(object(), 0, max(size - 1, 0))


def _anywhere(value: Value, scope: Scope) -> Element:
    return Element(value, tuple(map(_any_below, value.type.shape)), scope)


def _views_of(buffer: Value, program: Program) -> set[Value]:
    """Every value that shows the same shared or tensor memory."""
    found, pending = set(), [buffer]
    while pending:
        if (value := pending.pop()) in found:
            continue
        found.add(value)
        if value.op and view_of(value.op) is View.MEMORY:
            pending.append(value.op.operands[0])
        if channel := program.flow.channel(value):
            pending += channel.incoming
        for user in value.users:
            pending += user.results if view_of(user) is View.MEMORY else _passed_to(user, value)
    return found


def _passed_to(user: Operation, value: Value) -> list[Value]:
    slots = (slot for slot, operand in enumerate(user.operands) if operand is value)
    return [receiver for slot in slots for receiver in destinations(user, slot)]


def _is_writer(op: Operation) -> bool:
    return not access_of(op) and any(
        word in op.name for word in ("store", "alloc", "mma", "scatter")
    )


def _writers(views: set[Value]) -> list[Operation]:
    ops = {op for view in views for op in (view.op, *view.users) if op and _is_writer(op)}
    return sorted(ops, key=lambda op: (op.line, op.column))


def _reached_from(starts: list[Value], program: Program) -> set[Value]:
    found, pending = set(), list(starts)
    while pending:
        if (value := pending.pop()) in found:
            continue
        found.add(value)
        for user in value.users:
            passed = _passed_to(user, value)
            pending += passed or user.results
            if _is_writer(user):
                buffers = [each for each in user.operands if isinstance(each.type, MemDescType)]
                pending += [view for buffer in buffers for view in _views_of(buffer, program)]
            if user.name == "tt.call" and (callee := program.callee(user, Scope())):
                pending.append(callee.arguments[user.operands.index(value)])
            if user.name == "tt.return":
                pending += [
                    each for call in program.module.walk("tt.call") for each in call.results
                ]
    return found
