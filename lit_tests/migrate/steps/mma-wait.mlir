// Up to 3.4 Triton waits for an MMA that has no barrier while lowering it. Later, the IR must.
// RUN: tritonir-opt %s --triton-version 3.9 | FileCheck %s

#nvmma = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#smem = #ttg.shared_memory
!tile = !ttg.memdesc<128x128xf16, #nvmma, #smem>
!sum = !ttg.memdesc<128x128xf32, #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, unpacked = true>, #ttng.tensor_memory, mutable>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100"} {
  tt.func @f(%x: !tile, %d: !sum, %go: i1) {
    // CHECK: ttng.init_barrier %[[BARRIER:.*]], 1
    // CHECK: ttng.tc_gen5_mma %x, %x, %d, %go, %go, %[[BARRIER]][%{{.*}}] {is_async}
    // CHECK: ttng.wait_barrier %[[BARRIER]], %{{.*}}, %go
    // CHECK-NEXT: ttng.inval_barrier %[[BARRIER]]
    ttng.tc_gen5_mma %x, %x, %d, %go, %go : (!tile, !tile, !sum, i1, i1) -> ()
    tt.return
  }
}
