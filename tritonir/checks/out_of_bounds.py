"""An active lane outside the buffer that its pointer came from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tritonir.checks.subject import NO_LAUNCH, Outcome, Subject, element_in, is_unwrapped, where
from tritonir.checks.trial import Stray
from tritonir.checks.wording import kind_of
from tritonir.diagnostics import Finding
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array
from tritonir.semantics import terms
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.replay import Replay, Seen, first_lane
from tritonir.validation.tables import not_followed
from tritonir.validation.touches import Touch

RULE = "out-of-bounds"
EXPLANATION = """A lane that its mask lets through lies outside the allocation, or a descriptor's
shape and strides reach outside it. It needs a launch. Where an overflow is the cause, only that is
reported."""


def check(subject: Subject) -> Iterator[Outcome]:
    yield from subject.unfollowed()
    for actual, meant in subject.touches:
        op = actual.site.op
        if subject.launch is None:
            yield Outcome(op, doubt=NO_LAUNCH)
            continue
        is_loaded = not subject.inputs.origins.arguments(actual.access.address)
        if is_loaded and not any(buffer.targets for buffer in subject.launch.buffers):
            yield Outcome(op, doubt="its pointer comes from no argument")
            continue
        if subject.inputs.is_inside(terms.given(meant.address, meant.is_active), meant.width).value:
            yield Outcome(op)
            continue
        is_outside = ~subject.inputs.is_inside(actual.address, actual.width)
        question = is_unwrapped(actual, meant) & is_outside
        confirm = partial(_confirmed, subject, actual, actual.address is meant.address)
        outcome = subject.examine(RULE, op, question, confirm, subject.order(actual.site), [actual])
        if outcome.doubt and op in subject.trial.strays:
            outcome = Outcome(op, _finding(subject, actual, subject.trial.strays[op], {}))
        yield Outcome(op) if outcome.doubt and op in subject.trial.covered else outcome


def _confirmed(subject: Subject, touch: Touch, never_wraps: bool, point: Point) -> Finding | None:
    op, program = touch.site.op, subject.program_at(point)
    trips = subject.trips_at(point, touch.site)
    is_exact = not not_followed(touch.address, touch.is_active)
    if not is_exact:
        if not never_wraps:
            return None
        trips = {}
    replay = Replay(subject.program, [op], trips)
    strays: list[Stray] = []

    def on_access(which: Operation, addresses: Array, active: Array) -> None:
        if which is not op:
            return
        outside = active & ~replay.memory.contains(addresses, touch.width)
        if outside.any():
            lane = first_lane(outside)
            strays.append(Stray(program, lane, int(addresses[lane]), int(outside.sum())))
            raise Seen
        if is_exact and not value_at(touch.in_range, point):
            # A buffer op drops such a lane, or sends it elsewhere.
            lane = tuple(value_at(each, point) for each in touch.lane)
            meant = value_at(touch.address, point)
            if (int(addresses[lane]) - meant) % 2**32 == 0:
                strays.append(Stray(program, lane, meant, None))
                raise Seen

    replay.on_access = on_access
    return _finding(subject, touch, strays[0], trips) if replay.play([program]) else None


def _finding(subject: Subject, touch: Touch, stray: Stray, trips: dict[Operation, int]) -> Finding:
    program, lane, address, count = stray
    op, kind = touch.site.op, kind_of(touch.access)
    storage = subject.nearest_storage(touch.address, address)
    witness: dict[str, object] = {
        "program": list(program),
        "lane": list(lane),
        "trips": list(trips.values()),
    }
    place, element = f"address {address:#x}, which is in no buffer", 0
    if storage and storage.allocation:
        element, size = element_in(storage, address), storage.allocation.buffer.elements
        place = f"element {element:,} of `{storage.name}`, which has {size:,}"
        witness |= {"buffer": storage.name, "element": element, "elements": size}
    lanes = f"; {count:,} lanes there do so" if count and count > 1 else ""
    message, note = f"this {kind} reaches {place}", where(program, lane, trips) + lanes
    return subject.finding(
        RULE, op, "error", message, note, fix=_fix(touch, element), witness=witness
    )


def _fix(touch: Touch, element: int) -> str:
    if "desc" in touch.site.op.operand_names:
        return "give the descriptor the tensor's own shape and strides"
    if element < 0:
        return "mask off the lanes whose index is negative: `mask=index >= 0`"
    if touch.access.mask is None and touch.lane:
        other = "" if touch.access.writes else ", other=0"
        return f"mask off the lanes past the end: `mask=offsets < size{other}`"
    return "check the mask, the strides and the grid against the tensor's shape"
