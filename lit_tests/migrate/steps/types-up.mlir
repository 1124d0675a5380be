// 3.8 dropped the `tensor<>` inside a descriptor, and block pointers. 3.9 names its address spaces.
// RUN: tritonir-opt %s --triton-version 3.9 --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: @f(%d: !tt.tensordesc<64x64xf16>, %p: !tt.ptr<i8, "constant">)
tt.func @f(%d: !tt.tensordesc<tensor<64x64xf16>>, %p: !tt.ptr<i8, 4>) {
  tt.return
}

// -----

// expected-error @below {{with a block pointer has no counterpart}}
tt.func @f(%p: !tt.ptr<tensor<16xf32>>) {
  tt.return
}

// -----

// expected-error @below {{with a pointer into address space 3 has no counterpart}}
tt.func @f(%p: !tt.ptr<f32, 3>) {
  tt.return
}
