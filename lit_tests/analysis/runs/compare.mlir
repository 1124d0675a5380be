// `lanes < n` can change only at a multiple of 4, if n is one. `lanes <= n` changes just after.
// RUN: tritonir-opt %s --print-analysis='of=runs marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%n: i32 {tt.divisibility = 4 : i32}) {
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %ns = tt.splat %n : i32 -> !t
  // expected-remark @below {{%below has contiguity [1], divisibility [1], constancy [4]}}
  %below = arith.cmpi slt, %lanes, %ns {tritonir.print} : !t
  // expected-remark @below {{%up_to has contiguity [1], divisibility [1], constancy [1]}}
  %up_to = arith.cmpi sle, %lanes, %ns {tritonir.print} : !t
  tt.return
}
