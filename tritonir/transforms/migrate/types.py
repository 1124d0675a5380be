"""Types, and the layouts in them, written the way the target version reads them."""

from __future__ import annotations

import dataclasses
from typing import Any

from tritonir.diagnostics import TritonIRError
from tritonir.dialects.encodings import versions_of
from tritonir.ir import (
    Attribute,
    DialectAttr,
    MemDescType,
    OtherType,
    PointerType,
    TensorType,
    Type,
    bit_width,
)
from tritonir.rewrite.substitute import map_children
from tritonir.syntax import parse_type
from tritonir.transforms.migrate.step import Step
from tritonir.transforms.migrate.subviews import without_outer_allocation

_RESPELLED_LAYOUTS = (
    *("ttg.amd_mfma", "ttg.amd_wmma", "ttg.padded_shared"),
    *("ttng.tensor_memory_encoding", "ttng.tensor_memory_scales_encoding"),
)
_RESPELLED_FIELDS = frozenset({"CTAsPerCGA", "CGALayout", "rank"})
_DESCRIPTORS = ("!tt.tensordesc", "!ttng.tensordesc_im2col")
_ADDRESS_SPACES = {0: '"descriptor"', 4: '"constant"'}


class NoCounterpart(Exception):
    """Names the construct, and may give a reason. The caller knows the op to report it on."""


class TypeMigration:
    """A substitution. `mfma_depths` gives K for the MFMA layouts that lack it."""

    def __init__(self, step: Step, mfma_depths: dict[DialectAttr, int]) -> None:
        self._step = step
        self._target = step.target
        self._mfma_depths = mfma_depths
        self._done: dict[Type | Attribute, Any] = {}

    def __call__(self, item: Type | Attribute) -> Any:
        if item not in self._done:
            self._done[item] = self._migrated(item)
        return self._done[item]

    def _migrated(self, item: Type | Attribute) -> Type | Attribute:
        if isinstance(item, MemDescType):
            return self._memdesc(item)
        if isinstance(item, PointerType):
            return self._pointer(item)
        if isinstance(item, DialectAttr):
            return self._attribute(item, holder=None)
        if isinstance(item, OtherType) and item.name in _DESCRIPTORS:
            return self._descriptor(map_children(item, self))
        if isinstance(item, TensorType) and item.encoding:
            item = TensorType(item.shape, item.scalar, _with_rank(item.encoding, len(item.shape)))
        return map_children(item, self)

    def _memdesc(self, type_: MemDescType) -> MemDescType:
        encoding = type_.encoding
        if isinstance(encoding, DialectAttr):
            # An alias can stand for only one spelling: that of its first use.
            original, encoding = encoding, self._attribute(encoding, type_)
            self._done.setdefault(original, encoding)
        # 3.3 prints an allocation's shape, but never reads one.
        allocation = None if self._step.falls_below((3, 4)) else type_.alloc_shape
        rest = type_.memory_space, type_.mutable, allocation
        migrated = MemDescType(type_.shape, self(type_.element), encoding, *rest)
        return without_outer_allocation(migrated) if self._target >= (3, 6) else migrated

    def _pointer(self, pointer: PointerType) -> PointerType:
        if self._target >= (3, 8) and isinstance(pointer.pointee, TensorType):
            raise NoCounterpart("with a block pointer")
        space = pointer.address_space
        if self._target < (3, 9) and space == _ADDRESS_SPACES[4]:
            space = 1  # As these Tritons write `tl.const`. Their buffer ops take no other.
        elif self._target < (3, 9):
            space = next((n for n, name in _ADDRESS_SPACES.items() if name == space), space)
        elif isinstance(space, int) and space != 1:
            if space not in _ADDRESS_SPACES:
                raise NoCounterpart(f"with a pointer into address space {space}")
            space = _ADDRESS_SPACES[space]
        return PointerType(self(pointer.pointee), space)

    def _descriptor(self, descriptor: OtherType) -> Type:
        """Up to 3.7 the shape, element and layout stood inside `tensor<...>`."""
        if self._target < (3, 7) and descriptor.name != "!tt.tensordesc":
            raise NoCounterpart(f"with {descriptor.name}")
        wraps_tensor = any(isinstance(part, TensorType) for part in descriptor.parts)
        if wraps_tensor == (self._target < (3, 8)):
            return descriptor
        inside = str(descriptor).partition("<")[2][:-1].strip()
        inside = inside.removeprefix("tensor<")[:-1] if wraps_tensor else f"tensor<{inside}>"
        return parse_type(f"{descriptor.name}<{inside}>")

    def _attribute(self, attribute: DialectAttr, holder: MemDescType | None) -> DialectAttr:
        if self._target < (3, 6) and _is_transposed_wmma_1(attribute):
            raise NoCounterpart("with a transposed #ttg.amd_wmma of version 1")
        if attribute.name == "ttg.nvidia_mma" and attribute.params.get("versionMajor") == 1:
            if self._target >= (3, 9):
                raise NoCounterpart("with version 1 of #ttg.nvidia_mma")
        elif attribute.name in _RESPELLED_LAYOUTS or _has_respelled_field(attribute):
            try:
                return self._layout(attribute, holder)
            except TritonIRError as error:
                raise NoCounterpart(f"with #{attribute.name}", error.diagnostic.message) from error
        elif self._target not in versions_of(attribute) or (
            attribute.name == "ttng.cache_policy" and self._target < (3, 9)
        ):
            raise NoCounterpart(f"with #{attribute.name}")
        return map_children(attribute, self)

    def _layout(self, attribute: DialectAttr, holder: MemDescType | None) -> DialectAttr:
        from tritonir.layouts import AmdMfma, NvmmaShared, PaddedShared
        from tritonir.layouts.registry import laid_out_shape, read_layout

        layout = read_layout(attribute, bit_width(holder) if holder else None)
        if isinstance(layout, AmdMfma) and attribute in self._mfma_depths:
            shape = (*layout.instr_shape[:2], self._mfma_depths[attribute])
            layout = dataclasses.replace(layout, instr_shape=shape)
        if isinstance(layout, PaddedShared) and holder and not (layout.shape or layout.offset):
            layout = dataclasses.replace(layout, shape=laid_out_shape(holder, layout))
        if isinstance(layout, NvmmaShared) and layout.rank == 1 and self._target >= (3, 7):
            # With one axis the flag places nothing differently, but later TMA copies refuse it.
            layout = dataclasses.replace(layout, transposed=False)
        written = layout.to_attribute(self._target)
        return attribute if written.params == attribute.params else written


def _with_rank(layout: Any, rank: int) -> Any:
    """A WMMA layout of one warp may have no basis, and then only its tensor shows the rank."""
    if not isinstance(layout, DialectAttr):
        return layout
    if layout.name in ("ttg.slice", "ttg.dot_op"):
        rank += layout.name == "ttg.slice"
        return map_children(layout, lambda parent: _with_rank(parent, rank))
    if layout.name == "ttg.amd_wmma" and rank == 3 and layout.params.get("ctaLayout") == {}:
        return DialectAttr.of(layout.name, {**layout.params, "rank": rank})
    return layout


def _is_transposed_wmma_1(attribute: DialectAttr) -> bool:
    params = attribute.params if attribute.name == "ttg.amd_wmma" else {}
    return params.get("version") == 1 and bool(params.get("isTranspose"))


def _has_respelled_field(attribute: DialectAttr) -> bool:
    text = "".join(part for part in attribute.parts if isinstance(part, str))
    return attribute.name.startswith("ttg.") and any(field in text for field in _RESPELLED_FIELDS)
