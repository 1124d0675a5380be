"""Compare the gfx942 emulator with the interpreter, before and after buffer-op conversion.

Give IR files or folders. A file counts if it is for gfx942 and has a launch file beside it.
Set TRITONIR_CACHE to a folder to make reruns cheap. The exit status is 1 if any build but
Triton's own conversion fails to agree.
"""

import argparse
import json
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from tools.support.corpus_launches import MAIN_SET, corpus_launch
from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.emulator import Counts
from tritonir.interpreter import Launch, RunOptions, Tolerance, sample_programs
from tritonir.interpreter.behaviours import Behaviours
from tritonir.interpreter.checks import condition_failures
from tritonir.interpreter.tolerances import rounding_floor
from tritonir.interpreter.verdicts import judge
from tritonir.runtime import compile_module
from tritonir.runtime.compiler import with_triton_buffer_ops
from tritonir.runtime.devices import run
from tritonir.runtime.emulate import run_compiled
from tritonir.runtime.weighing import TritonScales
from tritonir.transforms.framework.base import PassContext
from tritonir.transforms.framework.manager import run_passes

PIPELINES = {"ours": "buffer-ops", "guarded": "buffer-ops{guard=launch atomics=true}"}
BUILDS = ("none", "triton", *PIPELINES)
AVERAGED = ("instructions", "vector", "scalar", "branch")
NOT_CODE = re.compile(
    r"^\s*(\.(loc|file|cfi_\w+)\b|\.Ltmp|;).*\n|;.*|\.section\s+\.debug[\s\S]*", re.M
)


@dataclass
class Outcome:
    """`problem` is None if the build left the interpreter's memory. `vacuous` if any would."""

    problem: str | None
    counts: Counts | None = None
    vacuous: str | None = None


def launch_for(path: Path) -> Launch | None:
    if path.name.endswith(f".{MAIN_SET}.ttgir"):
        return corpus_launch(path)
    if "hip:gfx942" not in path.read_text():
        return None
    for candidate in path.with_suffix(".launch.json"), path.with_suffix(".json"):
        if candidate.exists():
            return Launch.load(candidate)
    shared_by_folder = path.with_name("launch.json")
    return Launch.load(shared_by_folder) if shared_by_folder.exists() else None


def build(path: Path, name: str, scales=None):
    module = syntax.load(path)
    if name == "triton":
        return with_triton_buffer_ops(module)
    if name in PIPELINES:
        run_passes(module, PIPELINES[name], PassContext(scales=scales))
    return module


def check(
    path: Path, launch: Launch, builds=BUILDS, sample=None, scales=None
) -> dict[str, Outcome]:
    """Each build's outcome. One whose launch condition fails runs unconverted, as in the JIT."""
    original = syntax.load(path)
    launch = launch.bind(original.kernel)
    try:
        expected = run(original, launch, sample=sample)
    except TritonIRError as error:
        return dict.fromkeys(builds, Outcome(f"the interpreter stopped: {error}"))
    options = RunOptions(sample and sample_programs(launch.grid, sample))
    tolerance = Tolerance(floor=rounding_floor(original))
    behaviours = Behaviours(original, launch, options.programs, expected)
    by_code: dict[str, Outcome] = {}

    def outcome(name: str) -> Outcome:
        module = build(path, name, scales)
        if name == "guarded" and condition_failures(module.kernel, launch):
            module = original
        compiled = compile_module(module, until="amdgcn")
        code = NOT_CODE.sub("", compiled.artifacts["amdgcn"])
        if code not in by_code:
            result = run_compiled(compiled, launch, options)
            own = behaviours if name == "none" else Behaviours(module, launch, options.programs)
            verdict = judge(expected.memory, result.memory, (behaviours, own), tolerance)
            problem = verdict.difference and str(verdict.difference)
            doubts = [r.diagnostic for r in verdict.reports if r.diagnostic.severity == "warning"]
            by_code[code] = Outcome(problem, result.counts, doubts[0].message if doubts else None)
        return by_code[code]

    outcomes = {}
    for name in builds:
        try:
            outcomes[name] = outcome(name)
        except TritonIRError as error:
            outcomes[name] = Outcome(str(error))
    return outcomes


