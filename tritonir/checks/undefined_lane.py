"""A masked lane of a load with no `other`, whose value goes on to memory."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tritonir.checks.subject import NO_LAUNCH, Outcome, Subject
from tritonir.checks.wording import kind_of, line_of
from tritonir.diagnostics import Finding
from tritonir.interpreter.choices import FIXED_ROUNDS, Choices, Freedom
from tritonir.interpreter.comparison import difference_at, differing
from tritonir.interpreter.runs import sample_programs
from tritonir.ir import Operation
from tritonir.launches.arguments import Grid
from tritonir.launches.dtypes import Array
from tritonir.semantics import terms
from tritonir.semantics.terms import FALSE, Term
from tritonir.validation.elements import Element
from tritonir.validation.evaluation import Point
from tritonir.validation.program import TooLarge
from tritonir.validation.replay import Replay
from tritonir.validation.solver import decide, sample
from tritonir.validation.touches import Touch
from tritonir.validation.undefined import Undefined

RULE = "undefined-lane"
EXPLANATION = """A load has a mask and no `other`, and a lane that is masked off decides something
that is stored, or an address. Triton leaves such a lane undefined. It is often zero, which hides
the fault in a sum and not in a maximum."""
_LOADS = ("tt.load", "ttg.async_copy_global_to_local")
_FIX = "give the load an `other` that changes nothing: `other=0` for a sum, `-inf` for a maximum"


def check(subject: Subject) -> Iterator[Outcome]:
    for touch, _ in subject.touches:
        op = touch.site.op
        if not _may_leave_lanes(op):
            continue
        is_off = subject.program.runs(*touch.site) & ~touch.is_active
        if is_off is FALSE or (subject.launch and decide(is_off).is_never):
            yield Outcome(op)
            continue
        try:
            yield _followed(subject, touch)
        except TooLarge:
            yield _tried(subject, touch, is_off)


def _tried(subject: Subject, load: Touch, is_off: Term) -> Outcome:
    """For a value that is mixed too often to be followed, as in a sort."""
    op, point = load.site.op, decide(is_off, as_launched=True).point if subject.launch else None
    finding = None if point is None else _confirmed(subject, load, True, point)
    return Outcome(op, finding, None if finding else "its lanes are mixed too often to follow")


def _may_leave_lanes(op: Operation) -> bool:
    """A buffer load gives zeros, and so Triton drops an `other=0` from it."""
    if op.name not in _LOADS or op.operand("other") or op.attr("padding"):
        return False
    return bool(op.operand("mask") or op.attr("boundaryCheck"))


def _followed(subject: Subject, load: Touch) -> Outcome:
    op, undefined = load.site.op, Undefined(subject.program, load.site.op)
    outcome = Outcome(op)
    for sink, _ in subject.touches:
        question = _reaches(undefined, subject, sink)
        if question is FALSE:
            continue
        if undefined.is_rough and load.is_active.leaves.isdisjoint(load.lane):
            return Outcome(op, doubt="a pipelined loop masks whole tiles, which are not followed")
        if subject.launch:
            confirm = partial(_confirmed, subject, load, undefined.is_rough)
            own = subject.examine(RULE, op, question, confirm, subject.order(sink.site)[:1])
        else:
            own = _with_no_launch(subject, load, sink, question, undefined.is_rough)
        if own.finding:
            return own
        outcome = own if own.doubt else outcome
        if undefined.is_rough and own.doubt:
            break
    return outcome


def _reaches(undefined: Undefined, subject: Subject, sink: Touch) -> Term:
    access, element = sink.access, Element(sink.access.address, sink.lane, sink.site.scope)
    carried = [access.address, access.offsets, *(access.data if access.writes else ())]
    tests = [undefined.test(element.of(value)) for value in carried if value]
    found = sink.is_active & terms.any_of(*tests)
    if access.mask:
        found |= subject.program.runs(*sink.site) & undefined.test(element.of(access.mask))
    steering = (outer for outer in sink.site.op.ancestors() if outer.name in ("scf.if", "scf.for"))
    tests = [
        undefined.test(element.of(v))
        for outer in steering
        for v in outer.operands[:3][: 1 + 2 * (outer.name == "scf.for")]
    ]
    return terms.any_of(found, *tests)


def _with_no_launch(
    subject: Subject, load: Touch, sink: Touch, question: Term, is_rough: bool
) -> Outcome:
    op = load.site.op
    if is_rough:
        return Outcome(op, doubt=NO_LAUNCH)
    answer = subject.decide_briefly(question)
    if answer.is_never or (answer.point is None and sample(question) is None):
        return Outcome(op, doubt=None if answer.is_never else NO_LAUNCH)
    message = (
        "this load has no `other`, and at sizes that mask lanes off they can reach the"
        f" {kind_of(sink.access)} at {line_of(sink.site.op)}"
    )
    return Outcome(op, subject.finding(RULE, op, "warning", message, fix=_FIX))


def _confirmed(subject: Subject, load: Touch, is_rough: bool, point: Point) -> Finding | None:
    assert subject.launch is not None
    others = sample_programs(subject.launch.grid, 2) if is_rough else []
    for program in dict.fromkeys([subject.program_at(point), *others]):
        if finding := _changes_memory(subject, load, program):
            return finding
    return None


def _changes_memory(subject: Subject, load: Touch, program: Grid) -> Finding | None:
    op, replay = load.site.op, Replay(subject.program)
    lanes: list[list[int]] = []

    def on_access(which: Operation, _: Array, active: Array) -> None:
        if which is op and not lanes and not active.all():
            lanes.append(
                [int(n[0]) for n in (~active).reshape(active.shape or 1).nonzero()][: active.ndim]
            )

    replay.on_access = on_access
    replay.play([program])
    usual, faults = replay.memory, set(replay.reports)
    for round in range(FIXED_ROUNDS if lanes else 0):
        replay.play([program], Choices(Freedom.HABIT, round, {op}))
        witness: dict[str, object] = {"program": list(program), "lane": lanes[0]}
        strays = [
            key[0] for key in replay.reports if key not in faults and key[1] == "out-of-bounds"
        ]
        if strays:
            effect = f"the address of the access at {line_of(strays[0])}"
            values = "with another value in it, that access is out of bounds"
        elif change := difference_at(differing(usual, replay.memory), usual, replay.memory):
            name, element, one, other, _ = change
            effect = f"what is stored in `{name}`"
            values = f"element {element:,} is {one:.6g} if it is zero, and {other:.6g} otherwise"
            witness |= {"buffer": name, "element": element, "values": [str(one), str(other)]}
        else:
            continue
        message = f"this load has no `other`, and a lane that is masked off decides {effect}"
        note = f"in program {program}, lane {lanes[0]} is masked off: {values}"
        return subject.finding(RULE, op, "error", message, note, fix=_FIX, witness=witness)
    return None
