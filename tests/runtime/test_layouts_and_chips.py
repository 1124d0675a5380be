"""What compiling does with layouts that the user chose: Gluon's, and another chip's."""

import re
import warnings

import numpy as np
import pytest

import tritonir
from tritonir import Launch, TritonIRWarning, compile_module
from tritonir.cli import compile as compile_command
from tritonir.cli import run as run_command

triton = pytest.importorskip("triton")
gluon = pytest.importorskip("triton.experimental.gluon")
gl = pytest.importorskip("triton.experimental.gluon.language")

SQUARE = """tt.func public @square(%a: !tt.ptr<IN>, %c: !tt.ptr<OUT>) {
  %flat = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  %at = tt.reshape %flat : tensor<1024xi32> -> tensor<32x32xi32>
  %as = tt.splat %a : !tt.ptr<IN> -> tensor<32x32x!tt.ptr<IN>>
  %cs = tt.splat %c : !tt.ptr<OUT> -> tensor<32x32x!tt.ptr<OUT>>
  %ap = tt.addptr %as, %at : tensor<32x32x!tt.ptr<IN>>, tensor<32x32xi32>
  %cp = tt.addptr %cs, %at : tensor<32x32x!tt.ptr<OUT>>, tensor<32x32xi32>
  %av = tt.load %ap : tensor<32x32x!tt.ptr<IN>>
  %cv = tt.load %cp : tensor<32x32x!tt.ptr<OUT>>
  %d = tt.dot %av, %av, %cv : tensor<32x32xIN> * tensor<32x32xIN> -> tensor<32x32xOUT>
  tt.store %cp, %d : tensor<32x32x!tt.ptr<OUT>>
  tt.return
}"""
DTYPES = {"f16": np.float16, "f32": np.float32, "i8": np.int8, "i32": np.int32}


def caught_by(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call()
    return result, [str(one.message) for one in caught if one.category is TritonIRWarning]


@pytest.mark.parametrize(
    ("chip", "element", "total", "stays"),
    [
        ("gfx90a", "f16", "f32", True),
        ("gfx90a", "f32", "f32", True),
        ("gfx950", "f32", "f32", True),
        ("gfx950", "f16", "f32", False),  # K is twice gfx942's
        ("gfx90a", "i8", "i32", False),  # and here half
        ("gfx1100", "f16", "f32", False),
    ],
)
def test_layouts_stay_where_valid_and_go_with_a_warning(chip, element, total, stays):
    ttir = SQUARE.replace("IN", element).replace("OUT", total)
    text = compile_module(ttir, chip, until="ttgir", num_warps=1).artifacts["ttgir"]
    module = tritonir.parse(text)
    moved, said = caught_by(lambda: compile_module(module, "gfx942", until="ttgir"))
    relabelled = re.sub(r"version = \d", "version = 3", text).replace(chip, "gfx942")
    assert (moved.artifacts["ttgir"] == relabelled) == stays
    assert len(said) == len(moved.remarks) == (not stays)
    assert all(f"layouts of @square for {chip} are replaced" in one for one in said)

    a = np.random.default_rng(0).integers(-4, 5, (32, 32)).astype(DTYPES[element])
    c = np.zeros((32, 32), DTYPES[total])
    assert caught_by(lambda: tritonir.run(module, Launch.of(1, a, c), "emulator"))[1] == said
    assert np.array_equal(c, a.astype(c.dtype) @ a.astype(c.dtype))


@pytest.mark.parametrize(("target", "version"), [("gfx950", 3), ("gfx90a", 2)])
def test_gfx942s_matmul_keeps_its_layouts(testdata, target, version):
    module = tritonir.load(testdata / "strided_matmul.ttgir")
    compiled, said = caught_by(lambda: compile_module(module, target, until="amdgcn"))
    assert f"amd_mfma<{{version = {version}" in compiled.artifacts["ttgir"]
    assert "v_mfma" in compiled.artifacts["amdgcn"]
    assert not said


def test_both_commands_say_once_that_layouts_are_replaced(testdata, tmp_path, capfd):
    moved = str(tmp_path / "moved.ttgir")
    flags = ["--target", "gfx1100", "-o", moved]
    assert compile_command.main([str(testdata / "vector_add.ttgir"), *flags]) == 0
    assert capfd.readouterr().err.count("warning: the layouts of @vector_add for gfx942") == 1
    flags = ["--launch", str(testdata / "vector_add.launch.json"), "--device", "emulator"]
    assert run_command.main([moved, *flags, "--sample", "1"]) == 0
    assert "warps of 32 threads, not 64" in capfd.readouterr().err


@gluon.jit
def doubled(values):
    return values + values


@gluon.jit
def evens(out_ptr, LANES: gl.constexpr):
    layout: gl.constexpr = gl.BlockedLayout([1], [LANES], [1], [0])
    lanes = gl.arange(0, 64)
    gl.store(
        gl.set_auto_layout(out_ptr + lanes, layout), gl.set_auto_layout(doubled(lanes), layout)
    )


@pytest.mark.parametrize(("backend", "arch", "lanes"), [("hip", "gfx942", 64), ("cuda", 90, 32)])
def test_gluons_source_compiles_as_in_triton(tmp_path, monkeypatch, backend, arch, lanes):
    from triton.experimental.gluon._runtime import GluonASTSource

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    source = GluonASTSource(evens, {"out_ptr": "*i32", "LANES": "constexpr"}, {"LANES": lanes})
    target = triton.backends.compiler.GPUTarget(backend, arch, lanes)
    theirs = triton.compile(source, target, {"num_warps": 1}).asm
    assert "#gluon.auto_encoding" in theirs["source"]
    module = tritonir.parse(theirs["source"])
    assembly = "amdgcn" if backend == "hip" else "ptx"
    assert compile_module(module, until=assembly).artifacts[assembly] == theirs[assembly]

    out = np.zeros(64, np.int32)
    _, said = caught_by(lambda: tritonir.run(module, Launch.of(1, out), "emulator"))
    assert np.array_equal(out, 2 * np.arange(64))
    assert len(said) == (backend == "cuda")
