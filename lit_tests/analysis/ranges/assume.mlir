// An assume bounds a value wherever it is certain to run.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

tt.func public @f(%n: i32, %m: i32, %flag: i1) {
  %c0 = arith.constant 0 : i32
  %c100 = arith.constant 100 : i32
  // expected-remark @below {{%before is in [0, 99]}}
  %before = arith.addi %n, %c0 {tritonir.print} : i32
  %fact = arith.cmpi ult, %n, %c100 : i32
  llvm.intr.assume %fact : i1
  scf.if %flag {
    %local = arith.cmpi ult, %m, %c100 : i32
    llvm.intr.assume %local : i1
  }
  // expected-remark @below {{%outside is in [-2147483648, 2147483647]}}
  %outside = arith.addi %m, %c0 {tritonir.print} : i32
  tt.return
}
