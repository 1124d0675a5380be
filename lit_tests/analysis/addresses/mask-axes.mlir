// A mask on the rows says nothing of the columns, even if both are made from one tensor.
// RUN: tritonir-opt %s --print-analysis='of=addresses marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%x: !tt.ptr<f32>, %ids: !t) {
  %limit = arith.constant dense<1000> : !t
  %valid = arith.cmpi ult, %ids, %limit : !t
  %valid_rows = tt.expand_dims %valid {axis = 1 : i32} : tensor<8xi1> -> tensor<8x1xi1>
  %mask = tt.broadcast %valid_rows : tensor<8x1xi1> -> tensor<8x8xi1>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<8x8x!tt.ptr<f32>>
  %down = tt.expand_dims %ids {axis = 1 : i32} : !t -> tensor<8x1xi32>
  %rows = tt.broadcast %down : tensor<8x1xi32> -> tensor<8x8xi32>
  %columns = tt.trans %rows {order = array<i32: 1, 0>} : tensor<8x8xi32> -> tensor<8x8xi32>
  %by_row = tt.addptr %xs, %rows : tensor<8x8x!tt.ptr<f32>>, tensor<8x8xi32>
  %by_column = tt.addptr %xs, %columns : tensor<8x8x!tt.ptr<f32>>, tensor<8x8xi32>
  // expected-remark @below {{x plus a uniform part plus lanes in [0, 999]}}
  %bounded = tt.load %by_row, %mask {tritonir.print} : tensor<8x8x!tt.ptr<f32>>
  // expected-remark @below {{x plus a uniform part plus lanes in [-2147483648, 2147483647]}}
  %unbounded = tt.load %by_column, %mask {tritonir.print} : tensor<8x8x!tt.ptr<f32>>
  tt.return
}
