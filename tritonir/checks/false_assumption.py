"""A promise to the compiler that the launch breaks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tritonir.checks.subject import NO_LAUNCH, Outcome, Subject, where
from tritonir.diagnostics import Finding
from tritonir.interpreter.checks import condition_failures, mark_failures
from tritonir.interpreter.hints import Hints
from tritonir.ir import IntType, Operation, PointerType
from tritonir.semantics import terms
from tritonir.semantics.terms import Term, equal
from tritonir.validation.elements import Element, with_axis
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.program import width_of
from tritonir.validation.replay import Replay
from tritonir.validation.touches import Site

RULE = "false-assumption"
EXPLANATION = """A `tl.assume`, `tl.multiple_of`, `tl.max_contiguous` or `tl.max_constancy` is false
in this launch, or an argument breaks what the kernel was specialised for. The compiler relies on
these to drop checks and to widen accesses. On AMD, Triton erases most assumes before the final
TTGIR, so check the TTIR."""
_CLAIMS = {
    "tt.divisibility": "`tl.multiple_of` promises a multiple of {}, which this is not",
    "tt.contiguity": "`tl.max_contiguous` promises runs of {} consecutive values, and one breaks",
    "tt.constancy": "`tl.max_constancy` promises runs of {} equal values, and one breaks",
}


def check(subject: Subject) -> Iterator[Outcome]:
    kernel, launch = subject.kernel, subject.launch
    for report in (
        [*mark_failures(kernel, launch), *condition_failures(kernel, launch)] if launch else ()
    ):
        fix = "check the variant that Triton compiles for this launch"
        message = report.diagnostic.message
        yield Outcome(kernel.op, subject.finding(RULE, kernel.op, "error", message, fix=fix))
    for site in subject.sites:
        op = site.op
        hints = [hint for hint in _CLAIMS if _promised(op, hint)]
        for hint in [None] if op.name == "llvm.intr.assume" else hints:
            if launch is None:
                yield Outcome(op, doubt=NO_LAUNCH)
                continue
            question = subject.program.runs(*site) & _is_broken(subject, site, hint)
            confirm = partial(_confirmed, subject, site, hint)
            yield subject.examine(RULE, op, question, confirm, subject.order(site))


def _promised(op: Operation, hint: str) -> tuple[int, ...]:
    """An amount for each axis of the result."""
    given = op.attr(hint)
    if given is None or len(op.results) != 1 or op.regions:
        return ()
    if not isinstance(op.result.type.scalar, IntType | PointerType):
        return ()
    amounts, rank = given if isinstance(given, tuple) else (given,), len(op.result.type.shape) or 1
    return amounts * rank if len(amounts) == 1 else amounts[:rank]


def _is_broken(subject: Subject, site: Site, hint: str | None) -> Term:
    program, (op, scope) = subject.program, site
    if hint is None:
        return ~program.scalar(op.operands[0], scope)
    element = Element(op.result, program.lanes(op.result.type.shape), scope)
    value, index = program.at(element), element.lane
    unit = width_of(op.result) if isinstance(op.result.type.scalar, PointerType) else 1
    breaks = []
    for axis, amount in enumerate(max(amount, 1) for amount in _promised(op, hint)):
        place, before = terms.ZERO, value
        if index:
            place, lane = index[axis], with_axis(index, axis, index[axis] - 1, replace=True)
            before = program.at(element._replace(lane=lane))
        if hint == "tt.divisibility":
            # It speaks only of the first element of each run of consecutive ones.
            starts_run = equal(place, 0) | ~equal(value, before + unit)
            breaks.append(starts_run & ~equal(terms.modulo(value, amount), 0))
        else:
            follows = equal(value, before + unit * (hint == "tt.contiguity"))
            breaks.append(~equal(terms.modulo(place, amount), 0) & ~follows)
    return terms.any_of(*breaks)


def _confirmed(subject: Subject, site: Site, hint: str | None, point: Point) -> Finding | None:
    op, program, trips = site.op, subject.program_at(point), subject.trips_at(point, site)
    replay = Replay(subject.program, [op], trips)
    replay.watchers.append(Hints(replay))
    replay.play([program])
    report = replay.reports.get((op, "assume")) or replay.reports.get((op, "hint"))
    if report is None:
        return None
    lane = report.lane or ()
    witness: dict[str, object] = {"program": list(program), "lane": list(lane)}
    message, note = report.diagnostic.message, where(program, lane, trips)
    if hint:
        index = tuple(map(terms.constant, lane))
        value = value_at(subject.program.at(Element(op.result, index, site.scope)), point)
        message = _CLAIMS[hint].format(", ".join(map(str, _promised(op, hint))))
        note += f": it is {value:,}" if isinstance(op.result.type.scalar, IntType) else ""
    fix = "remove the promise, or make it only for launches that keep it"
    return subject.finding(RULE, op, "error", message, note, fix=fix, witness=witness)
