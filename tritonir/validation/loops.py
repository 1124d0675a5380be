"""What a loop carries, as a term in the number of the trip."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple, Protocol

from tritonir.dialects.flow import Channel
from tritonir.ir import FloatType, IntType, Operation, Value, bit_width
from tritonir.semantics import terms
from tritonir.semantics.symbolic import comparison_term
from tritonir.semantics.terms import FALSE, TRUE, ZERO, Term, choose, constant, equal
from tritonir.validation.elements import Element, Scope
from tritonir.validation.periods import Beat, Cycle, beat_of, cycle_of
from tritonir.validation.solver import BRIEFLY, decide
from tritonir.validation.tables import Opaque

_MOST_TRIPS = 2**31
_MOST_UNROLLED = 32
_MOST_UNROLLED_WHILE = 12


class Values(Protocol):
    def at(self, element: Element) -> Term: ...
    def probe(self, element: Element) -> Term: ...
    def scalar(self, value: Value, scope: Scope) -> Term: ...
    def opaque(
        self, element: Element, what: str, limits: tuple[int, int] | None = None
    ) -> Term: ...
    def cut(self, term: Term, bits: int) -> Term: ...


class _Recurrence(NamedTuple):
    """How the next value follows from this one.

    `is_fresh`: it does not. Otherwise `step` is added, which `is_steady` if all trips add the same.
    With a `beat`, its two terms are what is added, but on the beat a fresh value starts anew.
    """

    is_fresh: bool = False
    step: Term | None = None
    is_steady: bool = False
    cycle: Cycle | None = None
    beat: Beat | None = None


class Loops:
    """A fixed step has a closed form for any number of trips, and so has what a flattened loop
    carries. Other values are unrolled if the launch bounds the trips to a few, or are unknowns."""

    def __init__(self, values: Values, is_launched: bool) -> None:
        self._values, self._is_launched = values, is_launched
        self._recurrences: dict[Element, _Recurrence] = {}
        self._bounds: dict[tuple[Operation, Scope], int | None] = {}
        self._probing: set[Value] = set()

    def counter(self, loop: Operation, scope: Scope) -> Term:
        start, _, step = self._range(loop, scope.outside)
        return start + scope.trips[-1] * step

    def most_trips(self, loop: Operation, outside: Scope) -> int:
        """For a `while` loop this counts the last test too."""
        if loop.name == "scf.for":
            return self._count(loop, outside).high

        def has_ended(trip: int) -> bool:
            return self.goes_on(loop, outside.inside(constant(trip))).value == 0

        # No trip follows one whose test fails, so any such trip is a bound.
        powers = (1 << bits for bits in range(6, 31) if self._is_launched)
        if (end := next(filter(has_ended, powers), None)) is None:
            return (self._bound(loop, outside) or _MOST_TRIPS) + 1
        return bisect_left(range(end), True, key=has_ended) + 1

    def goes_on(self, loop: Operation, scope: Scope) -> Term:
        """The loop's own test, at the trip that is last in the scope."""
        if loop.name == "scf.while":
            return self._values.scalar(loop.regions[0].blocks[-1].terminator.operands[0], scope)
        counter, stop = self.counter(loop, scope), self._range(loop, scope.outside)[1]
        return comparison_term("slt", counter, stop, 64)

    def result(self, loop: Operation, channel: Channel, element: Element) -> Term:
        outside = element.scope
        if loop.name == "scf.for":
            last = outside.inside(self._count(loop, outside))
            return self._values.at(element.of(channel.receivers[0], last))
        bound = self._bound(loop, outside)
        if bound is None:
            return self._values.opaque(element, "the result of a `while` loop")
        scopes = [outside.inside(constant(trip)) for trip in range(bound + 1)]
        found = self._values.at(element.of(channel.incoming[0], scopes.pop()))
        for scope in reversed(scopes):
            own = self._values.at(element.of(channel.incoming[0], scope))
            found = choose(self.goes_on(loop, scope), found, own)
        return found

    def carried(self, loop: Operation, channel: Channel, element: Element) -> Term:
        values, outside, trip = self._values, element.scope.outside, element.scope.trips[-1]
        type_, (initial, following) = element.value.type.scalar, channel.incoming[:2]
        if len(channel.incoming) > 2 or isinstance(type_, FloatType):
            return self._unknown(element)
        if trip.value is not None and 0 < trip.value <= _MOST_UNROLLED:
            return values.at(element.of(following, outside.inside(trip - 1)))
        first = values.at(element.of(initial, outside))
        if trip.high <= 0:
            return first
        if element.value in self._probing:
            return self._unknown(element)
        recurrence = self._recurrence(loop, first, following, element)
        bits = type_.bits if isinstance(type_, IntType) else None
        if recurrence.cycle and first.value is not None:
            return recurrence.cycle.after(first.value, trip)
        if recurrence.beat:
            total = self._in_rhythm(recurrence, first, following, element)
            return values.cut(total, bits) if bits else total
        if recurrence.step is not None and recurrence.is_steady:
            total = first + trip * recurrence.step
            return values.cut(total, bits) if bits and bits > 1 else total
        if recurrence.is_fresh:
            before = outside.inside(trip - 1)
            return choose(equal(trip, 0), first, values.at(element.of(following, before)))
        is_probed = not self._probing.isdisjoint(loop.regions[0].entry.arguments)
        if not is_probed and (bound := self._bound(loop, outside)) is not None:
            for number in range(1, min(bound, trip.high) + 1):
                own = values.at(element._replace(scope=outside.inside(constant(number))))
                first = choose(equal(trip, number), own, first)
            return first
        if recurrence.step is None or bits == 1:
            return self._unknown(element)
        step = recurrence.step
        limits = min(0, step.low * trip.high), max(0, step.high * trip.high)
        total = first + values.opaque(element, "a sum that a loop carries", limits)
        return values.cut(total, bits) if bits else total

    def _unknown(self, element: Element) -> Term:
        return self._values.opaque(element, "a value that a loop carries")

    def _in_rhythm(self, found: _Recurrence, first: Term, following: Value, at: Element) -> Term:
        beat, trip = found.beat, at.scope.trips[-1]
        assert beat is not None
        count = beat.count_before(trip)
        if not found.is_fresh:
            return first + (trip - count) * beat.off + count * beat.on
        last = (count - 1) * beat.period + beat.phase
        self._probing.add(at.value)
        try:
            fresh = self._values.at(at.of(following, at.scope.outside.inside(last)))
        finally:
            self._probing.remove(at.value)
        since = fresh + (trip - last - 1) * beat.off
        return choose(terms.at_most(trip, beat.phase), first + trip * beat.off, since)

    def _periodic(
        self, loop: Operation, first: Term, own: Term, after: Term, probe: Element
    ) -> _Recurrence | None:
        value, trip, type_ = probe.value, probe.scope.trips[-1], probe.value.type.scalar
        if not self._is_launched or loop.name != "scf.for" or bit_width(type_) == 1:
            return None
        if first.value is not None and (cycle := cycle_of(own, after, first.value)):
            return _Recurrence(cycle=cycle)
        trips = self.most_trips(loop, probe.scope.outside)
        if (beat := beat_of(_bare(after, value), trip, trips)) is None:
            return None
        on, off = (_bare(side, value) - own for side in (beat.on, beat.off))
        is_fresh = not _mentions(beat.on, value)
        if trip in off.leaves or _mentions(off, value):
            return None
        if not is_fresh and (trip in on.leaves or _mentions(on, value)):
            return None
        return _Recurrence(is_fresh, beat=beat._replace(on=on, off=off))

    def _recurrence(
        self, loop: Operation, first: Term, following: Value, element: Element
    ) -> _Recurrence:
        """Found from one trip, on which the value is an unknown."""
        outside = element.scope.outside
        if (key := element._replace(scope=outside)) not in self._recurrences:
            trip = terms.variable(object(), 0, max(element.scope.trips[-1].high, _MOST_TRIPS))
            probe = element._replace(scope=outside.inside(trip))
            self._probing.add(element.value)
            try:
                own, after = map(self._values.probe, (probe, probe.of(following)))
            finally:
                self._probing.remove(element.value)
            step = _bare(after, element.value) - own
            if not _mentions(after, element.value):
                self._recurrences[key] = _Recurrence(is_fresh=True)
            elif periodic := self._periodic(loop, first, own, after, probe):
                self._recurrences[key] = periodic
            elif _mentions(step, element.value):
                self._recurrences[key] = _Recurrence()
            else:
                self._recurrences[key] = _Recurrence(False, step, trip not in step.leaves)
        return self._recurrences[key]

    def _range(self, loop: Operation, outside: Scope) -> tuple[Term, Term, Term]:
        bounds = [self._values.scalar(bound, outside) for bound in loop.operands[:3]]
        if loop.attr("unsignedCmp") and isinstance(type_ := loop.operands[0].type, IntType):
            bounds = [terms.as_unsigned(bound, type_.bits) for bound in bounds]
        return bounds[0], bounds[1], terms.maximum(bounds[2], TRUE)

    def _count(self, loop: Operation, outside: Scope) -> Term:
        start, stop, step = self._range(loop, outside)
        return terms.divide(terms.maximum(stop - start + step - 1, ZERO), step)

    def _bound(self, loop: Operation, outside: Scope) -> int | None:
        """The most trips, if they are few."""
        if loop.name == "scf.for":
            most = self.most_trips(loop, outside)
            return most if most <= _MOST_UNROLLED else None
        if (key := (loop, outside)) not in self._bounds:
            self._bounds[key], running = None, TRUE
            for trip in range(_MOST_UNROLLED_WHILE + 1 if self._is_launched else 0):
                running &= self.goes_on(loop, outside.inside(constant(trip)))
                if any(leaf.kind == "unknown" for leaf in running.leaves):
                    break
                if running is FALSE or decide(running, seconds=BRIEFLY).is_never:
                    self._bounds[key] = trip
                    break
        return self._bounds[key]


def _bare(term: Term, value: Value) -> Term:
    type_ = value.type.scalar
    return terms.unwrapped(term, type_.bits) if isinstance(type_, IntType) else term


def _mentions(term: Term, value: Value) -> bool:
    functions = (leaf.data for leaf in term.leaves if isinstance(leaf.data, Opaque))
    return any(function.value is value for function in functions)
