"""Shared memory as values, on code that no pipeliner wrote. The interpreter runs both forms."""

import numpy as np
import pytest
from nvidia.snippets import LANES, kernel

from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import Launch
from tritonir.runtime import devices
from tritonir.transforms.framework.manager import run_passes

TYPES = {
    "ring": "!ttg.memdesc<2x256xi32, #flat, #smem, mutable>",
    "slot": "!ttg.memdesc<256xi32, #flat, #smem, mutable>",
    "square": "!ttg.memdesc<16x16xi32, #rows, #smem, mutable>",
    "turned": "!ttg.memdesc<16x16xi32, #columns, #smem, mutable>",
    "corner": "!ttg.memdesc<8x4xi32, #rows, #smem, mutable, 16x16>",
    "tile": "tensor<16x16xi32, #tile>",
}
ARGUMENTS = {"x": "*i32", "y": "*i32", "n": "i32"}
ROWS = 8

# Row i + 1 is fetched into slot $next while row i is read through the view handed on.
PREFETCHING = """
    %ring = ttg.local_alloc : () -> $ring
    %slot0 = ttg.memdesc_index %ring[%c0] : $ring -> $slot
    %row0 = amdg.buffer_load %x[%lanes] : row<i32>
    ttg.local_store %row0, %slot0 : row<i32> -> $slot
    %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %lanes, %at = %c0, %view = %slot0)
        -> (row<i32>, i32, $slot) : i32 {
      %j = arith.addi %i, %c1 : i32
      %start = arith.muli %j, %c256 : i32
      %base = tt.addptr %x, %start : !tt.ptr<i32>, i32
      %row = amdg.buffer_load %base[%lanes] : row<i32>
      %up = arith.addi %at, %c1 : i32
      %other = arith.remsi %up, %c2 : i32
      %half = arith.divsi %j, %c2 : i32
      %sometimes = arith.remsi %half, %c2 : i32
      %slot = ttg.memdesc_index %ring[%NEXT] : $ring -> $slot
      ttg.local_store %row, %slot : row<i32> -> $slot
      %read = ttg.local_load %view : $slot -> row<i32>
      %twice = arith.addi %sum, %sum : row<i32>
      %new = arith.addi %twice, %read : row<i32>
      STORE
      scf.yield %new, %NEXT, %slot : row<i32>, i32, $slot
    }
    %last = ttg.local_load %r#2 : $slot -> row<i32>
    %total = arith.addi %r#0, %last : row<i32>
    amdg.buffer_store %total, %y[%lanes] : row<i32>
"""
SWAPPING = """
    %row0 = amdg.buffer_load %x[%lanes] : row<i32>
    %one = ttg.local_alloc %row0 : (row<i32>) -> $slot
    %two = ttg.local_alloc %lanes : (row<i32>) -> $slot
    %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %one, %b = %two) -> ($slot, $slot) : i32 {
      %left = ttg.local_load %a : $slot -> row<i32>
      %right = ttg.local_load %two : $slot -> row<i32>
      %sum = arith.addi %left, %right : row<i32>
      %late = arith.cmpi sgt, %i, %c0 : i32
      scf.if %late {
        ttg.local_store %sum, %b : row<i32> -> $slot
      }
      scf.yield %b, %a : $slot, $slot
    }
    %last = ttg.local_load %r#0 : $slot -> row<i32>
    amdg.buffer_store %last, %y[%lanes] : row<i32>
"""
WHILE = """
    %cell = ttg.local_alloc %lanes : (row<i32>) -> $slot
    %end = scf.while (%i = %c0) : (i32) -> i32 {
      %old = ttg.local_load %cell : $slot -> row<i32>
      %new = arith.addi %old, %lanes : row<i32>
      ttg.local_store %new, %cell : row<i32> -> $slot
      %more = arith.cmpi slt, %i, %n : i32
      scf.condition(%more) %i : i32
    } do {
    ^bb0(%j: i32):
      %old = ttg.local_load %cell : $slot -> row<i32>
      %new = arith.addi %old, %old : row<i32>
      ttg.local_store %new, %cell : row<i32> -> $slot
      %k = arith.addi %j, %c1 : i32
      scf.yield %k : i32
    }
    %last = ttg.local_load %cell : $slot -> row<i32>
    amdg.buffer_store %last, %y[%lanes] : row<i32>
"""
VIEWS = """
    %row = amdg.buffer_load %x[%lanes] : row<i32>
    %tile = tt.reshape %row : row<i32> -> $tile
    %whole = ttg.local_alloc %tile : ($tile) -> $square
    %turned = ttg.memdesc_trans %whole {order = array<i32: 1, 0>} : $square -> $turned
    ttg.local_store %tile, %turned : $tile -> $turned
    %from = ttg.memdesc_subslice %whole[8, 4] : $square -> $corner
    %to = ttg.memdesc_subslice %whole[0, 12] : $square -> $corner
    %part = ttg.local_load %from : $corner -> tensor<8x4xi32, #tile>
    ttg.local_store %part, %to : tensor<8x4xi32, #tile> -> $corner
    %at = arith.remsi %n, %c2 : i32
    %line = ttg.memdesc_index %whole[%n] : $square -> !ttg.memdesc<16xi32, #flat, #smem, mutable>
    %copy = ttg.memdesc_index %whole[%at] : $square -> !ttg.memdesc<16xi32, #flat, #smem, mutable>
    %values = ttg.local_load %line
        : !ttg.memdesc<16xi32, #flat, #smem, mutable> -> tensor<16xi32, #row>
    ttg.local_store %values, %copy
        : tensor<16xi32, #row> -> !ttg.memdesc<16xi32, #flat, #smem, mutable>
    %back = ttg.local_load %turned : $turned -> $tile
    %flat = tt.reshape %back : $tile -> row<i32>
    amdg.buffer_store %flat, %y[%lanes] : row<i32>
"""
OVERWRITES_ROW = "amdg.buffer_store %new, %base[%lanes] : row<i32>"


