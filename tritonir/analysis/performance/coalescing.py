"""The vector width of each global access, and the cache lines that one instruction touches."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from tritonir.analysis.integers.axis_info import AxisAnalysis, AxisInfo
from tritonir.analysis.integers.axis_rules import added, step_of
from tritonir.analysis.performance.strides import Strides
from tritonir.dialects import access_of
from tritonir.ir import FloatType, Module, Operation, PointerType, Value, bit_width
from tritonir.layouts import Blocked, DistributedLayout, LayoutError, layout_of, tiling
from tritonir.layouts.base import MAX_VECTOR_BITS
from tritonir.targets import Target, target_of

__all__ = ["GlobalAccess", "global_access", "global_accesses"]

_DEFAULT_LINE_BYTES = 128


class GlobalAccess(NamedTuple):
    """A load, store, atomic or async copy through pointers. Counts are per warp.

    `instructions` leaves out those that the compiler drops because they repeat an address.
    `lines` is what one instruction touches from a line-aligned start, with every lane active.
    Where `at_most` is set, some distance between lanes is known only at run time, and was taken
    to be a line or more. `limit` says what keeps the vector under 128 bits.
    """

    op: Operation
    element_bits: int
    vector_elements: int
    instructions: int
    lines: int
    ideal_lines: int
    at_most: bool
    limit: str | None

    @property
    def vector_bits(self) -> int:
        return self.vector_elements * self.element_bits


def global_accesses(module: Module, target: Target | None = None) -> list[GlobalAccess]:
    """Every access of a module whose layout is known, in order."""
    axes = AxisAnalysis(module)
    target = target or target_of(module)
    found = (global_access(op, axes, target) for op in module.walk())
    return [access for access in found if access]


def global_access(
    op: Operation, axes: AxisAnalysis, target: Target | None = None
) -> GlobalAccess | None:
    """None for another kind of op, a block pointer, or a tensor without a valid layout."""
    access = access_of(op)
    # Triton 3.3's TMA ops take a descriptor as a bare pointer.
    if access is None or op.operand("desc"):
        return None
    pointer, addresses = access.address, access.offsets or access.address
    if not isinstance(pointer.type.scalar, PointerType) or pointer.type.scalar.pointee.shape:
        return None
    bits = 8 * step_of(pointer.type)
    if not addresses.type.shape:
        return GlobalAccess(op, bits, 1, 1, 1, 1, False, "it is a scalar")
    try:
        layout = layout_of(addresses.type)
        if not isinstance(layout, DistributedLayout):
            return None
        linear = layout.to_linear(addresses.type.shape)
    except LayoutError:
        return None
    info = _address_info(pointer, addresses, axes)
    elements, limit = _vector_width(op, layout, addresses.type.shape, info, bits, axes, target)
    strides = Strides(axes)
    distances = [strides.distance(addresses, vector) for vector in linear.bases["lane"]]
    line = target.cache_line_bytes if target else _DEFAULT_LINE_BYTES
    lines, ideal = _lines(distances, elements, bits // 8, line)
    count = _instruction_count(op, addresses, linear.bases["register"], elements, axes, target)
    return GlobalAccess(op, bits, elements, count, lines, ideal, None in distances, limit)


def coalesced_layout(op: Operation, axes: AxisAnalysis) -> Blocked | None:
    """For an access whose blocked layout goes across memory, one that goes along it."""
    access = access_of(op)
    assert access is not None
    addresses = access.offsets or access.address
    layout, info = layout_of(addresses.type), _address_info(access.address, addresses, axes)
    axis = info.contiguity.index(max(info.contiguity))
    if not isinstance(layout, Blocked) or info.contiguity[layout.order[0]] == info.contiguity[axis]:
        return None
    left = list(tiling.shape_per_cta(addresses.type.shape, layout.cga))
    order = (axis, *(other for other in layout.order if other != axis))
    totals = prod(layout.threads_per_warp), prod(layout.warps_per_cta)
    aligned = min(info.divisibility[axis], MAX_VECTOR_BITS // 8) // step_of(access.address.type)
    vector = max(min(info.contiguity[axis], aligned, prod(left) // prod(totals)), 1)
    if vector == 1 and prod(left) <= totals[0]:
        return None

    def dealt(count: int) -> tuple[int, ...]:
        """Each axis takes what it can, in order, and the last takes the rest."""
        shares = [1] * len(left)
        for each in order:
            shares[each] = count if each == order[-1] else min(count, left[each])
            count, left[each] = count // shares[each], max(left[each] // shares[each], 1)
        return tuple(shares)

    return Blocked(dealt(vector), dealt(totals[0]), dealt(totals[1]), order, layout.cga)


def _instruction_count(
    op: Operation,
    addresses: Value,
    registers: Sequence[tuple[int, ...]],
    elements: int,
    axes: AxisAnalysis,
    target: Target | None,
) -> int:
    """Triton emits one for each vector, and LLVM or ptxas drops those that repeat another."""
    steps = [step for step in registers if any(step)][elements.bit_length() - 1 :]
    mask = op.operand("mask")
    if mask and axes[mask].constant:
        mask = None
    if not _merges_repeats(op, target, is_masked=mask is not None):
        return 1 << len(steps)
    strides = Strides(axes, exact=True)
    inputs = [addresses, mask] if mask else [addresses]
    return 1 << sum(any(strides.distance(value, step) != 0 for value in inputs) for step in steps)


def _merges_repeats(op: Operation, target: Target | None, *, is_masked: bool) -> bool:
    """A mask becomes a branch or a predicate, except in a buffer op, whose offset it changes."""
    if op.name not in ("tt.load", "tt.store"):
        return op.name == "amdg.buffer_load"
    on_amd = target is not None and target.backend == "hip"
    is_volatile = op.attr("isVolatile") or (on_amd and op.attr("cache") in ("cv", "wt"))
    return not (is_masked or is_volatile)


def _address_info(pointer: Value, addresses: Value, axes: AxisAnalysis) -> AxisInfo:
    if addresses is pointer:
        return axes[pointer]
    base = axes[pointer].axes[0]
    splat = AxisInfo(tuple(base._replace(constancy=size) for size in addresses.type.shape))
    return added(splat, axes[addresses], step_of(pointer.type))


def _vector_width(
    op: Operation,
    layout: DistributedLayout,
    shape: tuple[int, ...],
    info: AxisInfo,
    bits: int,
    axes: AxisAnalysis,
    target: Target | None,
) -> tuple[int, str | None]:
    registers = layout.to_linear(shape).bases["register"]
    axis = registers[0].index(max(registers[0])) if registers else len(shape) - 1
    held = layout.vector_width(shape, bits, axis)
    promised = op.attr("contiguity", 1)
    contiguous, aligned = info.contiguity[axis], max(1, info.divisibility[axis] * 8 // bits)
    mask = op.operand("mask")
    masked = axes[mask].constancy[axis] if mask and mask.type.shape else MAX_VECTOR_BITS
    limits = {
        "the atomic instruction is no wider": _atomic_width(op, target),
        f"addresses are known to be contiguous for {contiguous}": max(contiguous, promised),
        f"addresses are known to be aligned to {aligned * bits // 8} B": max(aligned, promised),
        f"the mask is known to be constant for {masked}": masked,
        f"a thread holds {held} in a row": held,
    }
    reason = min(limits, key=limits.__getitem__)
    return limits[reason], None if limits[reason] * bits >= MAX_VECTOR_BITS else reason


def _atomic_width(op: Operation, target: Target | None) -> int:
    """The most elements of one instruction. Only float additions come in vectors."""
    if "atomic" not in op.name:
        return MAX_VECTOR_BITS
    element = op.results[0].type.scalar if op.results else None
    if op.attr("atomic_rmw_op") != "fadd" or not isinstance(element, FloatType):
        return 1
    if target and (target.capability or 0) >= 90 and element.bits <= 32:
        return MAX_VECTOR_BITS
    return 2 if bit_width(element) == 16 else 1


def _lines(distances: list[int | None], elements: int, size: int, line: int) -> tuple[int, int]:
    """The lines touched, and the fewest that could hold as many bytes."""
    starts = {0}
    for distance in distances:
        starts |= {start + (distance or 0) for start in starts}
    lowest = min(starts)
    touched = {(start - lowest + index) * size for start in starts for index in range(elements)}
    rows = 1 << distances.count(None)
    return rows * len({byte // line for byte in touched}), -(-rows * len(touched) * size // line)
