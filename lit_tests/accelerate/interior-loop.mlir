// An odd length cuts only a loop's last iteration, so the others run in a copy with no mask.
// RUN: tritonir-opt %s --unmask --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: scf.for
// CHECK: tt.store %{{[a-z_0-9]+}}, %zeros :
// CHECK: scf.for
// CHECK: tt.store %at, %zeros, %inside

!ints = tensor<128xi32>
!halves = tensor<128xf16>
!pointers = tensor<128x!tt.ptr<f16>>
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %odd: i32) {
  %tile = arith.constant 128 : i32
  %program = tt.get_program_id x : i32
  %lanes = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f16> -> !pointers
  %zeros = arith.constant dense<0.0> : !halves
  %zero = arith.constant 0 : i32
  %ends = tt.splat %odd : i32 -> !ints
  // expected-remark @below {{[interior-loop]}}
  scf.for %start = %zero to %odd step %tile : i32 {
    %starts = tt.splat %start : i32 -> !ints
    %index = arith.addi %starts, %lanes : !ints
    %inside = arith.cmpi slt, %index, %ends : !ints
    %at = tt.addptr %xs, %index : !pointers, !ints
    tt.store %at, %zeros, %inside : !pointers
  }
  tt.return
}
