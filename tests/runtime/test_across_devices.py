"""Kernels that once gave a crash or a false alarm on one device."""

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl

import tritonir

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")
COMPILED = ["emulator", pytest.param("cuda", marks=pytest.mark.gpu)]


@triton.jit
def quotients(out, seed):
    lanes = tl.arange(0, 64)
    tl.store(out + lanes, seed // (lanes + 1).to(tl.uint64))


@pytest.mark.parametrize("device", ["cpu", *COMPILED])
@pytest.mark.parametrize("seed", [2**63, np.uint64(2**63 + 5), 2**64 - 1])
def test_a_uint64_scalar_keeps_its_top_bit(seed, device):
    out = np.zeros(64, np.uint64)
    module = tritonir.to_ttgir(quotients, "gfx942", out, seed)
    tritonir.run_passes(module, "buffer-ops{guard=launch}")
    tritonir.run(module, tritonir.Launch.of(1, out, seed), device)
    assert out.tolist() == [int(seed) // divisor for divisor in range(1, 65)]


@triton.jit
def narrow_sums(x, out, SCALE: tl.constexpr):
    rows = tl.arange(0, 16)
    tile = tl.load(x + rows[:, None] * 256 + tl.arange(0, 256)[None, :])
    tl.store(out + rows, tl.sum(tile, 1).to(tl.float32) * SCALE)


@pytest.mark.parametrize("device", COMPILED)
@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16])
def test_a_narrow_sum_that_is_stored_wide_has_the_tolerance_of_the_sum(dtype, device):
    x, out = np.random.default_rng(0).normal(size=4096).astype(dtype), np.zeros(16, "f4")
    right, wrong = (tritonir.to_ttgir(narrow_sums, "gfx942", x, out, by) for by in (1.0, 1.2))
    launch, devices = tritonir.Launch.of(1, x, out), ("cpu", device)
    assert tritonir.compare(right, right, launch, devices).difference is None
    assert tritonir.compare(right, wrong, launch, devices).difference
