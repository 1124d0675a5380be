"""IR that is right, and that Triton compiles wrongly or not at all unless we take care."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import triton
import triton.language as tl

import tritonir
from tools.fuzzing.kernels.programs import Program
from tritonir.cli.check import main as tritonir_check

ROOT = Path(__file__).parent.parent.parent
ROW_DIVISION = """
!tile = tensor<4x8xi32>
tt.func public @f(%out: !tt.ptr<i32>, %n: i32) {
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
  %row = tt.expand_dims %lanes {axis = 0 : i32} : tensor<8xi32> -> tensor<1x8xi32>
  %rows = tt.broadcast %row : tensor<1x8xi32> -> !tile
  %by = tt.splat %n : i32 -> !tile
  %quotient = arith.divui %rows, %by : !tile
  %start = tt.splat %out : !tt.ptr<i32> -> tensor<4x8x!tt.ptr<i32>>
  %at = tt.addptr %start, %rows : tensor<4x8x!tt.ptr<i32>>, !tile
  tt.store %at, %quotient : tensor<4x8x!tt.ptr<i32>>
  tt.return
}
"""


def hints_fit_their_tensors(module):
    compiled = tritonir.compile_module(module, "cuda:90", until="llir").artifacts["ttgir"]
    hinted = [op for op in tritonir.parse(compiled).walk() if "tt.constancy" in op.attributes]
    claims = ((op.attributes["tt.constancy"].items, op.result.type.shape) for op in hinted)
    return hinted and all(
        item.value <= size
        for items, shape in claims
        for item, size in zip(items * len(shape), shape, strict=False)
    )


def test_a_hint_on_a_quotient_survives_being_moved_before_a_broadcast():
    module = tritonir.parse(ROW_DIVISION)
    arguments = [{"buffer": {"dtype": "i32", "elements": 8}}, {"int": 3}]
    launch = tritonir.Launch.from_json({"grid": [1, 1, 1], "args": arguments})
    tritonir.run_passes(module, "multiply-to-divide", tritonir.PassContext(launch=launch))
    assert hints_fit_their_tensors(module)


@pytest.mark.filterwarnings("ignore::tritonir.TritonIRWarning")
def test_so_does_one_on_a_range_check():
    module = Program(642).ttgir("gfx942")
    tritonir.run_passes(module, "buffer-ops{trust=none},lower-buffer-ops")
    assert hints_fit_their_tensors(module)


RECOMPILED_REDUCTION = """
import tritonir
from tools.fuzzing.kernels.programs import Program

program = Program(246)
module = program.ttgir("gfx942" if {lifted} else "cuda:90")
if {lifted}:
    module = tritonir.compile_module(module, "cuda:90", until="ttgir").artifacts["ttgir"]
print(program.difference(tritonir.parse(str(module)), "cpu"))
"""


@pytest.mark.parametrize("lifted", [False, True])
def test_a_reduction_that_triton_36_gets_wrong_is_right_once_retargeted(triton_env, lifted):
    command = [sys.executable, "-c", RECOMPILED_REDUCTION.format(lifted=lifted)]
    printed = subprocess.check_output(command, env=triton_env("3.6"), cwd=ROOT, text=True)
    assert ("differ" in printed) != lifted


@triton.jit
def least_row_sum(x_ptr, out_ptr, n, FIX: tl.constexpr):
    least, rows = tl.zeros((32,), tl.float32), tl.arange(0, 32)
    for i in range(n):
        tile = tl.load(x_ptr + i * 2048 + rows[:, None] * 64 + tl.arange(0, 64)[None, :])
        least = tl.minimum(least, tl.sum(tile + 0.0 if FIX else tile, 1))
    tl.store(out_ptr + rows, least)


@pytest.mark.parametrize("fix", [False, True])
def test_the_checker_warns_of_a_split_reduction_exactly_where_it_is_wrong(fix, tmp_path, capsys):
    x, out = np.random.default_rng(0).integers(-3, 4, (4, 32, 64)).astype("f4"), np.zeros(32, "f4")
    module = tritonir.to_ttgir(least_row_sum, "cuda:90", x, out, 4, FIX=fix)
    tritonir.run(module, tritonir.Launch.of(1, x, out, 4))
    is_right = np.array_equal(out, np.minimum(0, x.sum(2).min(0)))
    (tmp_path / "kernel.ttgir").write_text(str(module))
    tritonir_check([str(tmp_path / "kernel.ttgir")])
    assert is_right or not fix
    assert ("[miscompile]" in capsys.readouterr().out) != is_right
