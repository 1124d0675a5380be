"""Triton's AMD `ttgir` stage, cut in two at the place where it makes buffer ops.

The first half leaves pointer loads and stores, and every `tl.assume`. The second half is what
Triton does from there on.
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Any

from triton import knobs
from triton._C.libtriton import amd, ir, passes
from triton.backends.compiler import BaseBackend

Stage = Callable[[Any, dict[str, Any]], Any]


class Overlay:
    """An object seen with a few attributes replaced."""

    def __init__(self, base: object, **replaced: object) -> None:
        self.__dict__.update(replaced, _base=base)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._base, name)


def plain_ttgir_stage(stage: Any, options: Any) -> Stage:
    """The back end's `make_ttgir`, less its buffer ops and the folding that erases assumes.

    The stage runs over a private copy of its globals: setting Triton's knobs instead would
    reach other threads' compilations, and stop the JIT from marking `tt.pointer_range`.
    """
    without_folding = Overlay(amd.passes.ttgpuir, add_fold_true_cmpi=lambda manager: None)
    namespace = {
        **stage.__globals__,
        "knobs": Overlay(knobs, amd=Overlay(knobs.amd, use_buffer_ops=False)),
        "amd": Overlay(amd, passes=Overlay(amd.passes, ttgpuir=without_folding)),
    }
    copy = FunctionType(stage.__code__, namespace, None, stage.__defaults__, stage.__closure__)
    return lambda module, metadata: copy(module, metadata, options)


def finish_ttgir(module: Any, arch: str, *, convert: bool) -> Any:
    """Run the rest of the stage: Triton's buffer ops if `convert`, then its clean-up."""
    amd_passes = amd.passes.ttgpuir
    manager = ir.pass_manager(module.context)
    manager.enable_debug()
    if convert:
        amd_passes.add_canonicalize_pointers(manager)
        passes.common.add_canonicalizer(manager)
        amd_passes.add_convert_to_buffer_ops(
            manager,
            arch,
            knobs.amd.use_buffer_atomics,
            knobs.amd.buffer_ops_analyze_small_tensor_range,
        )
        if hasattr(amd_passes, "add_optimize_buffer_op_ptr"):  # from 3.8
            amd_passes.add_optimize_buffer_op_ptr(manager)
    amd_passes.add_fold_true_cmpi(manager)
    if hasattr(amd_passes, "add_prepare_if_combining"):  # from 3.7
        amd_passes.add_prepare_if_combining(manager)
    passes.common.add_canonicalizer(manager)
    passes.common.add_cse(manager)
    passes.common.add_symbol_dce(manager)
    manager.run(module, "finish_ttgir")
    return module


def specialize_tensor(tensor: Any, **options: Any) -> str:
    """The JIT's marks for a tensor, with `tt.pointer_range` whatever AMDGCN_USE_BUFFER_OPS says."""
    marks: str = BaseBackend.get_tensor_specialization(tensor, **options)
    return marks + "S" if is_within_2gb(tensor) else marks


def is_within_2gb(tensor: Any) -> bool:
    """Triton's own test, which in 3.6 cannot run without torch."""
    if hasattr(tensor, "ptr_range"):
        return bool(tensor.ptr_range() < 2**31)
    return hasattr(tensor, "untyped_storage") and tensor.untyped_storage().size() < 2**31
