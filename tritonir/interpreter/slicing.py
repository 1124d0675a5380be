"""Which ops must run for some others to run, and to see the values they would in a whole run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tritonir.dialects import access_of
from tritonir.ir import Block, MemDescType, Module, Operation, Value

_BRANCHING = ("cf.br", "cf.cond_br", "cf.switch")
# How many leading operands decide what an op runs, where the others are only passed on.
_DECIDING = {"scf.for": 3, "scf.if": 1, "scf.while": 0, "tt.func": 0, "builtin.module": 0}


def ops_needed_by(roots: Iterable[Operation], module: Module) -> set[Operation]:
    """Errs towards more. A value that is read from memory needs every op."""
    needed: set[Operation | Value] = set()
    pending: list[Operation | Value] = list(roots)
    while pending:
        item = pending.pop()
        if item in needed:
            continue
        needed.add(item)
        if isinstance(item, Value):
            pending += _sources(item)
        elif _needs_everything(item, module):
            return set(module.walk())
        else:
            pending += _inputs(item)
    return {item for item in needed if isinstance(item, Operation)}


def _needs_everything(op: Operation, module: Module) -> bool:
    if op.name == "tt.func":
        return op is not module.kernel.op
    reads_memory = op.name == "tt.call" or bool((access := access_of(op)) and access.reads)
    return reads_memory or any(isinstance(value.type, MemDescType) for value in op.operands)


def _inputs(op: Operation) -> Iterator[Operation | Value]:
    yield from op.operands[: _DECIDING.get(op.name)]
    if op.parent:
        yield op.parent
    for region in op.regions if op.name != "builtin.module" else ():
        for last in (block.terminator for block in region.blocks):
            if op.name not in _DECIDING:
                yield from last.operands
            elif last.name in ("scf.condition", "cf.cond_br", "cf.switch"):
                yield last.operands[0]


def _sources(value: Value) -> Iterator[Operation | Value]:
    owner = value.owner.parent if isinstance(value.owner, Block) else value.owner
    if owner is None:
        return
    yield owner
    if owner.name in _DECIDING:
        # Any operand of the same type might be the one that is passed to this value.
        exits = [block.terminator for region in owner.regions for block in region.blocks]
        if owner.name == "tt.func":
            is_entry = value.owner is owner.regions[0].entry
            exits = [] if is_entry else [last for last in exits if last.name in _BRANCHING]
        passed = (operand for op in (owner, *exits) for operand in op.operands)
        yield from (operand for operand in passed if operand.type is value.type)
