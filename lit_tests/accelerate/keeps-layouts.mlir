// --narrow needs no new layouts, so TTGIR stays TTGIR, and --buffer-ops can follow it.
// RUN: tritonir-opt %s --triton-version 3.9 --narrow --buffer-ops=guard=launch --for-launch %S/launch.json | FileCheck %s

// CHECK: arith.divui
// CHECK: amdg.buffer_store

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<128xi32, #layout>
!longs = tensor<128xi64, #layout>
!pointers = tensor<128x!tt.ptr<f16>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %width: i64) {
    %lanes = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
    %zeros = arith.constant dense<0.0> : tensor<128xf16, #layout>
    %wide = arith.extsi %lanes : !ints to !longs
    %widths = tt.splat %width : i64 -> !longs
    %row = arith.divsi %wide, %widths : !longs
    %at = tt.addptr %xs, %row : !pointers, !longs
    tt.store %at, %zeros : !pointers
    tt.return
  }
}
