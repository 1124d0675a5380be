// 3.9 renamed the attribute N.
// RUN: tritonir-opt %s --triton-version 3.9 | FileCheck %s

#tmem = #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 1>
!whole = !ttg.memdesc<128x128xf32, #tmem, #ttng.tensor_memory, mutable>
!half = !ttg.memdesc<128x64xf32, #tmem, #ttng.tensor_memory, mutable, 128x128>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:100"} {
  tt.func @f(%whole: !whole) {
    // CHECK: ttng.tmem_subslice %whole {offset = 64 : i32}
    %half = ttng.tmem_subslice %whole {N = 64 : i32} : !whole -> !half
    tt.return
  }
}
