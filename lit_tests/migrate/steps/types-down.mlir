// Before 3.9 tl.const is written as a plain pointer, and before 3.8 a descriptor holds a tensor
// type.
// RUN: tritonir-opt %s --triton-version 3.7 | FileCheck %s

// CHECK: @f(%d: !tt.tensordesc<tensor<64x64xf16>>, %p: !tt.ptr<i8>)
tt.func @f(%d: !tt.tensordesc<64x64xf16>, %p: !tt.ptr<i8, "constant">) {
  tt.return
}
