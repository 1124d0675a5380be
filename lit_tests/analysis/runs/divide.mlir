// An aligned run stays between two multiples of the divisor.
// RUN: tritonir-opt %s --print-analysis='of=runs marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %lanes = tt.make_range {start = 8 : i32, end = 16 : i32} : !t
  %four = arith.constant dense<4> : !t
  %two = arith.constant dense<2> : !t
  %negative = tt.make_range {start = -8 : i32, end = 0 : i32} : !t
  // 2, 2, 2, 2, 3, 3, 3, 3
  // expected-remark @below {{%page has contiguity [1], divisibility [1], constancy [4]}}
  %page = arith.divsi %lanes, %four {tritonir.print} : !t
  // expected-remark @below {{%shifted has contiguity [1], divisibility [1], constancy [4]}}
  %shifted = arith.shrsi %lanes, %two {tritonir.print} : !t
  // 0, 1, 2, 3, 0, 1, 2, 3
  // expected-remark @below {{%within has contiguity [4], divisibility [4], constancy [1]}}
  %within = arith.remsi %lanes, %four {tritonir.print} : !t
  // Below zero it rounds up: -2, -1, -1, -1, -1, 0, 0, 0.
  // expected-remark @below {{%uneven has contiguity [1], divisibility [1], constancy [1]}}
  %uneven = arith.divsi %negative, %four {tritonir.print} : !t
  tt.return
}
