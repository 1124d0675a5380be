"""Shared buffers: the memory descriptors that must change layout together, and their users."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from tritonir.analysis.performance.bank_conflicts import is_shared
from tritonir.dialects import view_of
from tritonir.dialects.flow import destinations, is_control_flow
from tritonir.ir import Module, Operation, Value

# Their results' layouts do not follow from the operand's, whichever swizzle that is.
_RELAYING_OUT = ("ttg.memdesc_reshape", "ttg.memdesc_reinterpret")


class SharedBuffer(NamedTuple):
    """One allocation of shared memory, or several that control flow merges, with all its views.

    `users` are the ops that do more with a view than pass it on or free it. An op that makes a view
    from nothing that can be followed, such as a function that takes one, counts as a user too.
    """

    allocation: Operation
    views: list[Value]
    users: list[Operation]


def shared_buffers(module: Module) -> list[SharedBuffer]:
    links: dict[Value, list[Value]] = defaultdict(list)
    for op in module.walk():
        for position, operand in enumerate(op.operands):
            if is_shared(operand.type):
                for other in op.results if _keeps_layout(op) else destinations(op, position):
                    links[operand].append(other)
                    links[other].append(operand)
    buffers: list[SharedBuffer] = []
    seen: set[Value] = set()
    for allocation in module.walk("ttg.local_alloc"):
        if allocation.result not in seen:
            views = [allocation.result]
            seen.add(allocation.result)
            for view in views:
                fresh = [other for other in dict.fromkeys(links[view]) if other not in seen]
                seen.update(fresh)
                views += fresh
            users = dict.fromkeys(op for view in views for op in _users(view))
            buffers.append(SharedBuffer(allocation, views, list(users)))
    return buffers


def _keeps_layout(op: Operation) -> bool:
    return op.name == "arith.select" or (bool(view_of(op)) and op.name not in _RELAYING_OUT)


def _passes_on(op: Operation) -> bool:
    return _keeps_layout(op) or is_control_flow(op)


def _users(view: Value) -> list[Operation]:
    users = [op for op in view.users if not _passes_on(op) and op.name != "ttg.local_dealloc"]
    source = _source(view)
    if source is None:
        return users
    is_empty = source.name in ("ttg.local_alloc", "ub.poison") and not source.operands
    return users if is_empty or _passes_on(source) else [source, *users]


def _source(view: Value) -> Operation | None:
    """The op that makes a value or whose region takes it; None if only branches pass it in."""
    owner = view.owner
    if isinstance(owner, Operation):
        return owner
    return owner.parent if owner.region and owner is owner.region.entry else None
