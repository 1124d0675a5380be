// The load converts, and means what it did. But the product may overflow in both, which gets a
// note.
// RUN: tritonir-opt %s --triton-version 3.9 --buffer-ops --split-input-file --remarks --verify-diagnostics

#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %table: !tt.ptr<i32>) {
    %page = tt.load %table : !tt.ptr<i32>
    %size = arith.constant 4096 : i32
    // expected-remark @below {{`tl.load(...).to(tl.int64)`, before any arithmetic on it [may-overflow]}}
    %start = arith.muli %page, %size : i32
    %base = tt.addptr %x, %start : !tt.ptr<f32>, i32
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %base : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[proved]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}

// -----

// With the fix there is none.
#layout = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
!ints = tensor<64xi32, #layout>
!pointers = tensor<64x!tt.ptr<f32>, #layout>
module attributes {"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = 64 : i32, ttg.target = "hip:gfx942"} {
  tt.func public @f(%x: !tt.ptr<f32>, %table: !tt.ptr<i32>) {
    %page = tt.load %table : !tt.ptr<i32>
    %size = arith.constant 4096 : i64
    %wide = arith.extsi %page : i32 to i64
    %start = arith.muli %wide, %size : i64
    %base = tt.addptr %x, %start : !tt.ptr<f32>, i64
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
    %xs = tt.splat %base : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %xs, %lanes : !pointers, !ints
    // expected-remark @below {{[proved]}}
    %v = tt.load %at : !pointers
    tt.return
  }
}
