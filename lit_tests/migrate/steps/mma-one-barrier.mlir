// In 3.3 an MMA signals one barrier, always.
// RUN: tritonir-opt %s --triton-version 3.3 --split-input-file --verify-diagnostics | FileCheck %s

#line = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nvmma = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#smem = #ttg.shared_memory
!tile = !ttg.memdesc<128x128xf16, #nvmma, #smem>
!sum = !ttg.memdesc<128x128xf32, #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, colStride = 1>, #ttng.tensor_memory, mutable>
!barrier = !ttg.memdesc<1xi64, #line, #smem, mutable>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100"} {
  tt.func @f(%x: !tile, %d: !sum, %go: i1, %barrier: !barrier) {
    %true = arith.constant true
    // CHECK: ttng.tc_gen5_mma %x, %x, %d, %go, %go, %barrier : (
    ttng.tc_gen5_mma %x, %x, %d, %go, %go, %barrier[%true] {is_async} : !tile, !tile, !sum, !barrier
    tt.return
  }
}

// -----

#line = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#nvmma = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#smem = #ttg.shared_memory
!tile = !ttg.memdesc<128x128xf16, #nvmma, #smem>
!sum = !ttg.memdesc<128x128xf32, #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, colStride = 1>, #ttng.tensor_memory, mutable>
!barrier = !ttg.memdesc<1xi64, #line, #smem, mutable>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100"} {
  tt.func @f(%x: !tile, %d: !sum, %go: i1, %barrier: !barrier) {
    // expected-error @below {{with several barriers, or one under a condition, has no counterpart}}
    ttng.tc_gen5_mma %x, %x, %d, %go, %go, %barrier[%go] {is_async} : !tile, !tile, !sum, !barrier
    tt.return
  }
}
