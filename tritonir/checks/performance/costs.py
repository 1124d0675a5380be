"""How often an op runs, and the form that every finding about speed has."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import counted
from tritonir.ir import Operation
from tritonir.rewrite import constant_value
from tritonir.validation.elements import loops_around
from tritonir.validation.touches import Site

ACCELERATE = "tritonir.accelerate()"
_BARRIER_CYCLES = 40
USUAL_TRIPS = 16
_MOST_TRIPS_BELIEVED = 1 << 20


def runs_of(subject: Subject, op: Operation) -> int:
    """In one program. A loop whose length is not known counts as a usual one."""
    return sum(runs_at(subject, site) for site in subject.sites_of(op))


def runs_at(subject: Subject, site: Site) -> int:
    """With no launch, a bound that is not a constant comes from the types, and says little."""
    runs = 1
    for loop, trip in site.trips.items():
        bounds = loop.operands[:3] if loop.name == "scf.for" else None
        is_fixed = bounds and all(constant_value(each) is not None for each in bounds)
        most = _MOST_TRIPS_BELIEVED if subject.launch or is_fixed else USUAL_TRIPS
        runs *= trip.high + 1 if trip.high < most else USUAL_TRIPS
    return runs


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


def slow_exchanges(
    subject: Subject,
    rule: str,
    op_name: str,
    described: Callable[[Operation], tuple[str, dict[str, int]]],
    fix: str,
) -> Iterator[Outcome]:
    """Those in loops that go through shared memory. All of their cycles count as lost."""
    for exchange in subject.exchanges:
        op, cycles, barriers = exchange.op, exchange.cycles, exchange.barriers
        if op.name == op_name and exchange.is_through_memory and loops_around(op):
            what, figures = described(op)
            waits = f" and {counted(barriers, 'barrier')}" if barriers else ""
            count = exchange.note or counted(cycles, "cycle") + waits
            message = f"on each trip of the loop, {what}: {count}"
            notes = [f"it has a {exchange.ways}-way bank conflict"] * (exchange.ways > 1)
            figures |= {"cycles": cycles, "barriers": barriers, "ways": exchange.ways}
            lost = cycles + barriers * _BARRIER_CYCLES
            yield slow(subject, rule, op, lost, message, fix, figures, *notes)
