// .cv makes a plain load volatile, and a buffer load would not be. .cg carries over.
// RUN: tritonir-opt %s --triton-version 3.8 --buffer-ops --split-input-file --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[cache-modifier]}}
    %fresh = tt.load %at cacheModifier = cv : !pointers
    // CHECK: amdg.buffer_load %x[%lanes] cacheModifier = cg
    // expected-remark @below {{[proved]}}
    %cached = tt.load %at cacheModifier = cg : !pointers
    tt.return
  }
}

// -----

// On gfx90a a buffer op drops every modifier.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx90a"} {
  tt.func public @f(%x: !tt.ptr<f32>) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[cache-modifier]}}
    %cached = tt.load %at cacheModifier = cg : !pointers
    tt.return
  }
}
