// Each trip loads what the last one stored. Triton's pipeliner would load it too early, so the loop
// is held to one stage.
// RUN: tritonir-opt %s --lift-to-ttir --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!values = tensor<64xf32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %n: i32) {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[not-pipelined]}}
    scf.for %i = %zero to %n step %one : i32 {
      %v = tt.load %at : !pointers
      %twice = arith.addf %v, %v : !values
      tt.store %at, %twice : !pointers
    // CHECK: tt.num_stages = 1
    } {tt.num_stages = 3 : i32}
    tt.return
  }
}
