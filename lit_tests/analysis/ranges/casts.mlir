// A cast keeps the bounds if the new type can hold them.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f() {
  %a = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %b = tt.make_range {start = -4 : i32, end = 4 : i32} : !t
  %c = tt.make_range {start = 124 : i32, end = 132 : i32} : !t
  // expected-remark @below {{%signed is in [-4, 3]}}
  %signed = arith.extsi %b {tritonir.print} : !t to tensor<8xi64>
  // expected-remark @below {{%unsigned is in [0, 4294967295]}}
  %unsigned = arith.extui %b {tritonir.print} : !t to tensor<8xi64>
  // expected-remark @below {{%fits is in [-4, 3]}}
  %fits = arith.trunci %b {tritonir.print} : !t to tensor<8xi8>
  // expected-remark @below {{%wraps is in [-128, 127]}}
  %wraps = arith.trunci %c {tritonir.print} : !t to tensor<8xi8>
  tt.return
}
