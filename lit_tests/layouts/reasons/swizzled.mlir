// Each lane writes a row, 4 elements at a time. Every row starts in the same bank, until the rows
// are swizzled.
// RUN: tritonir-opt %s --optimize-swizzle --remarks --verify-diagnostics | FileCheck %s

// CHECK: #shared = #ttg.swizzled_shared<{vec = 4, perPhase = 1, maxPhase = 8,
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#layout = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>
!tile = tensor<32x32xf32, #layout>
module attributes {"ttg.num-warps" = 1 : i32, ttg.target = "cuda:80"} {
  tt.func public @f(%tile: !tile) {
    // expected-remark @below {{no conflicts, cost 32 (was 8-way, cost 256); fix: in Gluon, allocate it with `gl.SwizzledSharedLayout(4, 1, 8, [1, 0])` [swizzled]}}
    %buffer = ttg.local_alloc %tile : (!tile) -> !ttg.memdesc<32x32xf32, #shared, #ttg.shared_memory>
    tt.return
  }
}
