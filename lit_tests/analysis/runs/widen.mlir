// A run that may overflow in 32 bits is not one in 64. An aligned run cannot overflow midway.
// RUN: tritonir-opt %s --print-analysis='of=runs marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%n: i32, %m: i32 {tt.divisibility = 8 : i32}) {
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %ns = tt.splat %n : i32 -> !t
  %ms = tt.splat %m : i32 -> !t
  %anywhere = arith.addi %ns, %lanes : !t
  %aligned = arith.addi %ms, %lanes : !t
  // expected-remark @below {{%broken has contiguity [1], divisibility [1], constancy [1]}}
  %broken = arith.extsi %anywhere {tritonir.print} : !t to tensor<8xi64>
  // expected-remark @below {{%whole has contiguity [8], divisibility [8], constancy [1]}}
  %whole = arith.extsi %aligned {tritonir.print} : !t to tensor<8xi64>
  tt.return
}
