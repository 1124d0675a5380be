"""Checks `--describe` against what the installed Triton makes of the same kernels.

    python -m tools.check.describe FOLDER_OR_ARCHIVE... [--every N]

Warps, CTAs and shared memory are compared with Triton's metadata, instruction shapes with the
instructions in its LLVM IR, and reads and writes with what LLVM infers of each argument. Files
whose names give another Triton version are left out. Estimates are counted; any other difference
makes the exit status 1.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import track

from tools.check.conformance import parts_under
from tritonir import CompiledModule, compile_module, describe, parse
from tritonir.analysis.describe.description import Description
from tritonir.runtime.installed import installed_triton

ESTIMATES = ("shared memory, exactly", "shared memory, within 10%")
INSTRUCTIONS = (
    r"(mfma)\.[\w.]*?(\d+)x(\d+)x(\d+)",
    r"(wmma)\.\w+\.(\d+)x(\d+)x(\d+)",
    r"\b(wgmma|mma)\.(?:mma_async\.)?sync\.aligned\.m(\d+)n(\d+)k(\d+)",
)
# What LLVM's attribute on an argument rules out. It often infers nothing.
RULED_OUT = {
    "readonly": ("write", "read-write"),
    "writeonly": ("read", "read-write"),
    "readnone": ("read", "write", "read-write"),
}


def comparisons(found: Description, compiled: CompiledModule) -> Iterator[tuple[str, bool]]:
    metadata, llvm = compiled.metadata, compiled.artifacts["llir"]
    target = metadata["target"]
    yield "target", found.target.removeprefix("cuda:") == str(target["arch"])
    yield "warps", found.num_warps == metadata["num_warps"]
    yield "threads per warp", found.threads_per_warp == target["warp_size"]
    yield "CTAs", found.num_ctas == metadata["num_ctas"]
    error = abs(found.shared_memory_bytes - metadata["shared"])
    yield ESTIMATES[0], error == 0
    yield ESTIMATES[1], error <= metadata["shared"] / 10
    yield "shared buffers fit the allocation", found.shared_buffer_bytes <= metadata["shared"]

    used = {
        (name, tuple(map(int, shape)))
        for pattern in INSTRUCTIONS
        for name, *shape in re.findall(pattern, llvm)
    }
    for dot in found.dots:
        if dot.instruction not in ("fma", "tcgen05.mma"):
            yield "instruction shapes", (dot.instruction, dot.instruction_shape) in used

    signature = re.search(rf"define .*@{re.escape(found.name)}\((.*)", llvm)[1]
    for argument, declared in zip(found.arguments, re.split(r"%[\w.]+, ", signature), strict=False):
        for attribute, ruled_out in RULED_OUT.items():
            if attribute in declared:
                yield "argument accesses", argument.access not in ruled_out


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    options = parser.parse_args()
    version = installed_triton().version
    parts = [part for folder in options.folders for part in parts_under(folder.resolve())]
    parts = [part for part in parts if part.version in (None, version)][:: options.every]
    if not parts:
        parser.error("found no files for the installed Triton")
    agreed, total = Counter(), Counter()
    console = Console(stderr=True)
    for part in track(parts, console=console, disable=not console.is_terminal):
        module = parse(part.text, filename=part.name, version=version)
        for check, agrees in comparisons(describe(module), compile_module(module, until="llir")):
            agreed[check] += agrees
            total[check] += 1
            if not agrees and check not in ESTIMATES:
                print(f"FAILED {check}: {part.name}", flush=True)
    for check, count in total.items():
        print(f"{check}: {agreed[check]} of {count}")
    return any(agreed[check] != count for check, count in total.items() if check not in ESTIMATES)


if __name__ == "__main__":
    sys.exit(main())
