// An early `return` is a cf.cond_br. The code after it knows that the test failed.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

tt.func public @f() {
  %c4 = arith.constant 4 : i32
  %c100 = arith.constant 100 : i32
  %pid = tt.get_program_id x : i32
  %beyond = arith.cmpi sge, %pid, %c100 : i32
  cf.cond_br %beyond, ^leave, ^work
^leave:
  tt.return
^work:
  // expected-remark @below {{%start is in [0, 396], a multiple of 4}}
  %start = arith.muli %pid, %c4 {tritonir.print} : i32
  tt.return
}
