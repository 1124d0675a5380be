// An unknown op is kept as it is. If its name is near a known one, that is probably a slip.
// RUN: tritonir-opt %s --verify-each --verify-diagnostics

tt.func @f(%x: i32) {
  // expected-warning @below {{[unknown-op]}}
  %y = arith.adi %x, %x : i32
  %z = future.op %x : i32
  tt.return
}
