// The result is at most the smaller side, read as unsigned, and has the low zeros of either.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%any: !t) {
  %bits = arith.constant dense<240> : !t
  // expected-remark @below {{%kept is in [0, 240], a multiple of 16}}
  %kept = arith.andi %any, %bits {tritonir.print} : !t
  tt.return
}
