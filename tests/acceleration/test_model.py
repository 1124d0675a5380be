"""Which variants `choose="model"` keeps. Drafting one needs no GPU."""

from types import SimpleNamespace

import pytest

from tritonir.launches.samples import Sample
from tritonir.runtime.acceleration.drafts import draft
from tritonir.transforms.accelerate.subject import Plan

COLUMN_SUMS = """
!row = tensor<64xi32>
!tile = tensor<64x64xi32>
!pointers = tensor<64x64x!tt.ptr<f16>>
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32},
                  %out: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %n: i32, %stride: i32) {
  %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !row
  %strides = tt.splat %stride : i32 -> !row
  %starts = arith.muli %lanes, %strides : !row
  %column = tt.expand_dims %starts {axis = 1 : i32} : !row -> tensor<64x1xi32>
  %row = tt.expand_dims %lanes {axis = 0 : i32} : !row -> tensor<1x64xi32>
  %down = tt.broadcast %column : tensor<64x1xi32> -> !tile
  %across = tt.broadcast %row : tensor<1x64xi32> -> !tile
  %offsets = arith.addi %down, %across : !tile
  %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
  %from = tt.addptr %xs, %offsets : !pointers, !tile
  %values = tt.load %from : !pointers
  %sums = "tt.reduce"(%values) <{axis = 0 : i32}> ({
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    tt.reduce.return %sum : f16
  }) : (tensor<64x64xf16>) -> tensor<64xf16>
  %ends = tt.splat %n : i32 -> !row
  %inside = arith.cmpi slt, %lanes, %ends : !row
  %outs = tt.splat %out : !tt.ptr<f16> -> tensor<64x!tt.ptr<f16>>
  %to = tt.addptr %outs, %lanes : tensor<64x!tt.ptr<f16>>, !row
  tt.store %to, %sums, %inside : tensor<64x!tt.ptr<f16>>
  tt.return
}
"""


@pytest.mark.parametrize(("stride", "is_kept"), [(72, True), (73, False)])
def test_a_wider_store_of_sums_is_not_enough_but_a_wider_tile_is(stride, is_kept):
    arguments = [SimpleNamespace(kind=kind) for kind in ("*fp16", "*fp16", "i32", "i32")]
    plan = Plan([Sample((0, 0, 56, stride), (1, 1, 1))], [], False)
    found = draft(SimpleNamespace(name="f", arguments=arguments), COLUMN_SUMS, {}, plan)
    assert "n % 8 == 0" in found.facts and found.is_promising == is_kept
