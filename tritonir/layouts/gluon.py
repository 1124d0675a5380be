"""Layouts as a Gluon kernel writes them, for repairs that can be pasted."""

from __future__ import annotations

from typing import Any

from tritonir.layouts.base import Layout
from tritonir.layouts.distributed import Blocked
from tritonir.layouts.shared import NvmmaShared, SwizzledShared


def as_gluon(layout: Layout) -> str | None:
    """With `gl` for `triton.experimental.gluon.language`. None for a kind that no repair gives."""
    if type(layout) is SwizzledShared:
        fields = layout.vec, layout.per_phase, layout.max_phase, layout.order
        return _call("SwizzledSharedLayout", *fields, cga_layout=layout.cga)
    if isinstance(layout, NvmmaShared):
        widths = layout.swizzle_bytes, layout.element_bits, layout.dimensions
        flags = {"transposed": layout.transposed, "fp4_padded": layout.fp4_padded}
        return _call("NVMMASharedLayout", *widths, **flags, cga_layout=layout.cga)
    if isinstance(layout, Blocked):
        sizes = layout.size_per_thread, layout.threads_per_warp, layout.warps_per_cta
        return _call("BlockedLayout", *sizes, layout.order, cga_layout=layout.cga)
    return None


def _call(name: str, *fields: Any, **optional: Any) -> str:
    named = [f"{key}={_listed(value)}" for key, value in optional.items() if value]
    return f"gl.{name}({', '.join([*(str(_listed(each)) for each in fields), *named])})"


def _listed(value: Any) -> Any:
    return list(map(_listed, value)) if isinstance(value, tuple) else value
