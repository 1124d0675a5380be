// A signed clamp needs both sides. One unsigned minimum does, since a negative number reads as
// large.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%any: !t) {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  %zero = arith.constant dense<0> : !t
  %nine = arith.constant dense<9> : !t
  // expected-remark @below {{%below is in [-2147483648, 9]}}
  %below = arith.minsi %any, %nine {tritonir.print} : !t
  // expected-remark @below {{%clamped is in [0, 9]}}
  %clamped = arith.maxsi %below, %zero {tritonir.print} : !t
  // expected-remark @below {{%low is in [0, 9]}}
  %low = arith.minui %any, %nine {tritonir.print} : !t
  // expected-remark @below {{%high is in [9, 9]}}
  %high = arith.maxui %a, %nine {tritonir.print} : !t
  tt.return
}
