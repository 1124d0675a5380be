// A buffer atomic adds f16 in aligned pairs, and here a thread holds only one.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops=atomics=true --split-input-file --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!values = tensor<64xf16, #layout>
!pointers = tensor<64x!tt.ptr<f16>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f16>, %v: !values) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[vector-width]}}
    %old = tt.atomic_rmw fadd, relaxed, gpu, %at, %v : (!pointers, !values) -> !values
    tt.return
  }
}

// -----

// A buffer copy on gfx942 moves 32 bits a lane.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f16>, #layout>
!slot = !ttg.memdesc<64xf16, #shared, #ttg.shared_memory, mutable>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f16>, %slot: !slot) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{it copies 16 bits a lane, and a buffer copy needs 32 [vector-width]}}
    %token = ttg.async_copy_global_to_local %at, %slot : !pointers -> !slot
    tt.return
  }
}
