"""Time the production kernels on an NVIDIA GPU: natively, through tritonir, and in PyTorch.

"Through tritonir" is the gfx942 module, converted to buffer ops and retargeted. Both results are
first checked against NumPy. Times are of CUDA graphs, so without Python's share of a launch, with
a cold L2 cache; the contenders take turns, so that they meet the same clock speeds.

    python -m tools.bench.kernels [WORD ...]
"""

import argparse
import gc
import os
import statistics
import sys
import tempfile
from functools import partial

import torch
import triton
from triton.testing import do_bench

from testdata.calls import relative_error, run_natively
from testdata.pipeline import Retargeted
from tools.bench.workloads import WORKLOADS
from tools.support.pool import each_result
from tritonir.diagnostics import TritonIRError
from tritonir.runtime.cuda import require_cuda

ROUNDS = 5
COLUMNS = (
    "Workload", "Native, µs", "Native, TOP/s", "Through tritonir, µs", "PyTorch, µs",
    "tritonir / native", "Native / PyTorch", "tritonir / PyTorch", "PyTorch's fastest",
)  # fmt: skip


def faults(name):
    """What is wrong with a workload's results, if anything. This also fills the disk caches."""
    problem = WORKLOADS[name].build(device="cuda")
    expected, found = problem.expected(), []
    for way, run in (("native", run_natively), ("through tritonir", Retargeted())):
        try:
            error = relative_error(problem.solve(run), expected)
        except TritonIRError as failure:
            found.append(f"{way}: {failure}")
            continue
        if not error <= problem.tolerance:
            found.append(f"{way}: error {error:.2g}, but {problem.tolerance:.2g} is allowed")
    return found


def as_graph(function):
    function()
    gc.collect()  # An old graph that is freed during a capture ruins it.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        function()
    return graph


def microseconds(contenders):
    graphs = {name: as_graph(function) for name, function in contenders.items()}
    times = {name: [] for name in graphs}
    for _ in range(ROUNDS):
        for name, graph in graphs.items():
            times[name].append(1000 * do_bench(graph.replay, 3, 15, return_mode="median"))
    return {name: statistics.median(rounds) for name, rounds in times.items()}


def measure(name):
    workload = WORKLOADS[name]
    problem = workload.build(device="cuda")
    ours = {"native": run_natively, "tritonir": Retargeted()}
    contenders = {way: partial(problem.solve, run) for way, run in ours.items()}
    times = microseconds(contenders | workload.baselines(**problem.inputs))
    native, through = times.pop("native"), times.pop("tritonir")
    baseline = min(times, key=times.get)
    peer = times[baseline]
    figures = (native, 2 * workload.multiply_adds / native / 1e6, through, peer)
    ratios = (native / through, peer / native, peer / through)
    return [name, *(f"{x:.1f}" for x in figures), *(f"{x:.2f}" for x in ratios), baseline]


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def benchmark(names):
    """Print the table, whose ratios are of speeds. Gives the number of workloads that failed."""
    checked = dict(each_result(faults, names))
    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}, torch {torch.__version__}")
    print()
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    for name, found in checked.items():
        if found:
            print(f"{name}:", *found, sep="\n  ", file=sys.stderr)
        else:
            print_row(measure(name))
    return sum(map(bool, checked.values()))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "words", nargs="*", help="time only workloads with one of these in the name"
    )
    words = parser.parse_args().words or [""]
    names = [name for name in WORKLOADS if any(word in name for word in words)]
    if not names:
        parser.error("no such workload; there are:\n  " + "\n  ".join(WORKLOADS))
    try:
        require_cuda()
    except TritonIRError as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("TRITONIR_CACHE", cache)
        return int(benchmark(names) > 0)


if __name__ == "__main__":
    sys.exit(main())
