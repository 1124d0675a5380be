"""Lanes that wait for each other at a bank of shared memory."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.performance.bank_conflicts import AccessModel, shared_accesses
from tritonir.analysis.performance.buffers import shared_buffers
from tritonir.analysis.performance.swizzles import Repair, repair_of
from tritonir.checks.performance.costs import slow
from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import line_of
from tritonir.ir import Operation
from tritonir.layouts.gluon import as_gluon
from tritonir.targets import target_of
from tritonir.validation.elements import loops_around

RULE = "bank-conflict"
EXPLANATION = """Several lanes of one instruction ask the same bank of shared memory for different
words, and are served in turn. `tritonir-layout` draws which."""
_PASS = "use `tritonir.use_passes('optimize-swizzle')`"
_OTHER_SIZES = "try other block sizes"
_FEWEST_LOST_ONCE = 32


def check(subject: Subject) -> Iterator[Outcome]:
    yield from _in_buffers(subject)
    yield from _in_scratch(subject)


def _in_scratch(subject: Subject) -> Iterator[Outcome]:
    """In a loop, other rules report the whole conversion or reduction."""
    for exchange in subject.exchanges:
        op, ways = exchange.op, exchange.ways
        cycles, ideal = exchange.cycles, exchange.ideal_cycles
        if cycles - ideal >= _FEWEST_LOST_ONCE and not loops_around(op):
            what = "reduction" if op.name == "tt.reduce" else "change of layout"
            message = f"this {what} has a {ways}-way bank conflict: {cycles} cycles for {ideal}"
            figures = {"ways": ways, "cycles": cycles, "ideal_cycles": ideal}
            fix = f"{_OTHER_SIZES}, or another `num_warps`"
            yield slow(subject, RULE, op, cycles - ideal, message, fix, figures)


def _in_buffers(subject: Subject) -> Iterator[Outcome]:
    module, target = subject.module, target_of(subject.module)
    uses = shared_accesses(module) if target else []
    conflicts = [(use, use.access) for use in uses if use.access and use.access.ways > 1]
    if not (target and conflicts):
        return
    model, views = AccessModel(module, target), {use.buffer for use, _ in conflicts}
    repairs = {
        op: (buffer.allocation, repair)
        for buffer in shared_buffers(module)
        if views.intersection(buffer.views) and (repair := repair_of(buffer, model, module.version))
        for op, (before, after) in repair.accesses.items()
        if after.cycles < before.cycles
    }
    for use, access in conflicts:
        message = (
            f"{'writing' if access.is_store else 'reading'} this tile in shared memory has a"
            f" {access.ways}-way bank conflict: {access.cycles} cycles for {access.ideal_cycles}"
        )
        notes = ["the grouping of lanes is assumed for this chip"] * access.assumed
        figures = {
            "ways": access.ways,
            "cycles": access.cycles,
            "ideal_cycles": access.ideal_cycles,
        }
        fix = _fix(use.op, *repairs[use.op]) if use.op in repairs else _OTHER_SIZES
        lost = access.cycles - access.ideal_cycles
        yield slow(subject, RULE, use.op, lost, message, fix, figures, *notes)


def _fix(op: Operation, allocation: Operation, repair: Repair) -> str:
    """The IR does not say whether it came from Gluon, so this has a way for each language."""
    python, after = as_gluon(repair.layout), repair.accesses[op][1]
    also = "" if repair.by_pass else " and its descriptor"
    ways = [f"in Gluon, give the buffer of {line_of(allocation)}{also} `{python}`"] * bool(python)
    ways.append(f"in Triton, {_PASS if repair.by_pass else _OTHER_SIZES}")
    return f"for {after.cycles} cycles: {'; '.join(ways)}"
