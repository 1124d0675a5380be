// A load becomes a scalar one if its lanes have the same address and the same mask.
// RUN: tritonir-opt %s --load-pass-plugin %passes/load_once.py --load-once | FileCheck %s

!t = tensor<8xi32>
!p = tensor<8x!tt.ptr<i32>>
tt.func public @f(%table: !tt.ptr<i32>, %go: i1, %mask: tensor<8xi1>, %other: !t) {
  %lanes = tt.make_range {start = 16 : i32, end = 24 : i32} : !t
  %size = arith.constant dense<16> : !t
  %page = arith.divsi %lanes, %size : !t
  %tables = tt.splat %table : !tt.ptr<i32> -> !p
  %same = tt.addptr %tables, %page : !p, !t
  // CHECK: %[[ONE:.*]] = tt.load %{{.*}} : !tt.ptr<i32>
  // CHECK-NEXT: %plain = tt.splat %[[ONE]]
  %plain = tt.load %same : !p

  // `other` may differ from lane to lane.
  // CHECK: %[[MASKED:.*]] = tt.load %{{.*}}, %go : !tt.ptr<i32>
  // CHECK-NEXT: %[[TILE:.*]] = tt.splat %[[MASKED]]
  // CHECK-NEXT: %masked = arith.select %all, %[[TILE]], %other
  %all = tt.splat %go : i1 -> tensor<8xi1>
  %masked = tt.load %same, %all, %other : !p

  // CHECK: %some = tt.load %same, %mask
  // CHECK: %volatile = tt.load %same
  // CHECK: %several = tt.load %each
  %some = tt.load %same, %mask : !p
  %volatile = tt.load %same {isVolatile = true} : !p
  %each = tt.addptr %tables, %lanes : !p, !t
  %several = tt.load %each : !p
  tt.return
}
