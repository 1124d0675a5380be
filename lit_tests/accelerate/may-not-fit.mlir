// No condition on the launch bounds what is computed from loaded data.
// RUN: tritonir-opt %s --narrow --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK-NOT: tritonir.guard
// CHECK: arith.divsi %wide, %widths

!ints = tensor<128xi32>
!longs = tensor<128xi64>
!halves = tensor<128xf16>
!pointers = tensor<128x!tt.ptr<f16>>
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %width: i64) {
  %tile = arith.constant 128 : i32
  %program = tt.get_program_id x : i32
  %lanes = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
  %start = arith.muli %program, %tile : i32
  %starts = tt.splat %start : i32 -> !ints
  %index = arith.addi %starts, %lanes : !ints
  %zeros = arith.constant dense<0.0> : !halves
  %from = tt.addptr %xs, %index : !pointers, !ints
  %loaded = tt.load %from : !pointers
  %wide = arith.fptosi %loaded : !halves to !longs
  %widths = tt.splat %width : i64 -> !longs
  // expected-remark @below {{[may-not-fit]}}
  %row = arith.divsi %wide, %widths : !longs
  %at = tt.addptr %xs, %row : !pointers, !longs
  tt.store %at, %zeros : !pointers
  tt.return
}
