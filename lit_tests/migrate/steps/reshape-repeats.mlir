// #cube has two registers along an axis of size 1. Up to 3.8 a reshape counts the second, and 3.9
// does not. So the reshape is put between layouts that repeat nothing.
// RUN: tritonir-opt %s --triton-version 3.9 | FileCheck %s

#repeating = #ttg.linear<{register = [[0]], lane = [[1], [0], [0], [0], [0], [0]], warp = [], block = []}>
#cube = #ttg.blocked<{sizePerThread = [1, 1, 2], threadsPerWarp = [32, 2, 1], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%line: tensor<2xi32, #repeating>) {
    // CHECK: %[[PLAIN:.*]] = ttg.convert_layout %line : {{.*}} #ttg.linear<{register = [],
    // CHECK-NEXT: %[[CUBE:.*]] = tt.reshape %[[PLAIN]]
    // CHECK-NEXT: %cube = ttg.convert_layout %[[CUBE]] : {{.*}} -> tensor<1x2x1xi32, #cube>
    %cube = tt.reshape %line : tensor<2xi32, #repeating> -> tensor<1x2x1xi32, #cube>
    tt.return
  }
}
