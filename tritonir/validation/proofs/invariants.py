"""Bounds on what a loop of the original carries. They are guessed, and kept if induction holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tritonir.analysis.integers.ranges import integer_bits
from tritonir.ir import Value
from tritonir.semantics.ranges import Range
from tritonir.semantics.terms import TRUE, ZERO, Term, constant
from tritonir.validation.proofs.definitions import Definitions
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.algebra import at_most, substituted
from tritonir.validation.proofs.logic.facts import Facts
from tritonir.validation.proofs.model.steps import Loop

Suggest = Callable[[Value], Range]


class _Guess(NamedTuple):
    """One claim: on the current trip, on the first and on the next."""

    now: Term
    first: Term
    following: Term


def invariants(
    loop: Loop, read: Definitions, outside: Facts, body: list[Term], suggest: Suggest
) -> list[Term]:
    """Tests of the trip that hold on each one, and at the end. `body` holds inside any trip."""
    guesses = [guess for guess in _guesses(loop, read, suggest) if guess.now is not TRUE]
    kept = [guess for guess in guesses if outside.imply(guess.first, thoroughly=False)]
    while kept:
        inside = outside.given(read(loop.goes_on), *(guess.now for guess in kept), background=body)
        still = [guess for guess in kept if inside.imply(guess.following, thoroughly=False)]
        if len(still) == len(kept):
            break
        kept = still
    return [guess.now for guess in kept]


def _guesses(loop: Loop, read: Definitions, suggest: Suggest) -> Iterator[_Guess]:
    trip, carried = loop.trip, {each.symbol for each in loop.carried}
    for symbol, argument in loop.arguments.items():
        form, bits = read(symbol.element), integer_bits(argument.value)
        is_plain = not any(leaf.data in carried for leaf in form.leaves)
        if bits <= 1 or (is_plain and loop.op.name == "scf.for"):
            continue
        values = form, read(argument.first), read(argument.following)
        for test in _bounds(suggest(argument.value), values[1]):
            yield _Guess(*map(test, values))
        if is_plain:
            never_wraps = algebra.equal(form, algebra.congruent(form, 1 << bits))
            yield _Guess(*(substituted(never_wraps, {trip: t}) for t in (trip, ZERO, trip + 1)))
    for total in (each for each in loop.carried if each.is_total):
        now, following = total.on(trip), read(total.following)
        step = following - now
        yield _Guess(at_most(trip * step.low, now), TRUE, at_most((trip + 1) * step.low, following))
        yield _Guess(
            at_most(now, trip * step.high), TRUE, at_most(following, (trip + 1) * step.high)
        )
        yield _Guess(at_most(0, now), TRUE, at_most(0, following))


def _bounds(suggested: Range, first: Term) -> Iterator[Callable[[Term], Term]]:
    yield partial(at_most, suggested.smin)
    yield partial(at_most, first)
    yield lambda value: at_most(value, suggested.smax)
    if 0 < suggested.zeros < suggested.bits:
        yield lambda value: algebra.equal(
            algebra.modulo(value, constant(1 << suggested.zeros)), ZERO
        )
