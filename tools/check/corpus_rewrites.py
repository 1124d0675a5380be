"""Run each AMD file of the corpus before and after --buffer-ops and --rebase-pointers.

Each runs a sample of programs of its recorded launch, and then of launches with the strides, the
grid or the loaded indices scaled: past 2^31 and 2^32 bytes in mode `large`, and to just under 2^31
in mode `small`. Both must make the same accesses and leave the same memory, and every integer must
lie in its predicted range. Runs whose memory could show no fault are counted apart.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tools.fuzzing.judge import Outcome, Subject, TooLong, miscompile
from tools.support.corpus_launches import corpus_launch, launch_description
from tools.support.pool import all_results
from tools.support.scaled_launches import SCALINGS, shortened, widened
from tritonir import syntax
from tritonir.cli.progress import delayed_progress
from tritonir.interpreter import Launch, sample_programs
from tritonir.interpreter.checks import condition_failures, mark_failures
from tritonir.ir import Module
from tritonir.launches.arguments import Grid
from tritonir.transforms.framework.manager import run_passes

_GUARDED = [f"buffer-ops{{guard={guard} atomics=true}}" for guard in ("none", "launch", "kernel")]
TRUSTING = "buffer-ops{trust=all atomics=true}"
PIPELINES = {
    "large": [*_GUARDED, "rebase-pointers"],
    "small": ["buffer-ops{guard=kernel trust=none atomics=true}", *_GUARDED[:2], TRUSTING],
}
# How far the scaled launches aim, in bytes. At the last, offsets within one tile pass 2^31.
REACHES = {"large": (3 << 30, 3 << 31, 5 << 33, 1 << 42), "small": (15 << 27,)}
_MOST_VALUES = 400_000


class Run(NamedTuple):
    name: str
    launch: Launch
    programs: list[Grid]
    outcome: Outcome

    @property
    def reach(self) -> int:
        """The most bytes between an address and the nearest pointer argument."""
        memory = self.outcome.memory
        starts = [value for value in self.launch.values(memory) if value > 2**36]
        starts += [memory.allocations[t].address for b in self.launch.buffers for t in b.targets]
        ends = [np.frombuffer(found, np.int64)[[0, -1]] for _, found, _ in memory.trace]
        return int(np.abs(np.reshape(ends, (-1, 1)) - starts).min(axis=1).max(initial=0))


def load(path: Path) -> Module:
    version = tuple(map(int, path.name.split(".")[3:5]))
    return syntax.parse(path.read_text(), filename=path.name, version=version)


def rewritten(path: Path, pipelines: list[str]) -> dict[str, Subject]:
    """By pipeline, leaving out any whose output an earlier one has, or is the input."""
    seen, versions = {path.read_text()}, {}
    for pipeline in pipelines:
        module = load(path)
        run_passes(module, pipeline)
        if (text := str(module)) not in seen:
            seen.add(text)
            versions[pipeline] = Subject(module)
    return versions


def runs_of(path: Path, sample: int) -> Iterator[Run]:
    """The recorded launch, and then each scaled one that is legal and gets far."""
    module, mode = load(path), path.name.split(".")[1]
    launch = corpus_launch(path).bind(module.kernel)
    names = [argument["name"] for argument in launch_description(path)["args"]]
    subject, programs = Subject(module, check_ranges=True), sample_programs(launch.grid, sample)
    recorded = subject.run(launch, programs, 100 * _MOST_VALUES)
    yield Run("recorded", launch, programs, recorded)
    launch, ratio = shortened(launch, names)
    most = min(4 * recorded.values_computed // ratio + 2000, _MOST_VALUES)
    size = max(buffer.size for buffer in launch.buffers) // ratio
    wide = widened(launch, 2**31 - 1 if mode == "small" else 1 << 48, centred=mode == "large")
    for kind, scaled in SCALINGS.items():
        for reach in REACHES[mode][: None if kind == "strides" else 3]:
            for candidate in scaled(wide, names, reach // size | 1):
                last = sample_programs(candidate.grid, 2)[-1:]
                if mark_failures(module.kernel, candidate):
                    continue
                try:
                    outcome = subject.run(candidate, last, most)
                except TooLong:
                    continue
                run = Run(f"{kind} scaled to {reach:#x}", candidate, last, outcome)
                if outcome.is_legal and run.reach >= min(reach // 16, 2**31):
                    yield run
                    break
            else:
                if kind == "grid":
                    break  # None of the guesses works, and they are many.


def check_file(path: Path, sample: int) -> tuple[Counter, list[str]]:
    tally, failures, mode = Counter(), [], path.name.split(".")[1]
    versions = rewritten(path, PIPELINES[mode])
    farthest = 0
    for run in runs_of(path, sample):
        farthest = max(farthest, run.reach)
        tally["launches"] += 1
        if run.name == "recorded" and run.outcome.vacuous:
            tally["files whose recorded launch is vacuous"] += 1
            print(f"{path.name}: vacuous, as {run.outcome.vacuous}", flush=True)
        failures += [f"{path.name}, {run.name}: {text}" for text in _faults(run, versions, tally)]
    tally[f"{mode} files"] += 1
    tally["files that no pass changes"] += not versions
    if mode == "large" and farthest < 2**31:
        print(f"{path.name}: no scaled launch got past 2^31 bytes", flush=True)
    for power in (29,) if mode == "small" else (31, 32):
        tally[f"{mode} files with addresses past 2^{power} bytes"] += farthest >= 2**power
    return tally, failures


def _faults(run: Run, versions: dict[str, Subject], tally: Counter) -> Iterator[str]:
    if not run.outcome.is_legal:
        yield "the launch is not legal: " + "\n".join(run.outcome.reports.values())
        return
    yield from run.outcome.wrong_ranges[:1]
    for pipeline, version in versions.items():
        kernel = version.module.kernel
        if "trust-range" in run.outcome.reports and "trust=none" not in pipeline:
            tally["launches that break trust=range"] += 1
        elif refusals := condition_failures(kernel, run.launch):
            tally["launches refused by guard=launch"] += 1
            if run.name == "recorded":
                yield f"{pipeline}: {refusals[0].diagnostic.message}"
        else:
            tally[_weight(run.outcome)] += 1
            if message := miscompile(run.outcome, version, run.launch, run.programs):
                yield f"{pipeline}: {message}"


def _weight(outcome: Outcome) -> str:
    if not outcome.memory.trace:
        return "vacuous comparisons, with no access"
    return "comparisons of accesses only" if outcome.vacuous else "comparisons"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the unpacked corpus")
    parser.add_argument(
        "--match", default="", help="only files whose path matches this regular expression"
    )
    parser.add_argument("--every", type=int, default=1, help="only every Nth file")
    parser.add_argument("--sample", type=int, default=2, help="programs of a recorded launch")
    parser.add_argument("--jobs", type=int, default=1, help="processes (default: 1)")
    args = parser.parse_args()
    paths = sorted(
        path for path in args.corpus.glob("*/*.gfx*.ttgir") if re.search(args.match, str(path))
    )[:: args.every]
    results = all_results(partial(check_file, sample=args.sample), paths, args.jobs)
    total, failed = Counter(), 0
    with delayed_progress("files") as progress:
        for done, (tally, failures) in enumerate(results, 1):
            total.update(tally)
            failed += len(failures)
            for failure in failures:
                print(failure, flush=True)
            progress(done, len(paths))
    print(*(f"{count:6} {key}" for key, count in sorted(total.items())), sep="\n")
    print(f"{failed:6} failures")
    return bool(failed or not total["comparisons"])


if __name__ == "__main__":
    sys.exit(main())
