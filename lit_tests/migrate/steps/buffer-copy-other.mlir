// 3.4 to 3.7 lose a buffer copy's `other`. Zero is what the hardware gives anyway, and any other
// needs the plain copy.
// RUN: tritonir-opt %s --triton-version 3.7 --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
!ints = tensor<64xi32, #layout>
!mask = tensor<64xi1, #layout>
!values = tensor<64xf32, #layout>
!slot = !ttg.memdesc<64xf32, #shared, #ttg.shared_memory, mutable>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %offsets: !ints, %mask: !mask, %slot: !slot) {
    %zero = arith.constant dense<0.000000e+00> : !values
    %one = arith.constant dense<1.000000e+00> : !values
    // CHECK: %a = amdg.buffer_load_to_local %x[%offsets] mask = %mask into %slot
    %a = amdg.buffer_load_to_local %x[%offsets] mask = %mask other = %zero into %slot : <f32>[!ints] !values -> !slot
    // CHECK: ttg.async_copy_global_to_local
    // expected-remark @below {{this Triton loses its `other` [inexact-migration]}}
    %b = amdg.buffer_load_to_local %x[%offsets] mask = %mask other = %one into %slot : <f32>[!ints] !values -> !slot
    tt.return
  }
}
