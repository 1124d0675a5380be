// On AMD, 3.6 aborts on an scf.if with no else in a kernel that waits for copies.
// RUN: tritonir-opt %s --triton-version 3.6 | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%flag: i1) {
    // CHECK: scf.if %flag {
    // CHECK: } else {
    scf.if %flag {
      ttg.barrier all
    }
    %done = ttg.async_wait {num = 0 : i32}
    tt.return
  }
}
