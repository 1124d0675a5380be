// All lanes take the same step on each trip, so only the uniform part moves.
// RUN: tritonir-opt %s --print-analysis='of=addresses marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
!p = tensor<8x!tt.ptr<f32>>
tt.func public @f(%x: !tt.ptr<f32>, %n: i32, %step: i32) {
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : !t
  %xs = tt.splat %x : !tt.ptr<f32> -> !p
  %first = tt.addptr %xs, %lanes : !p, !t
  %steps = tt.splat %step : i32 -> !t
  %last = scf.for %i = %step to %n step %step iter_args(%at = %first) -> !p : i32 {
    // expected-remark @below {{x plus a uniform part plus lanes in [0, 7]}}
    %v = tt.load %at {tritonir.print} : !p
    %next = tt.addptr %at, %steps : !p, !t
    scf.yield %next : !p
  }
  tt.return
}
