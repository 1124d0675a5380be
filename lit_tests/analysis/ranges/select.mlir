// The result is one arm or the other, and each arm knows the test that chose it.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%any: !t, %flag: i1) {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  %zero = arith.constant dense<0> : !t
  %small = arith.cmpi ult, %any, %a : !t
  // expected-remark @below {{%either is in [-4, 7]}}
  %either = arith.select %flag, %a, %b {tritonir.print} : !t
  // expected-remark @below {{%bounded is in [0, 6]}}
  %bounded = arith.select %small, %any, %zero {tritonir.print} : tensor<8xi1>, !t
  tt.return
}
