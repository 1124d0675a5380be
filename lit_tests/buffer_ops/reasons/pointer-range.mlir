// The offsets may be as high as 2^30, which is 4 GiB of f32. But they are never negative, and the
// mark says that every valid element is within 2 GiB.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops=trust=none --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32> {tt.pointer_range = 32 : i32}, %ids: !ints) {
    %low = arith.constant dense<1073741823> : !ints
    %offsets = arith.andi %ids, %low : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // CHECK: %v = amdg.buffer_load %x[%offsets]
    // expected-remark @below {{tt.pointer_range bounds them [pointer-range]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
