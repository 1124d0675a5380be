"""Each feature is compiled by Triton, run on the CPU, and compared with NumPy or torch."""

import json

import ml_dtypes
import numpy as np
import pytest

import tritonir
from tritonir import Launch
from tritonir.runtime.recorded_arguments import RecordedArguments

pytest.importorskip("triton", "3.9")
torch = pytest.importorskip("torch")
from gluon import newest_kernels as kernels  # noqa: E402
from triton.experimental.gluon import language as gl  # noqa: E402
from triton.experimental.gluon.nvidia.hopper import TensorDescriptorIm2Col  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

RANDOM = np.random.default_rng(0)


def run(kernel, target, grid, *arguments, **constants):
    module = tritonir.to_ttgir(kernel, target, *arguments, **constants)
    assert not tritonir.run(module, Launch.of(grid, *arguments)).reports
    return module


def test_a_program_takes_over_others():
    done_by = np.full(12, -1, np.int32)
    run(kernels.takes_over, "cuda:100", (4, 3), done_by, waits=True)
    assert done_by.tolist() == [0] * 5 + [5] * 5 + [10] * 2
    given = kernels.takes_over, (4, 3), done_by
    options = {"target": "cuda:100", "select": "read-before-wait"}
    assert tritonir.check_kernel(*given, True, **options).decided["read-before-wait"] == 1
    with pytest.raises(tritonir.CheckError, match=r"`response` is read while 'ttng.clc_try_cancel"):
        tritonir.check_kernel(*given, False, **options)


@pytest.mark.parametrize(("stride", "first", "tap"), [(1, 9, (0, 2)), (2, 6, (2, 1))])
def test_im2col_gives_what_unfold_does(stride, first, tap):
    """A 3x3 convolution with one pixel of padding, from its output pixel `first` on."""
    image = torch.arange(3 * 5 * 7 * 64).remainder(1021).half().reshape(3, 5, 7, 64)
    patches = torch.nn.functional.unfold(image.permute(0, 3, 1, 2).float(), 3, 1, 1, stride)
    rows = patches.reshape(3, 64, 3, 3, -1)[:, :, tap[0], tap[1]].mT.reshape(-1, 64)
    expected = torch.cat([rows, torch.zeros(32, 64)])[first : first + 32]
    box = {"pixel_box_lower_corner": [-1, -1], "pixel_box_upper_corner": [-1, -1]}
    described = TensorDescriptorIm2Col.from_tensor(
        image,
        [32, 64],
        gl.NVMMASharedLayout(128, 16),
        element_strides=[1, stride, stride, 1],
        **box,
    )
    start = tuple(gl.constexpr(n * stride - 1) for n in divmod(first, len(range(0, 7, stride))))
    given = described, torch.zeros(32, 64).half(), start
    module = run(kernels.one_tap, "cuda:90", 1, *given, tap_y=tap[0], tap_x=tap[1])
    assert given[1].float().equal(expected)
    signature = {"image": "tensordesc_im2col<fp16[32, 64]>", "out": "*fp16"}
    saved = json.dumps({"grid": 1, "args": RecordedArguments(signature, given[:2]).entries})
    launch = Launch.from_json(json.loads(saved))
    assert launch.bind(module.kernel).arguments[0].descriptor.element_strides[1] == stride
    assert not tritonir.check(module, launch=launch, select="correctness").findings


def test_a_load_from_tensor_memory_that_reduces():
    x, out = RANDOM.standard_normal((128, 32), np.float32), np.zeros(128, np.float32)
    run(kernels.row_maxima, "cuda:103", 1, x, out)
    np.testing.assert_array_equal(out, np.abs(x).max(1))


def nibbles(packed, axis):
    return np.stack([packed & 15, packed >> 4], axis + 1)


def test_a_scaled_downcast():
    x = 8 * RANDOM.standard_normal((128, 64), np.float32)
    scales = RANDOM.integers(126, 131, (128, 2), np.uint8)
    scaled = x / 2.0 ** (scales.repeat(32, 1).astype(int) - 127)
    out = torch.zeros(128, 64, dtype=torch.float8_e4m3fn)
    run(kernels.quantised, "gfx950", 1, x, scales, out, format_="e4m3")
    assert out.float().equal(torch.tensor(scaled).to(out.dtype).float())
    packed = np.zeros((128, 32), np.uint8)
    run(kernels.quantised, "gfx950", 1, x, scales, packed, format_="e2m1")
    found = nibbles(packed, 1).reshape(x.shape).view(ml_dtypes.float4_e2m1fn).astype(float)
    levels = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    nearest = levels[np.abs(np.abs(scaled)[..., None] - levels).argmin(-1)]
    np.testing.assert_array_equal(found, np.copysign(nearest, scaled))


def test_fp4_is_repacked_along_the_other_axis():
    x, out = RANDOM.integers(0, 256, (32, 128), np.uint8), np.zeros((64, 64), np.uint8)
    run(kernels.repacked, "gfx950", 1, x, out)
    np.testing.assert_array_equal(nibbles(out, 1).ravel(), nibbles(x, 0).ravel())


@pytest.mark.parametrize("specialised", [False, True])
def test_a_block_scaled_product(specialised):
    def operand():
        values = torch.tensor(RANDOM.integers(-4, 5, (128, 512))).to(torch.float8_e4m3fn)
        scales = torch.tensor(RANDOM.integers(126, 129, (4, 32, 4, 4), np.uint8))
        powers = scales.permute(2, 1, 0, 3).reshape(128, 16).repeat_interleave(32, 1) - 127.0
        tiles = TensorDescriptor.from_tensor(values, [128, 128])
        blocks = TensorDescriptor.from_tensor(scales.reshape(1, 1, 4, 2, 256), [1, 1, 1, 2, 256])
        return (tiles, blocks), values.float() * 2**powers

    (left, a), (right, b), out = operand(), operand(), torch.zeros(128, 128)
    given = *left, *right, TensorDescriptor.from_tensor(out, [128, 128]), 4
    module = run(kernels.block_scaled, "cuda:100", 1, *given, specialised=specialised)
    assert out.equal(a @ b.T) and bool(module.walk("ttg.warp_specialize")) == specialised
    assert module.walk("ttg.memdesc_reshape")


def test_rounding_to_tf32_agrees_with_tritons_own_lowering():
    """For a chip with no TMA, Triton writes the rounding out in the IR."""
    x = torch.tensor(RANDOM.standard_normal((32, 32), np.float32))
    x[0, :4] = torch.tensor([1 + 2**-11, 1 + 3 * 2**-11, float("inf"), 3.4e38])
    source, results = TensorDescriptor.from_tensor(x, [16, 32], round_f32_to_tf32=True), []
    for target in ("cuda:90", "cuda:80"):
        results.append(torch.zeros(32, 32))
        run(kernels.copied, target, 2, source, TensorDescriptor.from_tensor(results[-1], [16, 32]))
    assert results[0].equal(results[1]) and results[0][0, :2].tolist() == [1, 1 + 2**-9]
