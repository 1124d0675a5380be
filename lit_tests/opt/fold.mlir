// Integer ops on constants are computed at their own width, and those that change nothing go.
// RUN: tritonir-opt %s --fold | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-DAG: %[[WRAPPED:.*]] = arith.constant -56 : i8
// CHECK-DAG: %[[LESS:.*]] = arith.constant true
// CHECK: tt.return %[[WRAPPED]], %[[LESS]]
tt.func @constants() -> (i8, i1) {
  %hundred = arith.constant 100 : i8
  %sum = arith.addi %hundred, %hundred : i8
  %less = arith.cmpi slt, %sum, %hundred : i8
  tt.return %sum, %less : i8, i1
}

// CHECK-LABEL: @identities
// CHECK-NEXT: tt.return %x :
tt.func @identities(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %true = arith.constant true
  %none = arith.muli %y, %zero : i32
  %sum = arith.addi %none, %x : i32
  %quotient = arith.divsi %sum, %one : i32
  %wide = arith.extsi %quotient : i32 to i64
  %narrow = arith.trunci %wide : i64 to i32
  %chosen = arith.select %true, %narrow, %y : i32
  tt.return %chosen : i32
}

// None of these has a defined result, and 0 - x is not x.
// CHECK-LABEL: @left_alone
// CHECK: arith.divsi %least, %zero
// CHECK: arith.divsi %least, %minus_one
// CHECK: arith.shli %least, %width
// CHECK: arith.subi %zero, %x
tt.func @left_alone(%x: i32) -> (i32, i32, i32, i32) {
  %zero = arith.constant 0 : i32
  %minus_one = arith.constant -1 : i32
  %least = arith.constant -2147483648 : i32
  %width = arith.constant 32 : i32
  %by_zero = arith.divsi %least, %zero : i32
  %too_large = arith.divsi %least, %minus_one : i32
  %too_far = arith.shli %least, %width : i32
  %negated = arith.subi %zero, %x : i32
  tt.return %by_zero, %too_large, %too_far, %negated : i32, i32, i32, i32
}
