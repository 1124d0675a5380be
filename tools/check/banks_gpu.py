"""Check the bank model and --optimize-swizzle on an NVIDIA GPU.

    python -m tools.check.banks_gpu counters [--count 200] [--save counters.csv]
    python -m tools.check.banks_gpu timing

`counters` runs random kernels under Nsight Compute (ncu) and compares its shared-memory wavefront
counters with the predicted cycles. `timing` times a matmul as compiled, with its swizzles taken
out, and repaired.
"""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import tritonir
from tools.support.counters import WAVEFRONTS, parse_counters, profile
from tools.support.pool import all_results
from tools.support.staging_kernels import WARPS, random_kernels
from tritonir.analysis.performance.bank_conflicts import shared_accesses

TARGET = "cuda:90"
_CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared"
_METRICS = [
    f"{base}{op}.sum" for base in (WAVEFRONTS, _CONFLICTS) for op in ("", "_op_ld", "_op_st")
]
_REPAIR_EVERY = 4
_MOST_INSTRUCTIONS = 200
_SIZE = 4096


def _is_suitable(module):
    """It compiles quickly, and does not fault."""
    accesses = [use.access for use in shared_accesses(module)]
    is_small = sum(access.instructions for access in accesses) <= _MOST_INSTRUCTIONS
    return is_small and not any(access.misaligned for access in accesses)


def staging_modules(count):
    """Some are first put through the pass, so that its choices are measured and run too."""
    parsed = map(tritonir.parse, random_kernels(TARGET, 2 * count))
    modules = list(islice(filter(_is_suitable, parsed), count))
    for module in modules[::_REPAIR_EVERY]:
        tritonir.run_passes(module, "optimize-swizzle")
    return modules


def _fill_cache(text):
    tritonir.compile_module(tritonir.parse(text))


def launch(options):
    """Run each staging kernel once, and fail unless it copied its tile."""
    import torch

    from tritonir.runtime.launcher import load_kernel

    source = torch.randint(1, 255, (1 << 16,), dtype=torch.uint8)
    on_gpu, wrong = source.cuda(), 0
    for module in staging_modules(options.count):
        result = torch.zeros_like(source).cuda()
        load_kernel(tritonir.compile_module(module))[1, 1, 1](on_gpu, result)
        tile = module.walk("ttg.local_load")[0].result.type
        size = tile.element_count * tile.scalar.bits // 8
        wrong += not torch.equal(result.cpu()[:size], source[:size])
    print(f"{wrong} of {options.count} kernels copied their tile wrongly", file=sys.stderr)
    return wrong > 0


def _profile(options, modules):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("TRITONIR_CACHE", folder)
        list(all_results(_fill_cache, map(str, modules)))
        log = options.save or Path(folder, "counters.csv")
        child = [sys.executable, "-m", __spec__.name, "launch", "--count", str(options.count)]
        if profile(child, "stage_", _METRICS, log):
            sys.exit(log.read_text())
        return log.read_text()


def counters(options):
    modules = staging_modules(options.count)
    text = options.load.read_text() if options.load else _profile(options, modules)
    measured = parse_counters(text)
    counts = Counter()
    for module in modules:
        for use in shared_accesses(module):
            access, name = use.access, module.kernel.name
            metric = f"{WAVEFRONTS}_op_{'st' if access.is_store else 'ld'}.sum"
            seen, predicted = measured[name][metric], access.cycles * WARPS
            counts[access.instruction.partition(".x")[0], seen == predicted] += 1
            if seen != predicted:
                print(f"{name}: {access.instruction}: predicted {predicted}, counted {seen}")
    for instruction in sorted({instruction for instruction, _ in counts}):
        equal, different = counts[instruction, True], counts[instruction, False]
        print(f"{instruction}: {equal} of {equal + different} equal")
    # LLVM merges a few narrow accesses, which then take fewer cycles than predicted.
    return (
        sum(count for (_, is_equal), count in counts.items() if not is_equal) > counts.total() / 20
    )


def matmul_variants():
    """The matmul on `mma.sync`, whose operands go through swizzles that no instruction dictates."""
    from testdata.matmul import TILING, matmul

    tensors = [tritonir.Example("f16", _SIZE * _SIZE)] * 3
    ampere = tritonir.to_ttgir(matmul, "cuda:80", *tensors, *[_SIZE] * 6, **TILING)
    compiled = str(ampere).replace('"cuda:80"', f'"{TARGET}"')
    unswizzled = re.sub(r"maxPhase = \d+", "maxPhase = 1", compiled)
    texts = {"as compiled": compiled, "maxPhase = 1": unswizzled, "repaired": unswizzled}
    modules = {name: tritonir.parse(text) for name, text in texts.items()}
    tritonir.run_passes(modules["repaired"], "optimize-swizzle")
    return modules


def timing(options):
    import torch

    from tools.support.cuda_timing import interleaved_seconds
    from tritonir.runtime.launcher import load_kernel

    modules = matmul_variants()
    a, b = torch.randn(2, _SIZE, _SIZE, device="cuda", dtype=torch.float16)
    grid = torch.cuda.get_device_properties().multi_processor_count, 1, 1
    results = {name: torch.zeros_like(a) for name in modules}

    def launcher(name, compiled):
        kernel = load_kernel(compiled)[grid]
        return lambda: kernel(a, b, results[name], *[_SIZE] * 6)

    launches = dict(
        zip(
            modules,
            map(launcher, modules, map(tritonir.compile_module, modules.values())),
            strict=True,
        )
    )
    seconds = interleaved_seconds(launches)
    print(f"{torch.cuda.get_device_name()}, {_SIZE}^3 in f16")
    for name, module in modules.items():
        ways = max(use.access.ways for use in shared_accesses(module))
        print(f"{name}: {ways}-way, {seconds[name] * 1e6:.0f} us")
    same = all(torch.equal(result, results["as compiled"]) for result in results.values())
    right = torch.allclose(results["repaired"], a @ b.T, rtol=1e-2, atol=0.25)
    print(f"bit for bit the same: {same}; close to torch: {right}")
    return not (same and right)


def main():
    commands = {command.__name__: command for command in (counters, timing, launch)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=commands)
    parser.add_argument("--count", type=int, default=200, help="random kernels")
    parser.add_argument("--save", type=Path, help="keep ncu's output in this file")
    parser.add_argument("--load", type=Path, help="compare with such a file, and run nothing")
    options = parser.parse_args()
    return commands[options.command](options)


if __name__ == "__main__":
    sys.exit(main())
