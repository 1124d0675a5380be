// Where no bit is set on both sides, these are a sum. Otherwise they stay below the next power of
// two.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %sixteen = arith.constant dense<16> : !t
  %nine = arith.constant dense<9> : !t
  // expected-remark @below {{%apart is in [16, 23]}}
  %apart = arith.ori %a, %sixteen {tritonir.print} : !t
  // expected-remark @below {{%same is in [16, 23]}}
  %same = arith.xori %a, %sixteen {tritonir.print} : !t
  // expected-remark @below {{%mixed is in [0, 15]}}
  %mixed = arith.xori %a, %nine {tritonir.print} : !t
  tt.return
}
