"""What tritonir-check finds, decides and costs: python -m tools.bench.checker SHARED PART...

SHARED holds `bugs/`, and the unpacked `corpus/`, `serving/` and `launched/`. Times are CPU time,
and include reading the IR. The parts are bugs, planted, sets, grid and cache.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import process_time

import tritonir
from tools.support.corpus_launches import corpus_launch, main_set
from tritonir import Launch
from tritonir.launches.arguments import Pointer


def timed(path, launch):
    start = process_time()
    report = tritonir.check(path, launch=launch)
    return report, process_time() - start


def known_bugs(shared):
    with open(shared / "bugs" / "INDEX.tsv") as index:
        return [
            (row, shared / "bugs" / row["name"]) for row in csv.DictReader(index, delimiter="\t")
        ]


def bugs(shared):
    counts, times = Counter(), []
    for row, folder in known_bugs(shared):

        def names_it(findings, row=row):
            lines = row["lines"].split(",")
            return any(f.rule == row["kind"] and str(f.position.line) in lines for f in findings)

        bug, seconds = timed(folder / "bug.ttgir", folder / "launch.json")
        twin, _ = timed(folder / "ok.ttgir", folder / "launch.json")
        counts.update(
            {"bugs": 1, "found": names_it(bug.errors), "twins flagged": bool(twin.errors)}
        )
        times.append(seconds)
        if row["kind"] == "overflow":
            warnings = [
                f for f in tritonir.check(folder / "bug.ttgir").findings if f.severity == "warning"
            ]
            counts.update({"overflows": 1, "found with no launch": names_it(warnings)})
    print(f"{dict(counts)}; median {median(times):.2f} s, longest {max(times):.2f} s")
    for launch in sorted(shared.glob("serving/*/*.overflow.launch.json")):
        kernel = launch.with_name(launch.name.replace("overflow.launch.json", "mixed.ttgir"))
        errors = {(f.rule, f.position.line) for f in timed(kernel, launch)[0].errors}
        warned = {
            (f.rule, f.position.line)
            for f in tritonir.check(kernel).findings
            if f.severity == "warning"
        }
        print(f"{kernel.name}: errors {sorted(errors)}; with no launch {sorted(errors & warned)}")


def planted(_):
    from tools.planted import CASES, report_on
    from tools.planted.cases import is_marked

    counts = Counter()
    for name, case in CASES.items():
        for target in ["gfx942"] + ["cuda:90"] * (case.rule != "unsound-buffer-op"):
            bug, twin = (report_on(case, target, is_faulty) for is_faulty in (True, False))
            is_found = any(error.rule == case.rule and is_marked(error) for error in bug.errors)
            if not is_found or twin.findings:
                print(f"  {name} for {target}: found {is_found}, twin {twin.summary()}")
            counts.update({"bugs": 1, "found": is_found, "twins flagged": bool(twin.findings)})
            counts.update({"twins wholly decided": not twin.undecided})
    print(f"{len(CASES)} kernels: {dict(counts)}")


def listed_in(folder, *keys):
    entries = json.loads((folder / "manifest.json").read_text())
    return [
        (folder / e[key], folder / e["launch"])
        for e in entries
        for key in keys
        if e.get(key) and e.get("launch")
    ]


def sets(shared):
    small = main_set(shared / "corpus", "small")
    others = sorted(set(shared.glob("corpus/*/*.ttgir")) - set(small))
    groups = {
        "main set, indices filled in": [(path, corpus_launch(path)) for path in small],
        "main set, as recorded": [(path, path.with_suffix(".launch.json")) for path in small],
        "the rest of the corpus": [(path, corpus_launch(path)) for path in others],
        "serving": listed_in(shared / "serving", "file", "stock_file"),
        "launched": listed_in(shared / "launched", "file"),
    }
    for name, cases in groups.items():
        decided, undecided, found, times, race_free = Counter(), Counter(), Counter(), [], 0
        for path, launch in cases:
            report, seconds = timed(path, launch)
            decided, undecided = decided + report.decided, undecided + report.undecided
            found.update(finding.severity for finding in report.findings)
            race_free += not report.undecided["race"]
            times.append(seconds)
            for error in report.errors:
                print(f"  {path.name}: {error.as_diagnostic().message} {error.diagnostic.notes}")
        shares = [
            f"{r} {decided[r]} of {decided[r] + undecided[r]}"
            for r in ("overflow", "out-of-bounds")
        ]
        print(
            f"{name}: {', '.join(shares)}, races in {race_free} of {len(cases)} kernels;", end=" "
        )
        print(
            f"{dict(found)}; median {median(times):.3f} s, longest {max(times):.1f} s", flush=True
        )


def grid(shared):
    """One correct kernel on ten programs and on a million."""
    folder = shared / "bugs" / "ovf_flat_fill"
    launch = Launch.load(folder / "launch.json")
    for programs in (10, 10**6):
        count = programs * 4096 - 16
        out = launch.arguments[0]
        out = Pointer(replace(out.buffer, elements=count), 0, out.dtype)
        sized = replace(
            launch, grid=(programs, 1, 1), arguments=(out, count, *launch.arguments[2:])
        )
        runs = [timed(folder / "ok.ttgir", sized) for _ in range(9)]
        assert not any(report.errors or report.undecided for report, _ in runs)
        print(f"{programs} programs: {median(seconds for _, seconds in runs) * 1e3:.1f} ms")


def cache(shared):
    """A cache of the corpus and the serving kernels, with repeats to make up the number."""
    files = sorted([*shared.glob("corpus/*/*.ttgir"), *shared.glob("serving/*/*.ttgir")])
    for count, chosen in ((100, files[:: len(files) // 100]), (1000, cycle(files))):
        with tempfile.TemporaryDirectory() as scratch:
            for number, path in enumerate(islice(chosen, count)):
                (entry := Path(scratch, str(number))).mkdir()
                shutil.copy(path, entry / "kernel.ttgir")
                for name in ("kernel.json", "__grp__kernel.json"):
                    (entry / name).write_text("{}")
            command = [
                "-m",
                "tritonir.cli.check",
                scratch,
                "-j",
                "1",
                "--format",
                "jsonl",
                "-o",
                os.devnull,
            ]
            with subprocess.Popen(
                [sys.executable, *command], stderr=subprocess.PIPE, text=True
            ) as child:
                said = [line for line in child.stderr if line.startswith("checked")]
                usage = os.wait4(child.pid, 0)[2]
        seconds = usage.ru_utime + usage.ru_stime
        print(f"{seconds:.0f} s, {usage.ru_maxrss / 1024:.0f} MiB; {said[0]}", end="", flush=True)


if __name__ == "__main__":
    for part in sys.argv[2:]:
        {"bugs": bugs, "planted": planted, "sets": sets, "grid": grid, "cache": cache}[part](
            Path(sys.argv[1])
        )
