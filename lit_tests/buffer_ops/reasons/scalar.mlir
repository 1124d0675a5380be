// A tile of 64 tokens lies in one page of 128, so all lanes read one entry of the block table.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --remarks --verify-diagnostics | FileCheck %s
// RUN: tritonir-opt %s --triton-version 3.9 --scalar-loads --remarks --verify-diagnostics | FileCheck %s

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<i32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%table: !tt.ptr<i32>, %tile: i16) -> !ints {
    %c64 = arith.constant 64 : i32
    %page = arith.constant dense<128> : !ints
    %number = arith.extui %tile : i16 to i32
    %start = arith.muli %number, %c64 : i32
    %starts = tt.splat %start : i32 -> !ints
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %tokens = arith.addi %starts, %lanes : !ints
    %index = arith.divsi %tokens, %page : !ints
    %tables = tt.splat %table : !tt.ptr<i32> -> !pointers
    %at = tt.addptr %tables, %index : !pointers, !ints
    // CHECK: %[[ENTRY:.*]] = tt.load %{{.*}} : !tt.ptr<i32>
    // CHECK: %entries = tt.splat %[[ENTRY]]
    // expected-remark @below {{it is now a scalar load [scalar]}}
    %entries = tt.load %at : !pointers
    tt.return %entries : !ints
  }
}
