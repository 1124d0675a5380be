// Contiguity is the length of runs that count up by one, and divisibility what divides the start of
// each. Constancy is the length of runs that are equal.
// RUN: tritonir-opt %s --print-analysis='of=runs marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%n: i32 {tt.divisibility = 16 : i32}) {
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %two = arith.constant dense<2> : !t
  // expected-remark @below {{%starts has contiguity [1], divisibility [16], constancy [8]}}
  %starts = tt.splat %n {tritonir.print} : i32 -> !t
  // expected-remark @below {{%index has contiguity [8], divisibility [16], constancy [1]}}
  %index = arith.addi %starts, %lanes {tritonir.print} : !t
  // expected-remark @below {{%down has contiguity [1], divisibility [1], constancy [1]}}
  %down = arith.subi %starts, %lanes {tritonir.print} : !t
  // expected-remark @below {{%even has contiguity [1], divisibility [2], constancy [1]}}
  %even = arith.muli %index, %two {tritonir.print} : !t
  tt.return
}
