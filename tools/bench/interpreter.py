"""Time the interpreter against Triton's own, TRITON_INTERPRET=1. Needs Triton and torch.

Both run the same kernels on the same tensors, in turns, and both results are checked against
torch. Ours runs the TTGIR for gfx942, and its time includes parsing it and all of its checks.
"""

import argparse
import os
import sys
from functools import cache
from statistics import median
from time import process_time

import torch
import triton
import triton.language as tl

from tools.support.pool import Failed, Worker
from tritonir import syntax
from tritonir.interpreter import Launch
from tritonir.runtime import to_ttgir
from tritonir.runtime.devices import run


@triton.jit
def vector_add(x, y, out, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    tl.store(out + offsets, tl.load(x + offsets, mask) + tl.load(y + offsets, mask), mask)


@triton.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    row = tl.load(x + offsets, columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + offsets, powers / tl.sum(powers, 0), columns < width)


@triton.jit
def matmul(a, b, out, size, BLOCK: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    steps = tl.arange(0, DEPTH)
    left = a + rows[:, None] * size + steps[None, :]
    right = b + steps[:, None] * size + columns[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for done in range(0, size, DEPTH):
        tile = tl.load(left, steps[None, :] < size - done, other=0.0)
        total = tl.dot(tile, tl.load(right, steps[:, None] < size - done, other=0.0), total)
        left += DEPTH
        right += DEPTH * size
    tl.store(out + rows[:, None] * size + columns[None, :], total.to(tl.float16))


def adding(count, block):
    x, y, out = torch.rand(count), torch.rand(count), torch.zeros(count)
    return vector_add, (triton.cdiv(count, block),), (x, y, out, count), {"BLOCK": block}, x + y


def normalising(rows, width):
    x, constants = torch.randn(rows, width), {"BLOCK": triton.next_power_of_2(width)}
    return softmax, (rows,), (x, torch.zeros_like(x), width), constants, x.softmax(1)


def multiplying(size, block, depth):
    a, b = (torch.randn(size, size).half() for _ in range(2))
    arguments, constants = (a, b, torch.zeros_like(a), size), {"BLOCK": block, "DEPTH": depth}
    return matmul, (size // block,) * 2, arguments, constants, (a.float() @ b.float()).half()


CASES = {
    "vector add, 2^20 f32, blocks of 1024": (adding, 2**20, 1024),
    "vector add, 2^22 f32, blocks of 8192": (adding, 2**22, 8192),
    "softmax, 512 x 781 f32": (normalising, 512, 781),
    "softmax, 256 x 4096 f32": (normalising, 256, 4096),
    "matmul, 512^3 f16, tiles 64 x 64 x 32": (multiplying, 512, 64, 32),
    "matmul, 1024^3 f16, tiles 128 x 128 x 64": (multiplying, 1024, 128, 64),
}


@cache
def problem(case):
    make, *sizes = CASES[case]
    torch.manual_seed(0)
    return make(*sizes)


@cache
def ttgir(case):
    kernel, _, arguments, constants, _ = problem(case)
    return str(to_ttgir(kernel, "gfx942", *arguments, **constants))


def seconds(case, ours=False):
    kernel, grid, arguments, constants, expected = problem(case)
    text, out = ours and ttgir(case), arguments[-2].zero_()
    start = process_time()
    if ours:
        run(syntax.parse(text, filename=case), Launch.of(grid, *arguments))
    else:
        kernel[grid](*arguments, **constants)
    elapsed = process_time() - start
    torch.testing.assert_close(out, expected, rtol=2e-3, atol=2e-3 * expected.abs().mean().item())
    return elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    # Triton reads the variable as kernels are defined, so its interpreter gets its own process.
    os.environ["TRITON_INTERPRET"] = "1"
    peer = Worker()
    peer.run(str, "start now")
    del os.environ["TRITON_INTERPRET"]
    print(f"| kernel | Triton {triton.__version__} | tritonir | ratio |\n|---|---|---|---|")
    for case in CASES:
        pairs = [(peer.run(seconds, case), seconds(case, ours=True)) for _ in range(rounds)]
        if failures := [theirs for theirs, _ in pairs if isinstance(theirs, Failed)]:
            sys.exit(failures[0].message)
        theirs, ours = map(median, zip(*pairs, strict=True))
        print(f"| {case} | {theirs:.3f} s | {ours:.3f} s | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
