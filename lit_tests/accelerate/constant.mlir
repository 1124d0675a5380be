// An argument that is named, or is equal in several launches, becomes a constant.
// RUN: tritonir-opt %s --fold-arguments=constant=n --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: tritonir.guard
// CHECK: arith.constant dense<1000>

!ints = tensor<128xi32>
!halves = tensor<128xf16>
!pointers = tensor<128x!tt.ptr<f16>>
// expected-remark @below {{n == 1000 [constant]}}
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %n: i32) {
  %tile = arith.constant 128 : i32
  %program = tt.get_program_id x : i32
  %lanes = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
  %start = arith.muli %program, %tile : i32
  %starts = tt.splat %start : i32 -> !ints
  %index = arith.addi %starts, %lanes : !ints
  %zeros = arith.constant dense<0.0> : !halves
  %ends = tt.splat %n : i32 -> !ints
  %inside = arith.cmpi slt, %index, %ends : !ints
  %at = tt.addptr %xs, %index : !pointers, !ints
  tt.store %at, %zeros, %inside : !pointers
  tt.return
}
