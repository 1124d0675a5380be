"""Erases layouts, and the ops that only change them."""

from __future__ import annotations

import re

from tritonir.dialects import view_of
from tritonir.dialects.traits import View
from tritonir.ir import (
    Attribute,
    DenseAttr,
    Function,
    FunctionType,
    Module,
    TensorType,
    Type,
    TypeAttr,
)
from tritonir.rewrite import replace
from tritonir.syntax.text.source import AliasDefinition, FileSource


def names_a_layout(term: Type | Attribute) -> bool:
    return re.search(r"#(ttg|ttng|amdg|amdgpu)\.", str(term)) is not None


def erase_layouts(function: Function) -> None:
    for op in function.walk():
        for value in op.defined_values:
            value.set_type(_plain(value.type))
        for name, attribute in op.attributes.items():
            if isinstance(attribute, DenseAttr):
                op.set_attribute(name, DenseAttr(attribute.items, _plain(attribute.type)))
            elif isinstance(attribute, TypeAttr):
                op.set_attribute(name, TypeAttr(_plain(attribute.value)))
        op.remove_attribute("efficient_layout")
        for name in [name for name in op.attributes if _is_back_end_mark(name)]:
            op.remove_attribute(name)
    for op in function.walk():
        if view_of(op) is View.SAME_PLACES:
            replace(op, op.operands[0])


def erase_target(module: Module) -> None:
    """The number of warps stays, as the kernel's tile sizes were chosen for it."""
    for op in module.walk("builtin.module"):
        for name in op.attributes:
            if name.startswith("ttg.") and name not in ("ttg.num-warps", "ttg.num-ctas"):
                op.remove_attribute(name)
    for gap in module.source.gaps if isinstance(module.source, FileSource) else ():
        for index, item in reversed(list(enumerate(gap))):
            if isinstance(item, AliasDefinition) and _is_obsolete(item):
                after = gap[index + 1] if index + 1 < len(gap) else ""
                if isinstance(after, str):
                    gap[index : index + 2] = [after.removeprefix("\n")]
                else:
                    del gap[index]


def _is_obsolete(alias: AliasDefinition) -> bool:
    """A layout, or the tag of a ping-pong schedule's fences."""
    return names_a_layout(alias.value) or str(alias.value).startswith("#llvm.mmra_tag")


def _is_back_end_mark(name: str) -> bool:
    prefixes = ("ttg.", "amd.", "amdg.", "amdgpu.", "rocdl.", "allocation.", "loop.")
    # Hints such as `tt.divisibility_arg2` go by position, and the lift changes what loops carry.
    return (
        name in ("OpIdx", "tt.scheduled_max_stage") or name.startswith(prefixes) or "_arg" in name
    )


def _plain(type_: Type) -> Type:
    if isinstance(type_, FunctionType):
        return FunctionType(tuple(map(_plain, type_.inputs)), tuple(map(_plain, type_.results)))
    return TensorType(type_.shape, type_.element) if isinstance(type_, TensorType) else type_
