// Before 3.6 the only barrier orders all memory.
// RUN: tritonir-opt %s --triton-version 3.5 --remarks --verify-diagnostics | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f() {
    // CHECK-COUNT-2: gpu.barrier
    ttg.barrier all
    // expected-remark @below {{widened a barrier to all memory [inexact-migration]}}
    ttg.barrier local
    tt.return
  }
}
