// One scalar division gives a reciprocal. It is right for any numerator, so there is no condition.
// RUN: tritonir-opt %s --multiply-to-divide --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK-NOT: tritonir.guard
// CHECK: arith.divui %{{.*}} : i32
// CHECK: tt.mulhiui %index
// CHECK-NOT: arith.divui

!ints = tensor<128xi32>
!halves = tensor<128xf16>
!pointers = tensor<128x!tt.ptr<f16>>
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %width: i32) {
  %tile = arith.constant 128 : i32
  %program = tt.get_program_id x : i32
  %lanes = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
  %start = arith.muli %program, %tile : i32
  %starts = tt.splat %start : i32 -> !ints
  %index = arith.addi %starts, %lanes : !ints
  %zeros = arith.constant dense<0.0> : !halves
  %widths = tt.splat %width : i32 -> !ints
  // expected-remark @below {{[multiplied]}}
  %row = arith.divui %index, %widths : !ints
  %at = tt.addptr %xs, %row : !pointers, !ints
  tt.store %at, %zeros : !pointers
  tt.return
}
