// From 3.5 indexing drops a dimension, so an array of 3 barriers is 3x1xi64.
// RUN: tritonir-opt %s --triton-version 3.9 | FileCheck %s

#line = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100"} {
  tt.func @f(%i: i32) {
    // CHECK: %all = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64,
    // CHECK-NEXT: %one = ttg.memdesc_index %all[%i] : {{.*}} -> !ttg.memdesc<1xi64, #line, #smem, mutable>
    %all = ttg.local_alloc : () -> !ttg.memdesc<3xi64, #line, #smem, mutable>
    %one = ttg.memdesc_subview %all[%i] : !ttg.memdesc<3xi64, #line, #smem, mutable> -> !ttg.memdesc<1xi64, #line, #smem, mutable, 3>
    tt.return
  }
}
