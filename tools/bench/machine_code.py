"""Compare gfx942 machine code: no buffer ops, Triton's own passes, and ours.

    python -m tools.bench.machine_code CORPUS

It compiles the corpus's main set, with no GPU. Set TRITONIR_CACHE to a folder to make reruns
cheap. The exit status is 1 if an access loses vector width.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import track

from tools.support.corpus_launches import kernel_name, main_set
from tools.support.pool import all_results
from tritonir import syntax
from tritonir.runtime import CompiledModule, compile_module
from tritonir.runtime.compiler import with_triton_buffer_ops
from tritonir.runtime.weighing import TritonScales, waves_per_simd
from tritonir.transforms.framework.base import PassContext
from tritonir.transforms.framework.manager import run_passes

MODES = ("large", "small")
PIPELINE = "buffer-ops{guard=launch atomics=true}"
SPILLS = ("spills", "vector spills")
BUILDS = ("none", "triton", "ours")
MEMORY_INSTRUCTION = re.compile(r"\t(?:global|buffer|flat)_(load|store|atomic)_(\w+)")
SOURCE_POSITION = re.compile(r"\t\.loc\t.*; (\S+:\d+:\d+)")


@dataclass(frozen=True)
class Build:
    figures: dict[str, float]
    widths: dict[str, Counter[int]]
    """For each access, by its Python position, how many instructions move how many bytes."""


def bytes_moved(suffix: str) -> int:
    if vector := re.search(r"x([234])$", suffix):
        return 4 * int(vector[1])
    if "f64" in suffix:
        return 8
    return 1 if "byte" in suffix else 2 if "short" in suffix else 4


def access_widths(assembly: str) -> dict[str, Counter[int]]:
    widths, position = defaultdict(Counter), ""
    for line in assembly.splitlines():
        if placed := SOURCE_POSITION.match(line):
            position = placed[1].rpartition("/")[2]
        elif (access := MEMORY_INSTRUCTION.match(line)) and not position.endswith(":0:0"):
            widths[f"{access[1]} at {position}"][bytes_moved(access[2])] += 1
    return dict(widths)


def mean_width(widths: Counter[int]) -> float:
    return sum(width * count for width, count in widths.items()) / widths.total()


def figures_of(compiled: CompiledModule) -> dict[str, float]:
    stats = compiled.stats
    return {
        "instructions": stats.instructions,
        "branches": stats.branches,
        "registers": stats.registers,
        "spills": stats.spills,
        "vector spills": stats.vector_spills,
        "occupancy": waves_per_simd(compiled),
        "buffer ops": sum(".buffer_" in op.name for op in compiled.module.walk()),
    }


def builds_of(file: Path, pipeline: str) -> dict[str, Build]:
    ours = syntax.load(str(file))
    run_passes(ours, pipeline, PassContext(scales=TritonScales()))
    plain = syntax.load(str(file))
    modules = {"none": plain, "triton": with_triton_buffer_ops(plain), "ours": ours}
    compiled = {name: compile_module(module, until="amdgcn") for name, module in modules.items()}
    return {
        name: Build(figures_of(result), access_widths(result.artifacts["amdgcn"]))
        for name, result in compiled.items()
    }


def narrowed_accesses(builds: dict[str, Build], peer: str) -> list[str]:
    found = []
    for access, ours in builds["ours"].widths.items():
        theirs = builds[peer].widths.get(access)
        if theirs and mean_width(ours) < mean_width(theirs) and ours.total() > theirs.total():
            found.append(f"{access}: {spelled(theirs)} -> {spelled(ours)}")
    return found


def spelled(widths: Counter[int]) -> str:
    return " + ".join(f"{count} x {width} B" for width, count in sorted(widths.items()))


def print_totals(results: dict[str, dict[str, Build]]) -> None:
    print("| | none | Triton's | ours | ours / Triton's |\n|---|---|---|---|---|")
    for figure in ("instructions", "branches", "registers", *SPILLS, "buffer ops"):
        none, triton, ours = (
            sum(builds[name].figures[figure] for builds in results.values()) for name in BUILDS
        )
        ratio = f"{ours / triton:.3f}" if triton else "-"
        print(f"| {figure} | {none} | {triton} | {ours} | {ratio} |")


def print_changes(results: dict[str, dict[str, Build]], figure: str, worse: int, top: int) -> None:
    """The kernels whose figure moves in the direction `worse` from Triton's to ours."""
    rows = {
        kernel: [builds[name].figures[figure] for name in BUILDS]
        for kernel, builds in results.items()
    }
    changes = {kernel: (row[2] - row[1]) * worse for kernel, row in rows.items()}
    lost = sorted((kernel for kernel in rows if changes[kernel] > 0), key=changes.get, reverse=True)
    better = sum(change < 0 for change in changes.values())
    print(f"\n{figure}: {len(lost)} kernels worse, {better} better (none, Triton's, ours)")
    for kernel in lost[:top]:
        print(f"  {kernel}: {', '.join(map(str, rows[kernel]))}")


def print_narrowed(results: dict[str, dict[str, Build]], peer: str) -> int:
    lines = [
        f"  {kernel}: {access}"
        for kernel, builds in results.items()
        for access in narrowed_accesses(builds, peer)
    ]
    compared = sum(len(b["ours"].widths.keys() & b[peer].widths.keys()) for b in results.values())
    print(
        f"\nnarrower than in build '{peer}': {len(lines)} of {compared} accesses", *lines, sep="\n"
    )
    return len(lines)


def chosen_files(corpus: Path, mode: str, pattern: str) -> dict[str, Path]:
    files = {f"{file.parent.name}/{kernel_name(file)}": file for file in main_set(corpus, mode)}
    chosen = {name: file for name, file in files.items() if re.search(pattern, name)}
    if not chosen:
        sys.exit(f"{corpus} has no such file of the main set")
    return chosen


def measure(files: dict[str, Path], pipeline: str, jobs: int) -> dict[str, dict[str, Build]]:
    pending = all_results(partial(builds_of, pipeline=pipeline), files.values(), jobs)
    shown = track(pending, "compiling", len(files), console=Console(stderr=True), transient=True)
    return dict(zip(files, shown, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the unpacked corpus")
    parser.add_argument("--mode", choices=MODES, action="append", help="default: both")
    parser.add_argument("--pipeline", default=PIPELINE, help="our passes")
    parser.add_argument("--only", default="", metavar="REGEX", help="on the kernels' names")
    parser.add_argument("--top", type=int, default=10, help="kernels listed for instructions")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    narrowed = 0
    for mode in arguments.mode or MODES:
        pipeline = arguments.pipeline
        results = measure(
            chosen_files(arguments.corpus, mode, arguments.only), pipeline, arguments.jobs
        )
        print(f"\n## {mode}, {len(results)} kernels, {pipeline}\n")
        print_totals(results)
        print_changes(results, "instructions", 1, arguments.top)
        for spills in SPILLS:
            print_changes(results, spills, 1, len(results))
        print_changes(results, "occupancy", -1, len(results))
        narrowed += print_narrowed(results, "none")
        print_narrowed(results, "triton")
    return int(narrowed > 0)


if __name__ == "__main__":
    sys.exit(main())
