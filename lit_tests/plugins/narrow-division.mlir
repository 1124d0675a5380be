// DEFINE: %{opt} = tritonir-opt %s --split-input-file --load-pass-plugin %passes/narrow_division.py
// RUN: %{opt} --narrow-division | FileCheck %s --check-prefixes=CHECK,LAUNCH
// RUN: %{opt} --narrow-division --guard kernel | FileCheck %s --check-prefixes=CHECK,KERNEL
// RUN: %{opt} --narrow-division --guard none | FileCheck %s --check-prefixes=CHECK,NONE

// The ranges are enough here, so nothing is asked of the launch.
// CHECK-LABEL: tt.func public @proved(%unused: i64) -> i64 {
// CHECK: %[[NARROW:.*]] = arith.remui {{.*}} : i32
// CHECK-NEXT: %rest = arith.extui %[[NARROW]]
tt.func public @proved(%unused: i64) -> i64 {
  %pid = tt.get_program_id x : i32
  %wide = arith.extsi %pid : i32 to i64
  %seven = arith.constant 7 : i64
  %rest = arith.remsi %wide, %seven : i64
  tt.return %rest : i64
}

// -----

// CHECK-LABEL: tt.func public @asked
// LAUNCH-SAME: condition = "0 <= arg0 <= 2147483647"
// LAUNCH: arith.divui {{.*}} : i32
// KERNEL: scf.if
// KERNEL: arith.divui {{.*}} : i32
// KERNEL: } else {
// KERNEL: arith.divsi {{.*}} : i64
// NONE-NOT: tritonir.guard
// NONE: %row = arith.divsi %wide, %n : i64
tt.func public @asked(%n: i64) -> i64 {
  %pid = tt.get_program_id x : i32
  %wide = arith.extsi %pid : i32 to i64
  %row = arith.divsi %wide, %n : i64
  tt.return %row : i64
}
