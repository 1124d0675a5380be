// Before 3.9 there is only the more exact division.
// RUN: tritonir-opt %s --triton-version 3.8 --remarks --verify-diagnostics | FileCheck %s

tt.func @f(%x: f32, %y: f32) {
  // CHECK: %q = arith.divf %x, %y
  // expected-remark @below {{[inexact-migration]}}
  %q = tt.approx_divf %x, %y : f32
  tt.return
}
