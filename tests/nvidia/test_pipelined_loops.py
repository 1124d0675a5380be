"""What AMD's pipeliners make of a matmul, lifted: the same sums, in a loop fit to pipeline."""

import re
from functools import cache

import numpy as np
import pytest
import triton
import triton.language as tl
from nvidia.snippets import LANES, kernel

from tritonir import syntax
from tritonir.interpreter import Launch
from tritonir.ir import UnitAttr
from tritonir.launches.conditions import launch_condition
from tritonir.runtime import Example, compile_module, devices, to_ttgir
from tritonir.transforms.framework.manager import run_passes


@triton.jit
def product(a, b, c, K, ROWS: tl.constexpr, COLUMNS: tl.constexpr, STEP: tl.constexpr):
    rows, columns, depth = tl.arange(0, ROWS), tl.arange(0, COLUMNS), tl.arange(0, STEP)
    a += rows[:, None] * K + depth[None, :]
    b += depth[:, None] * COLUMNS + columns[None, :]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for k in range(0, K, STEP):
        left = tl.load(a, depth[None, :] < K - k, other=0.0)
        right = tl.load(b, depth[:, None] < K - k, other=0.0)
        total = tl.dot(left, right, total)
        a += STEP
        b += STEP * COLUMNS
    tl.store(c + rows[:, None] * COLUMNS + columns[None, :], total)


# The target, the tile, warps, stages, and an op that shows the schedule to be the one meant.
SCHEDULES = {
    "no pipelining": ("gfx942", (32, 32, 32), 4, 1, "ttg.local_alloc"),
    "one buffer": ("gfx942", (64, 64, 32), 4, 2, "ttg.local_store"),
    "ring of three": ("gfx942", (64, 64, 32), 4, 4, "ttg.local_store"),
    "async copies": ("gfx950", (64, 64, 32), 4, 2, "ttg.async_copy_global_to_local"),
    "async ping-pong": ("gfx950", (128, 128, 64), 8, 3, "amdg.cond_barrier"),
    "RDNA": ("gfx1100", (64, 64, 32), 4, 2, "ttg.local_store"),
    "shallow dot": ("gfx942", (16, 16, 8), 4, 2, "tt.dot"),
}


@cache
def compiled_for_amd(name):
    target, tile, warps, stages, sign = SCHEDULES[name]
    examples = [Example(dtype, 2**20) for dtype in ("f16", "f16", "f32")]
    module = to_ttgir(product, target, *examples, 64, *tile, num_warps=warps, num_stages=stages)
    if not module.walk(sign):
        pytest.skip(f"Triton {triton.__version__} does not schedule it so")
    return module


@pytest.mark.parametrize("name", SCHEDULES)
def test_the_product_is_right_for_any_number_of_iterations(name, run_retargeted):
    rows, columns, step = SCHEDULES[name][1]
    random = np.random.default_rng(0)
    for depth in (0, 16, 2 * step, 3 * step + 16 - step % 16, 6 * step):
        a = random.integers(-4, 5, (rows, max(depth, 1))).astype(np.float16)
        b = random.integers(-4, 5, (max(depth, 1), columns)).astype(np.float16)
        c = np.full((rows, columns), np.nan, np.float32)
        run_retargeted(compiled_for_amd(name), 1, a, b, c, depth)
        np.testing.assert_array_equal(c, a[:, :depth].astype(np.float32) @ b[:depth])


def pipelining_of(module):
    """How often each asynchronous or matrix instruction, and a plain load, stands in the PTX."""
    ptx = compile_module(module, "cuda:90", until="ptx").artifacts["ptx"]
    patterns = (r"cp\.async\.cg.*0x10", r"wgmma\.mma_async", r"wgmma\.wait_group\S* 1", "ld.global")
    return [len(re.findall(pattern, ptx)) for pattern in patterns]


@pytest.mark.parametrize("name", ["one buffer", "async copies"])
def test_hopper_gets_the_loop_that_the_source_would_give_it(name):
    _, tile, warps, *_ = SCHEDULES[name]
    examples = [Example(dtype, 2**20) for dtype in ("f16", "f16", "f32")]
    native = pipelining_of(to_ttgir(product, "cuda:90", *examples, 64, *tile, num_warps=warps))
    assert all(native[:3])
    assert pipelining_of(compiled_for_amd(name)) == native


