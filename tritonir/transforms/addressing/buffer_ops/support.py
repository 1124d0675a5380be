"""Which accesses have a buffer op at all, by architecture and Triton version."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.addresses.splits import element_bytes
from tritonir.ir import Operation, PointerType, Version, i1
from tritonir.rewrite import constant_value, producer
from tritonir.targets.chips import BufferSupport
from tritonir.transforms.addressing.buffer_ops.fidelity import (
    atomic_kind,
    lost_meaning,
    with_newer_triton,
)
from tritonir.transforms.addressing.buffer_ops.rewrite import BUFFER_OPS
from tritonir.transforms.addressing.buffer_ops.verdicts import Leave
from tritonir.transforms.guards.binding import FALLBACK_MARK

_GLOBAL = 1
_READ_ONLY_GLOBAL = '"constant"'

_INTEGERS = ("i32", "i64")
# By kind and element type: the first Triton that lowers it.
_ATOMICS: dict[tuple[str, str], Version] = {
    **dict.fromkeys(product(("add", "and", "or", "xor", "umin", "umax"), _INTEGERS), (3, 3)),
    **dict.fromkeys(product(("min", "max"), _INTEGERS), (3, 8)),
    **dict.fromkeys(product(["exch"], (*_INTEGERS, "f32")), (3, 9)),
    **dict.fromkeys(product(["cas"], _INTEGERS), (3, 5)),
    **dict.fromkeys(product(["fadd"], ("f16", "f32", "f64")), (3, 3)),
    ("fadd", "bf16"): (3, 6),
    ("max", "f64"): (3, 9),
}
_PACKED_ATOMIC_BITS = 32

VectorBits = Callable[[Operation], int]
"""How many bits of an access Triton moves at once."""


def obstacle(
    access: Access, chip: BufferSupport, version: Version, vector_bits: VectorBits
) -> Leave | None:
    """Why no buffer op can stand in for this access, whatever its addresses."""
    op, pointer = access.op, access.pointers.type.scalar
    if FALLBACK_MARK in op.attributes:
        return Leave("fallback", "it is the original, kept for launches that fail the guard")
    if op.name not in BUFFER_OPS:
        return Leave("unsupported", f"there is no buffer op for '{op.name}'")
    if not isinstance(pointer, PointerType) or element_bytes(pointer) is None:
        return Leave("element-type", f"buffer ops do not take {pointer}")
    if pointer.pointee is i1 or isinstance(pointer.pointee, PointerType):
        fix = "cast the pointer to an integer type of the same size"
        return Leave("element-type", f"Triton cannot compile a buffer op on {pointer.pointee}", fix)
    is_constant_read = pointer.address_space == _READ_ONLY_GLOBAL and not access.writes
    if pointer.address_space != _GLOBAL and not is_constant_read:
        return Leave(
            "address-space", f"this buffer op does not take the address space of {pointer}"
        )
    if access.pointers.type.encoding is None:
        return Leave("no-layout", "its tensor has no layout: this is TTIR", "run the pass on TTGIR")
    if unknown := _lost_attributes(op):
        return Leave("attribute", f"a buffer op has no counterpart of '{unknown[0]}'")
    if lost := lost_meaning(op, chip, version):
        return lost
    if op.name == "ttg.async_copy_global_to_local":
        return _copy_obstacle(op, chip, vector_bits)
    if access.writes and op.results:
        return _atomic_obstacle(op, str(pointer.pointee), chip, version, vector_bits)
    return None


def _lost_attributes(op: Operation) -> list[str]:
    return [
        name for name in ("boundaryCheck", "padding", "ignore_cta", "cachePolicy") if op.attr(name)
    ]


def _copy_obstacle(op: Operation, chip: BufferSupport, vector_bits: VectorBits) -> Leave | None:
    if not chip.copy_bits:
        return Leave("unsupported", "only gfx942 and gfx950 load from a buffer into shared memory")
    if op.operand("mask") and not op.operand("other") and not _is_first_write(op):
        why = "a buffer copy fills masked slots with zero, where this one leaves them alone"
        return Leave("masked-copy", why, "give the load an `other`, such as other=0.0")
    if (bits := vector_bits(op)) not in chip.copy_bits:
        widths = " or ".join(map(str, chip.copy_bits))
        return Leave(
            "vector-width", f"it copies {bits} bits a lane, and a buffer copy needs {widths}"
        )
    return None


def _is_first_write(copy: Operation) -> bool:
    """Whether the copy's slot holds nothing yet, as in a pipeline's prologue, so zeros will do."""
    slot = producer(copy.operand("result"), "ttg.memdesc_index")
    allocation = producer(slot.operands[0] if slot else copy.operand("result"), "ttg.local_alloc")
    if allocation is None or allocation.operands or allocation.block is not copy.block:
        return False
    earlier: set[Operation] = set()
    op = copy.previous
    while op and op is not allocation:
        earlier.update(op.walk())
        op = op.previous
    index = constant_value(slot.operands[1]) if slot else None
    for user in earlier.intersection(allocation.result.users):
        other = constant_value(user.operands[1]) if user.name == "ttg.memdesc_index" else None
        if index is None or other is None:
            return False
        if other == index and not earlier.isdisjoint(user.result.users):
            return False
    return True


def _atomic_obstacle(
    op: Operation, element: str, chip: BufferSupport, version: Version, vector_bits: VectorBits
) -> Leave | None:
    kind = atomic_kind(op)
    since = _ATOMICS.get((kind, element))
    if not (since and chip.atomics_since) or (element == "bf16" and not chip.has_bf16_atomics):
        return Leave("unsupported", f"this architecture has no buffer atomic {kind} on {element}")
    if version < (needed := max(since, chip.atomics_since)):
        release = ".".join(map(str, needed))
        why = f"a buffer atomic {kind} on {element} needs Triton {release} on this architecture"
        return Leave("triton-version", why, with_newer_triton(needed))
    if element in ("f16", "bf16") and vector_bits(op) < _PACKED_ATOMIC_BITS:
        why = f"a buffer atomic on {element} needs aligned pairs that share a mask bit"
        return Leave("vector-width", why, "make sizes and strides multiples of 16")
    return None


def needs_its_width(op: Operation) -> bool:
    """Whether the buffer op would fail to compile with narrower vectors."""
    is_packed = op.name == "tt.atomic_rmw" and str(op.result.type.scalar) in ("f16", "bf16")
    return is_packed or op.name == "ttg.async_copy_global_to_local"
