// A signed division needs more instructions, which only negative operands use.
// RUN: tritonir-opt %s --narrow --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: tritonir.guard
// CHECK: arith.remui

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
  // expected-remark @below {{[unsigned]}}
  %row = arith.remsi %index, %widths : !ints
  %at = tt.addptr %xs, %row : !pointers, !ints
  tt.store %at, %zeros : !pointers
  tt.return
}
