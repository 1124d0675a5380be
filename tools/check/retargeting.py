"""Retargets every AMD module in a folder to NVIDIA and compiles it. Needs no GPU.

With --interpret it also runs a few programs before and after, which must agree bit for bit,
unless they add in different orders. Vacuous comparisons are counted apart.
With --widths it checks that --passes leave the PTX with no more global accesses than before.

    python -m tools.check.retargeting CORPUS --targets cuda:80 cuda:90
"""

import argparse
import re
import sys
import warnings
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

from tools.support.corpus_launches import corpus_launch
from tools.support.pool import Failed, each_result
from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.runtime import compile_module, devices
from tritonir.runtime.cuda import compile_to_fit
from tritonir.targets import parse_target
from tritonir.transforms.framework.manager import run_passes
from tritonir.transforms.retarget import retarget

SAMPLED_PROGRAMS = 2


def prepared(path, passes):
    module = syntax.load(path)
    if passes:
        run_passes(module, passes)
    return module


def check_meaning(path, passes):
    launch, lifted = corpus_launch(path), prepared(path, passes)
    run_passes(lifted, "lift-to-ttir")  # Retargeting alone would leave a CUDA module as it is.
    retarget(lifted, "cuda:90")
    lifted = syntax.parse(str(lifted), filename=f"{path}, lifted", version=lifted.version)
    syntax.verify(lifted)
    if launch is None:
        return "lifted, with no launch to run"
    with warnings.catch_warnings(action="ignore", category=devices.ComparisonWarning):
        runs = devices.compare(syntax.load(path), lifted, launch, sample=SAMPLED_PROGRAMS)
    if runs.difference:
        raise TritonIRError(f"the lifted module differs: {runs.difference}")
    for report in runs.reports:
        print(f"{path}: {report.diagnostic.message}", file=sys.stderr, flush=True)
    if any(report.diagnostic.severity == "warning" for report in runs.reports):
        return "vacuous" if runs.vacuous else "vacuous in part"
    return "lifted to sums in another order" if runs.tolerance else "lifted to the same bits"


def check_compiles(path, passes, target):
    compile_to_fit(prepared(path, passes), target)
    return f"compiled for {target}"


def check_widths(path, passes):
    """A narrower vector, or a lost `cp.async`, shows as more instructions or as other ones."""
    before, after = (global_accesses(prepared(path, pipeline)) for pipeline in (None, passes))
    # A load that becomes a copy stands once for each stage.
    has_more = after.total() > before.total() and after["ld"] >= before["ld"]
    if has_more or after["cp.async"] < before["cp.async"]:
        raise TritonIRError(f"the accesses were {dict(before)} and are {dict(after)}")
    return "kept their vectors"


def global_accesses(module):
    ptx = compile_module(module, "cuda:90", until="ptx").artifacts["ptx"]
    return Counter(re.findall(r"\b(ld|st|atom|red|cp\.async)\S*\.global", ptx))


def outcome(job):
    path, check = job
    return check(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--targets", nargs="*", type=parse_target, default=[])
    parser.add_argument("--interpret", action="store_true")
    parser.add_argument("--widths", action="store_true")
    parser.add_argument("--passes", help="a pipeline to run first, such as buffer-ops")
    parser.add_argument("--match", default="*.gfx*.ttgir", help="a pattern for the files' names")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    paths = sorted(options.folder.rglob(options.match))[:: options.every]
    checks = [partial(check_compiles, passes=options.passes, target=t) for t in options.targets]
    checks += [partial(check_meaning, passes=options.passes)] * options.interpret
    checks += [partial(check_widths, passes=options.passes)] * options.widths
    if not (paths and checks):
        parser.error("nothing to do: name a folder with AMD modules, and --targets or --interpret")
    totals = Counter()
    for (path, _), result in each_result(outcome, product(paths, checks), options.jobs):
        if isinstance(result, Failed):
            print(f"{path}: {result.message}", file=sys.stderr, flush=True)
        totals["FAILED" if isinstance(result, Failed) else result] += 1
    for name, count in sorted(totals.items()):
        print(f"{name}: {count} of {len(paths)}")
    return int("FAILED" in totals)


if __name__ == "__main__":
    sys.exit(main())
