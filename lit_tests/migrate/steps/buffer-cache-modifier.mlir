// On RDNA a buffer op drops its cache modifier before 3.8. That matters for .cv, which must see
// fresh data.
// RUN: tritonir-opt %s --triton-version 3.7 --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!values = tensor<64xf32, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "hip:gfx1200"} {
  tt.func public @f(%x: !tt.ptr<f32>, %offsets: !ints) {
    // CHECK: %fresh = tt.load {{.*}} cacheModifier = cv
    // expected-remark @below {{to keep its .cv on gfx1200 [inexact-migration]}}
    %fresh = amdg.buffer_load %x[%offsets] cacheModifier = cv : !values
    // CHECK: %cached = amdg.buffer_load
    %cached = amdg.buffer_load %x[%offsets] cacheModifier = cg : !values
    tt.return
  }
}
