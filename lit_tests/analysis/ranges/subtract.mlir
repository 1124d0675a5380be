// The least difference takes the largest right side.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  // expected-remark @below {{%d is in [-3, 11]}}
  %d = arith.subi %a, %b {tritonir.print} : !t
  tt.return
}
