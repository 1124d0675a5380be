"""Warp specialisation, clusters and TDM, against NumPy and an H100."""

import tarfile

import numpy as np
import pytest

import tritonir
from tritonir.launches.dtypes import is_float


def wide(memory):
    def array(name, *shape):
        values = memory[name].reshape(shape or -1)
        return values.astype(np.float64) if is_float(values.dtype) else values

    return array


def scaled_product(m, a, b):
    a_scales = m("a_scale_ptr", 7, 160).T.repeat(128, 1)
    b_scales = m("b_scale_ptr", 2, 7).repeat(128, 0).repeat(128, 1)
    return (m(a, 160, 896) * a_scales) @ (m(b, 256, 896) * b_scales).T


def awq(m):
    def nibbles(words):
        shifts = 4 * np.array([0, 4, 1, 5, 2, 6, 3, 7])
        return (words[..., None] >> shifts & 15).reshape(len(words), -1)

    weights = nibbles(m("qw_ptr", 896, 32)) - nibbles(m("qz_ptr", 7, 32)).repeat(128, 0)
    return {"c_ptr": m("a_ptr", 24, 896) @ (weights * m("s_ptr", 7, 256).repeat(128, 0))}


def idioms(m):
    x, w, i = m("x_ptr"), m("w_ptr"), np.arange(1008)
    fraction, exponent = np.frexp(x)
    tf32 = np.ldexp(np.sign(x) * np.floor(np.abs(fraction) * 2**11 + 0.5), exponent - 11)
    mixed = w & 0xFF | (i & 0xFF) << 8 | (w & 0xFF00) << 8 | (i & 0xFF00) << 16
    return {
        "floats_ptr": np.stack([np.tanh(x), 2**x, 1 / x, tf32]),
        "halves_ptr": x,
        "words_ptr": np.stack([w & 0x000F000F | 0x64006400, mixed]),
    }


OURS = {
    "ring": lambda m: {"out": 2 * m("x")},
    "prefetched": lambda m: {"out": m("x", 5, 512).sum(0)},
    "hopper_matmul": lambda m: {"c_ptr": m("a_ptr", 160, 176) @ m("b_ptr", 176, 64)},
    "paired_matmul": lambda m: {"c_ptr": m("a_ptr", 256, 176) @ m("b_ptr", 176, 128)},
    "halves": lambda m: {"out_ptr": 2 * m("x_ptr")},
    "tdm_ring": lambda m: {"out_ptr": 2 * m("x_ptr")},
}
SERVING = {
    "lmdeploy_fp8_gemm_specialised.sm_90": lambda m: {
        "d_desc": scaled_product(m, "a_desc", "b_desc")
    },
    "lmdeploy_fp8_gemm_tma.sm_90": lambda m: {"C": scaled_product(m, "desc_a", "desc_b")},
    "lmdeploy_awq_linear.sm_90": awq,
    "ring_add.sm_90": lambda m: {"out_ptr": 2 * (m("x_ptr") + m("y_ptr"))},
    "specialised_matmul.sm_100": lambda m: {"c_ptr": m("a_ptr", 160, 896) @ m("b_ptr", 256, 896).T},
    "ptx_idioms.sm_90": idioms,
    "tdm_scale.gfx1250": lambda m: {"out_ptr": 2 * m("x_ptr")},
    "multicast_bias.sm_90": lambda m: {"out_ptr": m("x_desc", 128, 64) + m("bias_ptr")},
}


def check(folder, name, reference, device="cpu"):
    module = tritonir.load(folder / f"{name}.ttgir")
    launch = tritonir.Launch.load(folder / f"{name}.launch.json").bind(module.kernel)
    result = tritonir.run(module, launch, device)
    assert not result.reports
    for buffer, expected in reference(wide(launch.allocate())).items():
        found = result.memory[buffer]
        rounding = {"bfloat16": 2**-7, "float16": 2**-9, "float32": 2**-18}.get(found.dtype.name, 0)
        slack = rounding * np.abs(expected).mean()
        np.testing.assert_allclose(found.astype(np.float64), expected.ravel(), rounding, slack)


@pytest.mark.parametrize("name", OURS)
def test_our_kernels(testdata, name):
    check(testdata / "gluon", name, OURS[name])


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["ring", "prefetched", "hopper_matmul"])
def test_our_kernels_on_the_gpu(testdata, name):
    check(testdata / "gluon", name, OURS[name], "cuda")


@pytest.fixture(scope="module")
def serving_kernels(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gluon")
    with tarfile.open(shared / "serving.tar.xz") as tar:
        tar.extractall(folder, (each for each in tar if "/gluon/" in each.name), filter="data")
    return folder / "serving" / "gluon"


@pytest.mark.parametrize("name", SERVING)
def test_serving_kernels(serving_kernels, name):
    check(serving_kernels, name, SERVING[name])


def test_a_tdm_tile_that_starts_before_its_tensor_is_empty(testdata):
    text = (testdata / "gluon" / "tdm_ring.ttgir").read_text()
    module = tritonir.parse(text)
    update = module.walk("amdg.update_tensor_descriptor")[-1]
    update.set_operand(1, tritonir.Builder.before(update).constant(-1, update.operands[1].type))
    memory = tritonir.run(
        module, tritonir.Launch.load(testdata / "gluon/tdm_ring.launch.json")
    ).memory
    assert not memory["out_ptr"].any()
