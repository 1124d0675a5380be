// One tile holds a row of odd length. Its two ragged vectors run in a tile of 16 lanes.
// RUN: tritonir-opt %s --unmask --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s

// CHECK: tt.addptr {{.*}}tt.divisibility = dense<16>
// CHECK: tt.load {{.*}} : !pointers
// CHECK: tt.load {{.*}} : tensor<16x!tt.ptr<f16>>
// CHECK: gpu.barrier
// CHECK: tt.store {{.*}} : !pointers
// CHECK: tt.store {{.*}} : tensor<16x!tt.ptr<f16>>

!ints = tensor<1024xi32>
!halves = tensor<1024xf16>
!pointers = tensor<1024x!tt.ptr<f16>>
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %odd: i32) {
  %program = tt.get_program_id x : i32
  %lanes = tt.make_range {start = 0 : i32, end = 1024 : i32} : !ints
  %ends = tt.splat %odd : i32 -> !ints
  %inside = arith.cmpi slt, %lanes, %ends : !ints
  %row = arith.muli %program, %odd : i32
  %start = tt.addptr %x, %row : !tt.ptr<f16>, i32
  %starts = tt.splat %start : !tt.ptr<f16> -> !pointers
  %at = tt.addptr %starts, %lanes : !pointers, !ints
  // expected-remark @below {{[trimmed]}}
  %values = tt.load %at, %inside : !pointers
  %squares = arith.mulf %values, %values : !halves
  tt.store %at, %squares, %inside : !pointers
  tt.return
}
