"""Descriptors that the host makes, and tuples: in launch files, in Python and on a GPU."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

import tritonir
from tritonir import Launch, TritonIRError
from tritonir.runtime.descriptors import launcher_arguments, launcher_signature

triton = pytest.importorskip("triton")
torch = pytest.importorskip("torch")
tl = triton.language
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402


@triton.jit
def shifted(pair, shift, target):
    """Tiles hang over the source's edges, so that its padding shows."""
    source, scale, unit = pair[0], pair[1][0], pair[1][1]
    row = tl.program_id(0) * 16
    target.store([row, 0], source.load([row + shift, 0]) * scale * unit)


def arguments(device="cpu"):
    x = torch.arange(40 * 32, dtype=torch.float32, device=device).reshape(40, 32)
    y = torch.zeros(40, 32, device=device)
    source = TensorDescriptor.from_tensor(x[4:, :24], [16, 32], padding="nan")
    expected = np.full((40, 32), np.nan, np.float32)
    expected[:33, :24] = 2 * x[7:, :24].cpu().numpy()
    return ((source, (2.0, 1, None)), 3, TensorDescriptor.from_tensor(y, [16, 32])), y, expected


@triton.jit
def shifted_flat(source, scale, shift, target):
    row = tl.program_id(0) * 16
    target.store([row, 0], source.load([row + shift, 0]) * scale)


def module_for(target, **options):
    """The same arguments in the IR as `shifted`, under simpler names."""
    ((source, (scale, *_)), *rest), *_ = arguments()
    return tritonir.to_ttgir(shifted_flat, target, source, scale, *rest, **options)


@pytest.mark.parametrize("target", ["cuda:90", "cuda:80", "gfx942"])
def test_descriptors_and_tuples_are_passed_as_to_triton(target):
    given, y, expected = arguments()
    module = tritonir.to_ttgir(shifted, target, *given)
    assert not tritonir.run(module, Launch.of(3, *given)).reports
    np.testing.assert_array_equal(y, expected)


def launch_file(**changes):
    def entries(**descriptor):
        described = {"shape": [40, 32], "strides": [32, 1], **descriptor}
        first = {"buffer": {"dtype": "f32", "elements": 1280}, "descriptor": described}
        return [first, *({"int": number} for number in (40, 32, 32, 1))]

    return {"grid": [3], "args": [*entries(**changes), {"float": 2}, {"int": 3}, *entries()]}


@pytest.fixture(scope="module")
def hopper():
    return module_for("cuda:90")


def test_a_launch_file_describes_a_descriptor(hopper):
    memory = tritonir.run(hopper, Launch.from_json(launch_file())).memory
    np.testing.assert_array_equal(memory["target"], [*2 * memory["source"][96:], *[0] * 96])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shape": 40}, 'needs a list of "shape"'),
        ({"pading": "nan"}, "has no key .*pading"),
        ({"pixel_box_lower_corner": [0]}, "for im2col"),
        ({"shape": [40]}, "as many strides"),
        ({"shape": [0, 32]}, "sizes must be from 1"),
        ({"strides": [1, 40]}, "end in 1"),
        ({"padding": "ones"}, "padding is"),
        ({"shape": [39, 32]}, "its sizes and strides must follow it: 39, 32, 32, 1"),
    ],
)
def test_a_wrong_descriptor_is_named(hopper, changes, message):
    with pytest.raises(TritonIRError, match=message):
        Launch.from_json(launch_file(**changes)).bind(hopper.kernel)


def test_a_plain_buffer_is_no_descriptor(hopper):
    data = launch_file()
    del data["args"][0]["descriptor"]
    with pytest.raises(TritonIRError, match=r'gives a buffer of f32\n.*add "descriptor"'):
        Launch.from_json(data).bind(hopper.kernel)


def test_nvidia_needs_aligned_descriptors(hopper):
    data = launch_file()
    data["args"][0]["buffer"]["start"] = 1
    with pytest.raises(TritonIRError, match="multiples of 16 bytes"):
        Launch.from_json(data).bind(hopper.kernel)


def test_a_descriptor_larger_than_its_buffer_is_out_of_bounds(hopper):
    data = launch_file()
    data["args"][0]["buffer"]["elements"] = 1279
    with pytest.raises(tritonir.LaunchError, match="out-of-bounds load from"):
        tritonir.run(hopper, Launch.from_json(data))


def test_tritons_launcher_gets_one_argument_for_each_of_the_ptx(hopper, monkeypatch):
    from triton.backends.nvidia import driver

    def fill(address, swizzle, size, kind, block, shape, strides, padding):
        return "map", address, shape, strides, padding

    utils = SimpleNamespace(fill_tma_descriptor=fill, fill_tma_descriptor_tiled=fill)
    monkeypatch.setattr(
        triton.runtime, "driver", SimpleNamespace(active=SimpleNamespace(utils=utils))
    )
    compiled = tritonir.compile_module(hopper, until="ptx")
    signature = dict(enumerate(launcher_signature(hopper.kernel)))
    assert list(signature.values()) == [*[tile := "tensordesc<fp32[16, 32]>"], "fp32", "i32", tile]
    launch = Launch.from_json(launch_file(padding="nan")).bind(hopper.kernel)
    passed = launcher_arguments(launch, dict(zip(launch.buffers, (256, 8192), strict=True)))
    start = driver.wrap_handle_tensordesc(
        lambda *got: got, signature, compiled.metadata["tensordesc_meta"]
    )
    if leading := getattr(driver, "_BASE_ARGS_FORMAT_LEN", 0):  # Triton 3.6
        got = start(*[None] * leading, *passed)[leading:]
    else:
        (got,) = start(tuple(passed))
    numbers = [40, 32], [32, 1]
    assert list(got) == [
        *(("map", 256, *numbers, 1), 40, 32, 32, 1, 2.0, 3),
        *(("map", 8192, *numbers, 0), 40, 32, 32, 1),
    ]
    scratch_pointers = 2
    parameters = re.findall(r"^\s+\.param ", compiled.artifacts["ptx"], re.MULTILINE)
    assert len(parameters) == len(got) + scratch_pointers


@pytest.mark.gpu
def test_the_gpu_takes_descriptors_and_tuples(hopper):
    given, y, expected = arguments("cuda")
    tritonir.CudaKernel(hopper)[3](*given)
    np.testing.assert_array_equal(y.cpu(), expected)


@pytest.mark.gpu
def test_the_gpu_takes_descriptors_from_a_launch_file(hopper):
    launch = Launch.from_json(launch_file())
    result = tritonir.compare(hopper, hopper, launch, ("cpu", "cuda"), exact=True)
    assert result.difference is None and result.compared == 1280


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_cluster_of_two_ctas(device):
    given, y, expected = arguments()
    module = module_for("cuda:90", num_ctas=2)
    assert module.attr("ttg.num-ctas") == 2 and module.walk("ttng.barrier_expect")
    assert not tritonir.run(module, Launch.of(3, *given), device).reports
    np.testing.assert_array_equal(y, expected)
