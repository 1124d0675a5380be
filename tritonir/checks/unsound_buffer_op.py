"""A buffer op that does not reach the address that the source asked for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tritonir.checks.subject import NO_LAUNCH, Outcome, Subject, element_in, is_unwrapped, where
from tritonir.checks.wording import kind_of
from tritonir.diagnostics import Finding
from tritonir.ir import Operation
from tritonir.launches.conditions import launch_condition
from tritonir.launches.dtypes import Array
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.replay import Replay, Seen
from tritonir.validation.solver import BRIEFLY, decide, sample
from tritonir.validation.touches import BUFFER_BYTES, Touch

RULE = "unsound-buffer-op"
EXPLANATION = """The source is right, but the access was made an AMD buffer op, whose offset is
unsigned and ends at 2 GiB. A lane whose offset is negative or larger reads zero, writes nothing, or
goes to another place."""
_FIX = (
    "set `AMDGCN_USE_BUFFER_OPS=0`, or let `tritonir.use_passes('buffer-ops')` make the buffer ops"
)


def check(subject: Subject) -> Iterator[Outcome]:
    for actual, meant in subject.touches:
        if actual.access.offsets is None:
            continue
        op, is_valid = actual.site.op, subject.inputs.is_inside(meant.address, meant.width)
        question = is_unwrapped(actual, meant) & is_valid & ~meant.in_range
        if subject.launch:
            confirm = partial(_confirmed, subject, actual)
            yield subject.examine(RULE, op, question, confirm, subject.order(actual.site), [actual])
            continue
        if subject.is_marked_small(actual) or launch_condition(subject.kernel):
            yield Outcome(op, doubt=NO_LAUNCH)
        elif sample(question) is not None or decide(question, seconds=BRIEFLY).point is not None:
            yield Outcome(op, _warning(subject, actual))
        else:
            yield Outcome(op, doubt=NO_LAUNCH if question.high else None)


def _warning(subject: Subject, touch: Touch) -> Finding:
    name = next((each.name for each in subject.inputs.storages_of(touch.address)), "the tensor")
    message = f"this {kind_of(touch.access)} was made a buffer op: wrong once `{name}` has 2 GiB"
    witness = {"buffer": name, "elements": 2**31 // touch.width, "bytes": 2**31}
    return subject.finding(RULE, touch.site.op, "warning", message, fix=_FIX, witness=witness)


def _confirmed(subject: Subject, touch: Touch, point: Point) -> Finding | None:
    op, program = touch.site.op, subject.program_at(point)
    lane, trips = (
        tuple(value_at(each, point) for each in touch.lane),
        subject.trips_at(point, touch.site),
    )
    wanted, storage = value_at(touch.address, point), subject.storage_at(touch.address, point)
    assert touch.access.offsets is not None
    base = subject.program.scalar(touch.access.address, touch.site.scope)
    offset = wanted - value_at(base, point)
    expected, is_dropped = (
        wanted - offset + offset % 2**32,
        offset % 2**32 + touch.width > BUFFER_BYTES,
    )
    replay = Replay(subject.program, [op], trips)

    def on_access(which: Operation, addresses: Array, active: Array) -> None:
        is_as_told = which is op and addresses[lane] == expected and active[lane] != is_dropped
        if is_as_told and (not is_dropped or (op, "buffer-range") in replay.reports):
            raise Seen

    replay.on_access = on_access
    if not storage or not replay.play([program]):
        return None
    element, reached = element_in(storage, wanted), element_in(storage, expected)
    effect = "writes nothing" if touch.access.writes else "reads zero"
    witness = {"program": list(program), "lane": list(lane), "trips": list(trips.values())}
    return subject.finding(
        RULE,
        op,
        "error",
        f"this {kind_of(touch.access)} was made a buffer op, and for element {element:,} of"
        f" `{storage.name}` it {effect if is_dropped else f'reaches element {reached:,}'}",
        f"{where(program, lane, trips)}: the offset is {offset:,} bytes, outside 0 to 2 GiB",
        fix=_FIX,
        witness={**witness, "buffer": storage.name, "element": element, "offset_bytes": offset},
    )
