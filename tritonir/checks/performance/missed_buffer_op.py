"""A masked access in a loop that goes through pointers, where an AMD buffer op would do."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir import syntax
from tritonir.checks.performance.costs import slow
from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import kind_of
from tritonir.dialects import access_of
from tritonir.ir import Operation
from tritonir.targets import target_of
from tritonir.validation.elements import loops_around

RULE = "missed-buffer-op"
EXPLANATION = """On AMD, a masked access through pointers takes a branch and a 64-bit address for
each instruction, and a buffer op takes neither. This one is in a loop, and `buffer-ops` converts
it. Triton's own pass leaves most accesses to tensors over 2 GiB."""
_PASS = "buffer-ops{guard=launch}"
_CYCLES_PER_INSTRUCTION = 8


def check(subject: Subject) -> Iterator[Outcome]:
    target = target_of(subject.module)
    if target is None or target.backend != "hip":
        return
    costly = [each for each in subject.global_accesses if _branches_in_a_loop(each.op)]
    converted = _converted(subject) if costly else set()
    for op, instructions in ((each.op, each.instructions) for each in costly):
        if op in converted and (access := access_of(op)):
            message = f"this {kind_of(access)} branches round each instruction, for its mask"
            fix, cycles = (
                f"use `tritonir.use_passes({_PASS!r})`",
                instructions * _CYCLES_PER_INSTRUCTION,
            )
            figures = {"instructions": instructions}
            yield slow(subject, RULE, op, cycles, message, fix, figures, removed_by="buffer-ops")


def _branches_in_a_loop(op: Operation) -> bool:
    return op.name in ("tt.load", "tt.store") and bool(op.operand("mask") and loops_around(op))


def _converted(subject: Subject) -> set[Operation]:
    """The pass is tried on a copy."""
    from tritonir.transforms.addressing.buffer_ops import BufferOps
    from tritonir.transforms.framework.base import PassContext

    module, context = subject.module, PassContext(launch=subject.launch)
    copy = syntax.parse(str(module), version=module.version)
    pairs = zip(copy.walk(), module.walk(), strict=True)
    originals = {(own.line, own.column): op for own, op in pairs}
    BufferOps(guard="launch", weigh=False).run(copy, context)
    places = (remark.diagnostic for remark in context.remarks if remark.status == "converted")
    return {originals[at] for each in places if (at := (each.line, each.column)) in originals}