@pytest.mark.parametrize("name", ["ring of three", "async ping-pong"])
def test_a_deep_pipeline_is_pipelined_again(name):
    copies, _, overlapped, _ = pipelining_of(compiled_for_amd(name))
    assert copies
    assert overlapped


@triton.jit
def tile_after_tile(a, b, c, tiles, steps):
    """One flat loop over 64x64 products, as in a persistent matmul."""
    square = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    total, step, tile = tl.zeros((64, 64), tl.float32), steps - 1, -1
    left = square
    for _ in range(tiles * steps):
        step = tl.where(step == steps - 1, 0, step + 1)
        if step == 0:
            tile += 1
            left = square + (tile * 7 % tiles) * steps * 4096
        total = tl.dot(tl.load(a + step * 4096 + left), tl.load(b + step * 4096 + square), total)
        if step == steps - 1:
            tl.store(c + tile * 4096 + square, total)
            total = tl.zeros((64, 64), tl.float32)


@cache
def flat_loop(target):
    examples = [Example(dtype, 2**20) for dtype in ("f16", "f16", "f32")]
    return to_ttgir(tile_after_tile, target, *examples, 3, 3)


@pytest.mark.parametrize(("tiles", "steps"), [(1, 1), (1, 2), (3, 1), (4, 3)])
def test_a_flat_loop_over_tiles_is_right(tiles, steps, run_retargeted):
    random = np.random.default_rng(0)
    a = random.integers(-4, 5, (tiles, steps, 64, 64)).astype(np.float16)
    b = random.integers(-4, 5, (steps, 64, 64)).astype(np.float16)
    c = np.full((tiles, 64, 64), np.nan, np.float32)
    run_retargeted(flat_loop("gfx942"), 1, a, b, c, tiles, steps)
    expected = (a.astype(np.float32) @ b).sum(axis=1)[np.arange(tiles) * 7 % tiles]
    np.testing.assert_array_equal(c, expected)


def test_a_flat_loop_over_tiles_is_pipelined_again():
    copies, _, overlapped, _ = pipelining_of(flat_loop("cuda:90"))
    assert copies
    assert pipelining_of(flat_loop("gfx942"))[::2] == [copies, overlapped]


@triton.jit
def indexed_product(a, b, c, K):
    lanes = tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for k in range(0, K, 64):
        depth = k + lanes
        left = tl.load(a + lanes[:, None] * K + depth[None, :], depth[None, :] < K, other=0.0)
        right = tl.load(b + depth[:, None] * 64 + lanes[None, :], depth[:, None] < K, other=0.0)
        total = tl.dot(left, right, total)
    tl.store(c + lanes[:, None] * 64 + lanes[None, :], total)


def test_addresses_computed_from_the_index_are_not_carried_as_tensors(run_retargeted):
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 64, 144)).astype(np.float16)
    b, c = b.T.copy(), np.zeros((64, 64), np.float32)
    lifted = run_retargeted(to_ttgir(indexed_product, "gfx942", a, b, c, 144), 1, a, b, c, 144)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b)
    (loop,), (dot,) = lifted.walk("scf.for"), lifted.walk("tt.dot")
    assert [result.type for result in loop.results if result.type.shape] == [dot.result.type]


def test_our_matmul_with_buffer_ops_compiles_as_its_source_does(testdata):
    module = syntax.load(testdata / "matmul.ttgir")
    run_passes(module, "buffer-ops")
    assert not module.walk("tt.load", "tt.store")
    assert pipelining_of(module) == pipelining_of(syntax.load(testdata / "matmul.sm_90.ttgir"))


def test_the_reference_is_pipelined_again(shared):
    module = syntax.load(shared / "reference" / "persistent_with_buffer_ops.mlir")
    copies, _, overlapped, _ = pipelining_of(module)
    assert (copies, overlapped) == (36, 1)


