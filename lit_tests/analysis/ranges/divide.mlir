// Signed division rounds towards zero. Dividing by zero is undefined, so it is taken not to happen.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  %two = arith.constant dense<2> : !t
  %eight = arith.constant dense<8> : !t
  %eights = arith.muli %a, %eight : !t
  // expected-remark @below {{%half is in [-2, 1]}}
  %half = arith.divsi %b, %two {tritonir.print} : !t
  // %b may be 1 or -1.
  // expected-remark @below {{%q is in [-7, 7]}}
  %q = arith.divsi %a, %b {tritonir.print} : !t
  // expected-remark @below {{%exact is in [0, 28], a multiple of 4}}
  %exact = arith.divsi %eights, %two {tritonir.print} : !t
  // Read as unsigned, -1 is 2^32 - 1.
  // expected-remark @below {{%u is in [0, 2147483647]}}
  %u = arith.divui %b, %two {tritonir.print} : !t
  tt.return
}
