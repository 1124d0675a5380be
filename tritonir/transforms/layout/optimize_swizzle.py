"""--optimize-swizzle: give each shared buffer the swizzle that costs its accesses least."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, NamedTuple

from tritonir.analysis.performance.bank_conflicts import (
    ASYNC_COPY,
    AccessModel,
    moved_tensor,
    shared_layout,
)
from tritonir.analysis.performance.buffers import SharedBuffer, shared_buffers
from tritonir.ir import Attribute, MemDescType, Module, Operation, Value, Version
from tritonir.layouts import LayoutError, SharedAccess, SharedLayout, SwizzledShared, gf2, tiling
from tritonir.layouts.registry import laid_out_shape
from tritonir.syntax.text.source import FileSource
from tritonir.targets import target_of
from tritonir.transforms.framework.base import Pass, PassContext, Remark

# Trip counts are seldom known, so each loop around an access counts as this many runs.
_LOOP_WEIGHT = 8


class _Swizzle(NamedTuple):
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


class _Cost(NamedTuple):
    cycles: int
    instructions: int
    ways: int
    assumed: bool

    def __str__(self) -> str:
        conflicts = f"{self.ways}-way" if self.ways > 1 else "no conflicts"
        return f"{conflicts}, cost {self.cycles}"


@dataclass(frozen=True)
class OptimizeSwizzle(Pass):
    """Give each shared buffer that has bank conflicts the swizzle with the fewest cycles."""

    name = "optimize-swizzle"
    reasons: ClassVar = {
        "swizzled": "The buffer got a swizzle that takes fewer cycles.",
        "optimal": "No swizzle takes fewer cycles.",
        "dictated": "An op that uses the buffer needs this layout.",
        "unknown-layout": "A layout of the buffer or of its users is not modelled.",
        "no-target": "The module names no chip, so its banks are unknown.",
    }

    def run(self, module: Module, context: PassContext) -> None:
        target = target_of(module)
        model = AccessModel(module, target) if target else None
        buffers = shared_buffers(module)
        before = {view: view.type.encoding for buffer in buffers for view in buffer.views}
        context.remarks += [self._optimize(buffer, model, module.version) for buffer in buffers]
        _update_aliases(module, {old: view.type.encoding for view, old in before.items()})

    def _optimize(
        self, buffer: SharedBuffer, model: AccessModel | None, version: Version
    ) -> Remark:
        op = buffer.allocation
        if model is None:
            return self.remark(op, "left", "the module names no ttg.target", reason="no-target")
        if fixer := _dictating_op(buffer, model):
            message = f"'{fixer.name}' on line {fixer.line} depends on this layout"
            return self.remark(op, "left", message, reason="dictated")
        try:
            search = _Search(buffer, model, version)
            before = search.current_cost()
            after, best = search.best() if before.ways > 1 else (before, None)
        except LayoutError as error:
            return self.remark(op, "left", error.diagnostic.message, reason="unknown-layout")
        if best is None or after.cycles >= before.cycles:
            message = f"no swizzle is cheaper than this layout ({before})"
            message = message if before.ways > 1 else "its accesses have no conflicts"
            return self.remark(op, "left", message, reason="optimal")
        for view, layout in search.plain.items():
            view.set_type(_with_layout(view, best.on(layout), version))
        basis = ", by a partly assumed bank model" if after.assumed or before.assumed else ""
        message = f"now {op.result.type.encoding}: {after} (was {before}){basis}"
        return self.remark(op, "converted", message, reason="swizzled")


def _update_aliases(module: Module, changes: dict[Attribute | None, Attribute | None]) -> None:
    """Let an alias whose layout is no longer used name its successor, to keep the diff small."""
    source = module.source
    if not isinstance(source, FileSource) or source.opaque:
        return
    types = {value.type for op in module.walk() for value in (*op.operands, *op.results)}
    attributes = {attribute for op in module.walk() for attribute in op.attributes.values()}
    in_use = " ".join(map(str, (*types, *attributes)))
    named = {alias.value for alias in source.aliases}
    unused = {
        old: new for old, new in changes.items() if str(old) not in in_use and new not in named
    }
    source.replace_aliases(lambda term: unused.get(term, term))


def _dictating_op(buffer: SharedBuffer, model: AccessModel) -> Operation | None:
    """An op that needs this very layout, or that is not known to work with any other."""
    for op in buffer.users:
        is_direct_to_lds = model.target.backend == "hip" and op.name == ASYNC_COPY
        if not moved_tensor(op) or is_direct_to_lds or op.name.startswith("amdg."):
            return op
    return None


class _Search:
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
                loops = sum(outer.name in ("scf.for", "scf.while") for outer in op.ancestors())
                self._weights[alike.setdefault(key, (op, view))] += _LOOP_WEIGHT**loops
        self._current = [model.access(op, shared_layout(view)) for op, view in self._weights]

    def current_cost(self) -> _Cost:
        return self._cost(self._current)

    def best(self) -> tuple[_Cost, _Swizzle | None]:
        """Ties go to fewer instructions, and then to the simplest swizzle."""
        best: tuple[_Cost, _Swizzle | None] = self.current_cost(), None
        for swizzle in self._candidates():
            accesses = [
                self._model.access(op, swizzle.on(self.plain[v])) for op, v in self._weights
            ]
            cost = self._cost(accesses)
            if cost[:2] < best[0][:2] and self._is_legal(swizzle, accesses):
                best = cost, swizzle
        return best

    def _cost(self, accesses: list[SharedAccess]) -> _Cost:
        weighted = list(zip(self._weights.values(), accesses, strict=True))
        return _Cost(
            sum(weight * access.cycles for weight, access in weighted),
            sum(weight * access.instructions for weight, access in weighted),
            max((access.ways for access in accesses), default=1),
            any(access.assumed for access in accesses),
        )

    def _candidates(self) -> Iterator[_Swizzle]:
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
            yield _Swizzle(family, 1, 1, 1, swap)
            for max_phase in gf2.powers_below(2 * min(rows, columns))[1:]:
                for vec in gf2.powers_below(2 * columns // max_phase):
                    for per_phase in gf2.powers_below(2 * rows // max_phase):
                        yield _Swizzle(family, vec, per_phase, max_phase, swap)

    def _is_legal(self, swizzle: _Swizzle, accesses: list[SharedAccess]) -> bool:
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


def _with_layout(view: Value, layout: SharedLayout, version: Version) -> MemDescType:
    old = view.type
    assert isinstance(old, MemDescType)
    encoding = layout.to_attribute(version)
    return MemDescType(
        old.shape, old.element, encoding, old.memory_space, old.mutable, old.alloc_shape
    )
