"""Symbolic execution says the same of each access as the interpreter does."""

import pytest

import tritonir
from tools.check.symbolic import disagreements

KERNELS = ["attention", "matmul", "matmul.sm_90", "int4_conv", "rotary", "warp_group_gemm.sm_90"]


@pytest.mark.parametrize("name", KERNELS)
def test_the_example_kernels(testdata, name):
    module = tritonir.load(testdata / f"{name}.ttgir")
    compared, wrong = disagreements(module, tritonir.Launch.load(testdata / f"{name}.launch.json"))
    assert compared and wrong == []
