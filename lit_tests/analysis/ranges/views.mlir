// Ops that only move elements keep their range.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  // expected-remark @below {{%square is in [-4, 3]}}
  %square = tt.reshape %b {tritonir.print} : !t -> tensor<2x4xi32>
  // expected-remark @below {{%both is in [-4, 7]}}
  %both = tt.join %a, %b {tritonir.print} : !t -> tensor<8x2xi32>
  tt.return
}
