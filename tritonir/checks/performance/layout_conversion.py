"""A change of layout that sends a tensor through shared memory on each trip of a loop."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.analysis.performance.conversions import layout_conversions
from tritonir.checks.performance.costs import slow
from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import in_bytes
from tritonir.ir import bit_width
from tritonir.layouts import Conversion
from tritonir.validation.elements import loops_around

RULE = "layout-conversion"
EXPLANATION = """In a loop, a tensor moves between warps through shared memory, with a barrier,
because two ops want it in different layouts."""
_FIX = "keep transposes, reshapes and reductions out of the loop, or try another `num_warps`"
_BARRIER_CYCLES = 40
_BYTES_PER_CYCLE = 128


def check(subject: Subject) -> Iterator[Outcome]:
    for op, cost, _ in layout_conversions(subject.module):
        if cost not in (Conversion.SHARED, Conversion.CLUSTER) or not loops_around(op):
            continue
        size = op.result.type.element_count * max(bit_width(op.result.type) or 8, 8) // 8
        message = f"on each trip of the loop, a change of layout moves {in_bytes(size)} {cost}"
        cycles = _BARRIER_CYCLES + 2 * size / _BYTES_PER_CYCLE / subject.module.attr(
            "ttg.num-warps", 1
        )
        yield slow(subject, RULE, op, cycles, message, _FIX, {"bytes": size})
