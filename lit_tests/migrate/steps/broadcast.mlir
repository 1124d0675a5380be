// Before 3.9 a broadcast's two sides must have the same layout.
// RUN: tritonir-opt %s --triton-version 3.8 | FileCheck %s

#blocked = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]}>
#taller = #ttg.blocked<{sizePerThread = [4, 4], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%row: tensor<1x32xi32, #blocked>) {
    // CHECK: %[[ROW:.*]] = ttg.convert_layout %row : {{.*}} -> tensor<1x32xi32, #taller>
    // CHECK-NEXT: %tile = tt.broadcast %[[ROW]]
    %tile = tt.broadcast %row : tensor<1x32xi32, #blocked> -> tensor<32x32xi32, #taller>
    tt.return
  }
}
