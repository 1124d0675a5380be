// Before 3.6 a module does not say whether its MMAs span two CTAs.
// RUN: tritonir-opt %s --triton-version 3.5 | FileCheck %s

// CHECK: module attributes
// CHECK-NOT: ttng.two-ctas
// CHECK: tt.func
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100", "ttng.two-ctas" = false} {
  tt.func @f() {
    tt.return
  }
}
