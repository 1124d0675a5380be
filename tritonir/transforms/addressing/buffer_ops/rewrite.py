"""Builds the buffer op for an access that has been cleared."""

from __future__ import annotations

from tritonir.analysis.addresses.accesses import Access
from tritonir.ir import Operation, Value, Version, i32
from tritonir.rewrite import Builder, producer
from tritonir.transforms.addressing.buffer_ops.fidelity import is_positive_zero

# By op: the buffer op, and its names for the operands that carry over.
BUFFER_OPS = {
    "tt.load": ("amdg.buffer_load", {"mask": "mask", "other": "other"}),
    "tt.store": ("amdg.buffer_store", {"mask": "mask", "value": "value"}),
    "tt.atomic_rmw": ("amdg.buffer_atomic_rmw", {"mask": "mask", "val": "value"}),
    "tt.atomic_cas": ("amdg.buffer_atomic_cas", {"cmp": "cmp", "val": "val"}),
    "ttg.async_copy_global_to_local": (
        "amdg.buffer_load_to_local",
        {"mask": "mask", "other": "other", "result": "dest"},
    ),
}
_FIRST_WITH_EVICTION = (3, 9)
_FIRST_WITH_CONTIGUITY = {
    "amdg.buffer_load": (3, 7),
    "amdg.buffer_store": (3, 7),
    "amdg.buffer_load_to_local": (3, 6),
}


def build_buffer_op(access: Access, base: Value, offsets: Value, version: Version) -> Operation:
    """Insert it before the access, which stays."""
    op = access.op
    name, renamed = BUFFER_OPS[op.name]
    operands = {new: op.operand(old) for old, new in renamed.items()}
    other = operands.get("other")
    if other and (operands["mask"] is None or is_positive_zero(other)):
        del operands["other"]  # A masked lane of a buffer load reads zero bits.
    operands |= {"ptr": base, "offsets": offsets, "stride": _row_stride(offsets)}
    dropped = {"isVolatile", "boundaryCheck"} | (
        {"evict"} if drops_eviction(op, version) else set()
    )
    attributes = {key: item for key, item in op.attributes.items() if key not in dropped}
    return Builder.before(op).op(name, operands, [result.type for result in op.results], attributes)


def drops_eviction(op: Operation, version: Version) -> bool:
    """Older buffer ops have no place for this hint, which AMD's back end never reads."""
    return "evict" in op.attributes and version < _FIRST_WITH_EVICTION


def takes_contiguity(buffer_op: Operation, version: Version) -> bool:
    since = _FIRST_WITH_CONTIGUITY.get(buffer_op.name)
    return since is not None and version >= since


def _row_stride(offsets: Value) -> Value | None:
    """The `s` of `broadcast(rows * splat(s)) + columns`: a cache hint, no part of the address."""
    for summand in _operands_of(offsets, "arith.addi"):
        for rows in _operands_of(summand, "tt.broadcast"):
            for factor in _operands_of(rows, "arith.muli"):
                for stride in _operands_of(factor, "tt.splat"):
                    if stride.type is i32:
                        return stride
    return None


def _operands_of(value: Value, op_name: str) -> tuple[Value, ...]:
    op = producer(value, op_name)
    return op.operands if op else ()
