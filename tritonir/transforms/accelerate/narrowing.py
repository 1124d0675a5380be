"""Does index arithmetic in 32 bits, and divides as unsigned, where the condition proves it.

Sums and products give the same low bits at any width. So only the ops that look at a whole number
need a proof that it fits: divisions, comparisons, conversions to float, and addresses.
"""

from __future__ import annotations

from tritonir.analysis.integers.facts import HINTS
from tritonir.analysis.launch.bounds import NO_CLAUSES, Clauses
from tritonir.ir import Operation, Value, i32, i64
from tritonir.rewrite import Builder, replace
from tritonir.semantics.integers import DIVISIONS
from tritonir.transforms.accelerate.subject import Knowledge, Subject, launch_constants
from tritonir.transforms.accelerate.sums import Sums

REASONS = {
    "narrowed": "64-bit arithmetic is done in 32 bits, since the condition keeps it small.",
    "unsigned": "A signed division is done as unsigned, since no operand is negative.",
    "collected": "Like terms of an offset were collected, so that sizes are combined only once.",
    "may-not-fit": "A 64-bit division stays: its operands depend on data, or are too large.",
}
_MOST = 2**31 - 1
_ON_LANES = ("arith.cmpi", "arith.minsi", "arith.maxsi", "arith.sitofp", "tt.addptr")


def narrow(subject: Subject) -> None:
    function, known = subject.function, subject.analyse()
    fixed = launch_constants(function)
    as_written = Sums(i32, fixed)
    planned: dict[Operation, str] = {}
    for op in function.walk(*DIVISIONS, *_ON_LANES):
        if name := _decide(subject, known, op, as_written):
            planned[op] = name
    narrowed, wide = Sums(i32, fixed), Sums(i64, fixed)
    for op in function.walk(*DIVISIONS, *_ON_LANES):
        if op in planned:
            _rewrite(op, planned[op], narrowed, fixed)
        elif op.name == "tt.addptr" and op.operands[1].type.shape:
            offsets = op.operands[1]
            sums = {i32: narrowed, i64: wide}.get(offsets.type.scalar)  # type: ignore[call-overload]
            if sums and sums.has_like_terms(offsets):
                subject.tell(op, "converted", "collected", "its offsets have like terms")
                op.set_operand(1, sums.build(offsets, op))


def _numbers(op: Operation) -> tuple[Value, ...]:
    return op.operands[1:] if op.name == "tt.addptr" else op.operands


def _decide(subject: Subject, known: Knowledge, op: Operation, sums: Sums) -> str | None:
    """The name of the 32-bit op, once the clauses for it are asked for."""

    def fits(least: int) -> bool:
        each = [known.bounds.within(value, least, _MOST) for value in _numbers(op)]
        needs: Clauses = NO_CLAUSES.union(*filter(None, each))
        return None not in each and subject.ask(needs)

    type_ = _numbers(op)[0].type
    is_wide, is_signed = type_.scalar is i64, "ui" not in op.name
    if op.name not in DIVISIONS:
        is_worth = type_.shape and (op.name != "tt.addptr" or sums.multiplies_lanes(op.operands[1]))
        if not (is_wide and is_worth and fits(-_MOST)):
            return None
        subject.tell(op, "converted", "narrowed", "its operands fit 32 bits")
        return op.name
    if (is_wide or (is_signed and type_.scalar is i32 and type_.shape)) and fits(0):
        subject.tell(
            op, "converted", "narrowed" if is_wide else "unsigned", "it is unsigned 32-bit"
        )
        return op.name[:-2] + "ui"
    if is_wide and is_signed and fits(-_MOST):
        subject.tell(op, "converted", "narrowed", "its operands fit 32 bits")
        return op.name
    if is_wide:
        subject.tell(op, "left", "may-not-fit", "its operands are not known to fit 32 bits")
    return None


def _rewrite(op: Operation, name: str, sums: Sums, fixed: set[Value]) -> None:
    operands = [sums.build(value, op) for value in _numbers(op)]
    if name in ("tt.addptr", "arith.cmpi", "arith.sitofp"):
        op.set_operands([*op.operands[: -len(operands)], *operands])
        return
    build, hints = Builder.before(op), {k: v for k, v in op.attributes.items() if k in HINTS}
    new = [build.value(name, operands[0].type, *operands, **hints)]
    if new[0].type is not op.result.type:
        new.append(build.cast("arith.extsi", new[0], i64))
    fixed.update(new if op.result in fixed else ())
    replace(op, new[-1])
