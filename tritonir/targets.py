"""The GPU architectures that a module can be written for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tritonir.ir import Module, Operation

__all__ = ["Target", "parse_target", "target_of"]

_KIB = 1024
# What one workgroup may allocate, by AMD's family or NVIDIA's chip, with the opt-in above 48 KiB.
_SHARED_MEMORY_KIB = {
    "cdna4": 160,
    "gfx1250": 320,
    "cuda:70": 96,
    "cuda:72": 96,
    "cuda:75": 64,
    "cuda:80": 163,
    "cuda:86": 99,
    "cuda:87": 163,
    "cuda:88": 99,
    "cuda:89": 99,
    "cuda:90": 227,
    "cuda:100": 227,
    "cuda:101": 227,
    "cuda:103": 227,
    "cuda:107": 327,  # In the oversized mode, which Triton's launcher turns on.
    "cuda:110": 227,
    "cuda:120": 99,
    "cuda:121": 99,
}
# By the start of the name; the first that fits counts. These are Triton's families.
_AMD_FAMILIES = {
    "gfx908": "cdna1",
    "gfx90a": "cdna2",
    "gfx94": "cdna3",
    "gfx950": "cdna4",
    "gfx101": "rdna1",
    "gfx103": "rdna2",
    "gfx117": "rdna4m",
    "gfx11": "rdna3",
    "gfx120": "rdna4",
    "gfx125": "gfx1250",
}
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
    def family(self) -> str:
        """One of "nvidia", "cdna1" to "cdna4", "rdna1" to "rdna4", else the architecture.

        gfx117x is "rdna4m", and every gfx125x is "gfx1250".
        """
        if self.backend == "cuda":
            return "nvidia"
        fitting = (name for start, name in _AMD_FAMILIES.items() if self.arch.startswith(start))
        return next(fitting, self.arch)

    @property
    def warp_size(self) -> int:
        """Triton's choice: 64 lanes up to gfx9, else 32."""
        return 64 if self.backend == "hip" and len(self.arch) <= len("gfx942") else 32

    @property
    def cache_line_bytes(self) -> int:
        """The line size of the first-level cache for global memory."""
        return 64 if self.warp_size == 64 and self.family not in ("cdna3", "cdna4") else 128

    @property
    def shared_memory_bytes(self) -> int:
        """The most one workgroup may use; the vendor's lower bound on an unlisted chip."""
        key, least = (self.family, 64) if self.backend == "hip" else (self.name, 48)
        return _SHARED_MEMORY_KIB.get(key, least) * _KIB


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
