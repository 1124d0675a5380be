// The last lane is 63 strides from the base, and a buffer op reaches f32 number 536870910. So the
// stride may be at most 8521760.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %stride: i32) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %strides = tt.splat %stride : i32 -> !ints
    %offsets = arith.muli %lanes, %strides : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // CHECK: %v = tt.load
    // expected-remark @below {{its offsets fit only if 0 <= stride <= 8521760;}}
    // expected-remark @below {{or use guard=launch or guard=kernel [needs-guard]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
