"""Walks through the rewrite's steps, and finds for each the step of the original that it is.

By induction on the steps, both kernels then have the same memory at each of them. A loop is one
trip with an unknown number, on which whatever both carry is taken to be equal; that is shown of the
first trip, and of the next one.
"""

from __future__ import annotations

from collections.abc import Sequence

from tritonir.semantics import terms
from tritonir.semantics.terms import FALSE, TRUE, ZERO, Term
from tritonir.validation.proofs.accesses import Loads, gap_in_access
from tritonir.validation.proofs.invariants import Suggest, invariants
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.algebra import at_most, implies, substituted
from tritonir.validation.proofs.logic.facts import Facts
from tritonir.validation.proofs.model import recurrences
from tritonir.validation.proofs.model.steps import (
    Action,
    Carried,
    Claim,
    Load,
    Loop,
    Order,
    Step,
    Symbol,
    order_of,
)
from tritonir.validation.proofs.obligations import Gap, Obligations, Pair, Stopped
from tritonir.validation.proofs.original import Original
from tritonir.validation.proofs.promises import gap_in_claim
from tritonir.validation.proofs.reductions import extremes

_BARRIERS = ("gpu.barrier", "ttg.barrier", "ttg.local_barrier")


class Matcher:
    """For one body of the rewrite. `facts` hold wherever that is entered, and grow on the way."""

    def __init__(
        self, proof: Obligations, original: Original, facts: Facts, suggest: Suggest
    ) -> None:
        self._proof, self._original, self._suggest = proof, original, suggest
        self._read, self._loads = proof.read, Loads(proof, original)
        self._paired: set[Step] = set()
        known = [fact for step in original.steps for fact in extremes(step, proof.read)]
        self.facts = facts.given(background=[*original.facts, *known])

    def match(self, steps: Sequence[Step]) -> None:
        for place, step in enumerate(steps):
            self._proof.current = step.op
            self.facts.solver.check_time()
            if (guard := self._read(step.guard)) is FALSE:
                continue
            facts, gap = self.facts.given(guard), None
            if isinstance(step, Claim):
                gap = gap_in_claim(self._proof, facts, step, self._original.claims)
            elif isinstance(step, Load):
                gap = self._loads.gap_in(step, facts)
            elif isinstance(step, Action) and step.order <= Order.READS:
                self._pair_value(step, facts)
            else:
                self._pair_event(step, facts, steps[place + 1 :])
            if gap:
                self._proof.fail(gap)
        for event in self._original.events:
            if order_of(event) > Order.READS:
                facts, why = (
                    self.facts.given(self._read(event.guard)),
                    "the rewrite may leave it out",
                )
                if gap := Pair(None, event.op).unless(facts, self._original.done[event], why):
                    self._proof.fail(gap)

    def _pair_value(self, step: Action, facts: Facts) -> None:
        """One that is not paired stays an unknown, which is equal to nothing in the original."""
        read, original = self._read, self._original
        visible = (
            original.free_actions()
            if step.order is Order.FREE
            else original.window(facts, Order.LOCAL)
        )
        alike = [s for s in visible if isinstance(s, Action) and s.signature == step.signature]
        operands, doubts = list(map(read, step.operands)), []
        alike.sort(key=lambda s: (list(map(read, s.operands)) != operands, s in self._paired))
        for other in alike:
            if gap := self._gap_in_operands(step, other, facts):
                doubts.append(gap)
            elif step.order is Order.FREE or facts.imply(read(other.guard)):
                self._define_results(step, other)
                return
        if step.order is Order.READS:
            why = "the original has no such read between the same writes"
            self._proof.fail(doubts[0] if doubts else Pair(step.op, None).gap(facts, why))
        self._proof.doubts += doubts[:1]
        self.facts = self.facts.given(*extremes(step, read))

    def _gap_in_operands(self, step: Action, other: Action, facts: Facts) -> Gap | None:
        pairs = zip(step.operands[: 1 if step.reach else None], other.operands, strict=False)
        pair, why = Pair(step.op, other.op), "an operand may differ"
        gaps = (pair.unless_equal(facts, self._read(a), self._read(b), why) for a, b in pairs)
        return next(filter(None, gaps), None)

    def _define_results(self, step: Action, other: Action) -> None:
        self._paired.add(other)
        for symbol, same in zip(step.results, other.results, strict=True):
            self._read.define(symbol, self._read(same.element))

    def _pair_event(self, step: Step, facts: Facts, later: Sequence[Step]) -> None:
        """It must be the first that is pending, but for loops that only read."""
        proof, original, guard = self._proof, self._original, self._read(step.guard)
        skipped: list[Step] = []
        first = None
        for event in original.pending(facts):
            is_optional = order_of(event) <= Order.READS
            if _is_alike(step, event) and not self._is_early_barrier(step, facts, later, skipped):
                count, restore = len(proof.gaps), proof.read.checkpoint() if is_optional else None
                self._pair(step, event, facts)
                if len(proof.gaps) == count or restore is None or not self._has_loop_after(event):
                    original.done.update({loop: original.done[loop] | guard for loop in skipped})
                    return
                first, proof.gaps[count:] = first or proof.gaps[count], []
                restore()
            elif not is_optional:
                first = first or Pair(step.op, event.op).gap(
                    facts,
                    f"the original has `{event.op.name}` next, which is not the same kind of op",
                )
                break
            skipped.append(event)
        if step.op.name in _BARRIERS and proof.may_add_barriers:
            return
        count = len(proof.gaps)
        proof.fail(
            first or Pair(step.op, None).gap(facts, "the original has nothing like it left to do")
        )
        if len(proof.gaps) > count:
            raise Stopped

    def _has_loop_after(self, event: Step) -> bool:
        later = self._original.events[self._original.events.index(event) + 1 :]
        return bool(later) and isinstance(later[0], Loop)

    def _is_early_barrier(
        self, step: Step, facts: Facts, later: Sequence[Step], skipped: list[Step]
    ) -> bool:
        """Whether it is a new one, which stands before a load that the original does before its."""
        following = next((s for s in later if order_of(s) > Order.FREE), None)
        if step.op.name not in _BARRIERS or not self._proof.may_add_barriers:
            return False
        if isinstance(following, Loop):
            return bool(skipped)
        return isinstance(following, Load) and self._loads.has_unused(facts)

    def _pair(self, step: Step, event: Step, facts: Facts) -> None:
        proof, original, guard = self._proof, self._original, self._read(step.guard)
        pair, is_whole = Pair(step.op, event.op), True
        is_due = self._read(event.guard) & ~original.done[event]
        if gap := pair.unless(facts, is_due, "it may run where the original's does not"):
            proof.fail(gap)
        if isinstance(step, Loop) and isinstance(event, Loop):
            is_whole = self._pair_loops(step, event, facts)
        elif isinstance(step, Action) and isinstance(event, Action):
            gap = self._gap_in_operands(step, event, facts)
            if step.reach:
                proof.pairs.append((step.op, event.op))
                gap = gap or gap_in_access(proof, facts, step, event)
            if not original.is_first_write(event):
                own, other = self._read(step.skips), self._read(event.skips)
                why = "it may treat masked slots otherwise"
                gap = gap or pair.unless_equal(facts, own, other, why)
            if gap:
                proof.fail(gap)
            self._define_results(step, event)
        original.begun[event] |= guard
        original.done[event] |= guard if is_whole else FALSE

    def _pair_loops(self, new: Loop, old: Loop, facts: Facts) -> bool:
        """The rewrite's loop may run only the next few trips. Says whether it runs all the rest."""
        proof, read, pair = self._proof, self._read, Pair(new.op, old.op)
        guard, done = read(new.guard), self._original.trips_done[old]
        done = (
            done
            if done is ZERO
            else ZERO
            if facts.equate(done, ZERO, thoroughly=False)
            else substituted(done, dict.fromkeys(algebra.conjuncts(guard), TRUE))
        )
        end, is_whole = read(old.count), True
        if new.op.name == "scf.while":
            read.define(new.count.data, end)
        elif not (is_whole := facts.equate(done + read(new.count), end)):
            end = done + read(new.count)
            self._original.trips_done[old] = terms.choose(
                guard, end, self._original.trips_done[old]
            )
            if gap := pair.unless(facts, at_most(end, read(old.count)), "it may run more trips"):
                proof.fail(gap)
        body = Original(old.body, proof, self._original)
        known = invariants(old, read, facts, body.facts, self._suggest)

        read.define_by(new.trip.data, lambda _: old.trip - done)
        if new.start:
            there = substituted(read(old.counter or ZERO), {old.trip: done})
            own = read(new.start[1])
            read.define(new.start[0], there if facts.equate(own, there) else own)
        pairs = self._pair_carried(new, old, facts, done, end)
        for symbol, form in new.forms.items():
            read.define(symbol, read(form))
        if new.op.name == "scf.for":
            running = [
                read(old.goes_on),
                at_most(done, old.trip),
                TRUE if is_whole else at_most(old.trip + 1, end),
            ]
        else:
            running = [self._on_trip(old, old.trip - 1) | algebra.equal(old.trip, ZERO)]
        inner = Matcher(proof, body, facts.given(*running, *known), self._suggest)
        inner.match(new.body)
        proof.current = new.op
        self._close_loop(new, old, inner.facts, pairs, done)
        at_end = [substituted(test, {old.trip: end}) for test in known]
        if new.op.name == "scf.while" and (last := self._on_trip(old, read(old.count))) is not TRUE:
            at_end.append(~last)
        self.facts = self.facts.given(background=[implies(guard, test) for test in at_end])
        return is_whole

    def _on_trip(self, loop: Loop, trip: Term) -> Term:
        """A `while` loop's test on another trip, or true if that cannot be told."""
        test = recurrences.expanded(loop.goes_on, loop)
        return substituted(self._read(test), {loop.trip: trip}) if loop.is_closed(test) else TRUE

    def _pair_carried(
        self, new: Loop, old: Loop, facts: Facts, done: Term, end: Term
    ) -> list[tuple[Carried, Carried]]:
        read, pairs, unpaired = self._read, [], list(old.carried)
        count = read(new.count)
        for own in new.carried:
            alike = [other for other in unpaired if _kind(other) == _kind(own)]
            for other in sorted(alike, key=lambda other: _outline(other) != _outline(own)):
                start = read(other.first) if done is ZERO else other.on(done)
                if own.is_total or facts.equate(read(own.first), start):

                    def rule(at: Sequence[Term], other: Carried = other) -> Term:
                        trip = end if at[0] is count else at[0] + done
                        earlier = other.at(done, at[1:]) if other.is_total else ZERO
                        return other.at(trip, at[1:]) - earlier

                    read.define_by(own.symbol, rule)
                    pairs.append((own, other))
                    unpaired.remove(other)
                    break
        return pairs

    def _close_loop(
        self, new: Loop, old: Loop, facts: Facts, pairs: list[tuple[Carried, Carried]], done: Term
    ) -> None:
        read, pair, gap = self._read, Pair(new.op, old.op), None
        if new.op.name == "scf.while":
            gap = pair.unless_equal(
                facts, read(new.goes_on), read(old.goes_on), "it may end on another trip"
            )
        going = facts.given(read(old.goes_on))
        for own, other in pairs:
            before = other.on(done) if other.is_total else ZERO
            why = "a value that it carries may come to differ"
            gap = gap or pair.unless_equal(
                going, read(own.following) + before, read(other.following), why
            )
        if gap:
            self._proof.fail(gap)
        ending = facts.given(~read(old.goes_on))
        for symbol, term in new.exits:
            for same, its in old.exits:
                if same.shape == symbol.shape and ending.equate(read(term), read(its)):
                    read.define(symbol, same.element)
                    break


def _is_alike(step: Step, event: Step) -> bool:
    if isinstance(step, Action) and isinstance(event, Action):
        return step.signature == event.signature
    return step.op.name == event.op.name and isinstance(step, Loop)


def _kind(carried: Carried) -> object:
    return carried.symbol.shape, carried.is_total or carried.value.type.scalar


def _outline(carried: Carried) -> object:
    """A guess at which values belong together: those that the same float ops make."""
    leaves = (leaf.data for leaf in carried.following.leaves if leaf.kind == "unknown")
    return {function for function in leaves if not isinstance(function, Symbol)}
