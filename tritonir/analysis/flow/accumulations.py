"""Finds the reductions in loops that Triton rewrites wrongly for some layouts.

Its pass `optimize-thread-locality` takes `total += tl.sum(tl.load(...), -1)` apart when a thread
holds several elements of a row. Triton 3.6 then mixes up rows for some layouts of rank 3, and
aborts if the loop's result is used twice. Up to 3.9 it also takes apart
`total = tl.minimum(total, tl.sum(...))`, as if the two ops were one. So a new layout can break a
kernel that was right.
"""

from __future__ import annotations

from tritonir.ir import FloatType, Module, Operation, Version
from tritonir.rewrite import producer

_RIGHT_FOR_ONE_OP_FROM: Version = (3, 9)


def fragile_reductions(module: Module) -> list[Operation]:
    """Those that some layout may expose to that pass, in the module's Triton."""
    return [
        op
        for op in module.walk("tt.reduce")
        if _reduces_a_load(op)
        and _updates(op)
        and (module.version < _RIGHT_FOR_ONE_OP_FROM or _mixes_ops(op))
    ]


def broken_reductions(module: Module) -> list[Operation]:
    """Those that the pass has taken apart though the loop accumulates them by another op."""

    def was_taken_apart(op: Operation) -> bool:
        source = op.operands[0]
        if moved := producer(source, "ttg.convert_layout"):
            source = moved.operands[0]
        reshape = producer(source, "tt.reshape")
        return reshape is not None and "efficient_layout" in reshape.attributes

    return [op for op in module.walk("tt.reduce") if was_taken_apart(op) and _mixes_ops(op)]


def _reduces_a_load(op: Operation) -> bool:
    tile = op.operands[0]
    if chosen := producer(tile, "arith.select"):  # Triton may fold it into the load's `other`.
        tile = chosen.operands[1]
    is_along_rows = op.attr("axis") == len(tile.type.shape) - 1 > 0
    is_float = isinstance(tile.type.scalar, FloatType)
    return is_along_rows and is_float and producer(tile, "tt.load") is not None


def _updates(op: Operation) -> list[Operation]:
    """Its users that give a loop its next value."""
    return [
        user
        for user in op.results[0].users
        if any(each.name == "scf.yield" for value in user.results for each in value.users)
    ]


def _mixes_ops(op: Operation) -> bool:
    return any(update.name != op.regions[0].entry.ops[0].name for update in _updates(op))
