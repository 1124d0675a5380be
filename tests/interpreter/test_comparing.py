"""A comparison sees what the IR leaves open, and says when it could not have failed."""

import json

import numpy as np
import pytest
from interpreter.snippets import kernel

import tritonir
from tritonir.cli.run import main
from tritonir.launches.dtypes import DTYPES

pytestmark = pytest.mark.filterwarnings("error::tritonir.ComparisonWarning")

LANES = 64
_FRAME = """
  %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : <i32>
  %ends = tt.splat %n : i32 -> <i32>
  %mask = arith.cmpi slt, %lanes, %ends : <i32>
  %zeros = arith.constant dense<0.0> : <f32>
  %sevens = arith.constant dense<7.0> : <f32>
  %x_base = tt.splat %x : !tt.ptr<f32> -> <ptr>
  %from = tt.addptr %x_base, %lanes : <ptr>, <i32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> <ptr>
  %to = tt.addptr %out_base, %lanes : <ptr>, <i32>
"""
PLAIN = "%v = tt.load %from : <ptr>"
PADDED = "%v = tt.load %from, %mask, %zeros : <ptr>"
UNPADDED = "%v = tt.load %from, %mask : <ptr>"
BUFFERED = "%v = amdg.buffer_load %x[%lanes], %mask : <f32>"
STORE = "tt.store %to, %v : <ptr>"
MASKED_STORE = "tt.store %to, %v, %mask : <ptr>"
SHUFFLED_STORE = "%w = tt.reshape %v allow_reorder : <f32> -> <f32>\ntt.store %to, %w : <ptr>"


def module(*lines):
    body = "\n".join([_FRAME, *lines]).replace("<ptr>", "tensor<64x!tt.ptr<f32>>")
    for scalar in ("i32", "f32", "i1"):
        body = body.replace(f" <{scalar}>", f" tensor<64x{scalar}>")
    return kernel("%x: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32", body)


def sums(axis, flag="", combine="addf"):
    """Every lane gets the sum of its row or column, in a square of 8 by 8."""
    kept = "8x1" if axis else "1x8"
    return f"""
      %square = tt.reshape %v {flag} : <f32> -> tensor<8x8xf32>
      %sums = "tt.reduce"(%square) <{{axis = {axis} : i32}}> ({{
      ^bb0(%a: f32, %b: f32):
        %c = arith.{combine} %a, %b : f32
        tt.reduce.return %c : f32
      }}) : (tensor<8x8xf32>) -> tensor<8xf32>
      %thin = tt.expand_dims %sums {{axis = {axis} : i32}} : tensor<8xf32> -> tensor<{kept}xf32>
      %wide = tt.broadcast %thin : tensor<{kept}xf32> -> tensor<8x8xf32>
      %flat = tt.reshape %wide : tensor<8x8xf32> -> <f32>
      tt.store %to, %flat : <ptr>"""


def compare(first, second, n=40, x=None, grid=1, **options):
    x = np.random.default_rng(0).uniform(1, 2, LANES) if x is None else x
    launch = tritonir.Launch.of(grid, np.float32(x), np.full(LANES, -1, "f4"), n)
    return tritonir.compare(module(*first), module(*second), launch, **options)


def said(comparison):
    return [(each.kind, each.diagnostic.severity) for each in comparison.reports]


def test_a_rewrite_may_not_leave_the_order_of_elements_open():
    found = compare((PLAIN, sums(1)), (PLAIN, sums(1, "allow_reorder")))
    assert "after 'tt.reshape allow_reorder', in the second kernel only" in str(found.difference)


def test_sums_that_change_with_the_order_fail_in_the_first_kernel_too():
    found = compare((PLAIN, sums(1, "allow_reorder")), (PLAIN, sums(1)))
    assert "in the first kernel only" in str(found.difference)


def test_a_rewrite_may_not_drop_other():
    found = compare((PADDED, STORE), (UNPADDED, STORE))
    assert (found.difference.element, found.difference.differing) == (40, 24)
    assert "a masked lane of 'tt.load' with no `other`" in str(found.difference)
    (place,) = found.reports
    assert "tt.load" in str(place)


def test_other_may_go_where_nothing_sees_it():
    found = compare((PADDED, MASKED_STORE), (UNPADDED, MASKED_STORE))
    assert (found.difference, found.compared, said(found)) == (None, 40, [])


@pytest.mark.parametrize("combine", ["addf", "mulf", "maxnumf", "minnumf"])
def test_no_reduction_hides_a_masked_lane(combine):
    assert compare((PADDED, sums(0, "", combine)), (UNPADDED, sums(0, "", combine))).difference


def test_a_rewrite_may_settle_what_was_open():
    found = compare((UNPADDED, STORE), (PADDED, STORE))
    assert (found.difference, found.excused, said(found)) == (None, 24, [("choice", "note")])


