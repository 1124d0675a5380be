// A length of 1000 is a multiple of 8, so the mask cuts no vector of 8 halves.
// RUN: tritonir-opt %s --align --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: %n: i32 {tt.divisibility = 8 : i32}

!ints = tensor<128xi32>
!halves = tensor<128xf16>
!pointers = tensor<128x!tt.ptr<f16>>
// expected-remark @below {{n % 8 == 0 [aligned]}}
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
  // expected-remark @below {{8 elements at once, from 1 [widened]}}
  tt.store %at, %zeros, %inside : !pointers
  tt.return
}
