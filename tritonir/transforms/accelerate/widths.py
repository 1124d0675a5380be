"""How many elements of an access can move at once, before any layout is chosen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tritonir.analysis.addresses.accesses import Access
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.integers.axis_rules import step_of
from tritonir.ir import Attribute, DenseAttr, IntAttr, TensorType, i32

VECTOR_BYTES = 16
WIDE_ENOUGH_BYTES = 8


class Width(NamedTuple):
    """Along the best `axis`: what the addresses allow, and what the mask then leaves of that."""

    axis: int
    addressed: int
    masked: int


def width_of(access: Access, axes: AxisAnalysis) -> Width:
    size, info = step_of(access.pointers.type), axes[access.pointers]
    runs = [min(a.contiguity, max(1, min(a.divisibility, VECTOR_BYTES) // size)) for a in info.axes]
    axis = max(range(len(runs)), key=lambda axis: (runs[axis], info.contiguity[axis], axis))
    mask = access.op.operand("mask")
    return Width(axis, runs[axis], min(runs[axis], axes[mask].constancy[axis] if mask else 16))


def hints(**claims: Sequence[int]) -> dict[str, Attribute]:
    """The attributes by which `tl.multiple_of` and its kin speak to Triton, one number an axis."""
    found: dict[str, Attribute] = {}
    for name, sizes in claims.items():
        items = tuple(IntAttr(min(size, 2**30), i32) for size in sizes)
        kept = items if len(set(items)) > 1 else items[:1]
        found[f"tt.{name}"] = DenseAttr(kept, TensorType((len(items),), i32))
    return found
