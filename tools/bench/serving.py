"""Compare --buffer-ops with stock Triton on the serving kernels, compiled for gfx942.

    python -m tools.bench.serving SERVING

SERVING is the folder with their manifest.json. Both builds run on the emulator, and ours must leave
the interpreter's memory. Set TRITONIR_CACHE to a folder to make reruns cheap. The exit status is 1
if ours is wrong, or its condition fails on a kernel's launch.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import tritonir
from tritonir.interpreter import Launch, RunOptions, Tolerance, sample_programs
from tritonir.interpreter.behaviours import Behaviours
from tritonir.interpreter.checks import condition_failures
from tritonir.interpreter.tolerances import rounding_floor
from tritonir.interpreter.verdicts import judge
from tritonir.ir import Module
from tritonir.runtime import Stats, compile_module
from tritonir.runtime.devices import run
from tritonir.runtime.emulate import run_compiled
from tritonir.runtime.weighing import TritonScales


class Build(NamedTuple):
    converted: int
    stats: Stats
    executed: int
    problem: str | None


def measure(module: Module, converted: int, original: Module, launch: Launch, sample: int) -> Build:
    """With `module` as the original, its memory is not checked."""
    options = RunOptions(sample_programs(launch.grid, sample))
    compiled = compile_module(module, until="amdgcn")
    result = run_compiled(compiled, launch, options)
    problem = next(map(str, condition_failures(module.kernel, launch)), None)
    if module is not original and not problem:
        expected = run(original, launch, sample=sample)
        both = (
            Behaviours(original, launch, options.programs, expected),
            Behaviours(module, launch, options.programs),
        )
        tolerance = Tolerance(floor=rounding_floor(original))
        verdict = judge(expected.memory, result.memory, both, tolerance)
        problem = str(verdict.difference) if verdict.difference else verdict.vacuous
    return Build(converted, compiled.stats, result.counts.instructions, problem)


def builds_of(folder: Path, entry: dict, arguments: argparse.Namespace) -> tuple[Build, Build]:
    original, module, stock = (
        tritonir.load(folder / entry[key]) for key in ("file", "file", "stock_file")
    )
    launch = Launch.load(folder / entry["launch"]).bind(original.kernel)
    context = tritonir.PassContext(
        launch=launch if arguments.for_launch else None, scales=TritonScales()
    )
    tritonir.run_passes(module, arguments.pipeline, context)
    left = sum(r.status == "left" for r in context.remarks if r.pass_name == "buffer-ops")
    return (
        measure(stock, entry["upstream_converted"], stock, launch, arguments.sample),
        measure(module, entry["ops_total"] - left, original, launch, arguments.sample),
    )


def setbacks(stock: Build, ours: Build) -> list[str]:
    found = {
        "conversions": ours.converted < stock.converted,
        "spills": ours.stats.spills > stock.stats.spills,
        "vector spills": ours.stats.vector_spills > stock.stats.vector_spills,
        "occupancy": ours.stats.occupancy < stock.stats.occupancy,
    }
    return [name for name, is_worse in found.items() if is_worse]


def row(name: str, stock: Build, ours: Build) -> str:
    pairs = [
        (b.converted, b.stats.instructions, b.stats.registers, b.stats.spills, b.stats.occupancy)
        for b in (stock, ours)
    ]
    cells = [f"{before} to {after}" for before, after in zip(*pairs, strict=True)]
    notes = ", ".join(filter(None, [*setbacks(stock, ours), ours.problem]))
    return f"| {name} | {' | '.join(cells)} | {ours.executed / stock.executed:.3f} | {notes} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("serving", type=Path)
    parser.add_argument("--mode", choices=("mixed", "small"), default="mixed")
    parser.add_argument("--pipeline", default="buffer-ops{guard=launch atomics=true}")
    parser.add_argument("--for-launch", action="store_true", help="show the passes the launch")
    parser.add_argument("--only", default="", metavar="REGEX", help="on the kernels' names")
    parser.add_argument("--sample", type=int, default=2, help="programs of each grid to run")
    arguments = parser.parse_args()
    entries = [
        entry
        for entry in json.loads((arguments.serving / "manifest.json").read_text())
        if entry["mode"] == arguments.mode and re.search(arguments.only, entry["kernel"])
    ]
    if not entries:
        parser.error("the manifest has no such kernel")
    print("| stock to ours | accesses | compiled | registers | spills | waves | executed | worse |")
    print("|---" * 8 + "|")
    results = []
    for entry in entries:
        results.append(builds_of(arguments.serving, entry, arguments))
        print(row(entry["kernel"], *results[-1]), flush=True)
    stock, ours = (sum(build.converted for build in each) for each in zip(*results, strict=True))
    ratio = geometric_mean(after.executed / before.executed for before, after in results)
    print(
        f"\nconverted or scalar: {ours} of {sum(e['ops_total'] for e in entries)} (stock: {stock})"
    )
    print(f"worse than stock: {sum(bool(setbacks(*pair)) for pair in results)} of {len(results)}")
    print(f"instructions executed, to stock's, geometric mean: {ratio:.3f}")
    return int(any(after.problem for _, after in results))


if __name__ == "__main__":
    sys.exit(main())
