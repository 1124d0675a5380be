// The access of needs-guard.mlir is converted, and its condition is recorded for the launcher.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops=guard=launch --remarks --verify-diagnostics | FileCheck %s

// CHECK: tritonir.guard = {condition = "0 <= arg1 <= 8521760", version = 1 : i32}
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
    // CHECK: %v = amdg.buffer_load %x[%offsets]
    // expected-remark @below {{under the guard 0 <= stride <= 8521760 [guarded]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
