"""Searches for the layout of a shared buffer that costs its accesses the fewest cycles."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tritonir.analysis.performance.bank_conflicts import (
    ASYNC_COPY,
    AccessModel,
    moved_tensor,
    shared_layout,
)
from tritonir.analysis.performance.buffers import SharedBuffer
from tritonir.ir import Operation, Value, Version
from tritonir.layouts import (
    LayoutError,
    NvmmaShared,
    SharedAccess,
    SharedLayout,
    SwizzledShared,
    gf2,
    tiling,
)
from tritonir.layouts.registry import laid_out_shape

# Trip counts are seldom known, so each loop around an access counts as this many runs.
_LOOP_WEIGHT = 8


class Swizzle(NamedTuple):
    """One choice for a buffer. Views may be transposed, so the order is given as a change."""

    family: type[SwizzledShared]
    vec: int
    per_phase: int
    max_phase: int
    swaps_order: bool

    def on(self, current: SwizzledShared) -> SwizzledShared:
        first, second, *rest = current.order
        order = (second, first, *rest) if self.swaps_order else current.order
        return self.family(self.vec, self.per_phase, self.max_phase, order, current.cga)


class Cost(NamedTuple):
    cycles: int
    instructions: int
    ways: int
    assumed: bool

    def __str__(self) -> str:
        conflicts = f"{self.ways}-way" if self.ways > 1 else "no conflicts"
        return f"{conflicts}, cost {self.cycles}"


def dictating_op(buffer: SharedBuffer, model: AccessModel) -> Operation | None:
    """An op that needs this very layout, or that is not known to work with any other."""
    for op in buffer.users:
        is_direct_to_lds = model.target.backend == "hip" and op.name == ASYNC_COPY
        if not moved_tensor(op) or is_direct_to_lds or op.name.startswith("amdg."):
            return op
    return None


class SwizzleSearch:
    """Every swizzle of one buffer, tried on each distinct access."""

    def __init__(self, buffer: SharedBuffer, model: AccessModel, version: Version) -> None:
        self._buffer, self._model, self._version = buffer, model, version
        self.plain = {view: _as_swizzled(view) for view in buffer.views}
        self._weights: Counter[tuple[Operation, Value]] = Counter()
        alike: dict[object, tuple[Operation, Value]] = {}
        for op in buffer.users:
            if moved := moved_tensor(op):
                view, tensor, is_store = moved
                key = op if op.name == ASYNC_COPY else (view.type, tensor.type, is_store)
                self._weights[alike.setdefault(key, (op, view))] += _weight(op)
        self._current = [model.access(op, shared_layout(view)) for op, view in self._weights]

    def current_cost(self) -> Cost:
        return self._cost(self._current)

    def best(self) -> tuple[Cost, Swizzle | None]:
        """Ties go to fewer instructions, and then to the simplest swizzle."""
        best: tuple[Cost, Swizzle | None] = self.current_cost(), None
        for swizzle in self._candidates():
            accesses = [
                self._model.access(op, swizzle.on(self.plain[v])) for op, v in self._weights
            ]
            cost = self._cost(accesses)
            if cost[:2] < best[0][:2] and self._is_legal(swizzle, accesses):
                best = cost, swizzle
        return best

    def _cost(self, accesses: list[SharedAccess]) -> Cost:
        weighted = list(zip(self._weights.values(), accesses, strict=True))
        return Cost(
            sum(weight * access.cycles for weight, access in weighted),
            sum(weight * access.instructions for weight, access in weighted),
            max((access.ways for access in accesses), default=1),
            any(access.assumed for access in accesses),
        )

    def _candidates(self) -> Iterator[Swizzle]:
        root = self._buffer.allocation.result
        layout = self.plain[root]
        if {len(view.order) for view in self.plain.values()} != {len(layout.order)}:
            raise LayoutError("its views have layouts of different ranks")
        if len(layout.order) < 2:
            return
        shape = tiling.shape_per_cta(laid_out_shape(root.type, layout), layout.cga)
        # Older Tritons pick their lowering by the order, so only newer ones may have it changed.
        swaps = (False, True) if self._version >= (3, 6) else (False,)
        families: list[type[SwizzledShared]] = [SwizzledShared, type(layout)]
        for family, swap in product(dict.fromkeys(families), swaps):
            columns, rows = (shape[axis] for axis in layout.order[:2][:: -1 if swap else 1])
            yield Swizzle(family, 1, 1, 1, swap)
            for max_phase in gf2.powers_below(2 * min(rows, columns))[1:]:
                for vec in gf2.powers_below(2 * columns // max_phase):
                    for per_phase in gf2.powers_below(2 * rows // max_phase):
                        yield Swizzle(family, vec, per_phase, max_phase, swap)

    def _is_legal(self, swizzle: Swizzle, accesses: list[SharedAccess]) -> bool:
        # cp.async has no form under 4 bytes, and narrowing it would also narrow a global load.
        pairs = zip(self._weights, self._current, accesses, strict=True)
        if any(op.name == ASYNC_COPY and b.vector_bits < a.vector_bits for (op, _), a, b in pairs):
            return False
        return all(_can_slice(view, swizzle.on(layout)) for view, layout in self.plain.items())


def _can_slice(view: Value, layout: SwizzledShared) -> bool:
    """Triton rejects a slice that cuts through the swizzle's pattern."""
    whole = laid_out_shape(view.type, layout)
    offsets = layout.to_linear(whole).pseudoinvert()
    parts = zip(offsets.bases.values(), view.type.shape[-len(whole) :], strict=True)
    return all(
        offset.bit_count() <= 1 for steps, size in parts for offset, _ in steps[gf2.log2(size) :]
    )


