"""Check the cycles of layout conversions, reductions and TMA copies against a GPU's counters.

    python -m tools.check.exchanges_gpu measure readings.json
    python -m tools.check.exchanges_gpu compare readings.json

`measure` runs random kernels under Nsight Compute (ncu), and saves their IR, with ncu's log
beside it as a .csv. `compare` needs no GPU, and takes a log that was cut short.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import tritonir
from tools.check.exchanges import predicted
from tools.support.counters import WAVEFRONTS, parse_counters, profile
from tools.support.pool import Failed, each_result
from tools.support.staging_kernels import random_conversions, random_reductions
from tritonir.analysis.performance.tile_copies import tile_copies

TARGET = "cuda:90"
_FORMAT = 1
_REQUESTS = "lts__t_requests_srcunit_tex_op"
_METRICS = [
    *(f"{WAVEFRONTS}_op_st", f"{WAVEFRONTS}_op_ld", f"{_REQUESTS}_read", f"{_REQUESTS}_write"),
    "l1tex__data_bank_reads",
    "l1tex__data_bank_writes",
    "l1tex__data_bank_conflicts_type_arbitration",
]
_BUFFER_BYTES = 1 << 17


def _compiled(kernel):
    """Fills the cache, for a kernel's text or the number of a TMA case."""
    if isinstance(kernel, int):
        from tools.support.tma_kernels import tma_kernel

        kernel = tma_kernel(kernel)
    return tritonir.compile_module(tritonir.parse(kernel)).name, kernel


def launch(options):
    """Runs each kernel of the file once."""
    import torch
    import triton

    from tritonir.runtime.launcher import load_kernel

    source, result, scratch = (
        torch.zeros(_BUFFER_BYTES, dtype=torch.uint8).cuda() for _ in range(3)
    )
    triton.set_allocator(lambda size, alignment, stream: scratch)
    for kernel in json.loads(options.path.read_text())["kernels"].values():
        compiled = tritonir.compile_module(tritonir.parse(kernel["ttgir"]))
        load_kernel(compiled)[1, 1, 1](source, result)
    torch.cuda.synchronize()


def measure(options):
    import triton

    from tools.support.tma_kernels import CASES

    wanted = [
        *random_conversions(TARGET, options.conversions),
        *random_reductions(TARGET, options.reductions),
        *range(len(CASES))[: options.copies],
    ]
    readings = {"version": _FORMAT, "triton": triton.__version__, "kernels": {}}
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("TRITONIR_CACHE", folder)
        for _, result in each_result(_compiled, wanted, seconds=20):
            if isinstance(result, Failed):
                print(f"a kernel is left out: {result.message}", file=sys.stderr)
            else:
                readings["kernels"][result[0]] = {"ttgir": result[1]}
        options.path.write_text(json.dumps(readings))
        child = [sys.executable, "-m", __spec__.name, "launch", str(options.path)]
        log = options.path.with_suffix(".csv")
        status = profile(child, "convert_|reduce_|tma_", [f"{m}.sum" for m in _METRICS], log)
    return compare(options) or status


def compare(options):
    readings = json.loads(options.path.read_text())
    counted = parse_counters(options.path.with_suffix(".csv").read_text())
    version, counts = tuple(map(int, readings["triton"].split(".")[:2])), Counter()
    for name, counters in counted.items():
        text, kind = readings["kernels"][name]["ttgir"], name.partition("_")[0]
        if kind == "tma":
            ours = [copy.cycles for copy in tile_copies(tritonir.parse(text, version=version))]
            metrics = f"{_REQUESTS}_read", f"{_REQUESTS}_write"
        else:
            cycles = predicted(text, version)
            ours = [cycles["stores"], cycles["loads"]]
            metrics = f"{WAVEFRONTS}_op_st", f"{WAVEFRONTS}_op_ld"
        seen = [counters[f"{metric}.sum"] for metric in metrics]
        counts[kind, ours == seen] += 1
        if ours != seen:
            print(f"{name}: predicted {ours}, counted {seen}")
    for kind in dict.fromkeys(kind for kind, _ in counts):
        print(f"{kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]} equal")
    print(f"{len(readings['kernels']) - len(counted)} kernels have no counters")
    return sum(n for (_, is_equal), n in counts.items() if not is_equal) >= counts.total() / 20


def main():
    commands = {command.__name__: command for command in (measure, compare, launch)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=commands)
    parser.add_argument("path", type=Path, help="the kernels, as JSON")
    parser.add_argument("--conversions", type=int, default=90, help="random kernels")
    parser.add_argument("--reductions", type=int, default=60, help="random kernels")
    parser.add_argument("--copies", type=int, help="TMA kernels, by default all")
    options = parser.parse_args()
    return commands[options.command](options)


if __name__ == "__main__":
    sys.exit(main())
