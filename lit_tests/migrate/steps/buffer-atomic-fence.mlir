// 3.5 to 3.8 swap the fences of acquire and release, so the atomic gets both.
// RUN: tritonir-opt %s --triton-version 3.8 --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<i32>, %offsets: !ints) {
    // CHECK: amdg.buffer_atomic_rmw add, acq_rel, gpu
    // expected-remark @below {{swaps acquire and release [inexact-migration]}}
    %old = amdg.buffer_atomic_rmw add, acquire, gpu, %offsets, %x[%offsets] : !ints
    tt.return
  }
}
