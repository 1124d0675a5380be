// A counter lies between its bounds. A value that grows by a step is bounded by the number of
// trips.
// RUN: tritonir-opt %s --print-analysis=marked --split-input-file --remarks --verify-diagnostics

tt.func public @f() {
  %c0 = arith.constant 0 : i32
  %c3 = arith.constant 3 : i32
  %c16 = arith.constant 16 : i32
  %c64 = arith.constant 64 : i32
  // expected-remark @below {{%i is in [0, 48], a multiple of 16}}
  // expected-remark @below {{%offset is in [0, 9]}}
  // expected-remark @below {{%last is in [0, 12]}}
  %last = scf.for %i = %c0 to %c64 step %c16 iter_args(%offset = %c0) -> i32 : i32 {
    %next = arith.addi %offset, %c3 : i32
    scf.yield %next : i32
  } {tritonir.print}
  tt.return
}

// -----

// With no limit on the trips, it may overflow, and only its low zeros are left.
tt.func public @f(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  // expected-remark @below {{%i is in [0, 2147483646]}}
  // expected-remark @below {{%offset is in [-2147483648, 2147483632], a multiple of 16}}
  // expected-remark @below {{%last is in [-2147483648, 2147483632], a multiple of 16}}
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%offset = %c0) -> i32 : i32 {
    %next = arith.addi %offset, %c16 : i32
    scf.yield %next : i32
  } {tritonir.print}
  tt.return
}
