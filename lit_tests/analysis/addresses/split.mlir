// An address is an argument, plus a part that is the same on all lanes, plus the rest.
// RUN: tritonir-opt %s --print-analysis='of=addresses marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
!p = tensor<8x!tt.ptr<f32>>
tt.func public @f(%x: !tt.ptr<f32>, %row: i64) {
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %wide = arith.extsi %lanes : !t to tensor<8xi64>
  %rows = tt.splat %row : i64 -> tensor<8xi64>
  %offsets = arith.addi %rows, %wide : tensor<8xi64>
  %xs = tt.splat %x : !tt.ptr<f32> -> !p
  %at = tt.addptr %xs, %offsets : !p, tensor<8xi64>
  // expected-remark @below {{x plus a uniform part plus lanes in [0, 7]}}
  %v = tt.load %at {tritonir.print} : !p
  tt.return
}