def prefetching(next_slot, store=""):
    return PREFETCHING.replace("NEXT", next_slot).replace("STORE", store)


BODIES = {
    "ring": prefetching("other"),
    "ring that overwrites the slot before reading it": prefetching("at"),
    "ring that sometimes does": prefetching("sometimes"),
    "loop that overwrites the row it has fetched": prefetching("other", OVERWRITES_ROW),
    "buffers that swap roles": SWAPPING,
    "while loop": WHILE,
    "transposes, slices and rows": VIEWS,
}


@pytest.mark.parametrize("iterations", [0, 1, 2, 5])
@pytest.mark.parametrize("name", BODIES)
def test_the_lifted_kernel_leaves_the_same_memory(name, iterations, run_retargeted):
    module = kernel(ARGUMENTS, BODIES[name], **TYPES)
    x = np.random.default_rng(0).integers(1, 1000, ROWS * LANES, np.int32)
    expected, actual = ([x.copy(), np.zeros(LANES, np.int32)] for _ in range(2))
    devices.run(module, Launch.of(1, *expected, iterations))
    run_retargeted(module, 1, *actual, iterations)
    assert expected[1].any()
    assert [array.tolist() for array in actual] == [array.tolist() for array in expected]


def lifted_loop(body):
    module = kernel(ARGUMENTS, body, **TYPES)
    run_passes(module, "lift-to-ttir")
    (loop,) = module.walk("scf.for")
    return loop


def test_a_ring_leaves_a_loop_that_loads_what_it_uses():
    loop = lifted_loop(BODIES["ring"])
    (load,) = loop.walk("tt.load")
    assert [user.name for user in load.result.users] == ["arith.addi"]
    assert loop.attr("tt.num_stages") is None


def test_a_loop_that_writes_what_it_reads_is_kept_from_the_next_pipeliner():
    loop = lifted_loop(BODIES["loop that overwrites the row it has fetched"])
    assert loop.attr("tt.num_stages") == 1


