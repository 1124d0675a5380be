// The store is left, since with its buffer op the kernel has a lower occupancy. The load converts.
// RUN: tritonir-opt %s --triton-version 3.9 --load-pass-plugin %S/Inputs/costly_stores.py --costly-stores --buffer-ops=guard=launch --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<1024xi32, #layout>
!pointers = tensor<1024x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>) {
    %lanes = tt.make_range {start = 0 : i32, end = 1024 : i32} : !ints
    %xs = tt.splat %x : !tt.ptr<f32> -> !pointers
    %from = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[proved]}}
    %v = tt.load %from : !pointers
    %ys = tt.splat %y : !tt.ptr<f32> -> !pointers
    %to = tt.addptr %ys, %lanes : !pointers, !ints
    // expected-remark @below {{the kernel has an occupancy of 3 (Triton's pass: 4); fix: use weigh=false to convert it anyway [registers]}}
    tt.store %to, %v : !pointers
    tt.return
  }
}
