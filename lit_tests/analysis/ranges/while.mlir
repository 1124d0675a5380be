// A while loop's body knows that its test held, and the code after it that the test failed.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

tt.func public @f() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c100 = arith.constant 100 : i32
  %last = scf.while (%i = %c0) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %c100 : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%j: i32):
    // expected-remark @below {{%next is in [1, 100]}}
    %next = arith.addi %j, %c1 {tritonir.print} : i32
    scf.yield %next : i32
  }
  // expected-remark @below {{%after is in [100,}}
  %after = arith.addi %last, %c0 {tritonir.print} : i32
  tt.return
}
