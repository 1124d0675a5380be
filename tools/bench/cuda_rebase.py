"""What --rebase-pointers does to registers and time on an NVIDIA GPU, over the corpus's main set.

python -m tools.bench.cuda_rebase CORPUS
"""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from tools.support.corpus_launches import corpus_launch, kernel_name, main_set
from tools.support.pool import all_results
from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.runtime.cuda import CudaKernel, require_cuda
from tritonir.transforms.framework.manager import run_passes

NOISE = 0.02


def kernels(path):
    """The kernel before and after the pass, loaded; None if the pass changes nothing."""
    before, after = syntax.load(path), syntax.load(path)
    run_passes(after, "rebase-pointers")
    if str(before) == str(after):
        return None
    pair = CudaKernel(before), CudaKernel(after)
    return [(kernel, kernel[corpus_launch(path).grid], kernel.compiled.stats) for kernel in pair]


def is_changed(path):
    """This also fills the disk cache."""
    return kernels(path) is not None


def measure(path, pair):
    """Registers and seconds, each before and after."""
    from tools.support.cuda_timing import interleaved_seconds
    from tritonir.runtime.cuda_memory import DeviceMemory

    memory = DeviceMemory(corpus_launch(path).bind(pair[0][0].compiled.module.kernel))
    launches = {i: partial(start, *memory.arguments()) for i, (_, start, _) in enumerate(pair)}
    times = interleaved_seconds(launches, rounds=3, milliseconds=5)
    return [stats.registers for *_, stats in pair], list(times.values())


def summary(name, pairs, noise):
    ratios = [after / before for before, after in pairs]
    lower, higher = sum(r < 1 - noise for r in ratios), sum(r > 1 + noise for r in ratios)
    spread = f"{geometric_mean(ratios):.3f} | {min(ratios):.2f} | {max(ratios):.2f}"
    return f"| {name} | {spread} | {lower} | {len(ratios) - lower - higher} | {higher} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--mode", choices=("small", "large"), default="small")
    options = parser.parse_args()
    paths = main_set(options.corpus, options.mode)
    if not paths:
        parser.error(f"there is no main set under {options.corpus}")
    print(require_cuda().cuda.get_device_name())
    rows = []
    for path, changes in zip(paths, list(all_results(is_changed, paths)), strict=True):
        if changes:
            rows.append(measure(path, kernels(path)))
            (old, new), (slow, fast) = rows[-1]
            times = f"{slow * 1e6:.1f} -> {fast * 1e6:.1f} us"
            print(f"{kernel_name(path)}: {old} -> {new} registers, {times}", flush=True)
    print(f"\nThe pass changes {len(rows)} of {len(paths)} kernels. After over before:\n")
    print("| | geometric mean | least | most | lower | same | higher |\n" + "|---" * 7 + "|")
    print(summary("registers", [registers for registers, _ in rows], 0))
    print(summary("time", [times for _, times in rows], NOISE))


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as cache:
            os.environ.setdefault("TRITONIR_CACHE", cache)
            main()
    except TritonIRError as error:
        sys.exit(str(error))
