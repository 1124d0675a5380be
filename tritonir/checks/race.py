"""Two programs that touch the same bytes, where one writes them without an atomic."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

from tritonir.checks.clashes import Clash, Schedule, clash_in
from tritonir.checks.ordering import Ordering
from tritonir.checks.subject import (
    GAVE_UP,
    NO_LAUNCH,
    Outcome,
    Subject,
    element_in,
    is_unwrapped,
    where,
)
from tritonir.checks.wording import kind_of, line_of
from tritonir.diagnostics import Finding
from tritonir.dialects import access_of
from tritonir.interpreter.runs import sample_programs
from tritonir.ir import Operation
from tritonir.launches.arguments import Grid
from tritonir.semantics import terms
from tritonir.semantics.terms import TRUE, Term, equal, less
from tritonir.validation.elements import Element
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.program import Program
from tritonir.validation.touches import Touch, sites, touch_at
from tritonir.validation.unbounded import Unbounded

RULE = "race"
EXPLANATION = """Two programs touch the same bytes, and one writes them without an atomic. Programs
run in any order, so the result does too. Stores of equal values do not count, nor do accesses that
a lock or a counter orders with acquire and release."""

_MOST_PAIRS = 600
_MOST_PROGRAMS_REPLAYED = 1024


class _Side(NamedTuple):
    """An access as one of the two programs makes it."""

    program: Program
    touch: Touch
    is_active: Term


def check(subject: Subject) -> Iterator[Outcome]:
    yield from subject.unfollowed()
    if subject.launch is None:
        yield from (_ignored_axis(subject, t) for t, _ in subject.touches if _is_plain_store(t))
        return
    ours = [_Side(subject.program, t, is_unwrapped(t, meant)) for t, meant in subject.touches]
    theirs, ordering, asked = _other_program(subject), Ordering(subject), 0
    failed: set[Operation] = set()
    # Two stores say more than a store and a load, so they come first.
    pairs = combinations_with_replacement(range(len(ours)), 2)
    for one, other in sorted(
        pairs, key=lambda pair: -sum(ours[n].touch.access.writes for n in pair)
    ):
        one, other = (one, other) if _is_plain_store(ours[one].touch) else (other, one)
        a, b = ours[one], theirs[other]
        op = a.touch.site.op
        if not _is_plain_store(a.touch) or op in failed or not _may_meet(subject, a.touch, b.touch):
            continue
        asked += 1
        if asked > _MOST_PAIRS:
            yield Outcome(op, doubt="there are too many pairs of accesses")
            continue
        outcome = _examined(subject, a, b, ordering)
        failed |= {op} if outcome.finding else set()
        yield outcome


def _is_plain_store(touch: Touch) -> bool:
    return touch.access.writes and not touch.access.is_atomic


def _other_program(subject: Subject) -> list[_Side]:
    program = Program(subject.module, subject.inputs, "other")
    unbounded = Unbounded(program)
    accesses = (site for site in sites(program, unbounded) if access_of(site.op))
    both = ((touch_at(program, site), touch_at(unbounded, site)) for site in accesses)
    return [_Side(program, one, is_unwrapped(one, meant)) for one, meant in both if one and meant]


def _may_meet(subject: Subject, a: Touch, b: Touch) -> bool:
    ours, theirs = ({s.start for s in subject.inputs.storages_of(t.address)} for t in (a, b))
    return not ours.isdisjoint(theirs)


def _examined(subject: Subject, a: _Side, b: _Side, ordering: Ordering) -> Outcome:
    one, other, op = a.touch, b.touch, a.touch.site.op
    goals = [subject.order(side.touch.site, side.program)[0] for side in (a, b)]
    are_apart = terms.any_of(
        *(~equal(*ids) for ids in zip(a.program.ids, b.program.ids, strict=True))
    )
    gap = terms.given(one.address, a.is_active) - terms.given(other.address, b.is_active)
    meet = (
        equal(gap, 0)
        if one.width == other.width
        else less(-one.width, gap) & less(gap, other.width)
    )
    question = terms.all_of(a.is_active, b.is_active, are_apart, meet)
    answer = subject.decide(question)
    if answer.is_never:
        return Outcome(op)
    if ordering.has_assembly:
        return Outcome(op, doubt="inline assembly may order it")
    if answer.point is None:
        return Outcome(op, doubt=GAVE_UP)
    question &= subject.inputs.is_inside(one.address, one.width)
    if (
        _is_plain_store(other)
        and one.width == other.width
        and not (one.access.is_copy or other.access.is_copy)
    ):
        differ = ~equal(_stored(a), _stored(b))
        if subject.decide(question & differ).is_never:
            return Outcome(op)
        question &= differ if all(leaf.kind == "variable" for leaf in differ.leaves) else TRUE
    confirm = partial(_confirmed, subject, a, b)
    outcome = subject.examine(RULE, op, question, confirm, goals, [one, other])
    if outcome.doubt and (ordering.orders(op, other.site.op) or ordering.orders(other.site.op, op)):
        return Outcome(op, doubt="atomics appear to order it, which is not proved")
    return outcome


def _stored(side: _Side) -> Term:
    touch = side.touch
    return side.program.at(Element(touch.access.data[0], touch.lane, touch.site.scope))


def _confirmed(subject: Subject, a: _Side, b: _Side, point: Point) -> Finding | None:
    writer, other = subject.program_at(point, a.program), subject.program_at(point, b.program)
    near = value_at(a.touch.address, point)
    for schedule in _schedules(subject, [other, writer], b.touch):
        if clash := clash_in(subject, a.touch, b.touch, schedule, near):
            return _finding(subject, a.touch, b.touch, clash)
    return None


def _schedules(subject: Subject, pair: list[Grid], other: Touch) -> Iterator[Schedule]:
    assert subject.launch is not None
    grid, by_value = subject.launch.grid, not other.access.is_atomic
    has_atomics = any(touch.access.is_atomic for touch, _ in subject.touches)
    yield Schedule(pair, by_value)
    if not has_atomics:
        yield Schedule(pair, by_value, is_fresh=True)
    # These two may happen to agree. And where atomics hand out the work, or one program waits
    # for another, two alone may never get to the access.
    programs = sample_programs(grid, _MOST_PROGRAMS_REPLAYED)
    yield Schedule(programs, _is_plain_store(other) if has_atomics else by_value)


def _finding(subject: Subject, store: Touch, other: Touch, clash: Clash) -> Finding:
    storage, (stored, had) = subject.nearest_storage(store.address, clash.address), clash.values
    assert storage is not None
    op, element, line = store.site.op, element_in(storage, clash.address), line_of(other.site.op)
    if _is_plain_store(other):
        deed = f"stores {had:.7g} there" + f" at {line}" * (other.site.op is not op)
        fix = "give each program a part of its own, or combine them with `tl.atomic_add`"
    elif other.access.is_atomic:
        deed, fix = f"uses an atomic on it at {line}", "set the buffer before the launch"
    else:
        deed = f"loads it at {line}"
        fix = "write to another buffer, or read and write it in one program"
    if subject.module.walk("scf.while") and any(t.access.is_atomic for t, _ in subject.touches):
        fix += "; or put both between an acquire and a release of the same lock"
    witness = {
        "program": list(clash.writer),
        "lane": list(clash.lane),
        "other_program": list(clash.other),
        "buffer": storage.name,
        "element": element,
        "values": [str(stored), str(had)],
    }
    return subject.finding(
        RULE,
        op,
        "error",
        f"this store to `{storage.name}` races with another program's {kind_of(other.access)}",
        f"{where(clash.writer, clash.lane)}: element {element:,} becomes {stored:.7g},"
        f" and program {clash.other} {deed}",
        fix=fix,
        witness=witness,
    )


def _ignored_axis(subject: Subject, store: Touch) -> Outcome:
    """With no launch, only this is seen: the value depends on an axis, and the place does not."""
    program, op = subject.program, store.site.op
    in_grid = set(map(less, program.ids, subject.inputs.grid))
    tests = store.is_active.parts if store.is_active.kind == "all" else [store.is_active]
    placing = store.address.leaves.union(*(test.leaves for test in tests if test not in in_grid))
    parts = program.slicer.parts(store.access.data, ())
    used = {
        p.attr("axis") for p in parts if isinstance(p, Operation) and p.name == "tt.get_program_id"
    }
    ignored = [n for n, axis in enumerate("xyz") if axis in used and program.ids[n] not in placing]
    if not ignored or Ordering(subject).orders(op, op):
        return Outcome(op, doubt=NO_LAUNCH)
    axis = f"`tl.program_id({ignored[0]})`"
    message = f"the value stored depends on {axis} and the address does not, so those programs race"
    fix = f"add {axis} to the address, or use an atomic, unless that axis of the grid is always 1"
    return Outcome(op, subject.finding(RULE, op, "warning", message, fix=fix))
