"""Running on an NVIDIA GPU, and what is said where there is none."""

import ctypes
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from nvidia.snippets import LANES, kernel

from tritonir import syntax
from tritonir.cli.run import main as tritonir_run
from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import Launch
from tritonir.runtime import devices
from tritonir.runtime.cuda import CudaKernel, require_cuda
from tritonir.transforms.framework.manager import run_passes


def no_library(name):
    raise OSError(name)


def torch_with(cuda_version, has_gpu):
    return SimpleNamespace(
        __version__="2.11",
        version=SimpleNamespace(cuda=cuda_version),
        cuda=SimpleNamespace(is_available=lambda: has_gpu),
    )


@pytest.mark.parametrize(
    ("load_driver", "torch", "message"),
    [
        (no_library, None, "needs an NVIDIA GPU and its driver.*\n.*install NVIDIA's driver"),
        (str, None, "needs PyTorch.*\n.*pip install torch"),
        (str, torch_with(None, False), "PyTorch 2.11 was built without CUDA"),
        (str, torch_with("13.0", False), "finds no GPU"),
    ],
)
def test_what_is_missing_is_named(load_driver, torch, message, monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", load_driver)
    monkeypatch.setitem(sys.modules, "torch", torch)
    with pytest.raises(TritonIRError, match=message):
        require_cuda()


@pytest.mark.gpu
@pytest.mark.parametrize("passes", ["cse", "buffer-ops"])
@pytest.mark.parametrize(
    "name", ["matmul", "matmul.sm_90", "attention", "softmax", "column_sums", "transpose"]
)
def test_the_gpu_agrees_with_the_interpreter(testdata, name, passes):
    original, module = (syntax.load(testdata / f"{name}.ttgir") for _ in range(2))
    run_passes(module, passes)
    launch = Launch.load(testdata / f"{name}.launch.json")
    assert devices.compare(original, module, launch, ("cpu", "cuda")).difference is None


@pytest.mark.gpu
def test_the_reference_agrees_with_the_interpreter_when_its_loop_turns_over(shared):
    path = shared / "reference" / "persistent_kernel.mlir"
    original, module = syntax.load(path), syntax.load(path)
    run_passes(module, "buffer-ops")
    m, n, k = 2544, 4080, 144
    buffers = [{"buffer": {"dtype": "f16", "elements": size}} for size in (m * k, n * k, m * n)]
    sizes = [{"int": size} for size in (m, n, k, k, k, n)]
    launch = Launch.from_json({"grid": [304, 1, 1], "args": buffers + sizes})
    assert devices.compare(original, module, launch, ("cpu", "cuda")).difference is None
    assert "wgmma" in CudaKernel(module).compiled.artifacts["ptx"]


FAR_COPY = """
    %far = tt.addptr %x, %at : !tt.ptr<i32>, i64
    %value = amdg.buffer_load %far[%lanes] : row<i32>
    %sum = arith.addi %value, %lanes : row<i32>
    amdg.buffer_store %sum, %far[%lanes] : row<i32>
"""


@pytest.mark.gpu
def test_a_16_gib_buffer_has_the_interpreters_contents():
    module = kernel({"x": "*i32", "at": "i64"}, FAR_COPY)
    arguments = [{"buffer": {"dtype": "i32", "elements": 2**32}}, {"int": 2**32 - LANES}]
    launch = Launch.from_json({"grid": [1, 1, 1], "args": arguments})
    runs = devices.compare(module, module, launch, ("cpu", "cuda"), exact=True)
    assert runs.difference is None
    (allocation,) = runs.second.memory.allocations.values()
    assert len(allocation.writes()[0]) == LANES - 1


@pytest.mark.gpu
def test_buffers_that_do_not_fit_are_refused():
    module = kernel({"x": "*i32", "at": "i64"}, FAR_COPY)
    arguments = [{"buffer": {"dtype": "i32", "elements": 2**38}}, {"int": 0}]
    with pytest.raises(TritonIRError, match=r"take 1024\.0 GiB"):
        devices.run(module, Launch.from_json({"grid": [1, 1, 1], "args": arguments}), "cuda")


@pytest.mark.gpu
def test_a_kernel_runs_on_torch_tensors():
    torch = require_cuda()
    x = torch.ones(2 * LANES, dtype=torch.int32, device="cuda")
    CudaKernel(kernel({"x": "*i32", "at": "i64"}, FAR_COPY))[1](x, LANES)
    assert x.tolist() == [1] * LANES + list(range(1, LANES + 1))


@pytest.mark.gpu
def test_a_launch_that_the_code_cannot_take_is_refused(testdata):
    torch = require_cuda()
    module = syntax.load(testdata / "strided_matmul.ttgir")
    run_passes(module, "buffer-ops{guard=launch}")
    launch = CudaKernel(module)[1]
    x = torch.zeros(LANES, dtype=torch.half, device="cuda")
    sizes = len(module.kernel.arguments) - 3
    with pytest.raises(TritonIRError, match="fails the condition"):
        launch(x, x, x, *[-(2**30)] * sizes)
    with pytest.raises(TritonIRError, match=r"marked tt\.divisibility = 16"):
        launch(x[1:], x, x, *[16] * sizes)
    with pytest.raises(TritonIRError, match="got 3 arguments"):
        launch(x, x, x)


def test_a_condition_on_storages_is_checked_against_the_tensors(testdata, monkeypatch):
    import torch

    from tritonir.runtime import cuda, launcher

    module, started = syntax.load(testdata / "matmul.ttgir"), []
    run_passes(module, "buffer-ops{guard=launch}")
    hopper = SimpleNamespace(cuda=SimpleNamespace(get_device_capability=lambda: (9, 0)))
    monkeypatch.setattr(cuda, "require_cuda", lambda: hopper)
    monkeypatch.setattr(cuda, "compile_to_fit", lambda *_: SimpleNamespace(metadata={}))
    monkeypatch.setattr(
        launcher, "load_kernel", lambda _: {(1, 1, 1): lambda *_: started.append(1)}
    )
    launch, x = CudaKernel(module)[1], torch.zeros(2 * LANES, dtype=torch.half)
    sizes = [16] * (len(module.kernel.arguments) - 3)
    launch(x, x, x, *sizes)
    with pytest.raises(devices.LaunchError, match="bytes_before") as refused:
        launch(x[16:], x, x, *sizes)
    assert len(started) == 1
    assert str(pickle.loads(pickle.dumps(refused.value))) == str(refused.value)


@pytest.mark.gpu
def test_timing_leaves_the_results_of_one_run():
    x = np.zeros(LANES, np.int32)
    module = kernel({"x": "*i32", "at": "i64"}, FAR_COPY)
    result = devices.run(module, Launch.of(1, x, 0), "cuda", bench=True)
    assert x.tolist() == list(range(LANES))
    assert len(result.times) > 1


@pytest.mark.gpu
def test_the_command_prints_the_median_time(testdata, capsys):
    files = [str(testdata / "matmul.ttgir"), "--launch", str(testdata / "matmul.launch.json")]
    assert tritonir_run([*files, "--device", "cuda", "--bench"]) == 0
    assert "median" in "".join(capsys.readouterr())
