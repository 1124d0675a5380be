"""A change of layout that sends a tensor through shared memory on each trip of a loop."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.checks.performance.costs import slow_exchanges
from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import in_bytes
from tritonir.ir import Operation, bit_width

RULE = "layout-conversion"
EXPLANATION = """In a loop, a tensor moves between threads through shared memory, because two ops
want it in different layouts."""
_FIX = "keep transposes, reshapes and reductions out of the loop, or try another `num_warps`"


def check(subject: Subject) -> Iterator[Outcome]:
    return slow_exchanges(subject, RULE, "ttg.convert_layout", _described, _FIX)


def _described(op: Operation) -> tuple[str, dict[str, int]]:
    size = op.result.type.element_count * max(bit_width(op.result.type) or 8, 8) // 8
    return f"a change of layout moves {in_bytes(size)} through shared memory", {"bytes": size}
