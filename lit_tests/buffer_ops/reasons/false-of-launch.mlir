// The access of guarded.mlir is left, since the launch that it is compiled for has too wide a stride.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops=guard=launch --for-launch %S/Inputs/wide-stride.json --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %stride: i32) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %strides = tt.splat %stride : i32 -> !ints
    %offsets = arith.muli %lanes, %strides : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    // expected-remark @below {{stride <= 8521760 is false with stride = 16777216 [false-of-launch]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
