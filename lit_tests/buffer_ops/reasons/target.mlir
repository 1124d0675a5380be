// Buffer ops are AMD's.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --split-input-file --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:90"} {
  tt.func public @f(%x: !tt.ptr<f32>) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[target]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}

// -----

// What they do on gfx908 is not in the table of chips.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx908"} {
  tt.func public @f(%x: !tt.ptr<f32>) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[target]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
