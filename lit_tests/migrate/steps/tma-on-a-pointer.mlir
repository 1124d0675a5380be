// 3.4 replaced 3.3's experimental TMA, which took a raw pointer, by one that takes a descriptor.
// RUN: tritonir-opt %s --triton-version 3.9 --verify-diagnostics

#nvmma = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:90"} {
  tt.func @f(%map: !tt.ptr<i8, 0>, %i: i32, %tile: !ttg.memdesc<64x64xf16, #nvmma, #smem, mutable>) {
    // expected-error @below {{on a raw pointer has no counterpart in Triton 3.9}}
    ttng.async_tma_copy_local_to_global %map[%i, %i] %tile : !tt.ptr<i8, 0>, !ttg.memdesc<64x64xf16, #nvmma, #smem, mutable>
    tt.return
  }
}
