// With no `other`, a plain copy leaves the masked slots alone, and a buffer copy zeroes them.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
!ints = tensor<64xi32, #layout>
!mask = tensor<64xi1, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
!slot = !ttg.memdesc<64xf32, #shared, #ttg.shared_memory, mutable>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %mask: !mask) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    %slot = ttg.local_alloc : () -> !slot
    // Nothing is in the buffer yet, so zeros do no harm.
    // expected-remark @below {{[proved]}}
    %first = ttg.async_copy_global_to_local %at, %slot mask %mask : !pointers -> !slot
    // expected-remark @below {{give the load an `other`, such as other=0.0 [masked-copy]}}
    %second = ttg.async_copy_global_to_local %at, %slot mask %mask : !pointers -> !slot
    tt.return
  }
}
