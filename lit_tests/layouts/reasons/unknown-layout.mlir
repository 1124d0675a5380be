// The tile's layout is not one that tritonir models, so its conflicts cannot be counted.
// RUN: tritonir-opt %s --optimize-swizzle --remarks --verify-diagnostics

#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#layout = #future.layout<{lanes = 32}>
!tile = tensor<32x32xf32, #layout>
module attributes {"ttg.num-warps" = 1 : i32, ttg.target = "cuda:80"} {
  tt.func public @f(%tile: !tile) {
    // expected-remark @below {{[unknown-layout]}}
    %buffer = ttg.local_alloc %tile : (!tile) -> !ttg.memdesc<32x32xf32, #shared, #ttg.shared_memory>
    tt.return
  }
}