def test_settling_it_at_another_value_than_zero_is_a_warning():
    with pytest.warns(tritonir.ComparisonWarning, match="in the first kernel only"):
        found = compare((UNPADDED, STORE), (PADDED.replace("zeros", "sevens"), STORE))
    assert (found.difference, found.compared) == (None, 40)


def test_a_buffer_load_gives_zero_for_masked_lanes():
    assert compare((PADDED, STORE), (BUFFERED, STORE)).difference is None


def test_what_both_leave_open_is_noted_and_still_compared():
    found = compare((UNPADDED, sums(0)), (BUFFERED, sums(0)))
    assert (found.difference, found.compared, found.excused) == (None, LANES, 0)
    assert said(found) == [("choice", "note")]


@pytest.mark.parametrize("load", [UNPADDED, BUFFERED])
def test_a_masked_lane_excuses_no_other_fault(load):
    assert compare((UNPADDED, sums(0)), (load, sums(0, "", "maxnumf"))).difference
    reordered = compare((UNPADDED, sums(0)), (load, sums(0, "allow_reorder")))
    assert "order of elements" in str(reordered.difference)


def test_an_open_order_excuses_no_undefined_value():
    found = compare((PADDED, SHUFFLED_STORE), (UNPADDED, SHUFFLED_STORE))
    assert "no `other`" in str(found.difference)


def test_an_open_order_allows_any_order_of_the_same_values():
    transposed = """
      %square = tt.reshape %v : <f32> -> tensor<8x8xf32>
      %turned = tt.trans %square {order = array<i32: 1, 0>} : tensor<8x8xf32> -> tensor<8x8xf32>
      %w = tt.reshape %turned : tensor<8x8xf32> -> <f32>
      tt.store %to, %w : <ptr>"""
    with pytest.warns(tritonir.ComparisonWarning):
        assert compare((UNPADDED, SHUFFLED_STORE), (UNPADDED, transposed)).difference is None
    assert compare((PLAIN, SHUFFLED_STORE), (PLAIN, transposed)).difference is None
    assert compare((PLAIN, SHUFFLED_STORE), (PADDED, transposed)).difference


_SHARED = "!ttg.memdesc<64xf32, #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>, #ttg.shared_memory, mutable>"  # noqa: E501
_TO_FLOAT = "\n%u = arith.sitofp %i : <i32> to <f32>"
_INTEGERS = """
  %none = arith.constant dense<0> : <i32>
  %minus_one = arith.constant dense<-1> : <i32>
  %lowest = arith.constant dense<-2147483648> : <i32>
  %far = arith.constant dense<99> : <i32>
  %never = arith.constant dense<false> : <i1>
"""
UNDEFINED = {
    "ub.poison": "%u = ub.poison : <f32>",
    "arith.divui": "%i = arith.divui %lanes, %none : <i32>" + _TO_FLOAT,
    "arith.remsi": "%i = arith.remsi %lowest, %minus_one : <i32>" + _TO_FLOAT,
    "arith.shli": "%i = arith.shli %lanes, %far : <i32>" + _TO_FLOAT,
    "arith.addi": "%i = arith.addi %lowest, %lowest overflow<nsw> : <i32>" + _TO_FLOAT,
    "arith.subi": "%i = arith.subi %none, %far overflow<nuw> : <i32>" + _TO_FLOAT,
    "arith.trunci": """%byte = arith.trunci %lowest overflow<nsw> : <i32> to tensor<64xi8>
        %u = arith.sitofp %byte : tensor<64xi8> to <f32>""",
    "arith.fptosi": """%nan = arith.divf %zeros, %zeros : <f32>
        %i = arith.fptosi %nan : <f32> to <i32>"""
    + _TO_FLOAT,
    "tt.gather": "%u = tt.gather %zeros[%far] {axis = 0 : i32} : ( <f32>, <i32>) -> <f32>",
    "tt.atomic_rmw": """%u = tt.atomic_rmw fadd, relaxed, gpu, %from, %zeros, %never
        : ( <ptr>, <f32>, <i1>) -> <f32>""",
    "ttg.local_alloc": f"""%memory = ttg.local_alloc : () -> {_SHARED}
        %u = ttg.local_load %memory : {_SHARED} -> <f32>""",
}


@pytest.mark.parametrize("name", UNDEFINED)
def test_each_undefined_value_is_seen(name):
    """The maximum with 7 hides the zero that a plain run takes for it."""
    use = "%v = arith.maxnumf %u, %sevens : <f32>"
    found = compare(("tt.store %to, %sevens : <ptr>",), (_INTEGERS, UNDEFINED[name], use, STORE))
    assert f"'{name}'" in str(found.difference)


