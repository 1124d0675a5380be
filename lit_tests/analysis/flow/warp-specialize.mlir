// A partition's arguments are the values that are captured, and the op's results are what the
// default region yields.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:90"} {
  tt.func public @f() {
    %c4 = arith.constant 4 : i32
    %c8 = arith.constant 8 : i32
    %result = ttg.warp_specialize(%c4)
    default {
      ttg.warp_yield %c8 : i32
    }
    partition0(%captured: i32) num_warps(4) {
      // expected-remark @below {{%inside is in [8, 8]}}
      %inside = arith.addi %captured, %captured {tritonir.print} : i32
      ttg.warp_return
    } : (i32) -> i32
    // expected-remark @below {{%after is in [16, 16]}}
    %after = arith.addi %result, %result {tritonir.print} : i32
    tt.return
  }
}
