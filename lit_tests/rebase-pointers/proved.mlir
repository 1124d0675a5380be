// The uniform part moves into a scalar pointer, and the load stays a plain one.
// RUN: tritonir-opt %s --rebase-pointers --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>) {
    %size = arith.constant 64 : i32
    %pid = tt.get_program_id x : i32
    %start = arith.muli %pid, %size : i32
    %starts = tt.splat %start : i32 -> !ints
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %offsets = arith.addi %starts, %lanes : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // CHECK: %[[BASE:.*]] = tt.addptr %x, %start
    // CHECK: %[[ALL:.*]] = tt.splat %[[BASE]]
    // CHECK: %[[AT:.*]] = tt.addptr %[[ALL]], %lanes
    // CHECK: tt.load %[[AT]]
    // expected-remark @below {{[proved]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
