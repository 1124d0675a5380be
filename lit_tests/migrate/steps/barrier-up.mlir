// 3.7 has one barrier op, which names the memory that it orders.
// RUN: tritonir-opt %s --triton-version 3.7 | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f() {
    // CHECK: ttg.barrier all
    gpu.barrier
    // CHECK-NEXT: ttg.barrier local
    ttg.local_barrier
    tt.return
  }
}
