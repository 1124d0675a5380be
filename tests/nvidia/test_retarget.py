"""What NVIDIA lacks: AMD's 8-bit floats, scaled dots and math library."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from nvidia.snippets import LANES, kernel
from triton.language.extra import libdevice

from tools.check.retargeting import check_compiles, check_meaning
from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import Launch
from tritonir.launches.dtypes import DTYPES
from tritonir.runtime import Example, compile_module, devices, to_ttgir
from tritonir.targets import parse_target
from tritonir.transforms.retarget import retarget

FLOAT8 = ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"]
CONVERT = """
    %program = tt.get_program_id x : i32
    %start = arith.muli %program, %c256 : i32
    %from = tt.addptr %x, %start : !tt.ptr<$old>, i32
    %to = tt.addptr %y, %start : !tt.ptr<$new>, i32
    %value = amdg.buffer_load %from[%lanes] : row<$old>
    %result = tt.fp_to_fp %value $rounding : row<$old> -> row<$new>
    amdg.buffer_store %result, %to[%lanes] : row<$new>
"""


def converted(run, values, old, new, rounding=""):
    module = kernel({"x": f"*{old}", "y": f"*{new}"}, CONVERT, old=old, new=new, rounding=rounding)
    results = np.zeros(len(values), DTYPES[new])
    emulated = run(module, len(values) // LANES, values, results, target="cuda:80")
    assert not (emulated and emulated.walk("tt.fp_to_fp"))
    return results


def assert_same_numbers(actual, expected):
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )


@pytest.mark.parametrize("wide", ["f16", "f32"])
@pytest.mark.parametrize("kind", FLOAT8)
def test_every_8_bit_float_widens_exactly(kind, wide, run_retargeted):
    values = np.arange(256, dtype=np.uint8).view(DTYPES[kind])
    assert_same_numbers(converted(run_retargeted, values, kind, wide), values)


def around_every_tie(kind):
    """Each number of the type, each midpoint, their neighbours in f32, and the extremes."""
    exact = np.arange(256, dtype=np.uint8).view(DTYPES[kind]).astype(np.float32)
    exact = np.unique(exact[np.isfinite(exact)])
    points = np.concatenate([exact, (exact[1:] + exact[:-1]) / 2])
    nudged = [np.nextafter(points, np.float32(end)) for end in (-np.inf, np.inf)]
    extremes = np.float32([np.nan, np.inf, -np.inf, 1e30, -1e30, -1e-30, -0.0])
    return exact, np.resize(np.concatenate([extremes, points, *nudged]), 8 * LANES)


@pytest.mark.parametrize("kind", FLOAT8)
def test_narrowing_rounds_to_even_and_saturates(kind, run_retargeted):
    exact, values = around_every_tie(kind)
    actual = converted(run_retargeted, values, "f32", kind, ", rounding = rtne")
    expected = values.clip(exact[0], exact[-1])
    if kind.endswith("FNUZ"):
        expected[np.isinf(values)] = np.nan
    assert_same_numbers(actual, expected.astype(DTYPES[kind]))


@pytest.mark.parametrize("wide", ["f16", "bf16", "f32"])
@pytest.mark.parametrize(
    ("kind", "rounding"), [*((kind, "rtne") for kind in FLOAT8), ("f8E5M2", "rtz")]
)
def test_extremes_narrow_as_in_the_machine_code_for_gfx942(kind, rounding, wide, run_retargeted):
    if (wide, rounding) == ("bf16", "rtz"):
        pytest.skip("Triton has no such conversion")
    values = np.resize([np.inf, -np.inf, np.nan, 65000, -65000, 1], LANES).astype(DTYPES[wide])

    def on(device):
        def run(module, grid, *arguments, target):
            devices.run(module, Launch.of(grid, *arguments), device)

        return run

    runs = on("emulator"), on("cpu"), run_retargeted
    real, *others = (converted(run, values, wide, kind, f", rounding = {rounding}") for run in runs)
    for found in others:
        assert_same_numbers(found, real)


@pytest.mark.parametrize("kind", FLOAT8)
def test_narrowing_towards_zero(kind, run_retargeted):
    exact, values = around_every_tie(kind)
    values = np.nan_to_num(values)
    actual = converted(run_retargeted, values, "f32", kind, ", rounding = rtz")
    sizes = exact[exact >= 0]
    expected = np.copysign(sizes[np.searchsorted(sizes, abs(values), "right") - 1], values)
    np.testing.assert_array_equal(actual.astype(np.float32), expected)


@triton.jit
def square_product(a, b, c, scales, KIND: tl.constexpr, PACKED: tl.constexpr):
    lanes = tl.arange(0, 64)
    square = lanes[:, None] * 64 + lanes[None, :]
    left = tl.load(a + lanes[:, None] * (64 // PACKED) + tl.arange(0, 64 // PACKED)[None, :])
    if KIND is None:
        total = tl.dot(left, tl.load(b + square))
    else:
        scale = tl.load(scales + lanes[:, None] * 2 + tl.arange(0, 2)[None, :])
        total = tl.dot_scaled(left, scale, KIND, tl.load(b + square), None, "bf16")
    tl.store(c + square, total)


def small_numbers(dtype, seed):
    return np.random.default_rng(seed).integers(-4, 5, (64, 64)).astype(np.float32).astype(dtype)


def square_product_for(target, left, right, kind=None):
    examples = [Example(dtype, 4096) for dtype in (left, right, "f32", "u8")]
    return to_ttgir(square_product, target, *examples, kind, 2 if kind == "e2m1" else 1)


@pytest.mark.filterwarnings("ignore:.*gfx942 specific")
@pytest.mark.parametrize("target", ["cuda:80", "cuda:90"])
@pytest.mark.parametrize(
    ("amd", "kind"), [("gfx942", "f8E4M3FNUZ"), ("gfx942", "f8E5M2"), ("gfx950", "f8E4M3FN")]
)
def test_dots_of_8_bit_floats(amd, kind, target, run_retargeted):
    module = square_product_for(amd, kind, kind)
    a, b = small_numbers(DTYPES[kind], 0), small_numbers(DTYPES[kind], 1)
    c = np.zeros((64, 64), np.float32)
    run_retargeted(module, 1, a, b, c, np.zeros(1, np.uint8), target=target)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))
    assert "mma" in compile_module(module, target, until="ptx").artifacts["ptx"]


@pytest.mark.parametrize("amd", ["gfx942", "gfx950"])
@pytest.mark.parametrize(("kind", "dtype"), [("e2m1", "u8"), ("e4m3", "f8E4M3FN")])
def test_scaled_dots(amd, kind, dtype, run_retargeted):
    a, b = small_numbers(ml_dtypes.float4_e2m1fn, 0), small_numbers(ml_dtypes.bfloat16, 1)
    nibbles = a.view(np.uint8)
    stored = nibbles[:, ::2] | nibbles[:, 1::2] << 4
    stored = stored if kind == "e2m1" else a.astype(np.float32).astype(DTYPES[dtype])
    scales = np.random.default_rng(2).integers(125, 130, (64, 2)).astype(np.uint8)
    c = np.zeros((64, 64), np.float32)
    module = square_product_for(amd, dtype, "bf16", kind)
    run_retargeted(module, 1, stored, b, c, scales)
    factors = 2.0 ** (scales.repeat(32, axis=1) - 127.0)
    np.testing.assert_array_equal(c, (a.astype(np.float32) * factors) @ b.astype(np.float32))
    assert "mma" in compile_module(module, "cuda:80", until="ptx").artifacts["ptx"]


def test_the_scales_of_a_second_operand_have_k_last(run_retargeted):
    body = """
        %codes = arith.constant dense<0x22> : tensor<32x2xi8, $operand>
        %four = tt.make_range {end = 131 : i32, start = 127 : i32} : tensor<4xi32, #row>
        %bytes = arith.trunci %four : tensor<4xi32, #row> to tensor<4xi8, #row>
        %scales = tt.reshape %bytes : tensor<4xi8, #row> -> tensor<2x2xi8, #tile>
        %wide = amdg.upcast_mxfp %codes, %scales fp_type = e2m1 {fastMath = false}
            : tensor<32x2xi8, $operand>, tensor<2x2xi8, #tile> -> tensor<64x2xbf16, $operand>
        %flat = tt.reshape %wide : tensor<64x2xbf16, $operand> -> tensor<128xbf16, #row>
        %at = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32, #row>
        amdg.buffer_store %flat, %y[%at] : tensor<128xbf16, #row>
    """
    module = kernel({"y": "*bf16"}, body, operand="#ttg.dot_op<{opIdx = 1, parent = #tile}>")
    interpreted, lifted = (np.zeros((64, 2), ml_dtypes.bfloat16) for _ in range(2))
    devices.run(module, Launch.of(1, interpreted))
    run_retargeted(module, 1, lifted)
    # Each code is 1.0, and column n takes row n of the scales.
    assert interpreted.tolist() == lifted.tolist() == [[1, 4]] * 32 + [[2, 8]] * 32


def test_what_nvidias_back_end_aborts_on_is_dropped():
    body = """
        scf.for %i = %c0 to %n step %c1 : i32 {
            %value = amdg.buffer_load %x[%lanes] : row<bf16>
            %wide = tt.fp_to_fp %value, rounding = rtne : row<bf16> -> row<f32>
            amdg.buffer_store %wide, %y[%lanes] : row<f32>
        } {tt.warp_specialize}
    """
    compiled = compile_module(kernel({"x": "*bf16", "y": "*f32", "n": "i32"}, body), "cuda:90")
    assert "tt.warp_specialize" not in str(compiled.module)


def test_a_hopper_matmul_keeps_its_meaning_for_amd(testdata):
    module = syntax.load(testdata / "matmul.sm_90.ttgir")
    lifted = syntax.load(testdata / "matmul.sm_90.ttgir")
    retarget(lifted, "gfx942")
    launch = Launch.load(testdata / "matmul.sm_90.launch.json")
    assert devices.compare(module, lifted, launch, sample=2).difference is None


def test_dots_are_narrowed_only_on_request():
    operands = []
    for narrow in (False, True):
        module = square_product_for("gfx942", "f8E4M3FN", "f8E4M3FN")
        retarget(module, "cuda:90", narrow_dots=narrow)
        operands += [str(dot.operands[0].type.scalar) for dot in module.walk("tt.dot")]
    assert operands == ["f16", "f8E4M3FN"]


@triton.jit
def library_calls(x, y):
    lanes = tl.arange(0, 64)
    value = tl.load(x + lanes)
    total = libdevice.tanh(value) + libdevice.round(value) + libdevice.pow(value, 3)
    tl.store(y + lanes, total + libdevice.abs(value) + libdevice.isnan(value))


@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_library_calls(dtype, run_retargeted):
    x = np.linspace(-3, 3, 64).astype(DTYPES[dtype])
    y = np.zeros_like(x)
    run_retargeted(to_ttgir(library_calls, "gfx942", x, y), 1, x, y)
    np.testing.assert_allclose(y, np.tanh(x) + np.round(x) + x**3 + abs(x), rtol=1e-5, atol=1e-6)


def calling(symbol, element="f32"):
    body = """
        %value = tt.load %x : !tt.ptr<$e>
        %result = tt.extern_elementwise %value
            {libname = "", libpath = "", pure = true, symbol = "$symbol"} : ($e) -> $e
        tt.store %x, %result : !tt.ptr<$e>
    """
    return kernel({"x": f"*{element}"}, body, e=element, symbol=symbol)


def test_every_function_of_tritons_amd_library_has_one_in_its_nvidia_library():
    extras = Path(triton.language.extra.__path__[0])
    amd, nvidia = ((extras / name / "libdevice.py").read_text() for name in ("hip", "cuda"))
    symbols = set(re.findall(r'"(__(?:ocml|ockl|triton_hip)_\w+)"', amd))
    assert len(symbols) > 50
    for symbol in symbols:
        module = calling(symbol)
        retarget(module, "cuda:90")
        (call,) = module.walk("tt.extern_elementwise")
        assert f'"{call.attr("symbol")}"' in nvidia, symbol


@pytest.mark.parametrize(
    ("nvidia", "amd"),
    [("__nv_llrintf", "__triton_hip_llrint"), ("__nv_fast_logf", "__ocml_log_f32")],
)
def test_nvidias_functions_on_amd(nvidia, amd):
    module = calling(nvidia)
    retarget(module, "gfx950")
    assert module.walk("tt.extern_elementwise")[0].attr("symbol") == amd


def test_an_unknown_amd_function_is_named():
    with pytest.raises(
        TritonIRError, match=r"kernel.ttgir:\d+.*no counterpart of '__ocml_new_f32'"
    ):
        retarget(calling("__ocml_new_f32"), "cuda:90")


def test_a_cuda_module_stays_as_it_is(testdata):
    path = testdata / "matmul.sm_90.ttgir"
    module = syntax.load(path)
    retarget(module, "sm_90")
    assert str(module) == path.read_text()


@pytest.mark.parametrize(
    "name",
    [
        "fla-core/parallel_attn_fwd_kernel.small.gfx950.3.9.0",
        "sglang/fused_moe_kernel.small.gfx1100.3.3.1",
        "sglang/_chunk_scan_fwd_kernel.large.gfx942.3.6.0",
        "liger-kernel/_fused_neighborhood_attention_av_kernel.small.gfx942.3.9.0",
    ],
)
def test_corpus_modules_keep_their_meaning_and_compile(corpus, name):
    path = corpus / f"{name}.ttgir"
    assert check_meaning(path, "buffer-ops") == "lifted to the same bits"
    assert check_compiles(path, "buffer-ops", parse_target("sm_80")) == "compiled for cuda:80"
