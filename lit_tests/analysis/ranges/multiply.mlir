// The bounds are the extremes of the four products of bounds. Low zero bits add up.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%any: !t) {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  %four = arith.constant dense<4> : !t
  // expected-remark @below {{%p is in [-28, 21]}}
  %p = arith.muli %a, %b {tritonir.print} : !t
  // expected-remark @below {{%fours is in [0, 28], a multiple of 4}}
  %fours = arith.muli %a, %four {tritonir.print} : !t
  // Overflow loses the bounds, but not the zeros.
  // expected-remark @below {{%wrapped is in [-2147483648, 2147483644], a multiple of 4}}
  %wrapped = arith.muli %any, %four {tritonir.print} : !t
  tt.return
}
