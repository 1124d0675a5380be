// Up to 3.7 this waits only until shared memory has been read, which later ones call read_only.
// RUN: tritonir-opt %s --triton-version 3.7 --remarks --verify-diagnostics | FileCheck %s

module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32, ttg.target = "cuda:90"} {
  tt.func @f() {
    // CHECK-COUNT-2: ttng.async_tma_store_wait {pendings = 0 : i32}
    ttng.async_tma_store_wait {pendings = 0 : i32, read_only}
    // expected-remark @below {{not until it is stored [inexact-migration]}}
    ttng.async_tma_store_wait {pendings = 0 : i32}
    tt.return
  }
}
