"""An access whose lanes lie far apart, so that most of each cache line is wasted."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.performance.coalescing import coalesced_layout
from tritonir.analysis.performance.tile_copies import LINE_BYTES, tile_copies
from tritonir.checks.performance.costs import slow
from tritonir.checks.performance.lanes import consecutive_axes
from tritonir.checks.subject import Outcome, Subject
from tritonir.layouts.gluon import as_gluon

RULE = "uncoalesced"
EXPLANATION = """No axis of a tile runs along memory, or its layout lays lanes along another. So
one instruction of a warp touches at least four times the cache lines that its bytes need.
A distance between lanes that is known only at run time is taken to be a line or more.
A TMA copy does the same if its rows have 32 bytes or fewer."""
_WORST_RATIO_PASSED = 4
_FEWEST_LINES = 8
_CYCLES_PER_LINE = 4


def check(subject: Subject) -> Iterator[Outcome]:
    yield from _by_lanes(subject)
    yield from _by_tma(subject)


def _by_tma(subject: Subject) -> Iterator[Outcome]:
    for copy in tile_copies(subject.module):
        lines, ideal = copy.cycles, copy.ideal_cycles
        if lines >= max(_WORST_RATIO_PASSED * ideal, _FEWEST_LINES):
            message = (
                f"this copy moves rows of {copy.row_bytes} bytes: {lines} requests, where {ideal}"
                " would hold its bytes"
            )
            fix = f"give the block's last axis {LINE_BYTES} bytes, and in Gluon a swizzle as wide"
            cycles = (lines - ideal) / subject.module.attr("ttg.num-warps", 1)
            figures = {"lines": lines, "ideal_lines": ideal}
            yield slow(subject, RULE, copy.op, cycles, message, fix, figures)


def _by_lanes(subject: Subject) -> Iterator[Outcome]:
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
