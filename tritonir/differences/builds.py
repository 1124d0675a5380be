"""One side of a pair: a kernel's IR, with its machine code where that is at hand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from tritonir import syntax
from tritonir.analysis.performance.shared_memory import estimate_shared_memory
from tritonir.checks.sources.jobs import Job
from tritonir.checks.sources.machine_code import figures_of, section
from tritonir.differences.meaning import in_newest_spelling
from tritonir.ir import Module
from tritonir.runtime.compiler import compile_module
from tritonir.runtime.stats import amd_stats, cuda_stats
from tritonir.runtime.worker import run_job
from tritonir.targets import Target, target_of

Figures = dict[str, int]
# The options that every Triton takes, and that reach the code after TTGIR.
_OPTIONS = {
    "hip": ("num_warps", "num_stages", "waves_per_eu", "enable_fp_fusion", "allow_flush_denorm"),
    "cuda": ("num_warps", "num_stages", "maxnreg", "enable_fp_fusion"),
}
_SASS_BYTES = 16
_REGISTERS_PER_LANE, _REGISTER_STEP, _MOST_WARPS = 512, 8, 16


@dataclass(frozen=True)
class Build:
    """`module` is the job's IR, or the TTGIR made from that, in the newest spelling.

    `assembly` is AMD's, or NVIDIA's once the `cubin` has been disassembled.
    """

    job: Job
    module: Module
    metadata: Mapping[str, Any]
    has_positions: bool
    figures: Figures = field(default_factory=dict)
    assembly: str | None = None
    cubin: bytes | None = None

    @classmethod
    def of(cls, job: Job) -> Build:
        module = in_newest_spelling(partial(_read, job))
        has_positions = any(op.loc and op.loc.position for op in module.walk())
        return cls(job, module, job.metadata(), has_positions)._with_code(*job.machine_code())

    @cached_property
    def given(self) -> Module:
        return _read(self.job)

    @property
    def has_code(self) -> bool:
        return bool(self.assembly or self.cubin)

    @property
    def code(self) -> object:
        """Equal for two builds that have the same instructions."""
        if self.cubin:
            return section(self.cubin, f".text.{self.module.kernel.name}".encode())
        lines = (self.assembly or "").partition(".amdgpu_metadata")[0].split("\n")
        return [
            line.partition(";")[0].rstrip()
            for line in lines
            if line[1:2].isalpha() and line[0] == "\t"
        ]

    def options(self, target: Target) -> dict[str, Any]:
        given = ((name, self.metadata.get(name)) for name in _OPTIONS[target.backend])
        return {name: value for name, value in given if value is not None}

    def estimated_figures(self) -> Figures:
        if target_of(self.module) is None:
            return {}
        estimate = estimate_shared_memory(self.module.kernel, self.module.functions)
        return {"shared_bytes": estimate.total}

    def compiled(self, target: Target) -> Build:
        """By the installed Triton."""
        made = compile_module(self.given, target, **self.options(target))
        return self.with_compiled(target, made.artifacts, made.metadata["shared"])

    def with_compiled(self, target: Target, made: Mapping[str, Any], shared_bytes: int) -> Build:
        module = self.module
        if target_of(module) != target:
            module = in_newest_spelling(
                partial(syntax.parse, made["ttgir"], filename=module.filename)
            )
        build = replace(self, module=module)
        return build._with_code(made.get("amdgcn"), made.get("cubin"), shared_bytes)

    def disassembled(self) -> Build:
        if self.assembly or not self.cubin:
            return self
        sass, _ = run_job("disassemble", self.cubin, True)
        count = cuda_stats(sass, "", 0).instructions
        return replace(self, assembly=sass, figures=self.figures | {"instructions": count})

    def _with_code(self, assembly: str | None, cubin: bytes | None, shared_bytes: int) -> Build:
        build = replace(self, assembly=assembly, cubin=cubin)
        if assembly:
            stats = amd_stats(assembly, shared_bytes)
            registers, spills, count = stats.registers, stats.spills, stats.instructions
            occupancy = stats.occupancy or 0
        elif cubin:
            registers, spills, _ = figures_of(None, cubin, shared_bytes)
            allotted = -(-max(registers, 1) // _REGISTER_STEP) * _REGISTER_STEP
            occupancy = min(_REGISTERS_PER_LANE // allotted, _MOST_WARPS)
            count = len(section(cubin, f".text.{self.module.kernel.name}".encode())) // _SASS_BYTES
        else:
            return build
        figures = {"registers": registers, "spills": spills, "occupancy": occupancy}
        figures |= {"shared_bytes": shared_bytes, "instructions": count}
        return replace(build, figures=figures)


def _read(job: Job) -> Module:
    """A copy, if the job holds the user's own module."""
    module = job.module()
    assert module is not None
    if module is job.held:
        return syntax.parse(str(module), filename=module.filename, version=module.version)
    return module
