"""Time a 256-cubed matmul on the gfx942 emulator, beside the interpreter, and check it with NumPy.

The exit status is 1 if it is wrong, or if emulating it takes 5 CPU seconds or more.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from tritonir import syntax
from tritonir.interpreter import Launch, RunOptions, interpret
from tritonir.runtime import compile_module
from tritonir.runtime.emulate import run_compiled

KERNEL = Path(__file__).parents[2] / "testdata" / "matmul.ttgir"
LIMIT_SECONDS = 5


def timed(clock, function):
    start = clock()
    return function(), clock() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256, help="a multiple of 16")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    size = arguments.size

    a, b = np.random.default_rng(0).uniform(-1, 1, (2, size, size)).astype(np.float16)
    module = syntax.load(KERNEL)
    programs = -(-size // 128) * -(-size // 256)
    launch = Launch.of(programs, a.copy(), b.copy(), np.zeros_like(a), *[size] * 6)
    launch = launch.bind(module.kernel)

    # Triton runs in a child process, so compiling is timed by the wall clock.
    os.environ.pop("TRITONIR_CACHE", None)
    compiled, compiling = timed(time.perf_counter, lambda: compile_module(module, until="amdgcn"))
    emulating, interpreting = [], []
    for _ in range(arguments.repeats):
        result, seconds = timed(
            time.process_time, lambda: run_compiled(compiled, launch, RunOptions())
        )
        emulating.append(seconds)
        interpreting.append(timed(time.process_time, lambda: interpret(module, launch))[1])

    expected = a.astype(np.float32) @ b.astype(np.float32).T
    right = np.allclose(result.memory[2].reshape(size, size), expected, rtol=1e-3, atol=1e-3)
    emulator, interpreter = median(emulating), median(interpreting)
    print(f"{size}-cubed matmul, {'equal to' if right else 'DIFFERENT from'} NumPy's")
    print(f"compiling    {compiling:6.2f} s by the clock, with no cache")
    print(f"emulator     {emulator:6.2f} s of CPU, {result.counts.instructions:,} instructions")
    print(f"interpreter  {interpreter:6.2f} s of CPU, {emulator / interpreter:.1f} times as fast")
    return int(not right or (size == 256 and emulator >= LIMIT_SECONDS))


if __name__ == "__main__":
    sys.exit(main())
