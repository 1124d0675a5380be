"""The persistent matmul on an NVIDIA GPU: compiled for gfx942 and retargeted, against its peers.

python -m tools.bench.cuda_matmul [--reference persistent_kernel.mlir]
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.runtime.cuda import CudaKernel, require_cuda
from tritonir.transforms.framework.manager import run_passes

COMPILED_FOR_AMD = Path(__file__).parents[2] / "testdata" / "matmul.ttgir"
REFERENCE_PROGRAMS = 304
TOLERANCE = 2e-3


def retargeted(path, passes, stages):
    module = syntax.load(path)
    if passes:
        run_passes(module, passes)
        if module.walk("tt.load", "tt.store"):
            raise TritonIRError(f"{passes} left pointer accesses in {path}")
    return CudaKernel(module, num_stages=stages)


def contenders(torch, a, b, c, options):
    """For each way to multiply, a launch that fills `c`, and the product that it should give."""
    from testdata.matmul import TILING, matmul

    size, stages = len(a), options.stages
    arguments = (a, b, c, *[size] * 6)
    grid = (torch.cuda.get_device_properties().multi_processor_count,)
    product = (a.float() @ b.float().T).half()
    launches = {
        "cuBLAS": partial(torch.matmul, a, b.T, out=c),
        "native": partial(matmul[grid], *arguments, **TILING, num_stages=stages),
        "retargeted": partial(retargeted(COMPILED_FOR_AMD, None, stages)[grid], *arguments),
        "buffer ops, retargeted": partial(
            retargeted(COMPILED_FOR_AMD, "buffer-ops", stages)[grid], *arguments
        ),
    }
    found = {name: (launch, product) for name, launch in launches.items()}
    if options.reference:
        # That kernel leaves the tile's origin out of its loads, so every tile is the first.
        tiled = product[:128, :256].repeat(size // 128, size // 256)
        kernel = retargeted(options.reference, "buffer-ops", stages)[REFERENCE_PROGRAMS]
        found["reference, buffer ops, retargeted"] = partial(kernel, *arguments), tiled
    return found


def benchmark(torch, size, options):
    from tools.support.cuda_timing import interleaved_seconds

    a, b, c = (torch.randn(size, size, device="cuda", dtype=torch.half) for _ in range(3))
    ways = contenders(torch, a, b, c, options)
    for name, (launch, expected) in ways.items():
        c.fill_(torch.nan)
        launch()
        error = (c - expected).float().norm() / expected.float().norm()
        if not error < TOLERANCE:
            raise TritonIRError(f"{name} is wrong at {size}: the relative error is {error:.2g}")
    times = interleaved_seconds({name: launch for name, (launch, _) in ways.items()})
    for name, seconds in times.items():
        speed, ratios = 2 * size**3 / seconds / 1e12, (times["native"], times["cuBLAS"])
        cells = [size, name, f"{speed:.0f}", *(f"{peer / seconds:.2f}" for peer in ratios)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--reference", type=Path, help="also time this persistent kernel")
    parser.add_argument("--sizes", type=int, nargs="+", default=[4096, 8192])
    parser.add_argument("--stages", type=int, default=3, help="num_stages, for all of Triton's")
    options = parser.parse_args()
    torch = require_cuda()
    print(f"{torch.cuda.get_device_name()}, {options.stages} stages\n")
    print("| size | kernel | TFLOP/s | of native | of cuBLAS |\n|---|---|---|---|---|")
    for size in options.sizes:
        benchmark(torch, size, options)


if __name__ == "__main__":
    try:
        main()
    except TritonIRError as error:
        sys.exit(str(error))
