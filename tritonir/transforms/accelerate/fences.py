"""Puts a barrier between a store and a later load from the same tensor.

A kernel that reads back what it stored, with no barrier, works only while the same thread does
both. A new vector width may give the two accesses different layouts.
"""

from __future__ import annotations

from tritonir.analysis.flow.origins import PointerOrigins
from tritonir.dialects import access_of
from tritonir.ir import Block, Function, Operation, Value
from tritonir.rewrite import Builder

_BARRIERS = ("gpu.barrier", "ttg.barrier")


def fence_stores(function: Function) -> None:
    origins, stored = PointerOrigins(function), set[int]()
    for block in function.body.blocks:
        stored = _fence(block, stored, origins)


def _fence(block: Block, stored: set[int], origins: PointerOrigins) -> set[int]:
    """Takes and gives the arguments that were stored to since the last barrier."""
    for op in block:
        if op.name in _BARRIERS:
            stored = set()
        elif op.name == "scf.if":
            arms = [_fence(arm, stored, origins) for region in op.regions for arm in region.blocks]
            stored = stored.union(*arms)
        else:
            if stored and not stored.isdisjoint(_reached(op, origins, writing=False)):
                Builder.before(op).op("gpu.barrier")
                stored = set()
            for inner in (inner for region in op.regions for inner in region.blocks):
                _fence(inner, set(), origins)
            stored = stored | _reached(op, origins, writing=True)
    return stored


def _reached(op: Operation, origins: PointerOrigins, writing: bool) -> set[int]:
    accesses = filter(None, map(access_of, op.walk()))
    addresses: list[Value] = [
        access.address
        for access in accesses
        if (access.writes and not access.is_atomic if writing else access.reads)
    ]
    return {index for address in addresses for index in origins.arguments(address)}
