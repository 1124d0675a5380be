"""Figures read off a kernel's machine code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

_AMD_INSTRUCTION = re.compile(r"^\t([a-z]\w*)", re.MULTILINE)
_SASS_INSTRUCTION = re.compile(r"^\s+/\*[0-9a-f]+\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)", re.MULTILINE)
_SASS_CONDITIONAL_BRANCH = re.compile(r"@!?U?P\d\s+BRA\b|\bBRA\S*\s+!?U?P\d")


@dataclass(frozen=True)
class Stats:
    """Static figures of one compiled kernel: each instruction counts once, however often it runs.

    `registers` are the vector registers of a thread, `spills` the registers that did not fit,
    and `occupancy` the waves per SIMD that the registers allow. `scalar_spills` of the spills are
    scalar registers, which go to lanes of a vector register; the `vector_spills` go to memory.
    `scalar_registers` and `occupancy` are None on NVIDIA.
    """

    registers: int
    scalar_registers: int | None
    spills: int
    shared_bytes: int
    occupancy: int | None
    instructions: int
    branches: int
    opcodes: Mapping[str, int]
    scalar_spills: int = 0

    @property
    def vector_spills(self) -> int:
        return self.spills - self.scalar_spills


def amd_stats(assembly: str, shared_bytes: int) -> Stats:
    """Read LLVM's assembly, which ends in the code object's metadata."""

    def field(name: str) -> int:
        return _number(rf"{re.escape(name)}:\s+(\d+)", assembly)

    code, _, _ = assembly.partition(".amdgpu_metadata")
    opcodes = Counter(_AMD_INSTRUCTION.findall(code))
    return Stats(
        registers=field(".vgpr_count"),
        scalar_registers=field(".sgpr_count"),
        spills=field(".vgpr_spill_count") + field(".sgpr_spill_count"),
        shared_bytes=shared_bytes,
        occupancy=field("; Occupancy") or None,
        instructions=opcodes.total(),
        branches=sum(n for name, n in opcodes.items() if name.startswith("s_cbranch")),
        opcodes=opcodes,
        scalar_spills=field(".sgpr_spill_count"),
    )


def cuda_stats(sass: str, ptxas_report: str, shared_bytes: int) -> Stats:
    opcodes = Counter(_SASS_INSTRUCTION.findall(sass))
    del opcodes["NOP"]  # padding after the last instruction
    return Stats(
        registers=_number(r"Used (\d+) registers", ptxas_report),
        scalar_registers=None,
        spills=_number(r"(\d+) bytes spill stores", ptxas_report) // 4,
        shared_bytes=shared_bytes,
        occupancy=None,
        instructions=opcodes.total(),
        branches=len(_SASS_CONDITIONAL_BRANCH.findall(sass)),
        opcodes=opcodes,
    )


def _number(pattern: str, text: str) -> int:
    return max(map(int, re.findall(pattern, text)), default=0)
