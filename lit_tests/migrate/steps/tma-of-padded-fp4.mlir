// Up to 3.6 the last coordinate counts fp4 elements, and from 3.7 bytes. Only 0 means the same.
// RUN: tritonir-opt %s --triton-version 3.6 --verify-diagnostics

#padded = #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 8, fp4Padded = true}>
#plain = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100"} {
  tt.func @f(%map: !tt.tensordesc<128x64xui8, #padded>, %i: i32, %bar: !ttg.memdesc<1xi64, #plain, #smem, mutable>, %tile: !ttg.memdesc<128x64xi8, #padded, #smem, mutable>, %on: i1) {
    %zero = arith.constant 0 : i32
    ttng.async_tma_copy_global_to_local %map[%i, %zero] %tile, %bar, %on : !tt.tensordesc<128x64xui8, #padded>, !ttg.memdesc<1xi64, #plain, #smem, mutable> -> !ttg.memdesc<128x64xi8, #padded, #smem, mutable>
    // expected-error @below {{of padded fp4 has no counterpart in Triton 3.6}}
    ttng.async_tma_copy_global_to_local %map[%zero, %i] %tile, %bar, %on : !tt.tensordesc<128x64xui8, #padded>, !ttg.memdesc<1xi64, #plain, #smem, mutable> -> !ttg.memdesc<128x64xi8, #padded, #smem, mutable>
    tt.return
  }
}
