"""Compare the cycles of conversions and reductions with those of the PTX that Triton emits.

    python -m tools.check.exchanges [--count 100] [--seed 1] [--target cuda:90]

It needs no GPU: the PTX's addresses are worked out lane by lane.
"""

import argparse
import sys
from collections import Counter

import tritonir
from tools.support.ptx_banks import ptx_cycles
from tools.support.staging_kernels import WARPS, random_conversions, random_reductions
from tritonir.analysis.performance.exchanges import exchanges
from tritonir.runtime.installed import require_triton
from tritonir.targets import target_of


def predicted(text, version):
    """Over all warps, for a kernel with one conversion or reduction."""
    module = tritonir.parse(text, version=version)
    (exchange,) = exchanges(module, target_of(module))
    counts = Counter(shuffles=exchange.shuffles * WARPS, barriers=exchange.barriers)
    for _, access, warps in exchange.steps:
        counts["stores" if access.is_store else "loads"] += access.cycles * warps
    return counts


def differences(text):
    """The counts that differ from the installed Triton's, as (predicted, emitted)."""
    ptx = tritonir.compile_module(text, until="ptx").artifacts["ptx"]
    ours, theirs = predicted(text, require_triton("comparing").version), ptx_cycles(ptx, WARPS)
    theirs["barriers"] = ptx.count("bar.sync") - 1  # The kernel has one of its own.
    # One such instruction does the work of several shuffles, for some sums of integers.
    names = ("stores", "loads", "barriers", *["shuffles"] * ("redux" not in ptx))
    return {name: (ours[name], theirs[name]) for name in names if ours[name] != theirs[name]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100, help="random kernels of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--target", default="cuda:90")
    options, failures = parser.parse_args(), 0
    for kind, generate in {
        "conversions": random_conversions,
        "reductions": random_reductions,
    }.items():
        found = list(map(differences, generate(options.target, options.count, options.seed)))
        for index, each in enumerate(found):
            if each:
                print(f"{kind} {index}: predicted and emitted: {each}")
        print(f"{kind}: {found.count({})} of {len(found)} equal", flush=True)
        failures += len(found) - found.count({})
    return failures > options.count / 10


if __name__ == "__main__":
    sys.exit(main())
