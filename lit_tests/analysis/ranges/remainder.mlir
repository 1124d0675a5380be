// A signed remainder has the sign of the dividend, so `x % n` is not enough to bound an index.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%any: !t) {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %five = arith.constant dense<5> : !t
  // expected-remark @below {{%signed is in [-4, 4]}}
  %signed = arith.remsi %any, %five {tritonir.print} : !t
  // expected-remark @below {{%natural is in [0, 4]}}
  %natural = arith.remsi %a, %five {tritonir.print} : !t
  // expected-remark @below {{%unsigned is in [0, 4]}}
  %unsigned = arith.remui %any, %five {tritonir.print} : !t
  tt.return
}
