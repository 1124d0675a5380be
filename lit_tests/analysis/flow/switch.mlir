// A block's argument holds what any case of a cf.switch sends to it.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

tt.func public @f(%which: i32) {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i32
  %c8 = arith.constant 8 : i32
  %c100 = arith.constant 100 : i32
  cf.switch %which : i32, [
    default: ^shared(%c4 : i32),
    1: ^alone(%c100 : i32),
    2: ^shared(%c8 : i32)
  ]
^shared(%x: i32):
  // expected-remark @below {{%either is in [4, 8], a multiple of 4}}
  %either = arith.addi %x, %c0 {tritonir.print} : i32
  tt.return
^alone(%y: i32):
  // expected-remark @below {{%only is in [100, 100]}}
  %only = arith.addi %y, %c0 {tritonir.print} : i32
  tt.return
}
