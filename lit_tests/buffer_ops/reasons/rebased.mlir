// %start is the same on all lanes, so it moves into the base. It is a multiple of 64, so adding 0
// to 63 cannot overflow, and the sum is the same in 64 bits.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --split-input-file --remarks --verify-diagnostics | FileCheck %s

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
    // CHECK: %v = amdg.buffer_load %[[BASE]][%lanes]
    // expected-remark @below {{with the uniform part in the base, its offsets are in [0, 63] [rebased]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}

// -----

// A multiple of 63 can be so near 2^31 that the sum overflows on some lanes only.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>) {
    %size = arith.constant 63 : i32
    %pid = tt.get_program_id x : i32
    %start = arith.muli %pid, %size : i32
    %starts = tt.splat %start : i32 -> !ints
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %offsets = arith.addi %starts, %lanes : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // expected-remark @below {{[needs-guard]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
