// RUN: %to_generic --triton-version 3.6 | %write_anew --triton-version 3.6 %gives_the_file
#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
#blocked1 = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 64], warpsPerCTA = [4, 1], order = [1, 0]}>
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#shared1 = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
#shared2 = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0, 1]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "hip:gfx950", "ttg.threads-per-warp" = 64 : i32} {
  tt.func @buffers(%arg0: !tt.ptr<f32>, %arg1: !tt.ptr<i32>, %arg2: tensor<256xi32, #blocked>, %arg3: tensor<256xi1, #blocked>, %arg4: tensor<256xf32, #blocked>, %arg5: i32, %arg6: !ttg.memdesc<256xf32, #shared, #smem, mutable>, %arg7: i1) {
    %0 = amdg.buffer_load %arg0[%arg2] : tensor<256xf32, #blocked>
    %1 = amdg.buffer_load %arg0[%arg2], %arg3, %arg4 cacheModifier = cg stride = %arg5 : tensor<256xf32, #blocked>
    amdg.buffer_store %arg4, %arg0[%arg2], %arg3 cacheModifier = cs stride = %arg5 : tensor<256xf32, #blocked>
    %2 = amdg.buffer_atomic_rmw fadd, acq_rel, gpu, %arg4, %arg0[%arg2], %arg3 stride = %arg5 : tensor<256xf32, #blocked>
    %3 = amdg.buffer_load_to_local %arg0[%arg2] into %arg6 : <f32>[tensor<256xi32, #blocked>] -> <256xf32, #shared, #smem, mutable>
    %4 = amdg.buffer_load_to_local %arg0[%arg2] other = %arg4 stride = %arg5 cacheModifier = cg into %arg6 : <f32>[tensor<256xi32, #blocked>] tensor<256xf32, #blocked> -> <256xf32, #shared, #smem, mutable>
    %masked = amdg.buffer_load_to_local %arg0[%arg2] mask = %arg3 stride = %arg5 cacheModifier = cg into %arg6 : <f32>[tensor<256xi32, #blocked>] -> <256xf32, #shared, #smem, mutable>
    amdg.cond_barrier %arg7
    rocdl.s.setprio 1
    rocdl.s.barrier
    rocdl.sched.barrier 6
    %5 = amdg.buffer_atomic_cas acq_rel, gpu, %arg2, %arg2, %arg1[%arg2] : tensor<256xi32, #blocked>
    tt.return
  }
  tt.func @shared_memory(%arg0: tensor<256x!tt.ptr<f32>, #blocked>, %arg1: tensor<256xi1, #blocked>, %arg2: tensor<256xf32, #blocked>, %arg3: tensor<256xi32, #blocked>, %arg4: i32, %arg5: !ttg.memdesc<64x64xf32, #shared1, #smem>) {
    %0 = ttg.local_alloc : () -> !ttg.memdesc<2x256xf32, #shared, #smem, mutable>
    %1 = ttg.local_alloc %arg2 : (tensor<256xf32, #blocked>) -> !ttg.memdesc<256xf32, #shared, #smem, mutable>
    %2 = ttg.memdesc_index %0[%arg4] : !ttg.memdesc<2x256xf32, #shared, #smem, mutable> -> !ttg.memdesc<256xf32, #shared, #smem, mutable>
    %3 = ttg.memdesc_subslice %arg5[32, 0] : !ttg.memdesc<64x64xf32, #shared1, #smem> -> !ttg.memdesc<32x64xf32, #shared1, #smem, 64x64>
    %4 = ttg.memdesc_trans %arg5 {order = array<i32: 1, 0>} : !ttg.memdesc<64x64xf32, #shared1, #smem> -> !ttg.memdesc<64x64xf32, #shared2, #smem>
    %5 = ttg.async_copy_global_to_local %arg0, %1 mask %arg1 other %arg2 cacheModifier = cg : tensor<256x!tt.ptr<f32>, #blocked> -> <256xf32, #shared, #smem, mutable>
    %6 = ttg.async_commit_group tokens %5
    %7 = ttg.async_wait %6 {num = 0 : i32}
    %8 = ttg.local_load %1 token %7 : !ttg.memdesc<256xf32, #shared, #smem, mutable> -> tensor<256xf32, #blocked>
    ttg.local_store %8, %1 : tensor<256xf32, #blocked> -> !ttg.memdesc<256xf32, #shared, #smem, mutable>
    %9 = ttg.convert_layout %8 : tensor<256xf32, #blocked> -> tensor<256xf32, #ttg.slice<{dim = 0, parent = #blocked1}>>
    gpu.barrier
    ttg.local_dealloc %1 : !ttg.memdesc<256xf32, #shared, #smem, mutable>
    tt.return
  }
  tt.func @warps(%arg0: i32, %arg1: f32) {
    %0 = ttg.warp_specialize(%arg0, %arg1)
    default {
      ttg.warp_yield %arg0 : i32
    }
    partition0(%arg2: i32, %arg3: f32) num_warps(4) {
      ttg.warp_return
    }
    partition1(%arg2: i32, %arg3: f32) num_warps(2) {
      ttg.warp_return
    } : (i32, f32) -> i32
    tt.return
  }
}
