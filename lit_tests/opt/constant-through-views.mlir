// A constant is seen through every op that only moves elements, tt.trans included. So this `other`
// is known to be zero, which a buffer load gives by itself.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops | FileCheck %s

#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]}>
#columns = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [0, 1]}>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %mask: tensor<8x8xi1, #rows>) {
    // CHECK-NOT: tt.trans
    %zeros = arith.constant dense<0.0> : tensor<8x8xf32, #columns>
    %other = tt.trans %zeros {order = array<i32: 1, 0>} : tensor<8x8xf32, #columns> -> tensor<8x8xf32, #rows>
    %at = tt.splat %x : !tt.ptr<f32> -> tensor<8x8x!tt.ptr<f32>, #rows>
    // CHECK: %v = amdg.buffer_load %x[%{{.*}}], %mask :
    %v = tt.load %at, %mask, %other : tensor<8x8x!tt.ptr<f32>, #rows>
    tt.return
  }
}
