// Each lane has a pointer of its own, so there is no scalar to count from.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!longs = tensor<64xi64, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%addresses: !longs) {
    %at = tt.int_to_ptr %addresses : !longs -> !pointers
    // expected-remark @below {{have no base in common that can be found}}
    // expected-remark @below {{[no-base]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
