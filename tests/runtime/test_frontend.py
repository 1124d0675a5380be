"""to_ttgir, and the test data that is made with it."""

import subprocess
import sys

import numpy as np
import pytest

from tritonir.diagnostics import TritonIRError
from tritonir.runtime import Example, to_ttgir

triton = pytest.importorskip("triton")
tl = triton.language
pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")


@triton.jit
def copy(source, target, stride, BLOCK: tl.constexpr):
    tl.assume(stride > 0)
    lanes = tl.arange(0, BLOCK)
    tl.store(target + lanes, tl.load(source + lanes * stride))


@pytest.mark.parametrize("knob", ["0", "1"])
def test_amd_modules_keep_pointers_assumes_and_range_marks(knob, monkeypatch):
    monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", knob)
    small, large = Example("f16", 2**30 - 1), Example("f16", 2**30)
    module = to_ttgir(copy, "gfx942", small, target=large, stride=3, BLOCK=64, num_warps=2)
    assert (module.attr("ttg.target"), module.attr("ttg.num-warps")) == ("hip:gfx942", 2)
    assert len(module.walk("tt.load", "tt.store")) == 2
    (assume,) = module.walk("llvm.intr.assume")
    assert assume.operands[0].op.name == "arith.cmpi"
    marks = [module.kernel.argument_attributes(index).get("tt.pointer_range") for index in (0, 1)]
    assert marks == [32, None]


def test_arrays_are_specialised_as_tensors_are():
    array = np.zeros(100, np.float32)
    kernel = to_ttgir(copy, "cuda:90", array[1:], array[4:], np.int32(1), 64).kernel
    assert [str(argument.type) for argument in kernel.arguments] == ["!tt.ptr<f32>"] * 2
    assert [dict(kernel.argument_attributes(i)) for i in (0, 1)] == [{}, {"tt.divisibility": 16}]


def test_autotuning_and_heuristics_supply_the_constants():
    guessed = triton.heuristics({"BLOCK": lambda given: 32 * given["stride"]})(copy)
    tuned = triton.autotune([triton.Config({}, num_warps=warps) for warps in (8, 1)], [])(guessed)
    data = Example("bf16", 1000)
    module = to_ttgir(tuned, "gfx1100", data, data, 4)
    assert module.attr("ttg.num-warps") == 8
    assert module.walk("tt.load")[0].result.type.shape == (128,)
    assert to_ttgir(tuned, "gfx1100", data, data, 4, num_warps=2).attr("ttg.num-warps") == 2


def test_bad_requests():
    with pytest.raises(TritonIRError, match=r"expected a @triton\.jit function"):
        to_ttgir(print, "gfx942")
    with pytest.raises(TritonIRError, match="unknown element type 'float'"):
        Example("float", 1)


def test_the_committed_ir_is_what_the_script_makes(testdata, triton_version):
    if triton_version != (3, 9):
        pytest.skip("the test data is compiled with Triton 3.9")
    files = [testdata / name for name in ("matmul.py", "basic.py", "strided.py")]
    command = [sys.executable, "-m", "tools.make_testdata", "--check", *files]
    assert subprocess.run(command, cwd=testdata.parent).returncode == 0


def test_no_committed_location_is_absolute(testdata):
    files = list(testdata.rglob("*.ttgir"))
    assert files
    assert [file.name for file in files if 'loc("/' in file.read_text()] == []
