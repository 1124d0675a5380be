// Before 3.6 no dot splits f32 into bf16, and another precision would change the result.
// RUN: tritonir-opt %s --triton-version 3.5 --verify-diagnostics

tt.func @f(%x: tensor<16x16xf32>) {
  // expected-error @below {{'tt.dot' with inputPrecision = bf16x3 has no counterpart in Triton 3.5}}
  %y = tt.dot %x, %x, %x, inputPrecision = bf16x3 : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
  tt.return
}
