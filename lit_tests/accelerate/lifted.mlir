// Alignment must be known before layouts are chosen, so TTGIR is lifted to TTIR first.
// RUN: tritonir-opt %s --accelerate --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s
// RUN: not tritonir-opt %s --accelerate 2>&1 | FileCheck %s --check-prefix=ALONE

// CHECK: tt.store %xs, %zeros : tensor<128x!tt.ptr<f16>>
// ALONE: error: --accelerate needs a launch: add --for-launch FILE

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:90"} {
  // expected-remark @below {{[lifted]}}
  tt.func public @f(%x: !tt.ptr<f16>) {
    %zeros = arith.constant dense<0.0> : tensor<128xf16, #layout>
    %xs = tt.splat %x : !tt.ptr<f16> -> tensor<128x!tt.ptr<f16>, #layout>
    tt.store %xs, %zeros : tensor<128x!tt.ptr<f16>, #layout>
    tt.return
  }
}
