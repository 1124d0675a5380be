// 64 threads hold these 32 elements. Before 3.8 a buffer atomic gives each result to only one of
// its two threads.
// RUN: tritonir-opt %s --triton-version 3.7 --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<32xi32, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<i32>, %offsets: !ints) {
    // CHECK: tt.atomic_rmw add
    // expected-remark @below {{so that every thread gets its result [inexact-migration]}}
    %old = amdg.buffer_atomic_rmw add, relaxed, gpu, %offsets, %x[%offsets] : !ints
    // The plain swap would be no better, so this one only gets a remark.
    // CHECK: amdg.buffer_atomic_cas
    // expected-remark @below {{only one gets this swap's result [inexact-migration]}}
    %swapped = amdg.buffer_atomic_cas relaxed, gpu, %old, %old, %x[%offsets] : !ints
    %used = arith.addi %swapped, %old : !ints
    tt.return
  }
}
