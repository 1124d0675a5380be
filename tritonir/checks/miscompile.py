"""Ops that a release of Triton is known to compile wrongly."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.flow.accumulations import broken_reductions
from tritonir.checks.subject import Outcome, Subject
from tritonir.dialects.table import version_text
from tritonir.ir import IntType, Operation, Version
from tritonir.semantics import terms
from tritonir.targets import target_of
from tritonir.transforms.addressing.buffer_ops import fidelity
from tritonir.validation.elements import Element
from tritonir.validation.solver import BRIEFLY, decide
from tritonir.validation.touches import Touch

RULE = "miscompile"
EXPLANATION = """The kernel is right, and this Triton is known to compile it wrongly for this chip:
a signed `tl.atomic_min` on gfx942 and gfx950, the fences and results of buffer atomics before 3.9,
the `other` of a buffer copy before 3.8, and a loop that accumulates a reduction of a load by
another op. It is a warning, since the fault is not in the source."""
_NO_BUFFER_OPS = "set `AMDGCN_USE_BUFFER_OPS=0`, or use Triton {} or later"


def check(subject: Subject) -> Iterator[Outcome]:
    target, version = target_of(subject.module), subject.module.version
    for op in broken_reductions(subject.module):
        message = (
            "Triton has split this reduction across the loop, which is wrong since the loop"
            " combines its results by another op"
        )
        fix = "reduce `tile + 0.0` in place of the loaded tile"
        yield Outcome(op, subject.finding(RULE, op, "warning", message, fix=fix))
    if target is None or target.backend != "hip":
        return
    for touch, _ in subject.touches:
        op, fault = touch.site.op, _fault_of_buffer_op(touch.site.op, version)
        if target.family in ("cdna3", "cdna4") and _combines_lanes_unsigned(subject, touch):
            fault = (
                "takes the minimum of lanes that share an address as unsigned, so it can lose"
                " negative values",
                "use `tl.atomic_max` on the negated values, or use the atomic's result",
            )
        if fault:
            message = f"Triton {version_text(version)} for {target} {fault[0]}"
            yield Outcome(op, subject.finding(RULE, op, "warning", message, fix=fault[1]))


def _fault_of_buffer_op(op: Operation, version: Version) -> tuple[str, str] | None:
    if op.name.startswith("amdg.buffer_atomic") and fidelity.swaps_fence(op, version):
        return (
            f"puts this atomic's {op.attr('sem')} fence on the wrong side",
            _NO_BUFFER_OPS.format(3.9),
        )
    if op.name.startswith("amdg.buffer_atomic") and fidelity.loses_result(op, version):
        return (
            "gives this atomic's result to only one of the threads that hold it",
            _NO_BUFFER_OPS.format(3.8),
        )
    other = op.operand("other") if op.name == "amdg.buffer_load_to_local" else None
    if other and not fidelity.is_positive_zero(other) and fidelity.mishandles_other(version):
        return "loses the `other` of this load", _NO_BUFFER_OPS.format(3.8)
    return None


def _combines_lanes_unsigned(subject: Subject, touch: Touch) -> bool:
    op, program = touch.site.op, subject.program
    if op.name != "tt.atomic_rmw" or op.attr("atomic_rmw_op") != "min" or op.result.is_used:
        return False
    if not touch.lane or not isinstance(op.result.type.scalar, IntType):
        return False
    lane = tuple(terms.variable((op, axis), 0, own.high) for axis, own in enumerate(touch.lane))
    are_two = terms.any_of(*(~terms.equal(*pair) for pair in zip(lane, touch.lane, strict=True)))
    address = program.at(Element(touch.access.address, lane, touch.site.scope))
    value = program.at(Element(touch.access.data[0], touch.lane, touch.site.scope))
    is_negative = terms.less(value, 0) if subject.launch else terms.TRUE
    question = touch.is_active & are_two & terms.equal(address, touch.address) & is_negative
    return not decide(question, seconds=BRIEFLY).is_never
