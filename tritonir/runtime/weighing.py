"""Tells a pass what a module costs in registers, by compiling it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tritonir.diagnostics import TritonIRError
from tritonir.ir import Module
from tritonir.runtime.compiler import CompiledModule, compile_module, with_triton_buffer_ops
from tritonir.runtime.installed import require_triton
from tritonir.transforms.framework.base import Weight

# On one SIMD, by the size of a wave.
_MOST_WAVES = {64: 8, 32: 16}
_SIMDS = 4


@dataclass(frozen=True)
class TritonScales:
    """For `PassContext.scales`. In the JIT, `options` are those of the compilation, and
    Triton's clean-up follows the passes.
    """

    options: Mapping[str, Any] | None = None

    def __call__(self, module: Module, *, with_stock_pass: bool) -> Weight | None:
        try:
            # What one Triton's LLVM makes of a kernel says little of another's.
            if require_triton("weighing registers").version != module.version:
                return None
            if with_stock_pass or self.options is not None:
                module = with_triton_buffer_ops(module, convert=with_stock_pass)
            compiled = compile_module(module, until="amdgcn", **self.options or {})
        except TritonIRError:
            return None
        stats = compiled.stats
        occupancy, waves = stats.occupancy or 0, waves_per_simd(compiled)
        is_lightest = not stats.spills and waves >= _MOST_WAVES[compiled.target.warp_size]
        spills = stats.vector_spills, stats.scalar_spills
        return Weight(occupancy, waves, *spills, is_lightest)


def waves_per_simd(compiled: CompiledModule) -> float:
    """LLVM's occupancy counts registers only. A CDNA compute unit runs whole workgroups."""
    stats, chip, warps = compiled.stats, compiled.target.chip, compiled.metadata["num_warps"]
    if not chip.mfma_version:
        return stats.occupancy or 0
    groups = (stats.occupancy or 0) * _SIMDS // warps
    if stats.shared_bytes:
        groups = min(groups, chip.shared_kib * 1024 // stats.shared_bytes)
    return float(groups * warps / _SIMDS)
