// A hint that the target lacks changes only speed, so it is dropped with a remark.
// RUN: tritonir-opt %s --triton-version 3.9 --remarks --verify-diagnostics | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func @f(%p: !tt.ptr<f32>) {
    // CHECK: %x = tt.load %p : !tt.ptr<f32>
    // CHECK-NEXT: tt.return
    // expected-remark @below {{dropped the hint 'OpIdx' [inexact-migration]}}
    %x = tt.load %p {OpIdx = #amdgpu.OpIdx<0>} : !tt.ptr<f32>
    // expected-remark @below {{dropped the hint 'amdg.instruction_sched_hint' [inexact-migration]}}
    amdgpu.instruction_sched_hint {variant = #amdgpu.SchedHintVariant<none>}
    tt.return
  }
}
