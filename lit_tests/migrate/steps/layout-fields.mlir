// Layouts that kept their meaning and changed their fields.
// RUN: tritonir-opt %s --triton-version 3.9 --split-input-file | FileCheck %s

// Three fields on how CTAs split a tensor became the bases of one.
// CHECK: order = [1, 0], CGALayout = {{\[}}[0, 0], [1, 0]]}>
#split = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0], CTAsPerCGA = [2, 2], CTASplitNum = [2, 1], CTAOrder = [1, 0]}>
module attributes {"ttg.num-ctas" = 4 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:90"} {
  tt.func @f(%x: tensor<64x64xf32, #split>) {
    tt.return
  }
}

// -----

// CHECK: ctaLayout = {warp = {{\[}}[0, 1], [1, 0]]}}>
#wmma = #ttg.amd_wmma<{version = 1, isTranspose = false, warpsPerCTA = [2, 2]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "hip:gfx1100"} {
  tt.func @f(%x: tensor<64x64xf32, #wmma>) {
    tt.return
  }
}

// -----

// Unpacked, each f16 has a 32-bit column to itself.
// CHECK: blockN = 128, colStride = 2>
#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 128, unpacked = true>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100"} {
  tt.func @f(%x: !ttg.memdesc<128x128xf16, #tmem, #ttng.tensor_memory>) {
    tt.return
  }
}

// -----

// A padded layout now names its shape.
#smem = #ttg.shared_memory
// CHECK: #ttg.padded_shared<[64:+8] {order = [1, 0], shape = [32, 64]}>
#padded = #ttg.padded_shared<[64:+8] {order = [1, 0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%x: !ttg.memdesc<32x64xf16, #padded, #smem>) {
    tt.return
  }
}
