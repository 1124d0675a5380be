"""Lanes that wait for each other at a bank of shared memory."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.performance.bank_conflicts import shared_accesses
from tritonir.checks.performance.costs import slow
from tritonir.checks.subject import Outcome, Subject
from tritonir.targets import target_of

RULE = "bank-conflict"
EXPLANATION = """Several lanes of one instruction ask the same bank of shared memory for different
words, and are served in turn. `tritonir-layout` draws which."""
_FIX = "try other block sizes, or `tritonir.use_passes('optimize-swizzle')`"


def check(subject: Subject) -> Iterator[Outcome]:
    for use in shared_accesses(subject.module) if target_of(subject.module) else ():
        access = use.access
        if access is None or access.ways < 2:
            continue
        message = (
            f"{'writing' if access.is_store else 'reading'} this tile in shared memory has a"
            f" {access.ways}-way bank conflict: {access.cycles} cycles for {access.ideal_cycles}"
        )
        notes = ["the grouping of lanes is assumed for this chip"] * access.assumed
        figures = {
            "ways": access.ways,
            "cycles": access.cycles,
            "ideal_cycles": access.ideal_cycles,
        }
        lost = access.cycles - access.ideal_cycles
        yield slow(subject, RULE, use.op, lost, message, _FIX, figures, *notes)
