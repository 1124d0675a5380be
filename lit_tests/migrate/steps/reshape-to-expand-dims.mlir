// 3.9 writes tt.expand_dims as a reshape, which earlier ones reject between these layouts.
// RUN: tritonir-opt %s --triton-version 3.8 --remarks --verify-diagnostics | FileCheck %s

#blocked = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%line: tensor<32xi32, #ttg.slice<{dim = 0, parent = #blocked}>>) {
    // CHECK: %row = tt.expand_dims %line {axis = 0 : i32}
    %row = tt.reshape %line : tensor<32xi32, #ttg.slice<{dim = 0, parent = #blocked}>> -> tensor<1x32xi32, #blocked>
    tt.return
  }
}
