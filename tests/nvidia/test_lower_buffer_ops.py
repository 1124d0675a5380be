"""Lowered buffer ops against the hardware's rule, written out in NumPy."""

import re

import numpy as np
import pytest
from nvidia.snippets import LANES, kernel

from tritonir import syntax
from tritonir.interpreter import Launch
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import Pointer
from tritonir.launches.dtypes import DTYPES
from tritonir.runtime import compile_module, devices
from tritonir.transforms.framework.manager import run_passes

OFFSETS_AND_MASK = """
    %offsets = amdg.buffer_load %where[%lanes] : row<i32>
    %mask = arith.cmpi slt, %lanes, %cut : row<i32>
"""
CUT = "%cut = arith.constant dense<200> : row<i32>"
MASKED_IN = np.arange(LANES) < 200


def wild_offsets(size):
    """Lane i aims at element i, at an alias of it, or out of range; and which are in range."""
    lanes = np.arange(LANES, dtype=np.int64)
    alias, half = 2**32 // size, 2**31 // size
    offsets = np.choose(lanes % 5, [lanes, lanes + alias, lanes - alias, -1 - lanes, lanes + half])
    offsets = offsets.astype(np.int32)
    return offsets, (offsets.astype(np.int64) * size) % 2**32 + size <= 2**31 - 2


@pytest.mark.parametrize("element", ["i8", "f16", "f32", "i64"])
def test_a_load_wraps_and_gives_zero_out_of_range_and_other_where_masked(element, run_retargeted):
    body = """
        %other = amdg.buffer_load %y[%lanes] : row<$e>
        %value = amdg.buffer_load %x[%offsets], %mask, %other : row<$e>
        amdg.buffer_store %value, %y[%lanes] : row<$e>
    """
    arguments = {"where": "*i32", "x": f"*{element}", "y": f"*{element}"}
    module = kernel(arguments, CUT + OFFSETS_AND_MASK + body, e=element)
    x = (np.arange(LANES) % 100 + 1).astype(DTYPES[element])
    y, (offsets, in_range) = np.full_like(x, -7), wild_offsets(x.itemsize)
    run_retargeted(module, 1, offsets, x, y)
    assert y.tolist() == np.where(MASKED_IN, np.where(in_range, x, 0), -7).tolist()


def test_minus_zero_stays_the_other(run_retargeted):
    body = """
        %other = arith.constant dense<-0.0> : row<f32>
        %value = amdg.buffer_load %x[%offsets], %mask, %other : row<f32>
        amdg.buffer_store %value, %x[%lanes] : row<f32>
    """
    module = kernel({"where": "*i32", "x": "*f32"}, CUT + OFFSETS_AND_MASK + body)
    x = np.ones(LANES, np.float32)
    run_retargeted(module, 1, wild_offsets(4)[0], x)
    assert np.signbit(x).tolist() == (~MASKED_IN).tolist()


@pytest.mark.parametrize(
    ("op", "written", "has_mask"),
    [
        ("amdg.buffer_atomic_rmw add, relaxed, gpu, %lanes, %x[%offsets], %mask", 5, True),
        ("amdg.buffer_atomic_rmw exch, acq_rel, gpu, %lanes, %x[%offsets], %mask", 0, True),
        ("amdg.buffer_atomic_cas acq_rel, gpu, %five, %lanes, %x[%offsets]", 0, False),
    ],
)
def test_an_atomic_out_of_range_does_nothing(op, written, has_mask, run_retargeted):
    body = f"""
        %five = arith.constant dense<5> : row<i32>
        %old = {op} : row<i32>
        amdg.buffer_store %old, %y[%lanes] : row<i32>
    """
    module = kernel({"where": "*i32", "x": "*i32", "y": "*i32"}, CUT + OFFSETS_AND_MASK + body)
    x, y = np.full(LANES, 5, np.int32), np.full(LANES, -1, np.int32)
    offsets, in_range = wild_offsets(4)
    # Lanes out of range borrow the highest address in range, which must not matter.
    run_retargeted(module, 1, offsets, x, y)
    active = in_range & (MASKED_IN | (not has_mask))
    assert x.tolist() == np.where(active, np.arange(LANES) + written, 5).tolist()
    assert y.tolist() == np.where(active, 5, 0).tolist()


def test_a_compare_and_swap_with_no_lane_in_range_touches_nothing(run_retargeted):
    body = """
        %offsets = arith.constant dense<-9> : row<i32>
        %old = amdg.buffer_atomic_cas acq_rel, gpu, %lanes, %offsets, %x[%offsets] : row<i32>
        amdg.buffer_store %old, %y[%lanes] : row<i32>
    """
    x, y = np.zeros(1, np.int32), np.ones(LANES, np.int32)
    run_retargeted(kernel({"x": "*i32", "y": "*i32"}, body), 1, x, y)
    assert not x.any()
    assert not y.any()


