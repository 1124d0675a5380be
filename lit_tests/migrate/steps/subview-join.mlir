// Before 3.5 memdesc_index is a memdesc_subview with zeros for the other offsets.
// RUN: tritonir-opt %s --triton-version 3.4 | FileCheck %s

#square = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%ring: !ttg.memdesc<2x32x32xf16, #square, #smem, mutable>, %i: i32) {
    // CHECK: %[[ZERO:.*]] = arith.constant 0 : i32
    // CHECK-NEXT: %slot = ttg.memdesc_subview %ring[%i, %[[ZERO]], %[[ZERO]]]
    %slot = ttg.memdesc_index %ring[%i] : !ttg.memdesc<2x32x32xf16, #square, #smem, mutable> -> !ttg.memdesc<32x32xf16, #square, #smem, mutable>
    tt.return
  }
}
