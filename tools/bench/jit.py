"""What the JIT hook costs: a cold compile and a launch, each beside Triton with no hook.

It needs no GPU. Launches go through Triton's HIP launcher to the tests' stand-in library, which
returns at once. Times are CPU times, taken in turns, and the least of each is reported.
A launch under `accelerate()` is also timed with the processor's caches emptied, as a model's other
work leaves them. Those times are medians.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))
os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")

import numpy as np  # noqa: E402
import triton  # noqa: E402
from runtime import hip_stand_in  # noqa: E402
from runtime.hip_stand_in import host  # noqa: E402

from testdata import basic, matmul, strided  # noqa: E402
from testdata.variants import Buffer  # noqa: E402
from tools.support.added_cost import added_cost  # noqa: E402
from tritonir import accelerate  # noqa: E402
from tritonir.runtime import Example, use_passes  # noqa: E402
from tritonir.runtime.arguments import as_jit_argument  # noqa: E402

VARIANTS = {v.name: v for v in (matmul.MATMUL, *basic.VARIANTS, *strided.VARIANTS)}
LAUNCHED = ("vector_add.large", "swiglu", "strided_matmul")
LAUNCHES = 2000
OVER_ANY_CACHE_BYTES = 64 << 20


def arguments_of(variant) -> dict:
    def argument(value):
        if not isinstance(value, Buffer):
            return value
        return as_jit_argument(Example(value.dtype, 2**31 if variant.large else value.elements))

    return {name: argument(value) for name, value in variant.args.items()}


def passes(pipeline: str):
    return use_passes(pipeline) if pipeline else contextlib.nullcontext()


def compile_seconds(variant, pipeline: str) -> float:
    """With nothing in either of Triton's caches."""
    variant.kernel.device_caches.clear()
    with tempfile.TemporaryDirectory() as folder, triton.knobs.cache.scope():
        triton.knobs.cache.dir = folder
        start = time.process_time()
        with passes(pipeline) as hook:
            variant.kernel.warmup(grid=variant.grid, **arguments_of(variant))
        seconds = time.process_time() - start
    assert not (hook and any(report.failure for report in hook.kernels))
    return seconds


def first_compile_seconds(name: str, pipeline: str) -> float:
    """In a new process, so with the hook's imports and Triton's own first-time work."""
    command = [sys.executable, "-m", __spec__.name, "--pipeline", pipeline, "--only-compile", name]
    return float(subprocess.check_output(command))


def launch_seconds(variant, pipeline: str) -> float:
    start_kernel, arguments = variant.kernel[variant.grid], arguments_of(variant)
    with passes(pipeline) as hook:
        start_kernel(**arguments)
        start = time.process_time()
        for _ in range(LAUNCHES):
            start_kernel(**arguments)
        seconds = time.process_time() - start
    assert not (hook and any(report.fallbacks for report in hook.kernels))
    return seconds / LAUNCHES


def accelerated_launch_seconds(variant, other_bytes: int) -> tuple[float, float]:
    """Triton's, and what `accelerate()` adds, if so many bytes are written between launches."""
    start_kernel = partial(variant.kernel[variant.grid], **arguments_of(variant))
    other = np.zeros(other_bytes, np.uint8)

    def seconds():
        for _ in range(30):
            start_kernel()
        np.add(other, 1, out=other)
        start = time.perf_counter()
        start_kernel()
        return time.perf_counter() - start

    return added_cost(seconds, partial(accelerate, choose="model"), 300)


def least_of_each(measure, subject, pipeline: str, repeats: int) -> tuple[float, float]:
    pairs = [(measure(subject, ""), measure(subject, pipeline)) for _ in range(repeats)]
    plain, hooked = zip(*pairs, strict=True)
    return min(plain), min(hooked)


def print_compiles(title: str, rows: dict[str, tuple[float, float]]) -> None:
    print(f"\n| {title} | Triton, ms | with the hook, ms | ratio |\n|---|---|---|---|")
    rows["total"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    for name, (plain, hooked) in rows.items():
        print(f"| {name} | {plain * 1e3:.0f} | {hooked * 1e3:.0f} | {hooked / plain:.2f} |")


def report(pipeline: str, repeats: int) -> None:
    print("| launch | Triton, us | with the hook, us | added, us |\n|---|---|---|---|")
    for name in LAUNCHED:
        times = least_of_each(launch_seconds, VARIANTS[name], pipeline, 5 * repeats)
        plain, hooked = (seconds * 1e6 for seconds in times)
        print(f"| {name} | {plain:.1f} | {hooked:.1f} | {hooked - plain:.1f} |")
    print("\n| launch | Triton, us | added by accelerate(), us |\n|---|---|---|")
    for name in LAUNCHED:
        for state, other_bytes in (("warm", 0), ("cold", OVER_ANY_CACHE_BYTES)):
            plain, added = accelerated_launch_seconds(VARIANTS[name], other_bytes)
            print(f"| {name}, {state} | {plain * 1e6:.1f} | {added * 1e6:+.1f} |")
    rows = {n: least_of_each(compile_seconds, v, pipeline, repeats) for n, v in VARIANTS.items()}
    print_compiles("cold caches", rows)
    first = ("vector_add", "attention", "matmul")
    rows = {name: least_of_each(first_compile_seconds, name, pipeline, repeats) for name in first}
    print_compiles("cold caches, first in its process", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pipeline", default="buffer-ops{guard=launch}")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only-compile", choices=VARIANTS, help="print one compile's seconds")
    arguments = parser.parse_args()
    if arguments.only_compile:
        host.activate()
        print(compile_seconds(VARIANTS[arguments.only_compile], arguments.pipeline))
        return
    with tempfile.TemporaryDirectory() as folder:
        library = hip_stand_in.build(Path(folder))
        os.environ.update(
            TRITON_LIBHIP_PATH=str(library), TRITON_CACHE_DIR=folder, STAND_IN_SKIPS_LAUNCHES="1"
        )
        host.activate()
        report(arguments.pipeline, arguments.repeats)


if __name__ == "__main__":
    main()
