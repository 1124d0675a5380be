"""Common subexpression elimination."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from tritonir import dialects
from tritonir.dialects.flow import shares_values
from tritonir.ir import Block, Module, Operation, Region
from tritonir.ir.dominance import dominator_tree
from tritonir.transforms.framework.base import Pass, PassContext

_Known = dict[Hashable, Operation]


@dataclass(frozen=True)
class CSE(Pass):
    """Replace each op that has no effects by an equal one that comes before it."""

    name = "cse"

    def run(self, module: Module, context: PassContext) -> None:
        _merge_in_block(module.body, {})


def merge_equal_ops(region: Region) -> None:
    _merge_in_region(region, {})


def _merge_in_region(region: Region, known: _Known) -> None:
    if not region.blocks:
        return
    outer, dominated = len(known), dominator_tree(region)
    pending = [(region.entry, outer)]
    while pending:
        block, inherited = pending.pop()
        _forget(known, inherited)
        _merge_in_block(block, known)
        pending += [(child, len(known)) for child in dominated[block]]
    _forget(known, outer)


def _merge_in_block(block: Block, known: _Known) -> None:
    for op in block:
        for region in op.regions:
            _merge_in_region(region, known if shares_values(op) else {})
        if op.regions or not op.results or not dialects.is_pure(op):
            continue
        earlier = known.setdefault(_identity(op), op)
        if earlier is not op:
            for old, new in zip(op.results, earlier.results, strict=True):
                old.replace_uses_with(new)
            op.erase()


def _identity(op: Operation) -> Hashable:
    types = tuple(result.type for result in op.results)
    return op.name, op.operands, op.operand_names, frozenset(op.attributes.items()), types


def _forget(known: _Known, size: int) -> None:
    while len(known) > size:
        known.popitem()
