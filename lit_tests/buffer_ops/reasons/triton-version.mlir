// Triton 3.6 has no buffer atomic max on integers.
// RUN: tritonir-opt %s --triton-version 3.6 --buffer-ops=atomics=true --split-input-file --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!values = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<i32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<i32>, %v: !values) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<i32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{compile with that Triton or a later one [triton-version]}}
    %old = tt.atomic_rmw max, relaxed, gpu, %at, %v : (!pointers, !values) -> !values
    tt.return
  }
}

// -----

// It gives an acquire the fence of a release.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!values = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<i32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<i32>, %v: !values) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<i32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[triton-version]}}
    %old = tt.atomic_rmw add, acquire, gpu, %at, %v : (!pointers, !values) -> !values
    tt.return
  }
}

// -----

// 64 threads hold 32 elements, and it gives each result to only one of two threads.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<32xi32, #layout>
!values = tensor<32xi32, #layout>
!pointers = tensor<32x!tt.ptr<i32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<i32>, %v: !values) {
    %lanes = tt.make_range {start = 0 : i32, end = 32 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<i32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{only one gets the result}}
    %old = tt.atomic_rmw add, relaxed, gpu, %at, %v : (!pointers, !values) -> !values
    %used = arith.addi %old, %old : !values
    tt.return
  }
}