def test_a_store_out_of_range_is_dropped(run_retargeted):
    body = "amdg.buffer_store %lanes, %x[%offsets], %mask : row<i32>"
    module = kernel({"where": "*i32", "x": "*i32"}, CUT + OFFSETS_AND_MASK + body)
    x, (offsets, in_range) = np.full(LANES, -1, np.int32), wild_offsets(4)
    run_retargeted(module, 1, offsets, x)
    assert x.tolist() == np.where(in_range & MASKED_IN, np.arange(LANES), -1).tolist()


COPY_FROM = """
    %starts = tt.splat %$start : i32 -> row<i32>
    %offsets = arith.addi %starts, %lanes : row<i32>
    %value = amdg.buffer_load %x[%offsets] : row<$e>
    amdg.buffer_store %value, %y[%lanes] : row<$e>
"""


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("element", "start", "lost"),
    [("f32", "start", 1), ("i8", "start", 2), ("f32", "aligned", 4), ("f16", "aligned", 8)],
)
def test_the_descriptors_end_cuts_off_whole_vectors(element, start, lost, device):
    arguments = {"x": f"*{element}", "y": f"*{element}", start: "i32"}
    module = kernel(arguments, COPY_FROM, e=element, start=start)
    run_passes(module, "lower-buffer-ops")
    dtype = DTYPES[element]
    elements = 2**31 // dtype.itemsize
    x, y = Buffer("x", elements, np.ones(1, dtype)), Buffer("y", LANES, np.full(1, 9, dtype))
    launch = Launch((1, 1, 1), (Pointer(x, 0, dtype), Pointer(y, 0, dtype), elements - LANES))
    copied = devices.run(module, launch, device).memory[1]
    assert copied.tolist() == [1] * (LANES - lost) + [0] * lost


def test_vectors_survive_offsets_that_are_contiguous_only_in_short_runs():
    body = """
        %sizes = tt.splat %aligned : i32 -> row<i32>
        %offsets = arith.remsi %lanes, %sizes : row<i32>
        %value = amdg.buffer_load %x[%offsets] : row<f16>
        amdg.buffer_store %value, %y[%offsets] : row<f16>
    """
    module = kernel({"x": "*f16", "y": "*f16", "aligned": "i32"}, body)
    ptx = compile_module(module, "cuda:90", until="ptx").artifacts["ptx"]
    assert re.findall(r"(?:ld|st)\.global\S*", ptx) == ["ld.global.v4.b32", "st.global.v4.b32"]


@pytest.mark.parametrize("start", [-3, 2**30 - 3, -(2**30) - 3])
def test_an_unaligned_run_may_wrap_midway(start, run_retargeted):
    module = kernel({"x": "*f32", "y": "*f32", "start": "i32"}, COPY_FROM, e="f32", start="start")
    x, y = np.arange(1, LANES + 1, dtype=np.float32), np.full(LANES, -1, np.float32)
    run_retargeted(module, 1, x, y, start)
    assert y.tolist() == [0, 0, 0, *x[:-3]]


def test_an_unaligned_run_is_compiled_to_single_elements():
    """Its contiguity is overstated, so a vector could span the place where it wraps."""
    module = kernel({"x": "*f32", "y": "*f32", "start": "i32"}, COPY_FROM, e="f32", start="start")
    ptx = compile_module(module, "cuda:90", until="ptx").artifacts["ptx"]
    assert set(re.findall(r"ld\.global\S*", ptx)) == {"ld.global.b32"}

    run_passes(module, "lower-buffer-ops")
    x, y = np.arange(1, LANES + 1, dtype=np.float32), np.full(LANES, -1, np.float32)
    devices.run(module, Launch.of(1, x, y, -3), "emulator")
    assert y.tolist() == [0, 0, 0, *x[:-3]]


def test_unaligned_rows_stay_coalesced():
    body = """
        %n = tt.splat %stride : i32 -> tensor<16x1xi32, #tile>
        %down = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32, $down>
        %along = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32, $along>
        %rows = tt.expand_dims %down {axis = 1 : i32}
            : tensor<16xi32, $down> -> tensor<16x1xi32, #tile>
        %columns = tt.expand_dims %along {axis = 0 : i32}
            : tensor<64xi32, $along> -> tensor<1x64xi32, #tile>
        %starts = arith.muli %rows, %n : tensor<16x1xi32, #tile>
        %left = tt.broadcast %starts : tensor<16x1xi32, #tile> -> $tile
        %right = tt.broadcast %columns : tensor<1x64xi32, #tile> -> $tile
        %offsets = arith.addi %left, %right : $tile
        amdg.buffer_store %offsets, %x[%offsets] : $tile
    """
    slices = {
        name: f"#ttg.slice<{{dim = {dim}, parent = #tile}}>"
        for dim, name in enumerate(["along", "down"])
    }
    module = kernel({"x": "*i32", "stride": "i32"}, body, tile="tensor<16x64xi32, #tile>", **slices)
    ttgir = compile_module(module, "cuda:90", until="ttgir").artifacts["ttgir"]
    (store,) = syntax.parse(ttgir, filename="for Hopper").walk("tt.store")
    assert store.operands[0].type.encoding.params["threadsPerWarp"] == (1, 32)
