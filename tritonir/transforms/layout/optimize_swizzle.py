"""--optimize-swizzle: give each shared buffer the swizzle that costs its accesses least."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from tritonir.analysis.performance.bank_conflicts import (
    AccessModel,
    shared_layout,
)
from tritonir.analysis.performance.buffers import SharedBuffer, shared_buffers
from tritonir.analysis.performance.swizzles import SwizzleSearch, dictating_op
from tritonir.ir import Attribute, MemDescType, Module, Value, Version
from tritonir.layouts import LayoutError, SharedLayout
from tritonir.layouts.gluon import as_gluon
from tritonir.syntax.text.source import FileSource
from tritonir.targets import target_of
from tritonir.transforms.framework.base import Pass, PassContext, Remark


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
        if fixer := dictating_op(buffer, model):
            message = f"'{fixer.name}' on line {fixer.line} depends on this layout"
            return self.remark(op, "left", message, reason="dictated")
        try:
            search = SwizzleSearch(buffer, model, version)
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
        python = as_gluon(shared_layout(op.result))
        fix = python and f"in Gluon, allocate it with `{python}`"
        return self.remark(op, "converted", message, reason="swizzled", fix=fix)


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


def _with_layout(view: Value, layout: SharedLayout, version: Version) -> MemDescType:
    old = view.type
    assert isinstance(old, MemDescType)
    encoding = layout.to_attribute(version)
    return MemDescType(
        old.shape, old.element, encoding, old.memory_space, old.mutable, old.alloc_shape
    )
