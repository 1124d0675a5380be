// Before 3.9 the cast goes through f32, which holds both types exactly.
// RUN: tritonir-opt %s --triton-version 3.8 | FileCheck %s

tt.func @f(%x: f16) {
  // CHECK: %[[WIDE:.*]] = arith.extf %x : f16 to f32
  // CHECK-NEXT: %nearest = arith.truncf %[[WIDE]] : f32 to bf16
  %nearest = tt.fp_to_fp %x, rounding = rtne : f16 -> bf16
  // CHECK: %down = tt.fp_to_fp %{{.*}}, rounding = rtz : f32 -> bf16
  %down = tt.fp_to_fp %x, rounding = rtz : f16 -> bf16
  tt.return
}
