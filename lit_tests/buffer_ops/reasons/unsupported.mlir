// gfx942 has no buffer atomic that adds bf16.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops=atomics=true --split-input-file --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!values = tensor<64xbf16, #layout>
!pointers = tensor<64x!tt.ptr<bf16>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<bf16>, %v: !values) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<bf16> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{no buffer atomic fadd on bf16 [unsupported]}}
    %old = tt.atomic_rmw fadd, relaxed, gpu, %at, %v : (!pointers, !values) -> !values
    tt.return
  }
}

// -----

// On gfx90a the plain atomic is a loop that works on any memory, and the buffer op is not.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!values = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<i32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx90a"} {
  tt.func public @f(%x: !tt.ptr<i32>, %v: !values) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<i32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[unsupported]}}
    %old = tt.atomic_rmw xor, relaxed, gpu, %at, %v : (!pointers, !values) -> !values
    tt.return
  }
}
