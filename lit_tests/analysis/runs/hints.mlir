// tl.multiple_of and tl.max_contiguous are not believed, since kernels often bend them.
// RUN: tritonir-opt %s --print-analysis='of=runs marked' --remarks --verify-diagnostics

!t = tensor<8xi32>
tt.func public @f(%any: !t) {
  // expected-remark @below {{%hinted has contiguity [1], divisibility [1], constancy [1]}}
  %hinted = arith.addi %any, %any {tritonir.print, tt.contiguity = dense<8> : tensor<1xi32>, tt.divisibility = dense<8> : tensor<1xi32>} : !t
  tt.return
}
