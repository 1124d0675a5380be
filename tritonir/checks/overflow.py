"""Index arithmetic that wraps, and so changes an address or a mask."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import ceil

import numpy as np

from tritonir.checks.subject import NO_LAUNCH, Outcome, Subject, element_in, where
from tritonir.checks.wording import in_bytes, kind_of, line_of, power, spelt, symbol_of
from tritonir.diagnostics import Finding
from tritonir.dialects import access_of, view_of
from tritonir.ir import FloatType, Operation, bit_width
from tritonir.launches.dtypes import Array, in_full
from tritonir.rewrite import constant_value
from tritonir.semantics import terms
from tritonir.semantics.integers import compute, integer_op
from tritonir.semantics.terms import Term, equal
from tritonir.validation.elements import Element
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.replay import Replay, Seen
from tritonir.validation.solver import BRIEFLY, decide, sample
from tritonir.validation.tables import missing_data
from tritonir.validation.touches import Touch

RULE = "overflow"
EXPLANATION = """Integer arithmetic wraps, and that changes the address or the mask of an access,
even if it still lands in the allocation. Triton computes `pid * stride` in 32 bits unless one side
is `tl.int64`. With no launch it is a warning, which gives the size of tensor at which it can
start. Hashes, unsigned arithmetic and lanes that are masked off anyway do not count."""

_WRAPPING = ("arith.addi", "arith.subi", "arith.muli", "arith.shli", "arith.trunci")
_LARGEST_LIKELY_BYTES = 32 << 30
_MOST_WRAPS_TRIED = 3


def check(subject: Subject) -> Iterator[Outcome]:
    yield from subject.unfollowed()
    for actual, meant in subject.touches:
        outcome = (_in_launch if subject.launch else _at_any_size)(subject, actual, meant)
        if outcome == Outcome(actual.site.op) and (what := min(_hidden(actual), default=None)):
            outcome = outcome._replace(doubt=f"it depends on {what}")
        yield outcome


def _hidden(touch: Touch) -> Iterator[str]:
    """Integers that are not followed, and so may have wrapped unseen."""
    for leaf in touch.address.leaves | touch.is_active.leaves:
        value = leaf.data.value if leaf.kind == "unknown" and not leaf.fits(31) else None
        if value and not isinstance(value.type.scalar, FloatType):
            yield from [] if value.op and access_of(value.op) else [leaf.data.what]


def _in_launch(subject: Subject, actual: Touch, meant: Touch) -> Outcome:
    moves = ~equal(actual.address, meant.address)
    question = (actual.is_active & (moves | ~meant.is_active)) | (
        meant.is_active & ~actual.is_active
    )
    if missing_data(question):
        # Some contents overflow in any kernel. Only those that make a valid access are of interest.
        question = meant.is_active & moves & subject.inputs.is_inside(meant.address, meant.width)
    confirm = partial(_confirmed, subject, actual, meant)
    goals = subject.order(actual.site)
    return subject.examine(RULE, actual.site.op, question, confirm, goals, [actual])


def _culprit(subject: Subject, meant: Touch, point: Point) -> Element | None:
    """The element that is wrong although all that it is made of is right."""

    def is_wrong(element: Element) -> bool:
        one, other = subject.program.at(element), subject.unbounded.at(element)
        return one is not other and value_at(one - other, point) != 0

    placing = (meant.access.address, meant.access.offsets)
    found, candidates = None, sorted(meant.roots, key=lambda root: root.value not in placing)
    while (wrong := next(filter(is_wrong, candidates), None)) is not None:
        found, candidates = wrong, subject.unbounded.sources[wrong]
    return found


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
    storage = subject.storage_at(meant.address, point)
    if not wraps.found or not storage or not (is_seen if is_on else wanted not in seen):
        return None
    culprit, operands = wraps.best()
    access = f"the {kind_of(actual.access)} at {line_of(op)}"
    reached, intended = element_in(storage, address), element_in(storage, wanted)
    if not is_on:
        effect = f"{access} skips element {intended:,} of `{storage.name}`"
    elif should_be_on:
        effect = f"{access} reaches element {reached:,} of `{storage.name}`, not {intended:,}"
    else:
        effect = (
            f"{access} reaches element {reached:,} of `{storage.name}` in a lane that should be off"
        )
    exact, wrapped, formula = _arithmetic(culprit, operands)
    witness = {
        "program": list(program),
        "lane": list(lane),
        "trips": list(trips.values()),
        "operands": operands,
        "exact": exact,
        "wrapped": wrapped,
        "buffer": storage.name,
        "element": reached if is_on else None,
        "intended": intended if should_be_on else None,
    }
    return subject.finding(
        RULE,
        culprit,
        "error",
        f"{_expression(culprit)} overflows {bit_width(culprit.result.type)} bits, so {effect}",
        f"{where(program, lane, trips)}: {formula} becomes {wrapped:,}",
        fix=_fix(culprit),
        witness=witness,
    )


class _Wraps:
    """The operands with which the interpreter sees ops wrap."""

    def __init__(self, subject: Subject, meant: Touch, point: Point) -> None:
        self.found: dict[Operation, list[int]] = {}
        element = _culprit(subject, meant, point)
        self._culprit = element and element.value.op
        self._expected = None
        if element and self._culprit and self._culprit.name in _WRAPPING:
            inputs = (subject.program.at(element.of(each)) for each in self._culprit.operands)
            self._expected = [value_at(term, point) for term in inputs]
            self.suspects = [self._culprit]
            return
        parts = subject.program.slicer.parts([element.value] if element else [], ())
        ops = (part for part in parts if isinstance(part, Operation) and part.name in _WRAPPING)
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


def _fix(op: Operation) -> str:
    if not symbol_of(op):
        return "keep the index in `tl.int64`"
    texts = [spelt(operand, op) for operand in op.operands]
    # An argument that is 1 becomes a constant, which has no `.to`.
    is_plain = [constant_value(v) is not None or _behind_views(v.op) is None for v in op.operands]
    side = int(is_plain[0] and not is_plain[1]) if op.name != "arith.shli" else 0
    texts[side] = (
        f"tl.cast({texts[side]}, tl.int64)" if is_plain[side] else f"{texts[side]}.to(tl.int64)"
    )
    return f"compute it in 64 bits: `{f' {symbol_of(op)} '.join(texts)}`"


def _behind_views(op: Operation | None) -> Operation | None:
    while op and view_of(op):
        op = op.operands[0].op
    return op


def _at_any_size(subject: Subject, actual: Touch, meant: Touch) -> Outcome:
    op, moves = actual.site.op, meant.is_active & ~equal(actual.address, meant.address)
    is_proved = actual.is_active is meant.is_active or actual.address is not meant.address
    wraps = sorted(_wraps_in(actual.address, Fraction(1, actual.width)), key=lambda pair: pair[0])
    for elements, wrap in wraps[:_MOST_WRAPS_TRIED]:
        question = moves & terms.less(wrap.high, wrap.parts[0])
        point = sample(question)
        if point is None:
            point, is_never = decide(question, seconds=BRIEFLY)
            is_proved &= is_never
        if point is not None and (element := _culprit(subject, meant, point)):
            return Outcome(op, _warning(subject, actual, element, point, elements))
    is_proved &= len(wraps) <= _MOST_WRAPS_TRIED
    return Outcome(op, doubt=None if is_proved else NO_LAUNCH)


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
    elif term.kind == "div" and (divisor := term.parts[1].value):
        yield from _wraps_in(term.parts[0], scale / abs(divisor))
    elif term.kind in ("choose", "wrap"):
        for part in term.parts[term.kind == "choose" :]:
            yield from _wraps_in(part, scale)


def _largest_product(subject: Subject, element: Element, point: Point) -> Operation | None:
    """A sum that wraps is mended at the product that makes it large."""
    first = None
    while True:
        op = element.value.op
        if op and op.name in _WRAPPING:
            first = first or op
            if op.name not in ("arith.addi", "arith.subi"):
                return op
        sources = [each for each in subject.unbounded.sources[element] if not each.field]
        if not sources or (op and not op.regions and op.name not in _WRAPPING and not view_of(op)):
            return first
        element = max(sources, key=lambda each: abs(value_at(subject.unbounded.at(each), point)))


def _warning(
    subject: Subject, touch: Touch, element: Element, point: Point, elements: int
) -> Finding:
    access, storages = touch.site.op, subject.inputs.storages_of(touch.address)
    culprit = _largest_product(subject, element, point)
    name = storages[0].name if len(storages) == 1 else "the tensor"
    pointee = getattr(touch.access.address.type.scalar, "pointee", None)
    size = elements * touch.width
    amount = in_bytes(size) + (f" of {pointee.scalar}" if pointee else "")
    indices = subject.inputs.origins.arguments(touch.access.address)
    marks = [subject.kernel.argument_attributes(index).get("tt.pointer_range") for index in indices]
    is_small = bool(marks) and all(mark == 32 for mark in marks) and size >= 2**31
    notes = [f"it reaches the address of the {kind_of(touch.access)} at {line_of(access)}"]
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
        fix=_fix(culprit) if culprit else "start the offset as `tl.int64`",
        witness={"buffer": name, "elements": elements, "bytes": size},
        cost=1 / size,
    )
