"""Index arithmetic that wraps, and so changes an address or a mask."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import ceil

import numpy as np

from tritonir.checks.subject import NO_LAUNCH, Outcome, Subject, element_in, where
from tritonir.checks.trial import Moved
from tritonir.checks.wording import in_bytes, kind_of, line_of, power, spelt, symbol_of
from tritonir.diagnostics import Finding
from tritonir.dialects import access_of, view_of
from tritonir.ir import FloatType, Operation, bit_width
from tritonir.launches.dtypes import Array, in_full
from tritonir.rewrite import constant_value
from tritonir.semantics import terms
from tritonir.semantics.integers import compute, integer_op
from tritonir.semantics.terms import Term, equal
from tritonir.validation.drift import Drifted
from tritonir.validation.elements import Element
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.replay import Replay, Seen
from tritonir.validation.solver import sample
from tritonir.validation.tables import missing_data
from tritonir.validation.touches import Touch
from tritonir.validation.unbounded import WRAPPING

RULE = "overflow"
EXPLANATION = """Integer arithmetic wraps, and that changes the address or the mask of an access,
even if it still lands in the allocation. Triton computes `pid * stride` in 32 bits unless one side
is `tl.int64`. With no launch it is a warning, which gives the size of tensor at which it can
start. Hashes, lanes that are masked off anyway, and an index that is valid only once it has
wrapped do not count."""

_LARGEST_LIKELY_BYTES = 32 << 30
_MOST_WRAPS_TRIED = 4


def check(subject: Subject) -> Iterator[Outcome]:
    yield from subject.unfollowed()
    examined = _in_launch if subject.launch else partial(_at_any_size, {})
    for actual, meant in subject.touches:
        for outcome in examined(subject, actual, meant):
            what = outcome == Outcome(actual.site.op) and min(_hidden(actual), default=None)
            yield outcome._replace(doubt=f"it depends on {what}") if what else outcome


def _hidden(touch: Touch) -> Iterator[str]:
    """Integers that are not followed, and so may have wrapped unseen."""
    for leaf in touch.address.leaves | touch.is_active.leaves:
        value = leaf.data.value if leaf.kind == "unknown" and not leaf.fits(31) else None
        if value and not isinstance(value.type.scalar, FloatType):
            is_no_sum = value.op and (access_of(value.op) or value.op.name == "ub.poison")
            yield from [] if is_no_sum else [leaf.data.what]


def _in_launch(subject: Subject, actual: Touch, meant: Touch) -> Iterator[Outcome]:
    moves = ~equal(actual.address, meant.address)
    question = (actual.is_active & (moves | ~meant.is_active)) | (
        meant.is_active & ~actual.is_active
    )
    # Where only the wrapped index is valid, the wrap is meant, as in unpacking a key.
    is_valid, stays = (subject.inputs.is_inside(t.address, t.width) for t in (meant, actual))
    question &= is_valid | ~meant.is_active | (actual.is_active & ~stays)
    if missing_data(question):
        # Some contents overflow in any kernel. Only those that make a valid access are of interest.
        question = meant.is_active & moves & is_valid
    confirm = partial(_confirmed, subject, actual, meant)
    goals = subject.order(actual.site)
    op = actual.site.op
    outcome = subject.examine(RULE, op, question, confirm, goals, [actual])
    if outcome.doubt and op in subject.trial.moved:
        outcome = Outcome(op, _error(subject, actual, subject.trial.moved[op], {}))
    elif outcome.doubt and op in subject.trial.covered and not subject.trial.drift.has_wrapped:
        outcome = Outcome(op)
    yield outcome


def _culprit(subject: Subject, meant: Touch, point: Point) -> Element | None:
    """The element that is wrong although all that it is made of is right."""

    def is_wrong(element: Element) -> bool:
        one, other = subject.program.at(element), subject.unbounded.at(element)
        return one is not other and value_at(one - other, point) != 0

    placing = (meant.access.address, meant.access.offsets)
    found, candidates = None, sorted(meant.roots, key=lambda root: root.value not in placing)
    while (wrong := next(filter(is_wrong, candidates), None)) is not None:
        found, candidates = wrong, [*subject.unbounded.sources[wrong], *_steps(subject, wrong)]
    return found


def _steps(subject: Subject, element: Element) -> Iterator[Element]:
    """What each trip adds, if this is a value that a loop carries."""
    program, channel = subject.unbounded, subject.program.flow.channel(element.value)
    is_carried = channel and channel.cyclic and not element.value.op and element.scope.trips
    op = channel.incoming[-1].op if channel and is_carried else None
    while op and op.name in ("tt.addptr", "arith.addi", "arith.subi"):
        step = program.normalised(element.of(op.operands[1]))
        if program.at(step).leaves.isdisjoint(element.scope.trips[-1].leaves):
            yield from [step] if step.value is not element.value else []
        op = op.operands[0].op


def _confirmed(subject: Subject, actual: Touch, meant: Touch, point: Point) -> Finding | None:
    op, program = actual.site.op, subject.program_at(point)
    lane = tuple(value_at(each, point) for each in actual.lane)
    address, wanted = value_at(actual.address, point), value_at(meant.address, point)
    is_on, should_be_on = value_at(actual.is_active, point), value_at(meant.is_active, point)
    trips = subject.trips_at(point, actual.site)
    replay, wraps = Replay(subject.program, [op], trips), _Wraps(subject, meant, point)
    seen: set[int] = set()

    def on_access(which: Operation, addresses: Array, active: Array) -> None:
        if which is op:
            seen.update([int(addresses[lane])] if active[lane] else [])
            is_dropped = not value_at(actual.in_range, point)
            if is_on and wraps.found and (address in seen or is_dropped):
                raise Seen

    replay.on_access = on_access
    replay.callbacks = {each: partial(wraps.note, replay, each) for each in wraps.suspects}
    is_seen = replay.play([program])
    if not wraps.found or not (is_seen if is_on else wanted not in seen):
        return None
    places = address if is_on else None, wanted if should_be_on else None
    moved = Moved(program, lane, *places, Drifted(None, *wraps.best()))
    element = _culprit(subject, meant, point)
    mended = _largest_product(subject, element, point) if element and element.value.op else None
    return _error(subject, meant, moved, trips, mended)


def _error(
    subject: Subject,
    touch: Touch,
    moved: Moved,
    trips: dict[Operation, int],
    mended: Operation | None = None,
) -> Finding:
    program, lane, address, wanted, (_, culprit, operands) = moved
    storage = subject.nearest_storage(touch.address, wanted or address or 0)
    assert storage is not None
    reached, intended = (
        None if at is None else element_in(storage, at) for at in (address, wanted)
    )
    access = f"the {kind_of(touch.access)} at {line_of(touch.site.op)}"
    if reached is None:
        effect = f"{access} skips element {intended:,} of `{storage.name}`"
    else:
        effect = f"{access} reaches element {reached:,} of `{storage.name}`"
        effect += " in a lane that should be off" if intended is None else f", not {intended:,}"
    exact, wrapped, formula = _arithmetic(culprit, operands)
    witness = {
        "program": list(program),
        "lane": list(lane),
        "trips": list(trips.values()),
        "operands": operands,
        "exact": exact,
        "wrapped": wrapped,
        "buffer": storage.name,
        "element": reached,
        "intended": intended,
    }
    return subject.finding(
        RULE,
        culprit,
        "error",
        f"{_expression(culprit)} overflows {bit_width(culprit.result.type)} bits, so {effect}",
        f"{where(program, lane, trips)}: {formula} becomes {wrapped:,}",
        fix=_fix(subject, mended or culprit, culprit),
        witness=witness,
    )


class _Wraps:
    """The operands with which the interpreter sees ops wrap."""

    def __init__(self, subject: Subject, meant: Touch, point: Point) -> None:
        self.found: dict[Operation, list[int]] = {}
        element = _culprit(subject, meant, point)
        self._culprit = element and element.value.op
        self._expected = None
        if element and self._culprit and self._culprit.name in WRAPPING:
            inputs = (subject.program.at(element.of(each)) for each in self._culprit.operands)
            self._expected = [value_at(term, point) for term in inputs]
            self.suspects = [self._culprit]
            return
        parts = subject.program.slicer.parts([element.value] if element else [], ())
        ops = (part for part in parts if isinstance(part, Operation) and part.name in WRAPPING)
        self.suspects = [op for op in ops if 1 < (bit_width(op.result.type) or 64) < 64]

    def note(self, replay: Replay, op: Operation) -> None:
        if op in self.found:
            return
        operands = np.broadcast_arrays(*(np.int64(0) + replay.values[v] for v in op.operands))
        row = integer_op(op.name)
        assert row is not None
        exact = operands[0] if op.name == "arith.trunci" else row.exact(*operands)
        wrong = in_full(exact != replay.values[op.result], operands[0].shape)
        for operand, expected in zip(operands, self._expected or (), strict=False):
            wrong = wrong & (operand == expected)
        if wrong.any():
            self.found[op] = [int(operand[wrong][0]) for operand in operands]

    def best(self) -> tuple[Operation, list[int]]:
        return next(iter(self.found.items()))


def _arithmetic(op: Operation, operands: list[int]) -> tuple[int, int | None, str]:
    row, bits = integer_op(op.name), bit_width(op.result.type) or 64
    assert row is not None
    exact = row.exact(*operands)
    formula = f" {symbol_of(op)} ".join(f"{number:,}" for number in operands)
    formula += f" = {exact:,}" if len(operands) > 1 else ""
    return exact, compute(op.name, operands, bit_width(op.operands[0].type) or 64, bits), formula


def _expression(op: Operation) -> str:
    if not symbol_of(op):
        return f"the cast of `{spelt(op.operands[0], op)}`"
    return "`" + f" {symbol_of(op)} ".join(spelt(operand, op) for operand in op.operands) + "`"


def _fix(subject: Subject, op: Operation, reported: Operation) -> str:
    if not symbol_of(op):
        return "keep the index in `tl.int64`"
    for operand in reported.operands:
        # A variable must keep its type through a loop.
        if (
            channel := subject.program.flow.channel(operand)
        ) and reported.result in channel.incoming:
            name = spelt(operand, reported)
            return f"widen it before the loop: `{name} = tl.cast({name}, tl.int64)`"
    texts = [spelt(operand, op) for operand in op.operands]
    # An argument that is 1 becomes a constant, which has no `.to`.
    is_plain = [constant_value(v) is not None or _behind_views(v.op) is None for v in op.operands]
    side = int(is_plain[0] and not is_plain[1]) if op.name != "arith.shli" else 0
    texts[side] = (
        f"tl.cast({texts[side]}, tl.int64)" if is_plain[side] else f"{texts[side]}.to(tl.int64)"
    )
    place = f", from {line_of(op)} on" * (line_of(op) != line_of(reported))
    return f"compute it in 64 bits{place}: `{f' {symbol_of(op)} '.join(texts)}`"


def _behind_views(op: Operation | None) -> Operation | None:
    while op and view_of(op):
        op = op.operands[0].op
    return op


def _at_any_size(
    found: dict[tuple[Term, int, bool], Finding], subject: Subject, actual: Touch, meant: Touch
) -> Iterator[Outcome]:
    """Many accesses share one offset, so `found` keeps the warning of each wrap and size."""
    op, moves = actual.site.op, meant.is_active & ~equal(actual.address, meant.address)
    is_proved = actual.is_active is meant.is_active or actual.address is not meant.address
    wraps = [(*each, moves) for each in _wraps_in(actual.address, Fraction(1, actual.width))]
    skips = meant.is_active & ~actual.is_active & equal(actual.address, meant.address)
    wraps += [(*each, skips) for each in _wraps_in_mask(actual, meant)]
    wraps.sort(key=lambda each: each[0])
    tried = wraps[:_MOST_WRAPS_TRIED]
    for elements, wrap, effect in tried:
        if (key := (wrap, elements, subject.is_marked_small(actual))) in found:
            yield Outcome(op, found[key])
            continue
        # The others stay in range, so that this one is to blame.
        others = (w for _, w, _ in tried if wrap not in terms.in_order(w))
        question = effect & terms.less(wrap.high, wrap.parts[0])
        alone = terms.all_of(*(equal(w, w.parts[0]) for w in others))
        point = sample(question & alone) or sample(question)
        if point is None:
            point, is_never = subject.decide_briefly(question)
            is_proved &= is_never
        if point is not None and (element := _culprit(subject, meant, point)):
            warning = _warning(subject, actual, element, point, elements, effect is moves)
            yield Outcome(op, found.setdefault(key, warning))
    is_proved &= len(wraps) <= _MOST_WRAPS_TRIED
    yield Outcome(op, doubt=None if is_proved else NO_LAUNCH)


def _wraps_in_mask(actual: Touch, meant: Touch) -> Iterator[tuple[int, Term]]:
    """Products that an index of the address is compared with, such as `rows * columns`."""
    steps, own = dict(terms.summands(meant.address)[1]), set(terms.in_order(actual.address))
    for gap in (t.parts[0] for t in terms.in_order(actual.is_active) if t.kind == "at_most_zero"):
        shared = [Fraction(steps[part], n) for part, n in terms.summands(gap)[1] if part in steps]
        for elements, wrap in _wraps_in(gap, abs(shared[0]) / actual.width) if shared else ():
            # A sum, as in `tl.cdiv`, wraps only in the last block below 2^31.
            if wrap not in own and wrap.parts[0].high > 4 * wrap.high:
                yield elements, wrap


def _wraps_in(term: Term, scale: Fraction) -> Iterator[tuple[int, Term]]:
    """Each wrap in an address, with the least offset in elements at which it can happen."""
    if term.kind == "wrap" and term.data < 64:
        yield ceil(scale * -term.low), term
    elif term.kind == "sum":
        for part, factor in terms.summands(term)[1]:
            yield from _wraps_in(part, scale * abs(factor))
    elif term.kind == "product":
        for own, other in (term.parts, term.parts[::-1]):
            yield from _wraps_in(own, scale * max(other.low, 1))
    elif term.kind == "div":
        # A quotient by a size is a row, and a stride as large multiplies it again.
        yield from _wraps_in(term.parts[0], scale / abs(term.parts[1].value or 1))
    elif term.kind == "mod" and term.parts[1].value == 1 << 32:
        yield from _wraps_in(term.parts[0], 2 * scale)  # It is read as unsigned.
    elif term.kind in ("choose", "wrap"):
        for part in term.parts[term.kind == "choose" :]:
            yield from _wraps_in(part, scale)


def _largest_product(subject: Subject, element: Element, point: Point) -> Operation | None:
    """A sum that wraps is mended at the product that makes it large."""

    def size(element: Element) -> int:
        return abs(value_at(subject.unbounded.at(element), point))

    first = None
    while True:
        op, channel = element.value.op, subject.program.flow.channel(element.value)
        if channel and channel.cyclic and (step := channel.incoming[-1].op):
            first = first or (step if step.name in WRAPPING else None)
            start = element.of(channel.incoming[0])
            if first is step and size(element) > 2 * size(start):
                return step
        if op and op.name in WRAPPING:
            first = first or op
            if op.name not in ("arith.addi", "arith.subi"):
                return op
        sources = [each for each in subject.unbounded.sources[element] if not each.field]
        if not sources or (op and not op.regions and op.name not in WRAPPING and not view_of(op)):
            return first
        element = max(sources, key=size)


def _warning(
    subject: Subject, touch: Touch, element: Element, point: Point, elements: int, moves: bool
) -> Finding:
    access, storages = touch.site.op, subject.inputs.storages_of(touch.address)
    culprit = _largest_product(subject, element, point)
    name = storages[0].name if len(storages) == 1 else "the tensor"
    pointee = getattr(touch.access.address.type.scalar, "pointee", None)
    size = elements * touch.width
    amount = in_bytes(size) + (f" of {pointee.scalar}" if pointee else "")
    is_small = subject.is_marked_small(touch) and size >= 2**31
    part = "address" if moves else "mask"
    notes = [f"it reaches the {part} of the {kind_of(touch.access)} at {line_of(access)}"]
    notes += [
        "this variant is for tensors under 2 GiB, and Triton compiles another for more"
    ] * is_small
    what = _expression(culprit) if culprit else "the offset"
    return subject.finding(
        RULE,
        culprit or access,
        "note" if is_small or size > _LARGEST_LIKELY_BYTES else "warning",
        f"{what} can overflow: wrong once `{name}` has {power(elements)} elements, {amount}",
        *notes,
        fix=_fix(subject, culprit, culprit) if culprit else "start the offset as `tl.int64`",
        witness={"buffer": name, "elements": elements, "bytes": size},
        cost=1 / size,
    )
