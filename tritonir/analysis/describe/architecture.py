"""The oldest architecture that has everything a kernel uses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tritonir.ir import DialectAttr, Module, Operation
from tritonir.targets import Target

_NVIDIA_OPS = {
    "ttg.async_copy_global_to_local": 80,
    "ttng.init_barrier": 80,
    "ttng.warp_group_dot": 90,
    "ttng.barrier_expect": 90,
    "ttng.fence_async_shared": 90,
    "ttng.tensormap_": 90,
    "ttng.cluster_": 90,
    "ttng.async_tma_": 90,
    "ttg.warp_specialize": 90,
    "ttng.async_tma_gather": 100,
    "ttng.async_tma_scatter": 100,
    "ttng.tc_gen5_": 100,
    "ttng.tmem_": 100,
    "ttng.clc_": 100,
}
_MFMA = {1: "gfx908", 2: "gfx90a", 3: "gfx942", 4: "gfx950"}
_WMMA = {1: "gfx1100", 2: "gfx1200", 3: "gfx1250"}
_DIRECT_COPIES = ("ttg.async_copy_global_to_local", "amdg.buffer_load_to_local")


class Requirement(NamedTuple):
    target: Target
    reason: str


def least_architecture(module: Module, target: Target) -> Requirement:
    """Within the vendor and warp size of `target`, since the layouts fix those."""
    if target.backend == "cuda":
        needs = [("70", "Triton's oldest")]
        if module.attr("ttg.num-ctas", 1) > 1:
            needs.append(("90", "clusters of CTAs"))
        needs += [need for op in module.walk() for need in _nvidia_needs(op)]
    else:
        size = module.attr("ttg.threads-per-warp", target.warp_size)
        needs = [("gfx908" if size == 64 else "gfx1030", f"warps of {size} threads")]
        needs += [need for op in module.walk() for need in _amd_needs(op, size)]
    # Both vendors' names sort by age when read as hexadecimal numbers.
    arch, reason = max(needs, key=lambda need: int(need[0].removeprefix("gfx"), 16))
    return Requirement(Target(target.backend, arch), reason)


def _nvidia_needs(op: Operation) -> Iterator[tuple[str, str]]:
    for prefix, capability in _NVIDIA_OPS.items():
        if op.name.startswith(prefix):
            yield str(capability), op.name
    if layout := _dot_layout(op, "ttg.nvidia_mma"):
        element = str(op.operands[0].type.scalar)
        if op.name == "tt.dot_scaled":
            yield "120", "block-scaled mma"
        elif element.startswith("f8"):
            yield "89", f"mma on {element}"
        elif layout.params.get("versionMajor") == 2:
            yield "75" if layout.params.get("versionMinor") == 1 else "80", "mma version 2"
    elif op.name == "tt.fp_to_fp" and "f8E4M3FN" in _element_types(op):
        yield "89", "conversion of f8E4M3FN"


def _amd_needs(op: Operation, warp_size: int) -> Iterator[tuple[str, str]]:
    for name, architectures in (("mfma", _MFMA), ("wmma", _WMMA)):
        layout = _dot_layout(op, f"ttg.amd_{name}")
        if layout and (version := layout.params.get("version", layout.params.get("versionMajor"))):
            yield (
                architectures.get(version, max(architectures.values())),
                f"{name} version {version}",
            )
    if op.name in _DIRECT_COPIES:
        yield "gfx942" if warp_size == 64 else "gfx1250", op.name
    elif "tdm_" in op.name:
        yield "gfx1250", op.name


def _dot_layout(op: Operation, kind: str) -> DialectAttr | None:
    layout = op.result.type.encoding if op.name in ("tt.dot", "tt.dot_scaled") else None
    return layout if isinstance(layout, DialectAttr) and layout.name == kind else None


def _element_types(op: Operation) -> set[str]:
    return {str(value.type.scalar) for value in (*op.operands, *op.results)}
