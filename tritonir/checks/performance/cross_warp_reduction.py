"""A reduction that makes the warps meet in shared memory on each trip of a loop."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.checks.performance.costs import slow_exchanges
from tritonir.checks.subject import Outcome, Subject
from tritonir.ir import Operation

RULE = "cross-warp-reduction"
EXPLANATION = """In a loop, a reduction's axis is spread over several warps, so they exchange
partial results through shared memory and wait for each other."""
_FIX = (
    "if the loop only adds up its results, keep a whole tile of sums and reduce once after the"
    " loop; or try fewer `num_warps`, or more rows in a block"
)


def check(subject: Subject) -> Iterator[Outcome]:
    return slow_exchanges(subject, RULE, "tt.reduce", _described, _FIX)


def _described(op: Operation) -> tuple[str, dict[str, int]]:
    axis = op.attr("axis")
    return f"a reduction along axis {axis} crosses warps through shared memory", {"axis": axis}
