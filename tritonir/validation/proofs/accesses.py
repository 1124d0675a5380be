"""Shows that an access of the rewrite touches what one of the original does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from tritonir.semantics.terms import FALSE, TRUE, ZERO, Term, constant
from tritonir.validation.proofs.assumptions import STRADDLING
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.algebra import substituted
from tritonir.validation.proofs.logic.facts import Facts, same_address
from tritonir.validation.proofs.model.steps import Action, Load, Order, Reach, Step, lanes
from tritonir.validation.proofs.obligations import Gap, Obligations, Pair
from tritonir.validation.proofs.original import Original
from tritonir.validation.touches import BUFFER_BYTES

_OUT_OF_RANGE = "an active lane may be out of the buffer op's range"
_ELSEWHERE = "an active lane may touch another address"
_MORE_LANES = "a lane may be active that the original masks"
_MOST_PARTS = 8

Places = Mapping[Term, Term]


def _read(proof: Obligations, reach: Reach, places: Places | None = None) -> Reach:
    address, mask, in_range, may_straddle = (
        substituted(proof.read(term), places or {}) for term in reach[2:-1]
    )
    base = reach.base and proof.read(reach.base)
    return Reach(reach.shape, reach.width, address, mask, in_range, may_straddle, base)


def _is_in_reach(facts: Facts, new: Reach, old: Reach) -> bool:
    """Whether a buffer op is in range, and at a plain access's address.

    It is if that address is in range of its base, and agrees with its own in the low 32 bits. The
    solver is slow to find that argument.
    """
    if new.base is None or old.base is not None:
        return False
    distance = algebra.wrap(algebra.congruent(old.address - new.base, 1 << 64), 64)
    fits = algebra.at_most(0, distance) & algebra.at_most(distance + new.width, BUFFER_BYTES)
    error = algebra.congruent(new.address - old.address, 1 << 32, in_choices=True)
    agrees = algebra.equal(algebra.modulo(error, constant(1 << 32)), ZERO)
    return facts.imply(agrees) and facts.imply(fits)


def _gap_in_address(pair: Pair, legal: Facts, new: Reach, old: Reach) -> Gap | None:
    if _is_in_reach(legal, new, old):
        return None
    is_there = same_address(new.address, old.address)
    return pair.unless_equal(legal, new.in_range, old.in_range, _OUT_OF_RANGE) or (
        pair.unless(legal.given(old.in_range), is_there, _ELSEWHERE)
    )


def _off_the_edge(proof: Obligations, facts: Facts, new: Reach, old: Reach) -> Facts:
    if old.may_straddle is FALSE or new.may_straddle is not FALSE:
        return facts
    proof.assumed[STRADDLING] = None
    return facts.given(~(old.mask & old.may_straddle))


def _is_unchanged(new: Reach, old: Reach) -> bool:
    return new[1:5] == old[1:5]


def gap_in_access(proof: Obligations, facts: Facts, step: Action, original: Action) -> Gap | None:
    assert step.reach and original.reach
    pair, read = Pair(step.op, original.op), proof.read
    new, old = _read(proof, step.reach), _read(proof, original.reach)
    facts = _off_the_edge(proof, facts, new, old)
    active = facts.given(old.is_active)
    legal = active.given(proof.launches.is_inside(old))
    found = (
        pair.unless(facts.given(new.mask), old.mask, _MORE_LANES)
        or pair.unless(facts.given(new.is_active), old.in_range, _MORE_LANES)
        or pair.unless(legal, new.mask, "a lane may be masked that is active in the original")
        or _gap_in_address(pair, legal, new, old._replace(in_range=TRUE))
    )
    for own, other in zip(step.stored, original.stored, strict=True):
        found = found or pair.unless_equal(
            active, read(own), read(other), "it may store another value"
        )
    for own, other in zip(step.operands[1:], original.operands[1:], strict=True):
        why = "a masked lane may get another value"
        found = found or pair.unless_equal(facts.given(~old.is_active), read(own), read(other), why)
    return found


class Loads:
    """A load need only read what some load of the original reads, from the same memory.

    Its value then follows, and any difference in that shows where it is used.
    """

    def __init__(self, proof: Obligations, original: Original) -> None:
        self._proof, self._original = proof, original
        self._used: dict[Step, Term] = {}

    def gap_in(self, load: Load, facts: Facts) -> Gap | None:
        """Defines the load's result, by the likeliest original if there is a gap."""
        new, first = _read(self._proof, load.reach), None
        for original, places in self._candidates(load, new, facts):
            if (gap := self._gap(load, new, original, places, facts)) is None:
                self._define(load, new, original, places, facts)
                return None
            first = first or (gap, original, places)
        if first is None:
            why = "the original has no such load between the same writes, or only a volatile one"
            return Pair(load.op, None).unless(facts, ~new.is_active, why)
        self._define(load, new, first[1], first[2], facts)
        return first[0]

    def has_unused(self, facts: Facts) -> bool:
        window = self._original.window(facts, Order.WRITES)
        loads = (step for step in window if isinstance(step, Load))
        return any(facts.plainly_deny(self._used.get(load, FALSE)) for load in loads)

    def _candidates(self, load: Load, new: Reach, facts: Facts) -> Iterator[tuple[Load, Places]]:
        read, launches = self._proof.read, self._proof.launches
        origins = {storage for _, storage in launches.origins(new.address)}

        def unlikeliness(other: Load) -> tuple[bool, ...]:
            old = _read(self._proof, other.reach)
            is_apart = origins != {storage for _, storage in launches.origins(old.address)}
            is_used = not facts.plainly_deny(self._used.get(other, FALSE))
            never_runs = facts.plainly_deny(read(other.guard))
            return never_runs, is_apart, not _is_unchanged(new, old), is_used

        type_ = load.op.result.type.scalar
        window = self._original.window(facts, Order.WRITES)
        alike = [s for s in window if isinstance(s, Load) and s.op.result.type.scalar is type_]
        ranks = {other: unlikeliness(other) for other in alike}
        for number, other in enumerate(sorted(alike, key=ranks.__getitem__)):
            if number == 0 or not ranks[other][1] or None in origins:
                yield from ((other, places) for places in _places(new.shape, other.reach.shape))

    def _gap(
        self, load: Load, new: Reach, original: Load, places: Places, facts: Facts
    ) -> Gap | None:
        pair, old = Pair(load.op, original.op), _read(self._proof, original.reach, places)
        active = _off_the_edge(self._proof, facts, new, old).given(new.mask)
        if gap := pair.unless(active, self._proof.read(original.guard) & old.mask, _MORE_LANES):
            return gap
        legal = active.given(algebra.implies(old.in_range, self._proof.launches.is_inside(old)))
        return _gap_in_address(pair, legal, new, old)

    def _define(self, load: Load, new: Reach, original: Load, places: Places, facts: Facts) -> None:
        proof, read = self._proof, self._proof.read
        proof.pairs.append((load.op, original.op))
        self._used[original] = self._used.get(original, FALSE) | read(load.guard)
        if load.undefined and original.undefined:
            read.define(load.undefined, ZERO)
        old, other = _read(proof, original.reach, places), read(load.other)
        is_active, facts = new.mask & old.in_range, _off_the_edge(proof, facts, new, old)
        found = algebra.choose(
            is_active, substituted(self._original.contents[original], places), other
        )
        before = substituted(read(original.result.element), places)
        if found is not before and new.shape == old.shape:
            pair, why = Pair(load.op, original.op), "a masked lane may get another value"
            gap = pair.unless(facts.given(old.is_active), new.mask, "it may mask more lanes") or (
                pair.unless_equal(facts.given(~old.is_active), other, read(original.other), why)
            )
            found = before if gap is None else found
            proof.doubts += [gap] if gap else []
        read.define(load.result, found)


def _places(new: Sequence[int], old: Sequence[int]) -> Iterator[Places]:
    """The lanes of the original that may be meant. One scalar may stand for a run of them."""
    own = lanes(old)
    if len(new) == len(old) and all(
        size in (1, other) for size, other in zip(new, old, strict=True)
    ):
        yield dict(zip(own, lanes(new), strict=True))
    elif not new:
        yield (origin := dict.fromkeys(own, ZERO))
        for lane, size in zip(own, old, strict=True):
            starts = range(0, size, max(size // _MOST_PARTS, 1))[1:]
            yield from (
                origin | {lane: constant(n)} for n in sorted(starts, key=lambda n: -(n & -n))
            )
