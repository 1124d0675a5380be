// Each side of an scf.if knows how its test came out, and the result is what either yields.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

tt.func public @f(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c100 = arith.constant 100 : i32
  %small = arith.cmpi slt, %n, %c100 : i32
  // expected-remark @below {{%result is in [-2147483648, 100]}}
  %result = scf.if %small -> i32 {
    // expected-remark @below {{%below is in [-2147483648, 99]}}
    %below = arith.addi %n, %c0 {tritonir.print} : i32
    scf.yield %below : i32
  } else {
    // expected-remark @below {{%above is in [100, 2147483647]}}
    %above = arith.addi %n, %c0 {tritonir.print} : i32
    scf.yield %c100 : i32
  } {tritonir.print}
  tt.return
}
