// A 64-bit division of small numbers that are not negative is an unsigned 32-bit one.
// RUN: tritonir-opt %s --narrow --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: tritonir.guard
// CHECK: arith.divui %index, %{{.*}} : {{!ints|tensor<128xi32>}}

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
  %wide = arith.extsi %index : !ints to !longs
  %widths = tt.splat %width : i64 -> !longs
  // expected-remark @below {{[narrowed]}}
  %row = arith.divsi %wide, %widths : !longs
  %at = tt.addptr %xs, %row : !pointers, !longs
  tt.store %at, %zeros : !pointers
  tt.return
}
