// A tensor with no layout is TTIR, whatever target the module names.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --remarks --verify-diagnostics

module attributes {ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>) {
    %at = tt.splat %x : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
    // expected-remark @below {{run the pass on TTGIR [no-layout]}}
    %v = tt.load %at : tensor<64x!tt.ptr<f32>>
    tt.return
  }
}
