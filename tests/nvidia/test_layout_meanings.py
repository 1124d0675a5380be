"""What an op means only under its layouts or its target must survive the lift."""

import numpy as np
import pytest
import triton
import triton.language as tl
from nvidia.snippets import LANES, kernel

import tritonir


@triton.jit
def row_sums(x, out, trips, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = tl.arange(0, ROWS)
    tile = rows[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    total = tl.zeros((ROWS,), tl.float32)
    for trip in range(trips):
        total += tl.sum(tl.load(x + trip * ROWS * COLUMNS + tile), axis=1)
    tl.store(out + rows, total)


@pytest.mark.parametrize("device", ["emulator", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("target", "shape"), [("gfx942", (32, 128)), ("cuda:90", (4, 1024)), ("gfx1100", (64, 16))]
)
def test_a_sum_that_triton_split_by_thread_keeps_its_rows(target, shape, device):
    x = np.random.default_rng(0).integers(0, 99, (2, *shape)).astype("f4")
    out = np.zeros(shape[0], "f4")
    module = tritonir.to_ttgir(row_sums, target, x, out, 2, *shape)
    tritonir.run_passes(module, "lift-to-ttir")
    assert "allow_reorder" not in str(module)
    tritonir.run(module, tritonir.Launch.of((1,), x, out, 2), device)
    assert np.array_equal(out, x.sum(axis=(0, 2)))


_STRIDED = (
    "#ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>"
)
_WIDE = "#ttg.blocked<{sizePerThread = [8], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>"
_STORE = """
    %at = tt.make_range {end = $size : i32, start = 0 : i32} : tensor<${size}xi32, $layout>
    amdg.buffer_store %moved, %out[%at] : tensor<${size}xi32, $layout>
"""


@pytest.mark.parametrize(
    ("op", "size", "layout", "expected"),
    [
        (
            "tt.reshape %lanes allow_reorder",
            256,
            _STRIDED,
            np.arange(256).reshape(64, 4).T.ravel(),
        ),
        ("tt.cat %lanes, %lanes", 512, _WIDE, np.tile(np.arange(256).reshape(64, 4), 2).ravel()),
    ],
    ids=["reshape", "cat"],
)
def test_each_thread_keeps_its_registers(op, size, layout, expected):
    body = f"%moved = {op} : row<i32> -> tensor<${{size}}xi32, $layout>{_STORE}"
    module = kernel({"out": "*i32"}, body, size=size, layout=layout)
    for device in ("emulator", "cpu"):
        out = np.zeros(size, "i4")
        tritonir.run(module, tritonir.Launch.of((1,), out), device)
        assert np.array_equal(out, expected)
        tritonir.run_passes(module, "lift-to-ttir")


def test_an_order_that_is_no_transposition_is_refused():
    lanes = [[4], [8], [16], [32], [64], [0]]
    layout = f"#ttg.linear<{{register = [[1], [2], [128]], lane = {lanes}, warp = [], block = []}}>"
    body = (
        f"%moved = tt.reshape %lanes allow_reorder : row<i32> -> tensor<256xi32, $layout>{_STORE}"
    )
    module = kernel({"out": "*i32"}, body, size=256, layout=layout)
    with pytest.raises(tritonir.TritonIRError, match="not a transposition"):
        tritonir.run_passes(module, "lift-to-ttir")


_MASKED_COPY = """
    %sevens = arith.constant dense<7> : row<i32>
    %limit = arith.constant dense<100> : row<i32>
    %mask = arith.cmpi slt, %lanes, %limit : row<i32>
    %base = tt.splat %x : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>, #row>
    %from = tt.addptr %base, %lanes : tensor<256x!tt.ptr<i32>, #row>, row<i32>
    %buffer = ttg.local_alloc %sevens : (row<i32>) -> $buffer
    %copy = ttg.async_copy_global_to_local %from, %buffer mask %mask
        : tensor<256x!tt.ptr<i32>, #row> -> <256xi32, #flat, #smem, mutable>
    %group = ttg.async_commit_group
    %done = ttg.async_wait {num = 0 : i32}
    %tile = ttg.local_load %buffer : $buffer -> row<i32>
    tt.store %from, %tile : tensor<256x!tt.ptr<i32>, #row>
"""


@pytest.mark.parametrize(("target", "masked"), [("hip:gfx950", 7), ("cuda:90", 0)])
def test_a_masked_copy_does_to_its_other_slots_what_its_vendor_does(target, masked):
    buffer = "!ttg.memdesc<256xi32, #flat, #smem, mutable>"
    module = kernel({"x": "*i32"}, _MASKED_COPY, buffer=buffer)
    module.op.set_attribute("ttg.target", tritonir.ir.StringAttr(target))
    tritonir.run_passes(module, "lift-to-ttir")
    assert all(load.operand("other") for load in module.walk("tt.load"))
    x = np.full(LANES, 3, "i4")
    tritonir.run(module, tritonir.Launch.of((1,), x))
    assert x.tolist() == [3] * 100 + [masked] * 156


@pytest.mark.parametrize(
    ("code", "culprit"),
    [
        ("mov.u32 $0, %laneid;", "%laneid"),
        ("shfl.sync.bfly.b32 $0, $1, 1, 31, -1;", "shfl"),
        ("ds_bpermute_b32 $0, $1, $1", "ds_"),
        ("v_add_u32 $0, $1, $1 row_shr:1", "row_"),
        ("v_add_u32 $0, $1, $1", None),
    ],
)
def test_assembly_that_knows_its_thread_is_refused(code, culprit):
    body = """
        %moved = tt.elementwise_inline_asm "$code"
            {constraints = "=v,v", packed_element = 1 : i32, pure = true} %lanes
            : row<i32> -> row<i32>
        amdg.buffer_store %moved, %out[%lanes] : row<i32>
    """
    module = kernel({"out": "*i32"}, body, code=code)
    if culprit:
        with pytest.raises(tritonir.TritonIRError, match=f"with '{culprit}' its result depends"):
            tritonir.run_passes(module, "lift-to-ttir")
    else:
        tritonir.run_passes(module, "lift-to-ttir")
        assert module.walk("tt.elementwise_inline_asm")


@triton.jit
def increment(x, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    same = x + tl.program_id(0) + tl.zeros((ROWS, COLUMNS), tl.int32)
    tl.store(same, tl.load(same) + 1)


@pytest.mark.parametrize("shape", [(1, 1), (4, 8)])
def test_buffer_ops_on_equal_lanes_compile_for_nvidia(shape):
    module = tritonir.to_ttgir(increment, "gfx942", tritonir.Example("f32", 64), *shape)
    tritonir.run_passes(module, "buffer-ops{trust=all}")
    assert module.walk("amdg.buffer_store")
    assert "st.global" in tritonir.compile_module(module, "cuda:90", until="ptx").artifacts["ptx"]


def test_a_program_has_at_most_1024_threads_on_the_new_target():
    x = tritonir.Example("f32", 64)
    module = tritonir.to_ttgir(increment, "cuda:90", x, 1, 1, num_warps=32)
    tritonir.retarget(module, "gfx942")
    assert module.attr("ttg.num-warps") == 16
