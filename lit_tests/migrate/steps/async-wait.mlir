// On AMD, 3.4 and 3.5 count instructions in a wait, and later ones count groups. Waiting for all is
// right in both. `amdgpu` shows that this is an old file, and becomes `amdg` in marks too.
// RUN: tritonir-opt %s --triton-version 3.9 --remarks --verify-diagnostics | FileCheck %s

#square = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#smem = #ttg.shared_memory
#blocked = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%slot: !ttg.memdesc<32x32xf16, #square, #smem, mutable>, %p: !tt.ptr<f16>, %offsets: tensor<32x32xi32, #blocked>) {
    // CHECK: amdg.buffer_load
    %x = amdgpu.buffer_load %p[%offsets] : tensor<32x32xf16, #blocked>
    // CHECK: ttg.async_wait {num = 0 : i32}
    // expected-remark @below {{made 'ttg.async_wait' wait for every copy [inexact-migration]}}
    %done = ttg.async_wait {num = 4 : i32}
    // CHECK: ttg.amdg.syncedViaAsyncWait
    %y = ttg.local_load %slot {ttg.amdgpu.syncedViaAsyncWait = true} : !ttg.memdesc<32x32xf16, #square, #smem, mutable> -> tensor<32x32xf16, #blocked>
    tt.return
  }
}
