// Up to 3.7 Triton cannot lower arith.negf on a tensor. 0 - x would give +0 for +0.
// RUN: tritonir-opt %s --triton-version 3.7 | FileCheck %s

tt.func @f(%x: tensor<4xf32>, %s: f32) {
  // CHECK: %[[MINUS:.*]] = arith.constant dense<-1.000000e+00>
  // CHECK-NEXT: %y = arith.mulf %x, %[[MINUS]]
  %y = arith.negf %x : tensor<4xf32>
  // CHECK-NEXT: %t = arith.negf %s
  %t = arith.negf %s : f32
  tt.return
}
