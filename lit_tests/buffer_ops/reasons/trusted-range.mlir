// Only overflow could make these offsets negative. The pointer is marked, and trust=range, the
// default, assumes that it does not happen.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --split-input-file --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32> {tt.pointer_range = 32 : i32}, %stride: i32) {
    %zero = arith.constant 0 : i32
    %fact = arith.cmpi sge, %stride, %zero : i32
    llvm.intr.assume %fact : i1
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %strides = tt.splat %stride : i32 -> !ints
    %offsets = arith.muli %lanes, %strides : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // CHECK: %v = amdg.buffer_load %x[%offsets]
    // expected-remark @below {{not negative unless they overflow [trusted-range]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}

// -----

// With no word on its sign, the stride itself may be negative.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32> {tt.pointer_range = 32 : i32}, %stride: i32) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %strides = tt.splat %stride : i32 -> !ints
    %offsets = arith.muli %lanes, %strides : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // expected-remark @below {{fit only if stride >= 0;}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
