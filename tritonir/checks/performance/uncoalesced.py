"""An access whose lanes lie far apart, so that most of each cache line is wasted."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.performance.coalescing import coalesced_layout
from tritonir.checks.performance.costs import slow
from tritonir.checks.performance.lanes import consecutive_axes
from tritonir.checks.subject import Outcome, Subject
from tritonir.layouts.gluon import as_gluon

RULE = "uncoalesced"
EXPLANATION = """No axis of a tile runs along memory, or its layout lays lanes along another. So
one instruction of a warp touches at least four times the cache lines that its bytes need.
A distance between lanes that is known only at run time is taken to be a line or more."""
_WORST_RATIO_PASSED = 4
_FEWEST_LINES = 8
_CYCLES_PER_LINE = 4


def check(subject: Subject) -> Iterator[Outcome]:
    touches = {touch.site.op: touch for touch, _ in subject.touches}
    for access in subject.global_accesses:
        if access.lines < max(_WORST_RATIO_PASSED * access.ideal_lines, _FEWEST_LINES):
            continue
        if access.op not in touches:
            continue
        fix = "let the tile's last axis run along memory, with a stride that is the constant 1"
        if consecutive_axes(subject, touches[access.op]):
            if not (better := coalesced_layout(access.op, AxisAnalysis(subject.module))):
                continue
            fix = f"in Gluon, let the lanes run along memory, with `{as_gluon(better)}`"
        message = (
            f"one instruction of this access touches {'up to ' * access.at_most}{access.lines}"
            f" cache lines, where {access.ideal_lines} would hold its bytes"
        )
        cycles = (access.lines - access.ideal_lines) * access.instructions * _CYCLES_PER_LINE
        figures = {"lines": access.lines, "ideal_lines": access.ideal_lines}
        yield slow(subject, RULE, access.op, cycles, message, fix, figures)
