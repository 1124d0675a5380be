// 3.6 and 3.7 lower these ops for gfx950 only. For gfx942 they become a cast and a product.
// RUN: tritonir-opt %s --triton-version 3.7 | FileCheck %s

#mfma = #ttg.amd_mfma<{version = 3, warpsPerCTA = [1, 1], instrShape = [32, 32, 8], isTransposed = true}>
!codes = tensor<32x32xi8, #ttg.dot_op<{opIdx = 0, parent = #mfma, kWidth = 4}>>
!wide = tensor<32x64xbf16, #ttg.dot_op<{opIdx = 0, parent = #mfma, kWidth = 8}>>
!bytes = tensor<32x64xf8E5M2, #ttg.dot_op<{opIdx = 0, parent = #mfma, kWidth = 8}>>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%codes: !codes, %bytes: !bytes, %scales: !wide) {
    // CHECK: ttg.fp4_to_fp %codes
    // CHECK: %[[PRODUCT:.*]] = arith.mulf
    // CHECK-NEXT: %a = arith.truncf %[[PRODUCT]]
    %a = amdg.scaled_upcast_fp4 %codes scale %scales {axis = 1 : i32} : !codes, !wide -> !wide
    // CHECK: tt.fp_to_fp %bytes
    // CHECK: %b = arith.truncf
    %b = amdg.scaled_upcast_fp8 %bytes scale %scales : !bytes, !wide -> !wide
    tt.return
  }
}
