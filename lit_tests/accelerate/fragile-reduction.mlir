// A wider load could expose this reduction to a pass that older Tritons get wrong.
// RUN: tritonir-opt %s --triton-version 3.6 --accelerate --for-launch %S/launch.json --remarks --verify-diagnostics | FileCheck %s
// RUN: tritonir-opt %s --triton-version 3.9 --accelerate --for-launch %S/launch.json | FileCheck %s --check-prefix NEW

// CHECK-NOT: tritonir.guard
// NEW: tritonir.guard

!pointers = tensor<1x128x!tt.ptr<f16>>
tt.func public @f(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %lanes = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %columns = tt.expand_dims %lanes {axis = 0 : i32} : tensor<128xi32> -> tensor<1x128xi32>
  %total = scf.for %row = %c0 to %c4 step %c1 iter_args(%old = %zero) -> (tensor<1xf16>) : i32 {
    %offset = arith.muli %row, %n : i32
    %start = tt.addptr %x, %offset : !tt.ptr<f16>, i32
    %starts = tt.splat %start : !tt.ptr<f16> -> !pointers
    %at = tt.addptr %starts, %columns : !pointers, tensor<1x128xi32>
    %tile = tt.load %at : !pointers
    // expected-remark @below {{[fragile-reduction]}}
    %sum = "tt.reduce"(%tile) <{axis = 1 : i32}> ({
    ^bb0(%a: f16, %b: f16):
      %c = arith.addf %a, %b : f16
      tt.reduce.return %c : f16
    }) : (tensor<1x128xf16>) -> tensor<1xf16>
    %new = arith.addf %old, %sum : tensor<1xf16>
    scf.yield %new : tensor<1xf16>
  }
  %out = tt.splat %x : !tt.ptr<f16> -> tensor<1x!tt.ptr<f16>>
  tt.store %out, %total : tensor<1x!tt.ptr<f16>>
  tt.return
}
