// In 3.5 memdesc_subview became an op that picks a buffer and an op that takes a part of it.
// RUN: tritonir-opt %s --triton-version 3.9 | FileCheck %s

#square = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%ring: !ttg.memdesc<2x32x32xf16, #square, #smem, mutable>, %i: i32) {
    %zero = arith.constant 0 : i32
    %sixteen = arith.constant 16 : i32
    // CHECK: %[[SLOT:.*]] = ttg.memdesc_index %ring[%i]
    // CHECK-NEXT: %half = ttg.memdesc_subslice %[[SLOT]][0, 16] : {{.*}} mutable, 32x32>
    %half = ttg.memdesc_subview %ring[%i, %zero, %sixteen] : !ttg.memdesc<2x32x32xf16, #square, #smem, mutable> -> !ttg.memdesc<32x16xf16, #square, #smem, mutable, 2x32x32>
    tt.return
  }
}
