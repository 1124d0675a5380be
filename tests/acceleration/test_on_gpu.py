"""`accelerate()` on an NVIDIA GPU, judged by torch's own operators."""

import subprocess
import sys

import pytest
import torch
import triton
import triton.language as tl

import tritonir
from tritonir.runtime import acceleration
from tritonir.transforms.accelerate import Accelerate

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("error::tritonir.PassWarning")]
LARGE = 20_000_003


@pytest.fixture(autouse=True)
def nothing_remembered(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    acceleration._states.clear()
    torch._dynamo.reset()


@triton.jit
def bump(x_ptr, alias_ptr, count_ptr, n, BLOCK: tl.constexpr):
    """In place through a second argument, and with an atomic: each extra run would show."""
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    tl.store(alias_ptr + offsets, tl.load(x_ptr + offsets, inside) + 1, inside)
    if tl.program_id(0) == 0:
        tl.atomic_add(count_ptr, 1)


def bumped(n, start=0, kernel=bump):
    x = torch.zeros(start + n + 64, dtype=torch.int8, device="cuda")
    count, view = torch.zeros(1, dtype=torch.int32, device="cuda"), x[start:]
    grid = lambda meta: (triton.cdiv(n, meta["BLOCK"]),)  # noqa: E731
    kernel[grid](view, view, count, n, **({"BLOCK": 2048} if kernel is bump else {}))
    return count.item() == 1 and x.sum().item() == n and view[:n].eq(1).all().item()


def variant_launches(on):
    return sum(variant.launches for kernel in on.kernels for variant in kernel.variants)


@pytest.mark.parametrize("choose", ["timing", "model"])
def test_fifty_shapes_are_right_and_need_few_variants(choose):
    with tritonir.accelerate(choose=choose) as on:
        assert all(bumped(LARGE + 1234 * step, start=step % 3 * 4) for step in range(50))
    assert variant_launches(on) > 25 and "unmasked interior" in str(on)
    assert all(len(kernel.variants) <= 4 for kernel in on.kernels)
    before = variant_launches(on)
    assert bumped(LARGE) and variant_launches(on) == before


def test_an_autotuned_kernel():
    configs = [triton.Config({"BLOCK": size}) for size in (1024, 4096)]
    tuned = triton.autotune(configs, key=[], restore_value=["x_ptr", "count_ptr"])(bump)
    with tritonir.accelerate() as on:
        assert bumped(LARGE, kernel=tuned) and bumped(LARGE + 2, kernel=tuned)
    assert len(on.kernels) == 2 and variant_launches(on)


def test_a_failure_of_ours_gives_a_warning_and_the_stock_kernel(monkeypatch):
    monkeypatch.setattr(Accelerate, "specialise", lambda *_: 1 / 0)
    with tritonir.accelerate() as on, pytest.warns(tritonir.PassWarning, match="ZeroDivision"):
        assert bumped(LARGE) and bumped(LARGE + 2)
    assert not variant_launches(on) and "ZeroDivisionError" in str(on)


def test_a_variant_whose_results_differ_is_dropped(monkeypatch):
    def add_twice(self, module, plan, context, specialise=Accelerate.specialise):
        specialise(self, module, plan, context)
        for store in module.walk("tt.store"):
            value = store.operand("value")
            store.set_operand(1, tritonir.Builder.before(store).binary("arith.addi", value, value))

    monkeypatch.setattr(Accelerate, "specialise", add_twice)
    with tritonir.accelerate() as on:
        assert bumped(LARGE)
    assert not variant_launches(on) and "results differed" in str(on)


@triton.jit
def centre(x_ptr, top_ptr, rows, n, stride, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    """In place, so an element that two tiles both took, or neither, would show."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    for start in range(0, n, BLOCK):
        column = start + tl.arange(0, BLOCK)[None, :]
        at, inside = x_ptr + row * stride + column, (column < n) & (row < rows)
        x = tl.load(at, inside, other=1)
        tl.store(at, x - tl.sum(x.to(tl.int32), 1)[:, None] % 7, inside)
        tl.atomic_max(top_ptr + row, tl.max(x.to(tl.int32), 1)[:, None], row < rows)


@pytest.mark.parametrize("dtype", [torch.int8, torch.float16, torch.float32])
@pytest.mark.parametrize(
    ("rows", "block", "warps"), [(1, 64, 4), (2, 512, 1), (8, 128, 4), (1, 4096, 16)]
)
def test_trimmed_tiles_are_right_for_every_length_and_start(rows, block, warps, dtype):
    lengths = [block - 3, block + 5, *range(2, 20), *range(block - 18, block + 18), 2 * block + 1]
    with tritonir.accelerate(choose="model") as on:
        for n in lengths:
            x = torch.randint(0, 50, (1001, n + 2 + n % 3), device="cuda").to(dtype)
            found = [(x.clone(), torch.zeros(1001, dtype=torch.int32).cuda()) for _ in "ab"]
            launch = centre[(triton.cdiv(1001, rows),)]
            launch(*found[0], 1001, n, x.stride(0), rows, block, num_warps=warps)
            x, top = found[1]
            for tile in x[:, :n].split(block, 1):
                top.copy_(top.maximum(tile.amax(1).int()))
                tile -= ((tile.int().sum(1, keepdim=True) + block - tile.shape[1]) % 7).to(dtype)
            top.clamp_(min=int(n % block > 0))
            torch.testing.assert_close(*found, rtol=0, atol=0, msg=f"{n} columns")
    trimmed = [v for kernel in on.kernels for v in kernel.variants if "tiles trimmed" in v.facts]
    assert sum(variant.launches for variant in trimmed) > len(lengths) / 2, str(on)


def test_the_profiler_still_sees_a_repeated_launch():
    compiled, x = torch.compile(torch.relu, dynamic=True), torch.randn(4001, device="cuda")
    with tritonir.accelerate():
        assert all(compiled(x).equal(x.relu()) for _ in range(3))
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            compiled(x)
    assert any(event.name.startswith("triton_") for event in profile.events())


def test_a_cuda_graph_captures_a_variant_or_the_stock_kernel():
    x = torch.zeros(LARGE + 8, dtype=torch.int8, device="cuda")
    count, graph = torch.zeros(1, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    with tritonir.accelerate() as on:
        assert bumped(LARGE)
        with torch.cuda.graph(graph):
            for n in (LARGE, LARGE + 2):
                bump[(triton.cdiv(n, 2048),)](x, x, count, n, BLOCK=2048)
    graph.replay()
    assert x[LARGE - 1 : LARGE + 3].tolist() == [2, 1, 1, 0] and variant_launches(on) >= 2


def test_it_composes_with_a_users_pass():
    class AddTwice(tritonir.Pass):
        name = "add-twice"

        def run(self, module, context):
            for store in module.walk("tt.store"):
                value = store.operand("value")
                store.set_operand(
                    1, tritonir.Builder.before(store).binary("arith.addi", value, value)
                )

    x, count = torch.zeros(LARGE, dtype=torch.int8, device="cuda"), torch.zeros(1).int().cuda()
    with tritonir.use_passes(AddTwice()), tritonir.accelerate(choose="model") as on:
        bump[(triton.cdiv(LARGE, 2048),)](x, x, count, LARGE, BLOCK=2048)
    assert x.eq(2).all() and variant_launches(on) == 1


def pooled(x, bias):
    return torch.nn.functional.max_pool2d(x + bias[:, None, None], 3, 2, 1).relu()


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_torch_compile_forward_and_backward(mode):
    compiled = torch.compile(pooled, dynamic=True, mode=mode)
    with tritonir.accelerate() as on:
        for size in (120, 120, 120, 133, 133, 133, 144):
            x = torch.randn(16, 32, size, size + 6, device="cuda", requires_grad=True)
            bias, found = torch.randn(32, device="cuda"), []
            for function in (compiled, pooled):
                out = function(x, bias)
                found.append((out.detach().clone(), torch.autograd.grad(out.sum(), x)[0].clone()))
            torch.testing.assert_close(*found, rtol=0, atol=0)
    assert sum(any(v.launches for v in kernel.variants) for kernel in on.kernels) >= 2, str(on)


SCRIPT = """
import sys, torch
from tritonir.runtime.acceleration.timing import Stopwatch
if sys.argv[1] == "warm":
    Stopwatch.seconds = None
def pooled(x):
    return torch.nn.functional.max_pool2d(x + 1, 3, 2, 1).softmax(-1)
if __name__ == "__main__":
    compiled = torch.compile(pooled, dynamic=True)
    for size in (200, 213):
        x = torch.randn(16, 32, size, size + 6, device="cuda")
        torch.testing.assert_close(compiled(x), pooled(x))
"""


def test_the_command_with_workers_and_then_warm_caches_times_nothing_twice(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "2")
    (tmp_path / "train.py").write_text(SCRIPT)
    for state in ("cold", "warm"):
        command = [sys.executable, "-m", "tritonir", "--accelerate", tmp_path / "train.py", state]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0 and "could not" not in done.stderr, done.stderr
        assert "32-bit indices" in done.stderr and "tritonir: 0 of" not in done.stderr
