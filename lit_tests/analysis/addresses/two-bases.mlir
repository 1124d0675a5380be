// A scalar test picks one of two arguments. The lanes still share a base, but it has no one name.
// RUN: tritonir-opt %s --print-analysis='of=addresses marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
!p = tensor<8x!tt.ptr<f32>>
tt.func public @f(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>, %flag: i1) {
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %base = arith.select %flag, %x, %y : !tt.ptr<f32>
  %bases = tt.splat %base : !tt.ptr<f32> -> !p
  %at = tt.addptr %bases, %lanes : !p, !t
  // expected-remark @below {{some base plus a uniform part plus lanes in [0, 7]}}
  %v = tt.load %at {tritonir.print} : !p
  tt.return
}