SLICED_DOT = """
    %row = amdg.buffer_load %x[%lanes] : row<f32>
    %tile = tt.reshape %row : row<f32> -> tensor<16x16xf32, #tile>
    %whole = ttg.local_alloc %tile : (tensor<16x16xf32, #tile>) -> !ttg.memdesc<16x16x$in>
    %sum0 = arith.constant dense<1.0> : tensor<16x16xf32, #tile>
"""
SLICE = """
    %av{n} = ttg.memdesc_subslice %whole[0, {a}]
        : !ttg.memdesc<16x16x$in> -> !ttg.memdesc<16x8x$in, 16x16>
    %bv{n} = ttg.memdesc_subslice %whole[{b}, 0]
        : !ttg.memdesc<16x16x$in> -> !ttg.memdesc<8x16x$in, 16x16>
    %a{n} = ttg.local_load %av{n} : !ttg.memdesc<16x8x$in, 16x16> -> $left
    %b{n} = ttg.local_load %bv{n} : !ttg.memdesc<8x16x$in, 16x16> -> $right
    %sum{n} = tt.dot %a{n}, %b{n}, %sum{before} : $left * $right -> tensor<16x16xf32, #tile>
"""
STORE_SUM = """
    %flat = tt.reshape %sum2 : tensor<16x16xf32, #tile> -> row<f32>
    amdg.buffer_store %flat, %x[%lanes] : row<f32>
"""


@pytest.mark.parametrize(
    ("starts", "dots"), [(((0, 0), (8, 8)), 1), (((0, 8), (8, 0)), 2), (((8, 8), (8, 8)), 2)]
)
def test_only_slices_that_make_up_a_whole_dot_are_joined(starts, dots, run_retargeted):
    slices = [SLICE.format(n=i + 1, before=i, a=a, b=b) for i, (a, b) in enumerate(starts)]
    types = {
        "in": "f32, #rows, #smem",
        "left": "tensor<16x8xf32, #ttg.dot_op<{opIdx = 0, parent = #tile}>>",
        "right": "tensor<8x16xf32, #ttg.dot_op<{opIdx = 1, parent = #tile}>>",
    }
    module = kernel({"x": "*f32"}, SLICED_DOT + "".join(slices) + STORE_SUM, **types)
    x = np.random.default_rng(0).integers(-4, 5, (16, 16)).astype(np.float32)
    expected = 1 + sum(x[:, a : a + 8] @ x[b : b + 8] for a, b in starts)
    assert len(run_retargeted(module, 1, x).walk("tt.dot")) == dots
    np.testing.assert_array_equal(x, expected)


def test_tiles_are_concatenated_in_row_major_order(run_retargeted):
    whole, part = "tensor<16x16xi32, #tile>", "tensor<8x8xi32, #tile>"
    cuts = [
        f"%p{i} = amdg.extract_slice %tile [{i // 2 * 8}, {i % 2 * 8}] : {whole} to {part}\n"
        for i in range(4)
    ]
    body = f"""
        %tile = tt.reshape %lanes : row<i32> -> {whole}
        {"".join(cuts)}
        %new = amdg.concat %p1, %p2, %p3, %p0 : {", ".join([part] * 4)} -> {whole}
        %flat = tt.reshape %new : {whole} -> row<i32>
        amdg.buffer_store %flat, %y[%lanes] : row<i32>
    """
    y, old = np.zeros((16, 16), np.int32), np.arange(LANES).reshape(16, 16)
    run_retargeted(kernel({"y": "*i32"}, body), 1, y)
    expected = np.block([[old[:8, 8:], old[8:, :8]], [old[8:, 8:], old[:8, :8]]])
    np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize(
    ("body", "op", "why"),
    [
        (
            """%p = ttg.global_scratch_alloc {alignment = 8 : i32, nbytes = 8 : i32} : !tt.ptr<i32>
               tt.store %p, %n : !tt.ptr<i32>""",
            "ttg.global_scratch_alloc",
            "one kind of GPU",
        ),
        ("amdg.never_heard_of_it %c0 : i32", "amdg.never", "the op is unknown"),
        (
            """%whole = ttg.local_alloc : () -> $square
               %part = ttg.memdesc_subslice %whole[8, 4] : $square -> $corner
               %r = scf.for %i = %c0 to %n step %c1 iter_args(%v = %part) -> ($corner) : i32 {
                 scf.yield %v : $corner
               }""",
            "scf.for",
            "it takes a view made by 'ttg.memdesc_subslice'",
        ),
    ],
)
def test_what_has_no_form_in_ttir_is_refused_at_its_place(body, op, why):
    with pytest.raises(
        TritonIRError, match=rf"kernel.ttgir:\d+:\d+: error: cannot lift '{op}.*{why}"
    ):
        run_passes(kernel(ARGUMENTS, body, **TYPES), "lift-to-ttir")
