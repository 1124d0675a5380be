// The 32 lanes write one row, which covers each bank once.
// RUN: tritonir-opt %s --optimize-swizzle --remarks --verify-diagnostics

#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#layout = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1], order = [1, 0]}>
!tile = tensor<32x32xf32, #layout>
module attributes {"ttg.num-warps" = 1 : i32, ttg.target = "cuda:80"} {
  tt.func public @f(%tile: !tile) {
    // expected-remark @below {{its accesses have no conflicts [optimal]}}
    %buffer = ttg.local_alloc %tile : (!tile) -> !ttg.memdesc<32x32xf32, #shared, #ttg.shared_memory>
    tt.return
  }
}
