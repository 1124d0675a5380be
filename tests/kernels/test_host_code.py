"""The examples' wrappers and references, against things that share no code with them."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

from testdata import batched_matmul, int4_conv, mixed_input_gemm, problems, warp_group_gemm
from testdata.batched_matmul import Method
from testdata.calls import Call
from testdata.pipeline import Interpreted, demonstrate
from testdata.production import VARIANTS
from testdata.split_k import split_depth
from testdata.tiles import rasterize
from tools.make_testdata import outputs

F32, F16, BF16, E4M3 = torch.float32, torch.float16, torch.bfloat16, torch.float8_e4m3fn


@pytest.mark.parametrize(
    ("family", "tolerance"),
    [(warp_group_gemm, 1e-5), (int4_conv, 0), (mixed_input_gemm, 4e-3), (batched_matmul, 1e-5)],
)
def test_each_example_runs(family, tolerance, capsys):
    demonstrate(family.example)
    errors = [
        float(line.split(" by ")[1].split()[0]) for line in capsys.readouterr().out.splitlines()
    ]
    assert len(errors) >= 2
    assert max(errors) <= tolerance


@pytest.mark.skipif(not triton.__version__.startswith("3.9"), reason="made with Triton 3.9")
def test_the_committed_ir_is_up_to_date(testdata):
    for variant in VARIANTS:
        for name, text in outputs(variant).items():
            assert (testdata / name).read_text() == text, "run python -m tools.make_testdata"


def test_the_conv_reference_is_a_quantised_convolution():
    random = np.random.default_rng(1)
    x, w = random.integers(0, 16, (2, 7, 6, 8)), random.integers(-8, 8, (4, 3, 2, 8))
    bias = random.integers(-50, 50, 4)
    conv = int4_conv.Convolution((2, 1), (1, 2), 5, out_zero_point=2, alpha=1 / 16, beta=1 / 16)
    real_x, real_w = (torch.from_numpy(t).double().permute(0, 3, 1, 2) for t in (x - 5, w))
    y = torch.conv2d(real_x, real_w, torch.from_numpy(bias).double(), conv.stride, conv.padding)
    expected = ((y / 16).relu().round() + 2).clamp(0, 15).permute(0, 2, 3, 1).numpy()

    packed = int4_conv.reference(x, w, int4_conv.fold_zero_point(bias, w, 5), conv)
    np.testing.assert_array_equal(packed & 15, expected[..., 0::2])
    np.testing.assert_array_equal(packed >> 4, expected[..., 1::2])
    assert {2, 8, 15} <= set(expected.flat)


@pytest.mark.parametrize(
    ("activation", "bits", "depth", "offset"),
    [
        (
            BF16,
            4,
            16,
            lambda n, k: 32 * (n % 8) + n // 8 + 4 * (k % 2) + 8 * (k // 2 % 4) + k // 8 * 2,
        ),
        (
            BF16,
            8,
            16,
            lambda n, k: 32 * (n % 8) + n // 8 + 2 * (k % 2) + 8 * (k // 2 % 4) + k // 8 * 4,
        ),
        (
            E4M3,
            4,
            32,
            lambda n, k: (
                64 * (n % 8)
                + n // 8 * 2
                + 4 * (k % 2)
                + k // 2 % 2
                + 16 * (k // 4 % 4)
                + k // 16 * 8
            ),
        ),
    ],
)
def test_weights_are_shuffled_as_cutlass_does(activation, bits, depth, offset):
    k, n = np.indices((depth, 16))
    [stored] = mixed_input_gemm.shuffle(offset(n, k), mixed_input_gemm.Atom.of(activation, bits))
    np.testing.assert_array_equal(stored, np.arange(16 * depth))


@triton.jit
def number_tiles(out_ptr, tiles_m, tiles_n, ALONG_M: tl.constexpr, SWIZZLE: tl.constexpr):
    row, col = rasterize(tl.program_id(0), tiles_m, tiles_n, ALONG_M, SWIZZLE)
    tl.store(out_ptr + row * tiles_n + col, tl.program_id(0))


@pytest.mark.parametrize(
    ("along_m", "swizzle", "expected"),
    [
        (False, 1, [[0, 1, 2], [3, 4, 5], [6, 7, 8]]),
        (False, 2, [[0, 2, 4], [1, 3, 5], [6, 7, 8]]),
        (True, 2, [[0, 1, 6], [2, 3, 7], [4, 5, 8]]),
    ],
)
def test_raster_order(along_m, swizzle, expected):
    order = torch.zeros((3, 3), dtype=torch.int32)
    Interpreted(passes=None)(Call.of(number_tiles, (9,), order, 3, 3, along_m, swizzle))
    assert order.tolist() == expected


def test_no_split_of_k_is_empty():
    for k in range(1, 200):
        for wanted in range(1, 9):
            splits, depth = split_depth(k, 16, wanted)
            assert splits <= wanted
            assert depth % 16 == 0
            assert (splits - 1) * depth < k <= splits * depth


@pytest.mark.parametrize(
    ("shape", "method"),
    [
        ((8, 500, 300, 100), Method.GENERAL),
        ((1, 4096, 4096, 65536), Method.GENERAL),
        ((4, 8, 8, 8), Method.GENERAL),
        ((2, 1, 4096, 4096), Method.GEMV),
        ((5000, 4, 16, 3), Method.TINY),
        ((1, 64, 64, 100_000), Method.SPLIT_K),
        ((1, 1, 8, 100_000), Method.SPLIT_K),
    ],
)
def test_the_chooser(shape, method):
    assert batched_matmul.choose_method(*shape) is method


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (lambda: problems.gemm(8, 8, 8, BF16, F16), "wgmma cannot multiply"),
        (lambda: problems.gemm(8, 8, 8, F16, F32, b_type=BF16), "wgmma cannot multiply"),
        (lambda: problems.gemm(8, 8, 8, E4M3, F32, "nn"), "contiguous along K"),
        (lambda: problems.gemm(8, 8, 0, F16, F32), "shapes do not fit"),
        (lambda: problems.conv((1, 4, 4, 6), 2, (1, 1)), "channels in eights"),
        (lambda: problems.conv((1, 2, 2, 8), 2, (3, 3)), "shapes do not fit"),
        (lambda: problems.conv((1, 2, 2, 8), 2, (1, 1), zero_point=16), "from 0 to 15"),
        (lambda: problems.mixed_input(8, 8, 64, F16, 4, group=48), "multiple of 32"),
        (lambda: problems.mixed_input(8, 8, 64, F16, 4, raster="k"), "raster"),
        (lambda: problems.mixed_input(8, 8, 64, F16, 4, batches=(3, 2)), "not prepared for"),
        (lambda: problems.batched(8, 8, 8, F16, batches=(3, 2)), "shapes do not fit"),
        (lambda: problems.batched(8, 8, 8, BF16), "both f32 or both f16"),
        (lambda: problems.batched(2, 8, 8, F16, method=Method.GEMV), "one row"),
        (lambda: problems.batched(8, 8, 17, F16, method=Method.TINY), "does not fit"),
    ],
)
def test_what_a_kernel_cannot_do_is_refused(problem, message):
    with pytest.raises(ValueError, match=message):
        problem().solve(run=pytest.fail)
