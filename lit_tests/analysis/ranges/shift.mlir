// A shift multiplies or divides by a power of two. One that may reach the width could give
// anything.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  %two = arith.constant dense<2> : !t
  %long = tt.make_range {start = 28 : i32, end = 36 : i32} : !t
  // expected-remark @below {{%left is in [-16, 12], a multiple of 4}}
  %left = arith.shli %b, %two {tritonir.print} : !t
  // expected-remark @below {{%signed is in [-1, 0]}}
  %signed = arith.shrsi %b, %two {tritonir.print} : !t
  // expected-remark @below {{%unsigned is in [0, 1073741823]}}
  %unsigned = arith.shrui %b, %two {tritonir.print} : !t
  // expected-remark @below {{%unknown is in [-2147483648, 2147483647]}}
  %unknown = arith.shrui %a, %long {tritonir.print} : !t
  tt.return
}
