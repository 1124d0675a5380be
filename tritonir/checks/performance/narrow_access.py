"""A load or store that is not vectorised because the compiler lacks a fact."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.performance.coalescing import GlobalAccess
from tritonir.checks.performance.costs import ACCELERATE, slow
from tritonir.checks.performance.lanes import address_at, consecutive_axes, operand_at
from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import kind_of, listed
from tritonir.ir import IntType, PointerType
from tritonir.layouts.base import MAX_VECTOR_BITS
from tritonir.semantics import terms
from tritonir.semantics.terms import equal
from tritonir.validation.solver import BRIEFLY, decide
from tritonir.validation.touches import Touch

RULE = "narrow-access"
EXPLANATION = """A thread moves neighbouring elements one at a time, because the compiler does not
know that an address is aligned or that a mask is the same for all of them. Triton records only
whether an argument is a multiple of 16."""
_CYCLES_PER_INSTRUCTION = 8


def check(subject: Subject) -> Iterator[Outcome]:
    touches = {touch.site.op: touch for touch, _ in subject.touches}
    for access in subject.global_accesses:
        touch = touches.get(access.op)
        is_for_want_of_a_fact = access.limit and "known" in access.limit and access.instructions > 1
        if touch and is_for_want_of_a_fact and not touch.access.is_atomic:
            yield from _examined(subject, access, touch)


def _examined(subject: Subject, access: GlobalAccess, touch: Touch) -> Iterator[Outcome]:
    axes = consecutive_axes(subject, touch)
    if not axes:
        return
    most = min(MAX_VECTOR_BITS // access.element_bits, access.vector_elements * access.instructions)
    most = min(most, touch.lane[axes[-1]].high + 1)
    widths = [most >> n for n in range(5) if most >> n > access.vector_elements]
    if not widths:
        return
    true = next((n for n in widths if subject.launch and _holds(subject, touch, axes[-1], n)), None)
    names, wanted = _lacking_facts(subject, access, touch), true or widths[0]
    bits = wanted * access.element_bits
    message = (
        f"this {kind_of(touch.access)} moves {access.vector_bits} bits at a time where {bits} would"
        f" {'do' if true else 'be possible'}: {access.limit}"
    )
    notes = [f"the compiler knows no divisor of {listed(names)}"] if names else []
    fix = f"promise a multiple of {wanted} with `tl.multiple_of`"
    fix = fix if true else f"pad the tensor's rows to a multiple of 16, or if it is one, {fix}"
    saved = access.instructions * (1 - access.vector_elements / wanted)
    figures = {"bits": access.vector_bits, "possible_bits": bits, "arguments": names}
    fact = (
        touch.is_active if "mask" in str(access.limit) else terms.modulo(touch.address, bits // 8)
    )
    is_checkable = all(leaf.kind == "variable" for leaf in fact.leaves)  # and rests on no contents
    removed_by = ACCELERATE if true and names and is_checkable else None
    cycles = saved * _CYCLES_PER_INSTRUCTION
    yield slow(
        subject, RULE, access.op, cycles, message, fix, figures, *notes, removed_by=removed_by
    )


def _holds(subject: Subject, touch: Touch, axis: int, count: int) -> bool:
    """Whether in this launch each run of `count` lanes is aligned, consecutive and masked alike."""
    run = terms.variable("run", 0, touch.lane[axis].high // count) * count
    step = terms.variable("step", 0, count - 1)
    first, other = (address_at(subject, touch, axis, place) for place in (run, run + step))
    masks = [
        operand_at(subject, touch, touch.access.mask, axis, place) for place in (run, run + step)
    ]
    is_whole = equal(terms.modulo(first, count * touch.width), 0)
    is_whole &= equal(other, first + step * touch.width) & equal(*masks)
    return decide(subject.program.runs(*touch.site) & ~is_whole, seconds=BRIEFLY).is_never


def _lacking_facts(subject: Subject, access: GlobalAccess, touch: Touch) -> list[str]:
    kernel, about = subject.kernel, touch.access
    values = [about.mask] if "mask" in str(access.limit) else [about.address, about.offsets]
    parts = subject.program.slicer.parts(filter(None, values), ())
    origins = subject.inputs.origins.arguments(about.address)
    return [
        kernel.argument_name(value.index)
        for value in kernel.arguments
        if value in parts
        and (
            isinstance(value.type, IntType)
            or (isinstance(value.type, PointerType) and value.index in origins)
        )
        and "tt.divisibility" not in kernel.argument_attributes(value.index)
    ]
