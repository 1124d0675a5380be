// Only lanes that the mask lets through count.
// RUN: tritonir-opt %s --print-analysis='of=addresses marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
!p = tensor<8x!tt.ptr<f32>>
tt.func public @f(%x: !tt.ptr<f32>, %ids: !t) {
  %zero = arith.constant dense<0> : !t
  %limit = arith.constant dense<1000> : !t
  %xs = tt.splat %x : !tt.ptr<f32> -> !p
  %at = tt.addptr %xs, %ids : !p, !t
  %low = arith.cmpi sge, %ids, %zero : !t
  %high = arith.cmpi slt, %ids, %limit : !t
  %both = arith.andi %low, %high : tensor<8xi1>
  // expected-remark @below {{x plus a uniform part plus lanes in [-2147483648, 2147483647]}}
  %unmasked = tt.load %at {tritonir.print} : !p
  // expected-remark @below {{x plus a uniform part plus lanes in [-2147483648, 999]}}
  %one_side = tt.load %at, %high {tritonir.print} : !p
  // expected-remark @below {{x plus a uniform part plus lanes in [0, 999]}}
  %two_sides = tt.load %at, %both {tritonir.print} : !p
  tt.return
}