def figures(counts: Counts) -> Counter[str]:
    found = Counter({"instructions": counts.instructions, "LDS conflicts": counts.lds_conflicts})
    for kind, count in counts.by_kind.items():
        found[kind if kind == "scalar load" else kind.split()[0]] += count
    for (kind, bits), count in counts.by_width.items():
        if kind.startswith(("global", "buffer")):
            found[f"global or buffer, {bits:3}-bit"] += count
    return found


def counts_table(title: str, results: list[dict[str, Outcome]], builds) -> Table:
    """Counts are over the kernels that every build ran rightly, so that the columns compare."""
    right = [each for each in results if not any(outcome.problem for outcome in each.values())]
    columns = [[figures(each[name].counts) for each in right] for name in builds]
    table = Table(title, *builds, box=box.MARKDOWN)
    vacuous = [sum(bool(each[name].vacuous) for each in results) for name in builds]
    agreeing = (sum(not (e[name].problem or e[name].vacuous) for e in results) for name in builds)
    table.add_row(f"agree with the interpreter, of {len(results)}", *map(str, agreeing))
    table.add_row("vacuous, in whole or in part", *map(str, vacuous))
    # A few long kernels make up most of each total, so these give every kernel the same weight.
    for row in AVERAGED if right else ():
        pairs = (zip(columns[0], column, strict=True) for column in columns)
        means = (geometric_mean((b[row] or 1) / (a[row] or 1) for a, b in each) for each in pairs)
        table.add_row(f"{row}, mean ratio over {len(right)}", *(f"{mean:.3f}" for mean in means))
    totals = [sum(column, Counter()) for column in columns]
    for row in sorted(set().union(*totals), key=lambda row: ("," in row, row)):
        table.add_row(row, *(f"{total[row]:,}" for total in totals))
    return table


def files_under(paths: list[Path]) -> list[Path]:
    found = (sorted(path.rglob("*")) if path.is_dir() else [path] for path in paths)
    return [file for files in found for file in files if file.suffix in (".ttgir", ".mlir")]


def group_of(path: Path) -> str:
    return f"main set, {path.name.split('.')[1]}" if MAIN_SET in path.name else path.parent.name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=BUILDS)
    parser.add_argument("--sample", type=int, help="run this many programs of each grid, not all")
    parser.add_argument("--json", type=Path, help="write each kernel's counts here, as JSON Lines")
    arguments = parser.parse_args()

    kernels = [
        (file, launch) for file in files_under(arguments.paths) if (launch := launch_for(file))
    ]
    if not kernels:
        parser.error("found no IR for gfx942 with a launch file beside it")
    groups: dict[str, list[dict[str, Outcome]]] = {}
    records, failed = [], False
    for path, launch in track(kernels, "kernels", console=Console(stderr=True), transient=True):
        outcomes = check(path, launch, arguments.builds, arguments.sample, TritonScales())
        groups.setdefault(group_of(path), []).append(outcomes)
        for name, outcome in outcomes.items():
            counts = outcome.counts and outcome.counts.as_dict()
            records.append(
                {"file": str(path), "build": name, "problem": outcome.problem, "counts": counts}
                | {"vacuous": outcome.vacuous}
            )
            if outcome.vacuous:
                print(f"{path.parent.name}/{path.name}, {name}: {outcome.vacuous}", flush=True)
            if outcome.problem:
                print(f"{path.parent.name}/{path.name}, {name}: {outcome.problem}", flush=True)
                failed |= name != "triton"
    if arguments.json:
        arguments.json.write_text("".join(json.dumps(record) + "\n" for record in records))
    for title, results in groups.items():
        table = counts_table(f"{title} (emulated counts)", results, arguments.builds)
        Console(width=120, markup=False).print(table)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
