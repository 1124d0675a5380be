"""Finds the rhythm of a flattened loop, in which one trip out of n starts the next tile."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tritonir.semantics import terms
from tritonir.semantics.terms import Term
from tritonir.validation.evaluation import evaluate

_LONGEST_PERIOD = 1 << 16
_MOST_TRIPS_TRIED = 1 << 22


class Cycle(NamedTuple):
    """A counter that goes up by one, and from `highest` back to `lowest`."""

    lowest: int
    highest: int

    def after(self, first: int, trips: Term) -> Term:
        cycling = terms.modulo(trips + first - self.lowest, self.highest - self.lowest + 1)
        if first >= self.lowest:
            return cycling + self.lowest
        return terms.choose(terms.equal(trips, 0), first, cycling + self.lowest)


class Beat(NamedTuple):
    """The next value is `on` at trip `phase` and every `period` after, and otherwise `off`."""

    phase: int
    period: int
    on: Term
    off: Term

    def count_before(self, trip: Term) -> Term:
        return terms.divide(trip + (self.period - 1 - self.phase), self.period)


def cycle_of(own: Term, after: Term, first: int) -> Cycle | None:
    """`after` is the value that follows `own`."""
    if not _depends_only_on(after, own) or abs(first) + _LONGEST_PERIOD > own.high:
        return None

    def turn_from(start: int) -> tuple[int, int]:
        values = np.arange(start, start + _LONGEST_PERIOD)
        following = np.broadcast_to(evaluate(after, {own: values}), values.shape)
        turn = int((following != values + 1).argmax())
        return int(following[turn]), start + turn

    lowest, highest = turn_from(first)
    # A counter may start at one below its range, so that its first step starts a tile.
    is_near = highest - _LONGEST_PERIOD < lowest <= min(first + 1, highest)
    return Cycle(lowest, highest) if is_near and turn_from(lowest) == (lowest, highest) else None


def beat_of(after: Term, trip: Term, trips: int) -> Beat | None:
    """Its test is worked out for each of the loop's `trips`, so this is no guess."""
    choices = [
        part
        for part, factor in terms.summands(after)[1]
        if part.kind == "choose" and factor == 1 and part.parts[0].leaves == {trip}
    ]
    if len(choices) != 1 or not 0 < trips <= _MOST_TRIPS_TRIED:
        return None
    (test, *sides), rest = choices[0].parts, after - choices[0]
    holds = np.broadcast_to(evaluate(test, {trip: np.arange(trips)}), trips) != 0
    for beats, (on, off) in ((holds, sides), (~holds, sides[::-1])):
        places = np.flatnonzero(beats)
        period = int(places[1] - places[0]) if len(places) > 1 else trips
        phase = int(places[0]) if len(places) else period
        if phase < period and np.array_equal(places, np.arange(phase, trips, period)):
            return Beat(phase, period, rest + on, rest + off)
    return None


def _depends_only_on(term: Term, leaf: Term) -> bool:
    seen, pending = {leaf}, [term]
    while pending:
        if (part := pending.pop()) not in seen:
            if part.kind in terms.LEAVES:
                return False
            seen.add(part)
            pending += part.parts
    return True
