// index * width + index is index * (width + 1), and the sum is made once, on scalars.
// RUN: tritonir-opt %s --narrow --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK-NOT: tritonir.guard
// CHECK: arith.addi %width, %{{.*}} : i32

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
  %most = arith.muli %index, %widths : !ints
  %row = arith.addi %most, %index : !ints
  // expected-remark @below {{[collected]}}
  %at = tt.addptr %xs, %row : !pointers, !ints
  tt.store %at, %zeros : !pointers
  tt.return
}