@triton.jit
def strided_product(a, b, c, steps, stride):
    lanes = tl.arange(0, 32)
    offsets = lanes[:, None] * stride * 16 + lanes[None, :]
    total, left = tl.zeros((32, 32), tl.float32), a + offsets
    for step in range(steps):
        total = tl.dot(tl.load(left), tl.load(b + (step * 1024 + offsets)), total)
        left += stride * 64
    tl.store(c + lanes[:, None] * 32 + lanes[None, :], total)


def as_pipelined_for_hopper(module):
    text = compile_module(module, "cuda:90", until="ttgir").artifacts["ttgir"]
    return syntax.parse(text, filename="hopper")


def test_a_mask_that_never_changes_does_not_crash_the_next_pipeliner():
    """Only the loop's loads are converted, so their range check is not in the prologue's masks."""
    both = np.random.default_rng(0).integers(-4, 5, (2, 256, 32))
    a, b = (each.astype(np.float16) for each in both)
    c = np.zeros((32, 32), np.float32)
    module = to_ttgir(strided_product, "gfx950", a, b, c, 3, 3, num_warps=1, num_stages=3)
    run_passes(module, "buffer-ops{guard=launch}")
    hopper = as_pipelined_for_hopper(module)
    condition = launch_condition(module.kernel)
    assert condition and set(launch_condition(hopper.kernel).clauses) == set(condition.clauses)
    for steps in range(6):
        c.fill(np.nan)
        assert devices.run(hopper, Launch.of(1, a, b, c, steps, 2)).reports == []
        parts = (a[4 * i :][:32].astype(np.float32) @ b[32 * i :][:32] for i in range(steps))
        np.testing.assert_array_equal(c, sum(parts, np.zeros_like(c)))


NEXT_ROW_FROM_THIS = """
    scf.for %i = %c0 to %n step %c1 : i32 {
      %start = arith.muli %i, %c256 : i32
      %from = tt.addptr %x, %start : !tt.ptr<i32>, i32
      %row = amdg.buffer_load %from[%lanes] : row<i32>
      %sum = arith.addi %row, %lanes : row<i32>
      %end = arith.addi %start, %c256 : i32
      %to = tt.addptr %$written, %end : !tt.ptr<i32>, i32
      amdg.buffer_store %sum, %to[%lanes] : row<i32>
    } {tt.num_stages = 3 : i32}
"""


@pytest.mark.parametrize(("written", "is_pipelined"), [("x", False), ("y", True)])
def test_a_loop_gets_the_stages_it_asks_for_unless_it_writes_what_it_reads(written, is_pipelined):
    module = kernel({"x": "*i32", "y": "*i32", "n": "i32"}, NEXT_ROW_FROM_THIS, written=written)
    hopper = as_pipelined_for_hopper(module)
    arrays = [[np.ones(6 * LANES, np.int32) for _ in "xy"] for _ in range(2)]
    for version, own in zip((module, hopper), arrays, strict=True):
        devices.run(version, Launch.of(1, *own, 5))
    np.testing.assert_array_equal(*arrays)
    assert bool(hopper.walk("ttg.async_copy_global_to_local")) == is_pipelined


@triton.jit
def chained_products(a, b, links, steps):
    """Each product is the left operand of the next."""
    square = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    for link in range(links):
        total = tl.zeros((32, 32), tl.float32)
        for step in range(steps):
            left = tl.load(a + link * 1024 + step * 16 + square)
            total = tl.dot(left, tl.load(b + step * 1024 + square), total)
        tl.store(a + (link + 1) * 1024 + square, (total % 3).to(tl.float16))


def test_a_nest_that_writes_what_it_reads_is_not_flattened():
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 5 * 1024)).astype(np.float16)
    module = to_ttgir(chained_products, "gfx942", a, b, 3, 2, num_warps=1, num_stages=1)
    # An older Triton does not flatten for AMD, and leaves the request on the loop.
    module.walk("scf.for")[0].set_attribute("tt.flatten", UnitAttr())
    expected, actual = a.copy(), a.copy()
    devices.run(module, Launch.of(1, expected, b, 3, 2))
    devices.run(as_pipelined_for_hopper(module), Launch.of(1, actual, b, 3, 2))
    np.testing.assert_array_equal(actual, expected)
