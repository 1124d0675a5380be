// These 64-bit offsets may not fit 32 bits.
// RUN: tritonir-opt %s --rebase-pointers --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!longs = tensor<64xi64, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %offsets: !longs) {
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %offsets : !pointers, !longs
    // expected-remark @below {{[offset-range]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
