"""The GPU architectures that a module can be written for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from tritonir.ir import Module, Operation
from tritonir.targets.chips import Chip, chip_of

__all__ = ["Target", "parse_target", "target_of"]

# Feature suffixes, as in gfx942:sramecc+:xnack- and sm_90a, name the same architecture, but Triton
# compiles for gfx1250-strict as a chip of its own.
_AMD_NAME = r"(?:hip:)?(gfx[0-9]{1,2}[0-9a-f]{2}|gfx1250-strict)(?::[a-z]+[+-])*"
_NVIDIA_NAME = r"(?:cuda:|(?:cuda:)?sm_?)([1-9][0-9]{1,2})[af]?"


@dataclass(frozen=True)
class Target:
    """An architecture. `arch` is "gfx942" on AMD and the compute capability, "90", on NVIDIA."""

    backend: Literal["hip", "cuda"]
    arch: str

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        """As on the command line: "gfx942" or "cuda:90"."""
        return self.arch if self.backend == "hip" else self.attribute

    @property
    def attribute(self) -> str:
        """As in a module's `ttg.target`: "hip:gfx942" or "cuda:90"."""
        return f"{self.backend}:{self.arch}"

    @property
    def capability(self) -> int | None:
        """NVIDIA's compute capability times ten; None on AMD."""
        return int(self.arch) if self.backend == "cuda" else None

    @property
    def chip(self) -> Chip:
        return chip_of(self.arch)

    @property
    def family(self) -> str:
        """One of "nvidia", "cdna1" to "cdna4", "rdna1" to "rdna4", else the architecture.

        gfx117x is "rdna4m", and every gfx125x is "gfx1250".
        """
        return self.chip.family

    @property
    def warp_size(self) -> int:
        """Triton's choice: 64 lanes up to gfx9, else 32."""
        return 64 if self.backend == "hip" and len(self.arch) <= len("gfx942") else 32

    @property
    def cache_line_bytes(self) -> int:
        """The line size of the first-level cache for global memory."""
        return self.chip.cache_line_bytes

    @property
    def shared_memory_bytes(self) -> int:
        """The most one workgroup may use; the vendor's lower bound on an unlisted chip."""
        return self.chip.shared_kib * 1024


def parse_target(text: str) -> Target:
    """Read "gfx942", "hip:gfx942", "cuda:90" or "sm_90". Raises ValueError on anything else."""
    spelling = text.strip().lower()
    if amd := re.fullmatch(_AMD_NAME, spelling):
        return Target("hip", amd[1])
    if nvidia := re.fullmatch(_NVIDIA_NAME, spelling):
        return Target("cuda", nvidia[1])
    if spelling.endswith("-generic"):
        raise ValueError(f"unknown target {text!r}: Triton compiles for one chip, such as gfx942")
    raise ValueError(f"unknown target {text!r}: write it like gfx942, cuda:90 or sm_90")


def target_of(module: Module | Operation) -> Target | None:
    """The target in the module's `ttg.target`; None if it names none that can be read."""
    text = module.attr("ttg.target")
    try:
        return parse_target(text) if isinstance(text, str) else None
    except ValueError:
        return None