def _as_swizzled(view: Value) -> SwizzledShared:
    """The view's layout if it is a swizzle, else plain rows in the same order."""
    layout = shared_layout(view)
    if isinstance(layout, SwizzledShared):
        return layout
    linear = layout.to_linear(laid_out_shape(view.type, layout))
    axes = (axis for vector in linear.bases["offset"] for axis, step in enumerate(vector) if step)
    order = tuple(dict.fromkeys(axes))
    if linear.bases["block"] or not linear.is_injective or len(order) != len(linear.shape):
        raise LayoutError(f"this {layout.kind} has no counterpart among the swizzles")
    return SwizzledShared(1, 1, 1, order)


class Repair(NamedTuple):
    """A better layout for a buffer's allocation, with each access as it is and as it would be.

    `by_pass` is false where ops rely on the layout, so that only the kernel's author can change it.
    `views` has the new layout of every view of the buffer.
    """

    layout: SharedLayout
    accesses: dict[Operation, tuple[SharedAccess, SharedAccess]]
    by_pass: bool
    views: dict[Value, SharedLayout]


def repair_of(buffer: SharedBuffer, model: AccessModel, version: Version) -> Repair | None:
    """None if it has no conflict, or nothing better is known."""
    root = buffer.allocation.result
    views = {op: moved[0] for op in buffer.users if (moved := moved_tensor(op))}
    with suppress(LayoutError):
        before = {op: model.access(op, shared_layout(view)) for op, view in views.items()}
        if all(access.ways == 1 for access in before.values()):
            return None
        is_free = not dictating_op(buffer, model)
        choices = _searched(buffer, model, version) if is_free else _row_widths(buffer)
        repairs = []
        for layouts in choices:
            pairs = {op: (before[op], model.access(op, layouts[v])) for op, v in views.items()}
            repairs.append(Repair(layouts[root], pairs, is_free, layouts))
        best = min(repairs, key=lambda repair: _cycles(repair, 1), default=None)
        return best if best and _cycles(best, 1) < _cycles(best, 0) else None
    return None


def _cycles(repair: Repair, side: int) -> int:
    return sum(_weight(op) * pair[side].cycles for op, pair in repair.accesses.items())


def _weight(op: Operation) -> int:
    return int(
        _LOOP_WEIGHT ** sum(each.name in ("scf.for", "scf.while") for each in op.ancestors())
    )


def _searched(
    buffer: SharedBuffer, model: AccessModel, version: Version
) -> Iterator[dict[Value, SharedLayout]]:
    search = SwizzleSearch(buffer, model, version)
    if best := search.best()[1]:
        yield {view: best.on(layout) for view, layout in search.plain.items()}


def _row_widths(buffer: SharedBuffer) -> Iterator[dict[Value, SharedLayout]]:
    """TMA and the tensor cores take any of these, if the descriptor is given the same."""
    layouts = {view: shared_layout(view) for view in buffer.views}
    own = {view: each for view, each in layouts.items() if isinstance(each, NvmmaShared)}
    for width in (128, 64, 32) if len(own) == len(layouts) else ():
        wider = {view: replace(each, swizzle_bytes=width) for view, each in own.items()}
        try:
            for view, layout in wider.items():
                layout.to_linear(view.type.shape[-len(laid_out_shape(view.type, layout)) :])
        except LayoutError:
            continue
        yield dict(wider)
