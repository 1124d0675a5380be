// A loaded index could be any number, and no check of the launch can see it.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops=guard=launch --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %table: tensor<64x!tt.ptr<i32>, #layout>) {
    // expected-remark @below {{[no-base]}}
    %ids = tt.load %table : tensor<64x!tt.ptr<i32>, #layout>
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %ids : !pointers, !ints
    // expected-remark @below {{it is a gather: `%ids` is read from memory for each lane}}
    // expected-remark @below {{[offset-range]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
