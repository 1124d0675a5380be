// From 3.8 this op is gone. It becomes a cast, and a product in f32 with each scale repeated 32
// times.
// RUN: tritonir-opt %s --triton-version 3.9 | FileCheck %s

#blocked = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]}>
#mfma = #ttg.amd_mfma<{version = 3, warpsPerCTA = [1, 1], instrShape = [32, 32, 8], isTransposed = true}>
!codes = tensor<32x32xi8, #ttg.dot_op<{opIdx = 0, parent = #mfma, kWidth = 4}>>
!wide = tensor<32x64xbf16, #ttg.dot_op<{opIdx = 0, parent = #mfma, kWidth = 8}>>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%codes: !codes, %scales: tensor<32x2xi8, #blocked>) {
    // CHECK: ttg.fp4_to_fp %codes
    // CHECK: tt.broadcast {{.*}} -> tensor<32x2x32xf32,
    // CHECK: %[[PRODUCT:.*]] = arith.mulf
    // CHECK-NEXT: %wide = arith.truncf %[[PRODUCT]]
    %wide = amdg.upcast_mxfp %codes, %scales fp_type = e2m1 {fastMath = false} : !codes, tensor<32x2xi8, #blocked> -> !wide
    tt.return
  }
}
