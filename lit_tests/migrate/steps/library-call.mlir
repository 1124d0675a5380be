// 3.6 would leave this function unresolved, so the math library's takes its place.
// RUN: tritonir-opt %s --triton-version 3.6 | FileCheck %s

tt.func @f(%x: f32) {
  // CHECK: symbol = "__ocml_rint_f32"
  %y = tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "__triton_hip_rint"} : (f32) -> f32
  tt.return
}
