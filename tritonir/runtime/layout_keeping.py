"""Moves a module to another chip with its layouts, where they mean the same there."""

from __future__ import annotations

import functools
from typing import Any

from tritonir.analysis.performance.matrix_instructions import exists_in_mfma_version
from tritonir.ir import DialectAttr, Module, Operation, StringAttr, bit_width
from tritonir.rewrite.substitute import map_children, substitute_in
from tritonir.syntax.text.source import FileSource
from tritonir.targets import Target


def move_with_layouts(module: Module, own: Target, target: Target) -> str | None:
    """Change the module in place, or leave it and say why its layouts cannot stay.

    AMD's families differ in their matrix instructions, and in what a bit pattern means to them:
    gfx950 runs gfx942's instructions for 8-bit floats too, but reads another format.
    """
    if own.backend != target.backend or module.op is None:
        return "they are another vendor's"
    if own.warp_size != target.warp_size:
        return f"they are for warps of {own.warp_size} threads, not {target.warp_size}"
    dots = module.walk("tt.dot", "tt.dot_scaled")
    runs_as_it_is = own.family == target.family or (
        (own.family, target.family) == ("cdna3", "cdna4")
        and all(bit_width(dot.operands[0].type) == 16 for dot in dots)
    )
    if not runs_as_it_is:
        if special := next(filter(_needs_its_family, module.walk()), None):
            return f"{special.name} may not exist there"
        version = target.chip.mfma_version
        if not all(exists_in_mfma_version(dot, version) for dot in dots):
            return "a dot needs other matrix instructions there"
        if dots:
            _set_mfma_version(module, version)
    module.op.set_attribute("ttg.target", StringAttr(target.attribute))
    return None


def _needs_its_family(op: Operation) -> bool:
    """Buffer atomics, copies into shared memory and upcasts exist on some chips only."""
    if op.name in ("amdg.buffer_load", "amdg.buffer_store"):
        return False
    return op.name.startswith("amdg.") or op.name == "ttg.async_copy_global_to_local"


def _set_mfma_version(module: Module, version: int) -> None:
    """The version picks the instruction's encoding. It moves no element."""

    @functools.cache
    def substitute(item: Any) -> Any:
        if isinstance(item, DialectAttr) and item.name == "ttg.amd_mfma":
            return DialectAttr.of(item.name, {**item.params, "version": version})
        return map_children(item, substitute)

    for op in module.walk():
        substitute_in(op, substitute)
    assert isinstance(module.source, FileSource)
    module.source.replace_aliases(substitute)
