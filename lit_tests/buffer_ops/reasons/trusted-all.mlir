// Nothing is known of these offsets. trust=all takes them to fit, since the pointer is marked.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops=trust=all --split-input-file --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32> {tt.pointer_range = 32 : i32}, %offsets: !ints) {
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // CHECK: %v = amdg.buffer_load %x[%offsets]
    // expected-remark @below {{[trusted-all]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}

// -----

// It believes nothing of a pointer with no mark.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %offsets: !ints) {
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // expected-remark @below {{[offset-range]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
