// Where ranges start: constants, the grid, an argument's mark, and memory.
// RUN: tritonir-opt %s --print-analysis=marked --remarks --verify-diagnostics

tt.func public @f(%n: i32 {tt.divisibility = 16 : i32}, %p: !tt.ptr<i8>) {
  %zero = arith.constant 0 : i32
  // expected-remark @below {{%pid is in [0, 2147483646]}}
  %pid = tt.get_program_id x {tritonir.print} : i32
  // expected-remark @below {{%count is in [1, 2147483647]}}
  %count = tt.get_num_programs x {tritonir.print} : i32
  // expected-remark @below {{%marked is in [-2147483648, 2147483632], a multiple of 16}}
  %marked = arith.addi %n, %zero {tritonir.print} : i32
  // expected-remark @below {{%loaded is in [-128, 127]}}
  %loaded = tt.load %p {tritonir.print} : !tt.ptr<i8>
  tt.return
}
