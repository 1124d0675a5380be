"""What is known of each op: its operands, its text in each Triton version, and its effects."""

from __future__ import annotations

from functools import cache, lru_cache
from importlib import import_module

from tritonir.dialects.table import VERSIONS, Effect, OpSpec
from tritonir.dialects.traits import MemoryAccess, View
from tritonir.ir import Operation, Region

__all__ = [
    "VERSIONS",
    "Effect",
    "MemoryAccess",
    "OpSpec",
    "access_of",
    "is_opaque",
    "is_pure",
    "is_removable",
    "is_speculatable",
    "is_terminator",
    "lookup",
]

DIALECTS = (
    *("amdg", "arith", "builtin", "cf", "gpu", "llvm", "math"),
    *("rocdl", "scf", "tt", "ttg", "ttng", "ub"),
)
# The effects that no other op can notice.
_UNSEEN = (Effect.NONE, Effect.READ, Effect.ALLOCATE)


@cache
def ops_of(dialect: str) -> dict[str, OpSpec]:
    """The table of one of `DIALECTS`, which is loaded when first needed."""
    return {spec.name: spec for spec in import_module(f"{__name__}.{dialect}").OPS}


@lru_cache(maxsize=4096)
def lookup(name: str) -> OpSpec | None:
    """The table entry for an op's name in memory, or None if ops of that name are opaque."""
    dialect = name.partition(".")[0]
    return ops_of(dialect).get(name) if dialect in DIALECTS else None


def is_opaque(op: Operation) -> bool:
    """Whether the op has no table entry, so that it may do anything."""
    return lookup(op.name) is None


def is_terminator(op: Operation) -> bool:
    spec = lookup(op.name)
    return spec.terminator if spec else bool(op.successors)


def access_of(op: Operation) -> MemoryAccess | None:
    """What the op does to global memory, if it is a load, a store, an atomic or a copy."""
    spec = lookup(op.name)
    if spec is None or (reach := spec.reach) is None or not (address := op.operand(reach.address)):
        return None
    offsets = op.operand(reach.offsets)
    data = tuple(value for name in reach.data for value in op.operand_group(name))
    return MemoryAccess(op, address, offsets, op.operand("mask"), data, reach.reads, reach.writes)


def view_of(op: Operation) -> View | None:
    spec = lookup(op.name)
    return spec.view if spec else None


def moves_elements(op: Operation) -> bool:
    """Whether the result holds just the operand's elements, perhaps repeated or rearranged."""
    return view_of(op) in (View.SAME_PLACES, View.MOVED)


def is_speculatable(op: Operation) -> bool:
    """Whether the op may be moved to where it runs more often: it is pure, whatever its inputs."""
    rows = (lookup(inner.name) for inner in op.walk())
    return is_pure(op) and all(row and row.speculatable for row in rows)


def is_pure(op: Operation) -> bool:
    """Whether the op, with everything inside it, ends and neither reads nor writes memory."""
    return _ends_with_only(op, (Effect.NONE,))


def is_removable(op: Operation) -> bool:
    """Whether the op may be erased once its results are unused: it ends, and at most reads."""
    return not is_terminator(op) and _ends_with_only(op, _UNSEEN)


def only_reads(op: Operation) -> bool:
    """Whether the op, with everything inside it, leaves memory as it is. It need not end."""
    return all(_own_effect(inner) in _UNSEEN for inner in op.walk())


def _ends_with_only(op: Operation, effects: tuple[Effect, ...]) -> bool:
    if not op.regions:
        return _own_effect(op) in effects
    return all(_own_effect(inner) in effects and not _may_not_end(inner) for inner in op.walk())


def _may_not_end(op: Operation) -> bool:
    spec = lookup(op.name)
    if spec and spec.may_not_end and spec.may_not_end(op):
        return True
    return any(map(_branches_back, op.regions))


def _branches_back(region: Region) -> bool:
    """Every cycle of blocks has a branch to one that is written no later."""
    earlier = set()
    for block in region.blocks:
        earlier.add(block)
        if block.last and not earlier.isdisjoint(block.last.successors):
            return True
    return False


def _own_effect(op: Operation) -> Effect:
    spec = lookup(op.name)
    if spec is None or (spec.effect is Effect.READ and op.attr("isVolatile")):
        return Effect.ANY
    if spec.effect is Effect.DECLARED:
        return Effect.NONE if op.attr("pure") else Effect.ANY
    return spec.effect
