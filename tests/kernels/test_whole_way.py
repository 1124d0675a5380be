"""A sample of `tools/check/kernels.py`, which takes every case every way."""

import subprocess
import sys
from itertools import cycle

import pytest
import torch

import tritonir
from testdata import problems
from testdata.pipeline import BUFFER_OPS, ir_arguments, ttgir
from testdata.production import only_call
from tools.check.kernels import WAYS, check
from tools.support.kernel_cases import CASES
from tritonir.layouts import Conversion
from tritonir.view import report

ONE_OF_EACH_FAMILY = ["gemm-bf16-f32", "conv-3x3", "mixed-int4-bf16", "batched-f16-nt"]


@pytest.mark.parametrize(("name", "way"), list(zip(CASES, cycle(WAYS))), ids=str)
def test_every_case_matches_numpy_before_and_after(name, way):
    check(name, *way, compile=False)


@pytest.mark.parametrize("way", [("gfx942", True), ("gfx950", False), ("cuda:90", False)], ids=str)
@pytest.mark.parametrize("name", ONE_OF_EACH_FAMILY)
def test_each_family_compiles_for_each_target(name, way):
    check(name, *way)


def test_on_triton_3_6(triton_env, testdata):
    """Only there does the large GEMM tile get the ping-pong schedule, with its thread ids."""
    names = ["gemm-large-tile", *ONE_OF_EACH_FAMILY[1:]]
    script = "import sys; from tools.check.kernels import check\n"
    script += "for name in sys.argv[1:]: check(name, 'gfx942', True, compile=False)"
    command = [sys.executable, "-c", script, *names]
    subprocess.run(command, env=triton_env("3.6"), cwd=testdata.parent, check=True)


@pytest.mark.parametrize(
    ("name", "instruction", "in_registers"),
    [
        ("gemm-f16-f16-tt", "m64n128k16.f16.f16.f16", False),
        ("gemm-e5m2-f32-registers", "m64n128k32.f32.e5m2.e5m2", True),
    ],
)
def test_the_gemm_runs_on_64x128_wgmma(name, instruction, in_registers):
    module = ttgir(only_call(CASES[name]()), "cuda:90")
    dots = module.walk("ttng.warp_group_dot")
    assert {str(dot.operands[0].type).startswith("tensor") for dot in dots} == {in_registers}
    assert instruction in tritonir.compile_module(module, until="ptx").artifacts["ptx"]


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("activation", [torch.bfloat16, torch.float8_e4m3fn], ids=str)
def test_shuffled_weights_reach_wgmma_without_changing_threads(activation, bits):
    call = only_call(problems.mixed_input(16, 64, 256, activation, bits))
    module = ttgir(call, "cuda:90")
    [loop] = module.walk("scf.for")
    lines = {op.line for op in loop.walk()}
    costs = {c["cost"] for c in report(module)["conversions"] if c["line"] in lines}
    assert loop.walk("ttng.warp_group_dot")
    assert not loop.walk("ttg.local_alloc", "ttg.local_store")
    assert costs <= {Conversion.FREE.value}


def test_a_stride_too_long_for_buffer_ops_is_refused():
    call = only_call(CASES["gemm-bf16-f32"]())
    call.args["stride_am"] = 2**25  # 63 such rows of bf16 are almost 4 GiB.
    module = ttgir(call, "gfx942", large=True)
    tritonir.run_passes(module, BUFFER_OPS)
    with pytest.raises(tritonir.LaunchError, match="stride_am"):
        tritonir.run(module, tritonir.Launch.of(call.grid, *ir_arguments(module, call)))
