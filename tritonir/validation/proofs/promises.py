"""Proves the rewrite's claims: that its ops are defined, and its assumes and hints true."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from tritonir.semantics import terms
from tritonir.semantics.terms import ZERO, Term
from tritonir.validation.proofs.assumptions import HINTS_HOLD, SHORT_VECTORS
from tritonir.validation.proofs.logic.algebra import implies, substituted
from tritonir.validation.proofs.logic.facts import Facts
from tritonir.validation.proofs.model.steps import Claim, Grounds, lanes
from tritonir.validation.proofs.obligations import Gap, Obligations, Pair


def gap_in_claim(
    proof: Obligations, facts: Facts, claim: Claim, originals: list[Claim]
) -> Gap | None:
    """It may fail wherever the same claim of the original does."""
    read, pair = proof.read, Pair(claim.op, None)
    test, alike = read(claim.test), [it for it in originals if it.grounds is claim.grounds]
    twins = [it for it in alike if it.fault == claim.fault and it.shape == claim.shape]
    if any(read(it.test) is test and facts.imply(read(it.guard)) for it in twins):
        return None
    if claim.grounds is not Grounds.HINT:
        excuses = [implies(read(it.guard), read(it.test)) for it in twins]
        return pair.unless(facts.given(background=excuses), test, claim.fault)
    split = _in_runs(claim)
    goal = substituted(test, split)
    if (gap := pair.unless(facts, goal, claim.fault)) is None:
        return None
    hints = [
        implies(read(it.guard), substituted(read(it.test), places))
        for it in alike
        for places in _instances(it, claim, split)
    ]
    if hints and facts.given(background=hints).imply(goal):
        proof.assumed[HINTS_HOLD] = None
        return None
    if claim.enough and not gap_in_claim(proof, facts, claim.enough, originals):
        proof.assumed[SHORT_VECTORS] = None
        return None
    return gap


def _in_runs(claim: Claim) -> dict[Term, Term]:
    """The lane as a run's number and a place in that run, which the normal form can part."""
    size = claim.shape[claim.axis] if claim.shape else 1
    if claim.run <= 1 or size % claim.run:
        return {}
    number = terms.variable("run", 0, size // claim.run - 1) if size > claim.run else ZERO
    return {
        lanes(claim.shape)[claim.axis]: number * claim.run
        + terms.variable("place", 0, claim.run - 1)
    }


def _instances(hint: Claim, claim: Claim, split: Mapping[Term, Term]) -> Iterator[dict[Term, Term]]:
    """A hint holds on all lanes. These are the ones that the claim speaks of."""
    own, start = lanes(hint.shape), {terms.variable("place", 0, claim.run - 1): ZERO}
    meant = [split.get(lane, lane) for lane in lanes(claim.shape)]
    for index in (meant, [substituted(place, start) for place in meant]):
        moving = [axis for axis, size in enumerate(hint.shape) if size > 1]
        if hint.shape == claim.shape:
            yield dict(zip(own, index, strict=True))
        elif len(moving) == 1:
            sized = zip(index, claim.shape, strict=True)
            yield from (
                {own[moving[0]]: place} for place, size in sized if size == hint.shape[moving[0]]
            )
        elif not moving:
            yield {}
