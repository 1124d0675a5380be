"""Kernels as Triton compiles them for each vendor, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from interpreter.snippets import evaluate, result_of

from tritonir import syntax
from tritonir.interpreter import Launch
from tritonir.runtime import to_ttgir
from tritonir.runtime.devices import run
from tritonir.transforms.framework.manager import run_passes

triton = pytest.importorskip("triton")
tl = triton.language
each_target = pytest.mark.parametrize("target", ["gfx942", "cuda:80", "cuda:90"])
random = np.random.default_rng(0)


def launch(kernel, target, grid, *arguments, **constants):
    module = to_ttgir(kernel, target, *arguments, **constants)
    assert not run(module, Launch.of(grid, *arguments)).reports
    return module


@triton.jit
def matmul(a, b, c, depth, BLOCK: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    rows = tl.program_id(0) * BLOCK + lanes
    total = tl.zeros((BLOCK, BLOCK), c.dtype.element_ty)
    for start in range(0, depth, BLOCK):
        steps = start + lanes
        left = tl.load(a + rows[:, None] * depth + steps[None, :], steps[None, :] < depth, 0.0)
        right = tl.load(b + steps[:, None] * BLOCK + lanes[None, :], steps[:, None] < depth, 0.0)
        total = tl.dot(left, right, total, out_dtype=total.dtype)
    tl.store(c + rows[:, None] * BLOCK + lanes[None, :], total)


@pytest.mark.parametrize(
    ("target", "dtype", "op"),
    [
        ("gfx942", np.float16, "ttg.local_store"),
        ("gfx942", ml_dtypes.float8_e4m3fnuz, "tt.dot"),
        ("gfx950", ml_dtypes.bfloat16, "ttg.async_copy_global_to_local"),
        ("gfx1100", np.int8, "tt.dot"),
        ("cuda:80", np.float32, "ttg.async_copy_global_to_local"),
        ("cuda:90", ml_dtypes.float8_e4m3fn, "ttng.warp_group_dot"),
        ("cuda:100", np.float16, "ttng.tc_gen5_mma"),
    ],
)
def test_pipelined_matmul_with_a_ragged_depth(target, dtype, op):
    a, b = (random.integers(-4, 5, shape).astype(dtype) for shape in ((128, 304), (304, 64)))
    c = np.zeros((128, 64), np.int32 if dtype is np.int8 else np.float32)
    module = launch(matmul, target, 2, a, b, c, 304, BLOCK=64, num_stages=3)
    assert module.walk(op)
    np.testing.assert_array_equal(c, a.astype(float) @ b.astype(float))


@triton.jit
def compose(scale, shift, next_scale, next_shift):
    return scale * next_scale, shift * next_scale + next_shift


@triton.jit
def larger(a, b):
    if a > b:
        return a
    return b


@triton.jit
def folds(x, y, out):
    at = tl.arange(0, 8)[:, None] * 16 + tl.arange(0, 16)[None, :]
    a, b = tl.load(x + at), tl.load(y + at)
    tl.store(out + at, tl.associative_scan((a, b), 1, compose)[1])
    tl.store(out + 128 + at, tl.cumsum(a, 0, reverse=True))
    tl.store(out + 256 + tl.arange(0, 8), tl.argmax(a, 1))
    tl.store(out + 264 + tl.arange(0, 16), tl.reduce(b, 0, larger))
    tl.store(out + 280 + tl.arange(0, 8), tl.reduce((a, b), 1, compose)[1])
    tl.store(out + 288 + at, tl.sort(a, 1))


@each_target
def test_reductions_and_scans_keep_their_order(target):
    x, y = random.integers(-2, 3, (2, 8, 16), np.int32)
    out, states = np.zeros(416, np.int32), y.copy()
    launch(folds, target, 1, x, y, out)
    for step in range(1, 16):
        states[:, step] += states[:, step - 1] * x[:, step]
    parts = states, x[::-1].cumsum(0)[::-1], x.argmax(1), y.max(0), states[:, -1], np.sort(x, 1)
    np.testing.assert_array_equal(out, np.concatenate([part.ravel() for part in parts]))


@triton.jit
def rearrange(x, indices, out):
    rows, columns = tl.arange(0, 4), tl.arange(0, 8)
    at = rows[:, None] * 8 + columns[None, :]
    tile, chosen = tl.load(x + at), tl.load(indices + at)
    tl.store(out + at, tl.gather(tile, chosen, 1))
    even, odd = tl.split(tl.reshape(tl.trans(tile), (16, 2)))
    tl.store(out + 32 + tl.arange(0, 32), tl.reshape(tl.join(odd, even), (32,)))
    tl.store(out + 64 + tl.arange(0, 32), tl.histogram(tl.reshape(chosen, (32,)), 32))


@each_target
def test_gather_join_split_and_histogram(target):
    x, indices = random.integers(0, 99, (4, 8), np.int32), random.integers(0, 8, (4, 8), np.int32)
    out = np.zeros((3, 32), np.int32)
    launch(rearrange, target, 1, x, indices, out)
    np.testing.assert_array_equal(out[0], np.take_along_axis(x, indices, 1).ravel())
    np.testing.assert_array_equal(out[1], x.T.reshape(16, 2)[:, ::-1].ravel())
    np.testing.assert_array_equal(out[2], np.bincount(indices.ravel(), minlength=32))


@triton.jit
def contend(bins, counts, tickets, peaks, lock):
    lanes = tl.program_id(0) * 32 + tl.arange(0, 32)
    chosen = tl.load(bins + lanes)
    tl.store(tickets + lanes, tl.atomic_add(counts + chosen, 1, lanes < 90), lanes < 90)
    tl.atomic_max(peaks + chosen, -1.0 - lanes)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(lock + 1, tl.load(lock + 1) + 10)
    tl.atomic_xchg(lock, 0)


@each_target
def test_atomics_on_equal_addresses_all_count(target):
    bins = random.integers(0, 4, 96, np.int32)
    counts, tickets, lock = (np.zeros(size, np.int32) for size in (4, 96, 2))
    peaks = np.full(4, -1000, np.float32)
    launch(contend, target, 3, bins, counts, tickets, peaks, lock)
    np.testing.assert_array_equal(counts, np.bincount(bins[:90]))
    for chosen in range(4):
        assert sorted(tickets[:90][bins[:90] == chosen]) == list(range(counts[chosen]))
        assert peaks[chosen] == -1 - list(bins).index(chosen)
    assert lock.tolist() == [0, 30]


@triton.jit(noinline=True)
def collatz_steps(number):
    steps = 0
    while number != 1:
        number = tl.where(number % 2 == 0, number // 2, 3 * number + 1)
        steps += 1
    return steps


@triton.jit
def calling(out):
    number = tl.program_id(0)
    if number == 0:
        return
    tl.store(out + number, collatz_steps(number))


@each_target
def test_calls_while_loops_and_early_returns(target):
    out = np.full(8, -1, np.int32)
    module = launch(calling, target, 8, out)
    assert module.walk("tt.call")
    assert module.walk("cf.cond_br")
    assert out.tolist() == [-1, 0, 1, 7, 2, 5, 8, 16]


@triton.jit
def scaled_dot(a, left, b, right, out):
    lanes, steps = tl.arange(0, 64), tl.arange(0, 128)
    blocks = lanes[:, None] * 4 + tl.arange(0, 4)[None, :]
    square = lanes[:, None] * 64 + lanes[None, :]
    tall = tl.load(b + steps[:, None] * 64 + lanes[None, :])
    scales = tl.load(left + blocks), tl.load(right + blocks)
    product = tl.dot_scaled(tl.load(a + square), scales[0], "e2m1", tall, scales[1], "e5m2")
    tl.store(out + square, product)


@pytest.mark.parametrize(
    ("target", "op"),
    [
        ("gfx950", "tt.dot_scaled"),
        ("gfx942", "amdg.scaled_upcast_fp4"),
        ("cuda:90", "ttg.fp4_to_fp"),
    ],
)
def test_scaled_dot_of_fp4_and_fp8(target, op):
    a = random.integers(0, 256, (64, 64), np.uint8)
    b = random.integers(-4, 5, (128, 64)).astype(ml_dtypes.float8_e5m2)
    scales, out = random.integers(124, 130, (2, 64, 4), np.uint8), np.zeros((64, 64), np.float32)
    assert launch(scaled_dot, target, 1, a, scales[0], b, scales[1], out).walk(op)
    nibbles = np.stack([a & 15, a >> 4], -1).reshape(64, 128).view(ml_dtypes.float4_e2m1fn)
    left, right = 2.0 ** (scales.astype(int) - 127).repeat(32, -1)
    expected = (nibbles.astype(float) * left) @ (b.astype(float) * right.T)
    np.testing.assert_array_equal(out, expected)


def test_amd_slices_and_concatenates_tiles_in_row_major_order():
    x = np.arange(16, dtype=np.int32).reshape(4, 4)
    tile = "tensor<2x2xi32>"
    lines = [
        f"%t{i} = amdg.extract_slice %x [{i // 2 * 2}, {i % 2 * 2}] : $x to {tile}"
        for i in range(4)
    ]
    lines.append(f"%result = amdg.concat %t1, %t0, %t3, %t2 : {', '.join([tile] * 4)} -> $x")
    np.testing.assert_array_equal(result_of("\n".join(lines), x=x), np.roll(x, 2, axis=1))


def test_block_pointers_and_descriptors_pad_at_the_edges():
    text = """tt.func public @copy(%x: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
      %zero = arith.constant 0 : i32
      %two = arith.constant 2 : i32
      %four = arith.constant 4 : i32
      %one = arith.constant 1 : i64
      %three = arith.constant 3 : i64
      %eight = arith.constant 8 : i64
      %start = tt.make_tensor_ptr %x, [%three, %three], [%three, %one], [%zero, %zero]
        {order = array<i32: 1, 0>} : <tensor<2x4xf32>>
      %moved = tt.advance %start, [%two, %zero] : <tensor<2x4xf32>>
      %tile = tt.load %moved {boundaryCheck = array<i32: 0, 1>, padding = 2 : i32}
        : !tt.ptr<tensor<2x4xf32>>
      %window = tt.make_tensor_descriptor %out, [%two, %four], [%eight, %one]
        : <f32>, <tensor<2x4xf32>>
      tt.descriptor_store %window[%zero, %two], %tile
        : !tt.tensordesc<tensor<2x4xf32>>, tensor<2x4xf32>
      tt.return
    }"""
    out = np.zeros((2, 8), np.float32)
    run(syntax.parse(text, filename="copy.ttir"), Launch.of(1, np.arange(9, dtype="f4"), out))
    np.testing.assert_array_equal(out[:, :5], [[0, 0, 6, 7, 0], [0, 0, np.nan, np.nan, 0]])


@pytest.mark.parametrize("pipeline", ["", "buffer-ops", "lift-to-ttir"])
def test_the_reference_kernel_turns_its_persistent_loop(shared, pipeline):
    """It leaves the tile's origin out of its loads, so every tile holds the first one's values."""
    module = syntax.load(str(shared / "reference/persistent_kernel.mlir"))
    run_passes(module, [pipeline] if pipeline else [])
    rows, columns, depth = 17 * 128 + 48, 17 * 256 + 16, 80
    a, b = (random.integers(-3, 4, (size, depth)).astype("f2") for size in (rows, columns))
    c = np.zeros((rows, columns), np.float16)
    assert not run(
        module, Launch.of(304, a, b, c, rows, columns, depth, depth, depth, columns)
    ).reports
    tile = a[:128].astype("f4") @ b[:256].astype("f4").T
    assert np.array_equal(c, np.tile(tile.astype("f2"), (18, 18))[:rows, :columns])


@triton.jit
def scaled_product(a, b, a_scales, b_scales, c):
    lanes, bytes_ = tl.arange(0, 128), tl.arange(0, 64)
    square, groups = lanes[:, None] * 128 + lanes, lanes[:, None] * 4 + tl.arange(0, 4)
    left, right = tl.load(a + square), tl.load(b + lanes * 64 + bytes_[:, None])
    scales = tl.load(a_scales + groups), tl.load(b_scales + groups)
    tl.store(c + square, tl.dot_scaled(left, scales[0], "e4m3", right, scales[1], "e2m1"))


def test_a_scaled_dot_in_tensor_memory():
    a, b = random.integers(-4, 5, (2, 128, 128)).astype(np.float32)
    a_scales, b_scales = (random.integers(126, 129, (128, 4), np.uint8) for _ in range(2))
    nibbles, c = b.astype(ml_dtypes.float4_e2m1fn).view(np.uint8), np.zeros_like(a)
    operands = a.astype(ml_dtypes.float8_e4m3fn), nibbles[:, ::2] | nibbles[:, 1::2] << 4
    module = launch(scaled_product, "cuda:100", 1, *operands, a_scales, b_scales, c)
    assert module.walk("ttng.tc_gen5_mma_scaled")
    left, right = (2.0 ** (scales.repeat(32, 1) - 127.0) for scales in (a_scales, b_scales))
    np.testing.assert_array_equal(c, (a * left) @ (b * right).T)


def test_scatter_to_shared_memory():
    buffer = "!ttg.memdesc<2x2xi32, #e.e, #ttg.shared_memory, mutable>"
    body = f"""
        %buffer = ttg.local_alloc : () -> {buffer}
        ttg.local_scatter %buffer[%at], %x {{axis = 1 : i32}} : {buffer}, $at, $x
        %result = ttg.local_load %buffer : {buffer} -> $x
    """
    x, at = np.array([[1, 2], [3, 4]], np.int32), np.array([[1, 0], [2, 0]], np.int32)
    result, (report,) = evaluate(body, x=x, at=at)
    assert result.tolist() == [[2, 1], [4, 0]]
    assert (report.kind, report.lane) == ("out-of-bounds", (1, 0))


def test_part_of_tensor_memory():
    body = """
        %all = ttng.tmem_alloc %x : ($x) -> !ttg.memdesc<2x4xf32, #e.e, #ttng.tensor_memory>
        %half = ttng.tmem_subslice %all {offset = 2 : i32}
            : !ttg.memdesc<2x4xf32, #e.e, #ttng.tensor_memory>
            -> !ttg.memdesc<2x2xf32, #e.e, #ttng.tensor_memory, 2x4>
        %result = ttng.tmem_load %half
            : !ttg.memdesc<2x2xf32, #e.e, #ttng.tensor_memory, 2x4> -> tensor<2x2xf32>
    """
    x = np.arange(8, dtype=np.float32).reshape(2, 4)
    assert result_of(body, x=x).tolist() == [[2, 3], [6, 7]]


@pytest.mark.parametrize(("flag", "expected"), [(-1, 10), (7, 20), (0, 30)])
def test_switch(flag, expected):
    body = f"""
        %flag = arith.constant {flag} : i8
        %a = arith.constant 10 : i32
        %b = arith.constant 20 : i32
        %c = arith.constant 30 : i32
        cf.switch %flag : i8, [
            default: ^end(%c : i32), -1: ^end(%a : i32), 7: ^end(%b : i32)
        ]
      ^end(%result: i32):
    """
    assert result_of(body) == expected
