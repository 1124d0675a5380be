"""Finds the reductions in loops that older Tritons rewrite wrongly for some layouts.

Their pass `optimize-thread-locality` takes `total += tl.sum(tl.load(...), -1)` apart when a thread
holds several elements of a row. In Triton 3.6 that mixes up rows for some layouts of rank 3, and
aborts if the loop's result is used twice. So a new layout can break a kernel that was right.
"""

from __future__ import annotations

from tritonir.ir import FloatType, Module, Operation, Version
from tritonir.rewrite import producer

_REWRITTEN_IN: Version = (3, 9)


def fragile_reductions(module: Module) -> list[Operation]:
    """Those that some layout may expose to that pass, in the module's Triton."""
    return list(filter(_is_fragile, module.walk("tt.reduce"))) * (module.version < _REWRITTEN_IN)


def _is_fragile(op: Operation) -> bool:
    tile = op.operands[0]
    if chosen := producer(tile, "arith.select"):  # Triton may fold it into the load's `other`.
        tile = chosen.operands[1]
    is_along_rows = op.attr("axis") == len(tile.type.shape) - 1 > 0
    if not (
        is_along_rows and isinstance(tile.type.scalar, FloatType) and producer(tile, "tt.load")
    ):
        return False
    updates = (value for user in op.results[0].users for value in user.results)
    return any(user.name == "scf.yield" for value in updates for user in value.users)
