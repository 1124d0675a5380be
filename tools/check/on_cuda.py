"""Runs the corpus's main set on an NVIDIA GPU and compares it with the interpreter.

Each kernel runs as compiled for gfx942 and after --buffer-ops. The interpreter runs the whole grid
where that fits its time, and else a sample, which is compared where it wrote. Vacuous comparisons
are counted apart.

    python -m tools.check.on_cuda CORPUS
"""

import argparse
import sys
import warnings
from collections import Counter
from functools import partial
from math import prod
from pathlib import Path
from time import process_time

from tools.support.corpus_launches import corpus_launch, kernel_name, main_set
from tools.support.pool import Failed, each_result
from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import first_difference, sample_programs
from tritonir.interpreter.behaviours import Behaviours
from tritonir.interpreter.tolerances import Tolerance, rounding_floor
from tritonir.interpreter.verdicts import judge
from tritonir.ir import f32
from tritonir.rewrite import Builder, replace
from tritonir.runtime import devices
from tritonir.runtime.cuda import require_cuda
from tritonir.transforms.framework.manager import run_passes

CONVERSIONS = {
    "small": "buffer-ops{atomics=true}",
    "large": "buffer-ops{guard=launch atomics=true}",
}
PROBED_PROGRAMS = 4
FAILED = "FAILED"


def affordable_sample(module, launch, seconds):
    """How many programs the interpreter should run; None for all."""
    if module.walk("tt.atomic_rmw", "tt.atomic_cas"):
        return None  # Their results are sums over the whole grid.
    start = process_time()
    devices.run(module, launch, sample=PROBED_PROGRAMS)
    count = int(seconds * PROBED_PROGRAMS / max(process_time() - start, 1e-4))
    return None if count >= prod(launch.grid) else max(count, PROBED_PROGRAMS)


def with_exact_division(module):
    for op in module.walk("arith.divf"):
        if op.result.type.scalar is f32:
            replace(op, Builder.before(op).binary("tt.precise_divf", *op.operands))
    return module


def check(path, seconds):
    """A verdict for each form of the kernel, and the differences behind any bad one."""
    warnings.filterwarnings("ignore", "(?s).*are replaced with Triton's choice")
    forms, launch = {"as compiled": syntax.load(path)}, corpus_launch(path)
    for mode, pipeline in CONVERSIONS.items():
        forms[mode] = syntax.load(path.with_name(path.name.replace(".small.", f".{mode}.")))
        run_passes(forms[mode], pipeline)
    original = forms["as compiled"]
    sample = affordable_sample(original, launch, seconds)
    expected = devices.run(original, launch, sample=sample)
    programs = sample and sample_programs(launch.grid, sample)
    behaviours = Behaviours(original, launch, programs, expected)
    tolerance, written_by = Tolerance(floor=rounding_floor(original)), sample and expected.memory

    def judged(module):
        memory, both = devices.run(module, launch, "cuda").memory, (behaviours, behaviours)
        return memory, judge(expected.memory, memory, both, tolerance, written_by=written_by)

    facts, notes = ["interpreted in full" if sample is None else "interpreted in part"], []
    for form, module in forms.items():
        memory, found = judged(module)
        is_rounded = first_difference(expected.memory, memory, written_by=written_by)
        verdict = "agrees within rounding" if is_rounded else "agrees bit for bit"
        if difference := found.difference:
            # NVIDIA's f32 division may be two steps off, which matters next to a threshold.
            _, found = judged(with_exact_division(module))
            verdict = FAILED if found.difference else "agrees once division is exact"
            notes.append(f"{form} {verdict}: {difference}")
        if found.reports and not found.difference:
            verdict = "is vacuous" if found.vacuous else "is vacuous in part"
            notes.append(f"{form}: {found.reports[0].diagnostic.message}")
        facts.append(f"{form} {verdict}")
    return facts, notes


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("words", nargs="*", help="only kernels with one of these in the name")
    parser.add_argument("--seconds", type=float, default=3, help="the interpreter's, per kernel")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    paths = [
        path
        for path in main_set(options.corpus, "small")
        if any(word in path.name for word in options.words or [""])
    ]
    if not paths:
        parser.error(f"no such kernels under {options.corpus}")
    print(require_cuda().cuda.get_device_name())
    totals = Counter()
    for path, result in each_result(partial(check, seconds=options.seconds), paths, options.jobs):
        facts, notes = ([FAILED], [result.message]) if isinstance(result, Failed) else result
        totals.update(facts)
        for note in notes:
            print(f"{path.parent.name}/{kernel_name(path)}: {note}", flush=True)
    for fact, count in sorted(totals.items()):
        print(f"{fact}: {count} of {len(paths)}")
    return int(any(FAILED in fact for fact in totals))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except TritonIRError as error:
        sys.exit(str(error))
