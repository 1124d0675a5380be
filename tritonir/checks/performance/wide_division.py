"""Division in 64 bits by a value that is not a constant."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.checks.performance.costs import ACCELERATE, slow
from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import spelt
from tritonir.dialects import access_of
from tritonir.ir import Operation, bit_width
from tritonir.rewrite import constant_value
from tritonir.semantics.integers import DIVISIONS
from tritonir.validation.elements import Element

RULE = "wide-division"
EXPLANATION = """`//` or `%` in 64 bits, by a value that is known only at run time. No GPU has an
instruction for it, so each element takes a subroutine of about a hundred."""
_CYCLES = 100
_USUAL_WARPS = 4


def check(subject: Subject) -> Iterator[Outcome]:
    module = subject.module
    threads = module.attr("ttg.num-warps", _USUAL_WARPS) * module.attr("ttg.threads-per-warp", 32)
    for op in module.walk(*DIVISIONS):
        if bit_width(op.result.type) != 64 or constant_value(op.operands[1]) is not None:
            continue
        fits = bool(subject.launch) and _fits_32_bits(subject, op)
        message = (
            f"this divides in 64 bits by `{spelt(op.operands[1], op)}`, which is not a constant"
        )
        notes = ["in this launch both sides fit in 32 bits"] * fits
        fix = "divide in `tl.int32` and widen the result, or make the divisor a `tl.constexpr`"
        cycles, figures = _CYCLES * max(op.result.type.element_count // threads, 1), {"fits": fits}
        removed_by = ACCELERATE if fits and not _is_loaded(subject, op) else None
        yield slow(subject, RULE, op, cycles, message, fix, figures, *notes, removed_by=removed_by)


def _is_loaded(subject: Subject, op: Operation) -> bool:
    """`accelerate()` checks a launch's arguments, and not its contents."""
    parts = subject.program.slicer.parts(op.operands, ())
    return any(isinstance(part, Operation) and access_of(part) for part in parts)


def _fits_32_bits(subject: Subject, op: Operation) -> bool:
    lane = subject.program.lanes(op.result.type.shape)
    elements = (Element(v, lane, site.scope) for site in subject.sites_of(op) for v in op.operands)
    return all(subject.program.at(element).fits(32) for element in elements)
