"""Views that `ttg.memdesc_reinterpret` makes, mostly to use one buffer's memory for another.

The interpreter keeps elements in row order, whatever their layout. A view's *guise* is None if
its bytes lie as those of the allocation do, and otherwise stands for its own layout.
"""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from tritonir.ir import Type
from tritonir.launches.dtypes import Array, dtype_of
from tritonir.layouts import LayoutError, SharedLayout, gf2, layout_of
from tritonir.layouts.registry import linear_of


class _Guised(np.ndarray[Any, Any]):
    guise: object = None

    def __array_finalize__(self, source: object) -> None:
        self.guise = guise_of(source)


def guise_of(view: object) -> object:
    return getattr(view, "guise", None)


def reinterpreting(old: Type, new: Type) -> Callable[[Array], Array]:
    dtype, shape = dtype_of(new), new.shape
    in_shared = isinstance(layout_of(new), SharedLayout)
    order_of = _order_of_bytes if in_shared else _order_of_lanes
    is_alike = order_of(old) is not None and order_of(old) == order_of(new)

    def reinterpret(view: Array) -> Array:
        keeps_rows = not in_shared and view.shape[:-1] == shape[:-1]
        rows = view if keeps_rows else view.reshape(-1)
        raw = rows.view(np.uint8)[
            ..., : (shape[-1] if keeps_rows else prod(shape)) * dtype.itemsize
        ]
        if not np.may_share_memory(view, raw) or raw.size < prod(shape) * dtype.itemsize:
            raise ValueError("the new view is not within one run of the old")
        result = raw.view(dtype).reshape(shape).view(_Guised)
        result.guise = guise_of(view) if is_alike else (new.encoding, dtype.itemsize)
        return result

    return reinterpret


def _order_of_bytes(type_: Type) -> object:
    """Where each bit of an address takes one in row order, but for a tail that is in order."""
    layout, size = layout_of(type_), dtype_of(type_).itemsize
    try:
        steps = gf2.powers_below(size) + [
            size * step for step in linear_of(type_).columns("offset")
        ]
    except LayoutError:
        return None
    while steps and steps[-1] == 1 << len(steps) - 1:
        steps.pop()
    assert isinstance(layout, SharedLayout)
    return steps, [(size * interval, size * pad) for interval, pad in layout.padding]


def _order_of_lanes(type_: Type) -> object:
    """A row of tensor memory is a lane, whose columns may be packed."""
    encoding = str(type_.encoding)
    is_packed = "colStride = 1" in encoding or dtype_of(type_).itemsize == 4
    return (type_.shape[:-1], encoding.partition("blockN")[0]) if is_packed else None
