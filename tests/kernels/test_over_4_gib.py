"""Each kernel on a tensor of over 4 GiB, of which only the far end is filled and checked.

On the CPU only the first and the last program run, so the rest of the tensor is never paged in.
"""

import pytest
import torch

import tritonir
from testdata import int4_conv, problems
from testdata.batched_matmul import batched_matmul
from testdata.calls import relative_error, run_natively
from testdata.mixed_input_gemm import mixed_input_gemm
from testdata.pipeline import BUFFER_OPS, Retargeted, run_on_cpu, ttgir
from testdata.warp_group_gemm import warp_group_gemm
from tritonir.analysis.addresses.accesses import accesses_of

F16 = torch.float16


def at_the_far_end(tensor):
    """A tensor whose last entries along the first axis are `tensor`, and start past 4 GiB."""
    before = 2**32 // tensor[0].nbytes // 256 * 256 + 256
    large = tensor.new_empty((before + len(tensor), *tensor.shape[1:]))
    large[before:] = tensor
    return large


def gemm(device, run):
    problem = problems.gemm(40, 16, 400, F16, torch.float32, device=device)
    a, b = at_the_far_end(problem.inputs["a"]), problem.inputs["b"]
    c = a.new_empty((len(a), 16), dtype=torch.float32)
    return problem, warp_group_gemm(a, b, c, run=run)[-40:]


def conv(device, run):
    problem = problems.conv((1, 9, 9, 128), 16, (3, 3), padding=(1, 1), zero_point=7)
    x, w, bias, convolution = problem.inputs.values()
    x, w, bias = (torch.from_numpy(t).to(device) for t in (*map(int4_conv.pack, (x, w)), bias))
    return problem, int4_conv.int4_conv(at_the_far_end(x), w, bias, convolution, run=run)[-1:]


def mixed_input(device, run):
    problem = problems.mixed_input(40, 16, 400, F16, 4, device=device)
    x = at_the_far_end(problem.inputs["x"][0])[None]
    return problem, mixed_input_gemm(x, problem.inputs["weights"], run=run)[:, -40:]


def batched(m, n, k):
    def solve(device, run):
        problem = problems.batched(m, n, k, F16, device=device)
        a, b, _ = problem.inputs.values()
        return problem, batched_matmul(at_the_far_end(a), b, run=run)[-1:]

    return solve


each_kernel = pytest.mark.parametrize(
    "solve",
    [gemm, conv, mixed_input, batched(40, 16, 400), batched(1, 16, 2000), batched(16, 2, 16)],
    ids=["gemm", "conv", "mixed-input", "batched-general", "batched-gemv", "batched-tiny"],
)


def first_and_last_program(call):
    module = ttgir(call, "gfx942")
    tritonir.run_passes(module, BUFFER_OPS)
    assert not accesses_of(module.kernel)
    run_on_cpu(module, call, sample=2)


@each_kernel
def test_with_buffer_ops_on_the_cpu(solve):
    problem, result = solve("cpu", first_and_last_program)
    assert relative_error(result, problem.expected()) <= problem.tolerance


@pytest.mark.gpu
@pytest.mark.parametrize("run", [run_natively, Retargeted()], ids=["native", "retargeted"])
@each_kernel
def test_on_the_gpu(solve, run):
    problem, result = solve("cuda", run)
    assert relative_error(result, problem.expected()) <= problem.tolerance
