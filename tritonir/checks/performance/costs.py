"""How often an op runs, and the form that every finding about speed has."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any

from tritonir.checks.subject import Outcome, Subject
from tritonir.ir import Operation

ACCELERATE = "tritonir.accelerate()"
_USUAL_TRIPS = 16
_MOST_TRIPS_BELIEVED = 1 << 20


def runs_of(subject: Subject, op: Operation) -> int:
    """In one program. A loop whose length is not known counts as a usual one."""
    lengths = ([trip.high + 1 for trip in site.trips.values()] for site in subject.sites_of(op))
    return sum(
        prod(n if n <= _MOST_TRIPS_BELIEVED else _USUAL_TRIPS for n in own) for own in lengths
    )


def slow(
    subject: Subject,
    rule: str,
    op: Operation,
    cycles: float,
    message: str,
    fix: str,
    figures: Mapping[str, Any],
    *notes: str,
    removed_by: str | None = None,
) -> Outcome:
    """`cycles` is what one run of the op loses."""
    notes += (f"`{removed_by}` can remove this",) if removed_by else ()
    witness, cost = {**figures, "removed_by": removed_by}, cycles * runs_of(subject, op)
    finding = subject.finding(
        rule, op, "note", message, *notes, fix=fix, witness=witness, cost=cost
    )
    return Outcome(op, finding)
