"""Tells Triton the true divisibility of sizes, strides and pointers, where that changes the code.

Triton knows only whether an argument is a multiple of 16. A size that the kernel works out from its
arguments, such as `(n - 1) // 2 + 1`, can be a multiple of something too.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial, reduce
from math import gcd
from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access, accesses_of
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.axis_rules import Axis, AxisInfo, step_of
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.analysis.launch.bounds import Clauses
from tritonir.ir import ArrayAttr, DictAttr, Function, IntAttr, PointerType, Value, i32, i64
from tritonir.launches import polynomials
from tritonir.launches.conditions import Condition
from tritonir.launches.polynomials import Polynomial, is_multiple
from tritonir.rewrite import Builder, constant_value
from tritonir.semantics.integers import DIVISIONS
from tritonir.transforms.accelerate.subject import Knowledge, Subject, launch_constants
from tritonir.transforms.accelerate.widths import VECTOR_BYTES, hints, width_of

REASONS = {
    "aligned": "A size, stride or pointer is a multiple of something that Triton did not know.",
    "widened": "An access now moves more elements at once.",
}
# Threads seldom hold more elements in a row, so sharing one value among more gains nothing.
_LONGEST_SHARED = 8


class _Fact(NamedTuple):
    number: Polynomial
    needs: Clauses
    values: list[Value]


class _Supposing(AxisAnalysis):
    """What Triton would infer, if it knew these divisors."""

    def __init__(
        self,
        function: Function,
        facts: Mapping[Polynomial, _Fact],
        divisors: Mapping[Polynomial, int],
    ) -> None:
        self._divisors = {v: d for number, d in divisors.items() for v in facts[number].values}
        super().__init__(function)

    def _join(self, value: Value, info: AxisInfo) -> None:
        if divisor := self._divisors.get(value):
            info = AxisInfo((Axis(1, max(divisor, info.divisibility[0]), 1),))
        super()._join(value, info)


def align(subject: Subject) -> None:
    function, accesses = subject.function, accesses_of(subject.function)
    facts = _facts(subject, subject.analyse())
    divisors, supposing = _divisors(subject, facts), partial(_Supposing, function, facts)
    if not divisors:
        return
    before, best = supposing({}), _worth(function, accesses, supposing(divisors))
    if _worth(function, accesses, before) == best:
        return
    for number in list(divisors):
        # Most facts are of no use at all, so that is tried first.
        for fewer in (d for d in (1, 2, 4, 8) if d < divisors[number]):
            if _worth(function, accesses, supposing(divisors | {number: fewer})) == best:
                divisors[number] = fewer
                break
    for number, divisor in divisors.items():
        clause = is_multiple(number, divisor)
        if divisor > 1 and subject.ask({clause, *facts[number].needs}):
            subject.tell(function.op, "note", "aligned", str(Condition([clause], function)))
            for value in facts[number].values:
                _show(subject, value, divisor)
    after = supposing({})
    for access in accesses:
        old, new = (width_of(access, axes).masked for axes in (before, after))
        if new > old:
            subject.tell(access.op, "converted", "widened", f"{new} elements at once, from {old}")


def once_aligned(subject: Subject, known: Knowledge) -> AxisAnalysis:
    """What Triton will infer after `align`."""
    facts = _facts(subject, known)
    return _Supposing(subject.function, facts, _divisors(subject, facts))


def _divisors(subject: Subject, numbers: Iterable[Polynomial]) -> dict[Polynomial, int]:
    samples = subject.plan.samples if subject.plan.is_general else [subject.sample]
    true = {
        number: reduce(gcd, (sample.evaluate(number) for sample in samples), VECTOR_BYTES)
        for number in numbers
    }
    return {number: divisor for number, divisor in true.items() if divisor > 1}


def _facts(subject: Subject, known: Knowledge) -> dict[Polynomial, _Fact]:
    """The launch's numbers that meet what differs between programs or lanes."""
    fixed, found = launch_constants(subject.function), {}
    made = (value for op in subject.function.walk() for value in op.results if value in fixed)
    for value in (*subject.function.arguments, *made):
        if isinstance(value.type, PointerType) and value.op is None:
            if "tt.divisibility" not in subject.function.argument_attributes(value.index):
                number = polynomials.address(value.index)
                found[number] = _Fact(number, frozenset(), [value])
        elif integer_bits(value) >= i32.bits and constant_value(value) is None:
            low, high, needs = known.bounds.congruent(value)
            is_met = any(not u.results or not fixed.issuperset(u.results) for u in value.users)
            is_step = any(user.name == "tt.addptr" for user in value.users)
            if low == high and (is_met or is_step):
                other = found.get(low, _Fact(low, frozenset(), []))
                found[low] = _Fact(low, needs | other.needs, [*other.values, value])
    return found


def _worth(function: Function, accesses: list[Access], axes: AxisAnalysis) -> list[object]:
    """What divisibility can change: vectors, and loads or quotients that lanes share."""
    shared = [op.result for op in function.walk(*DIVISIONS) if op.result.type.shape]
    shared += [access.pointers for access in accesses]
    lengths = [min(run, _LONGEST_SHARED) for value in shared for run in axes[value].constancy]
    return [*(width_of(access, axes)[1:] for access in accesses), *lengths]


def _show(subject: Subject, value: Value, divisor: int) -> None:
    """By a mark if the launcher vouches for it, and else by arithmetic that changes nothing."""
    function, source = subject.function, value
    while source.op and source.op.name in ("arith.extsi", "arith.trunci"):
        is_whole = integer_bits(source.op.operands[0]) >= i32.bits
        if not is_whole:
            break
        source = source.op.operands[0]
    if source.op is None and subject.guard == "launch":
        _mark(function, source.index, divisor)
        return
    users = value.users
    build = Builder.after(value.op) if value.op else Builder.at_start(function.body.entry)
    if isinstance(value.type, PointerType):
        if divisor <= step_of(value.type):
            return
        address = build.value("tt.ptr_to_int", i64, value)
        rounded = build.value("tt.int_to_ptr", value.type, address, **hints(divisibility=[divisor]))
    else:
        by = build.constant(divisor.bit_length() - 1, value.type)
        rounded = build.binary("arith.shli", build.binary("arith.shrsi", value, by), by)
    for user in users:
        user.replace_operand(value, rounded)


def _mark(function: Function, index: int, divisor: int) -> None:
    old = function.op.attributes.get("arg_attrs")
    marks = list(old.items) if isinstance(old, ArrayAttr) else []
    marks += [DictAttr({})] * (len(function.arguments) - len(marks))
    own = marks[index]
    assert isinstance(own, DictAttr)
    divisor = max(divisor, function.argument_attributes(index).get("tt.divisibility", 1))
    marks[index] = DictAttr({**dict(own.items), "tt.divisibility": IntAttr(divisor, i32)})
    function.op.set_attribute("arg_attrs", ArrayAttr(tuple(marks)))
