"""The JIT hook under torch.compile, and on an NVIDIA GPU."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from runtime.marker_pass import AddInstead, AddInsteadIf

from tritonir.runtime import use_passes

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language


@pytest.fixture(autouse=True)
def own_caches(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))


@triton.jit
def gather(x_ptr, out_ptr, stride, BLOCK: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    tl.store(out_ptr + lanes, tl.load(x_ptr + lanes * stride) + 1.0)


class AmdKernel:
    """As much of Inductor's kernel object as its worker uses, compiled for a GPU we lack."""

    def precompile(self, warm_cache_only):
        signature = {"x_ptr": "*fp32", "out_ptr": "*fp32", "stride": "i32", "BLOCK": "constexpr"}
        source = triton.compiler.ASTSource(gather, signature, {"BLOCK": 256})
        target = triton.backends.compiler.GPUTarget("hip", "gfx942", 64)
        self.assembly = triton.compile(source, target).asm["amdgcn"]

    def prepare_for_pickle(self):
        pass


def test_a_worker_gets_the_pipeline_and_sends_its_reports_back():
    with use_passes("buffer-ops{guard=launch}") as hook:
        from torch._inductor import async_compile

        errand = pickle.dumps(async_compile._worker_compile_triton)
    answer = pickle.dumps(pickle.loads(errand)(AmdKernel, {}, {}))
    assert not hook.kernels
    kernel, _ = pickle.loads(answer)
    assert "buffer_load" in kernel.assembly
    assert "global_load" in kernel.assembly
    assert [(report.name, report.condition) for report in hook.kernels] == [("gather", None)]


def test_scenarios(stand_in_env):
    scenarios = Path(__file__).with_name("inductor_scenarios.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", scenarios]
    run = subprocess.run(command, env=stand_in_env("installed"), capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_graph_cache_key_holds_the_pipeline():
    def key():
        from torch._inductor.codecache import compiled_fx_graph_hash

        return compiled_fx_graph_hash(torch.fx.symbolic_trace(lambda x: x + 1), [], {}, [])[0]

    with use_passes("cse"):
        first = key()
    with use_passes("dce"):
        second = key()
    with use_passes("cse"):
        assert first == key()
    assert len({first, second, key()}) == 3


@pytest.mark.gpu
def test_the_jit_on_cuda_with_autotuning():
    configs = [triton.Config({"BLOCK": 256}, num_warps=warps) for warps in (1, 4)]
    tuned = triton.autotune(configs, key=[])(gather)
    x, out = torch.zeros(512, device="cuda"), torch.empty(256, device="cuda")

    def result():
        tuned[(1,)](x, out, 2)
        return out.unique().item()

    for caches in ("cold", "warm in memory", "warm on disk"):
        assert result() == 1
        with use_passes(AddInstead(5.0)):
            assert result() == 5
        if caches != "cold":
            gather.device_caches.clear()


@pytest.mark.gpu
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_torch_compile_follows_the_pipeline_through_warm_caches(mode):
    function = torch.compile(lambda x, y: x * 2 + y, mode=mode)
    x = torch.ones(4096, device="cuda")
    for _ in ("cold", "warm"):
        assert function(x, x).unique().item() == 3
        for amount in (5.0, 7.0):
            with use_passes(AddInstead(amount)):
                for _ in range(3):  # The third replays a CUDA graph, in the mode that makes one.
                    assert function(x, x).unique().item() == 2 + amount


@pytest.mark.gpu
def test_a_backward_pass_and_a_users_kernel_inside_torch_compile():
    def call_gather(x):
        out = torch.empty(256, device="cuda")
        gather[(1,)](x, out, 2, BLOCK=256)
        return out

    def gradient():
        x = torch.ones(512, device="cuda", requires_grad=True)
        torch.compile(lambda x: (x * x).sum())(x).backward()
        return x.grad.unique().item()

    assert gradient() == 2
    with use_passes(AddInstead(5.0)):
        assert torch.compile(call_gather)(torch.zeros(512, device="cuda")).unique().item() == 5
        assert gradient() == 6


@pytest.mark.gpu
def test_built_in_passes_run_in_inductors_workers(monkeypatch):
    from torch._inductor.async_compile import AsyncCompile

    AsyncCompile.use_process_pool()
    AsyncCompile.wait_pool_ready()
    monkeypatch.setattr("tritonir.runtime.jit.patches.Compilation", None)  # not in this process
    x = torch.rand(64, 4096, device="cuda")
    with use_passes("rebase-pointers,cse,dce") as hook:
        result = torch.compile(lambda x: x.softmax(1) * 3)(x)
    torch.testing.assert_close(result, x.softmax(1) * 3)
    assert hook.kernels
    assert not any(report.failure for report in hook.kernels)


@pytest.mark.gpu
def test_a_condition_is_checked_in_front_of_inductors_kernels():
    function = torch.compile(lambda x: x * 2 + x, dynamic=True)
    small, large = (torch.ones(size, device="cuda") for size in (4096, 8192))
    for _ in ("cold", "warm"):
        with use_passes(AddInsteadIf(5.0, "xnumel <= 5000")) as hook:
            results = [function(x).unique().item() for x in (small, small, large, small)]
        assert results == [3, 7, 3, 7]
        assert [report.condition for report in hook.kernels] == ["xnumel <= 5000"]