@pytest.mark.parametrize("op", ["addi", "muli", "shli"])
def test_overflow_flags_change_nothing_where_nothing_wraps(op):
    line = f"%four = arith.constant dense<4> : <i32>\n%i = arith.{op} %lanes, %four FLAGS : <i32>"
    line += _TO_FLOAT.replace("%u", "%v")
    plain, marked = (line.replace("FLAGS", flags) for flags in ("", "overflow<nsw, nuw>"))
    found = compare((plain, STORE), (marked, STORE))
    assert (found.difference, found.second.reports) == (None, [])


DOUBLED = "%w = arith.addf %v, %v : <f32>\ntt.store %to, %w, %mask : <ptr>"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"n": 0}, "neither run wrote anything"),
        ({"grid": 0}, "the grid is empty"),
        ({"x": np.full(LANES, np.nan)}, "every element written to out is NaN"),
        ({"x": np.full(LANES, np.inf)}, "every element that changed in out is NaN or infinite"),
        ({"tolerance": tritonir.Tolerance(atol=100)}, "would also accept out left as it was"),
        ({"tolerance": tritonir.Tolerance(1.1, 0)}, "would also accept zeros in out"),
    ],
)
def test_an_agreement_that_shows_nothing_is_vacuous(options, reason):
    with pytest.warns(tritonir.ComparisonWarning, match=reason):
        found = compare((PLAIN, MASKED_STORE), (PLAIN, DOUBLED), **options)
    assert found.difference is None and reason in found.vacuous


def test_writing_back_what_was_there_is_vacuous():
    with pytest.warns(tritonir.ComparisonWarning, match="already held that value"):
        compare((PLAIN, STORE), (PADDED, STORE), n=LANES, x=np.full(LANES, -1))


def test_one_vacuous_buffer_among_others_is_named():
    spoil = "%nan = arith.divf %zeros, %zeros : <f32>\ntt.store %from, %nan : <ptr>"
    with pytest.warns(tritonir.ComparisonWarning, match="part of .* written to x is NaN"):
        assert compare((PLAIN, STORE, spoil), (PLAIN, spoil, STORE)).vacuous is None


def narrowing(kind, factor, rounding="rtne"):
    body = f"""
      %lanes = tt.make_range {{start = 0 : i32, end = 256 : i32}} : tensor<256xi32>
      %v = amdg.buffer_load %x[%lanes] : tensor<256xf32>
      %factor = arith.constant dense<{factor}> : tensor<256xf32>
      %w = arith.mulf %v, %factor : tensor<256xf32>
      %r = tt.fp_to_fp %w, rounding = {rounding} : tensor<256xf32> -> tensor<256x{kind}>
      amdg.buffer_store %r, %out[%lanes] : tensor<256x{kind}>"""
    return kernel(f"%x: !tt.ptr<f32>, %out: !tt.ptr<{kind}>", body)


@pytest.mark.parametrize("kind", ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"])
@pytest.mark.parametrize(
    ("change", "agrees"),
    [((1.01,), True), ((0.0,), False), ((0.25,), False), ((1.2,), False), ((1.0, "rtz"), False)],
)
def test_the_default_tolerance_of_fp8_allows_only_results_near_a_tie(kind, change, agrees):
    x = np.random.default_rng(0).normal(size=256).astype("f4")
    launch = tritonir.Launch.of(1, x, np.zeros(256, DTYPES[kind]))
    pair = narrowing(kind, 1.0), narrowing(kind, *change)
    assert tritonir.compare(*pair, launch).difference
    found = tritonir.compare(*pair, launch, tolerance=tritonir.Tolerance())
    assert (found.difference is None) == agrees


@pytest.mark.parametrize(
    ("first", "second", "n", "statuses", "verdict"),
    [
        (PLAIN, PLAIN, 40, (0, 0), "memory is identical, bit for bit (40 elements compared)"),
        (PLAIN, PLAIN, 0, (0, 1), "shows nothing about the kernels (0 elements compared)"),
        (UNPADDED, PADDED, 1, (0, 0), "identical, bit for bit (1 element compared)"),
    ],
)
def test_the_command_counts_elements_and_strict_refuses_a_vacuous_run(
    first, second, n, statuses, verdict, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    buffer = {"buffer": {"dtype": "f32", "elements": LANES}}
    (tmp_path / "l.json").write_text(
        json.dumps({"grid": [1], "args": [buffer, buffer, {"int": n}]})
    )
    (tmp_path / "a.mlir").write_text(str(module(first, MASKED_STORE)))
    (tmp_path / "b.mlir").write_text(str(module(second, MASKED_STORE)))
    words = ["a.mlir", "--launch", "l.json", "--compare", "b.mlir"]
    assert (main(words), main([*words, "--strict"])) == statuses
    assert verdict in capsys.readouterr().err.splitlines()[-1]
