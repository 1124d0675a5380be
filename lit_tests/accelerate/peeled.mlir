// Rows of odd length start anywhere. A first loop runs up to the first aligned element.
// RUN: tritonir-opt %s --unmask --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: tt.ptr_to_int
// CHECK: scf.for
// CHECK: scf.for
// CHECK: tt.addptr {{.*}}tt.divisibility = dense<16>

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
  %row = arith.muli %program, %odd : i32
  %rows = tt.splat %row : i32 -> !ints
  // expected-remark @below {{[peeled]}}
  // expected-remark @below {{[interior-loop]}}
  scf.for %start = %zero to %odd step %tile : i32 {
    %starts = tt.splat %start : i32 -> !ints
    %index = arith.addi %starts, %lanes : !ints
    %inside = arith.cmpi slt, %index, %ends : !ints
    %offsets = arith.addi %rows, %index : !ints
    %at = tt.addptr %xs, %offsets : !pointers, !ints
    tt.store %at, %zeros, %inside : !pointers
  }
  tt.return
}
