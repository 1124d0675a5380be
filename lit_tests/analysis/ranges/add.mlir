// Bounds add. A sum that may overflow could be anything.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  %near = arith.constant dense<2147483644> : !t
  %most = arith.constant dense<2147483647> : !t
  %c = tt.make_range {start = 1 : i32, end = 9 : i32} : !t
  // expected-remark @below {{%sum is in [-4, 10]}}
  %sum = arith.addi %a, %b {tritonir.print} : !t
  // expected-remark @below {{%some is in [-2147483648, 2147483647]}}
  %some = arith.addi %a, %near {tritonir.print} : !t
  // If every element overflows, they all wrap alike.
  // expected-remark @below {{%every is in [-2147483648, -2147483641]}}
  %every = arith.addi %c, %most {tritonir.print} : !t
  tt.return
}
