// No index is negative unless the grid is so large that it wraps, which the condition rules out.
// RUN: tritonir-opt %s --unmask --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: tritonir.guard
// CHECK: tt.store %at, %zeros :

!ints = tensor<128xi32>
!halves = tensor<128xf16>
!pointers = tensor<128x!tt.ptr<f16>>
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %n: i32) {
  %tile = arith.constant 128 : i32
  %program = tt.get_program_id x : i32
  %lanes = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
  %start = arith.muli %program, %tile : i32
  %starts = tt.splat %start : i32 -> !ints
  %index = arith.addi %starts, %lanes : !ints
  %zeros = arith.constant dense<0.0> : !halves
  %first = arith.constant dense<0> : !ints
  // expected-remark @below {{always true [settled]}}
  %inside = arith.cmpi sge, %index, %first : !ints
  %at = tt.addptr %xs, %index : !pointers, !ints
  tt.store %at, %zeros, %inside : !pointers
  tt.return
}
