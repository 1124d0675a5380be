"""`tritonir-run --device hip`, through Triton's driver and launcher onto the stand-in library."""

import json
import subprocess
import sys

import numpy as np
import pytest

from tritonir import syntax
from tritonir.transforms.framework.manager import run_passes

MAIN = "import sys; from tritonir.cli.run import main; sys.exit(main())"


def run_on_hip(environment, file, launch, *flags, main=MAIN):
    command = [sys.executable, "-c", main, file, "--launch", launch, "--device", "hip", *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("version", "name"), [("installed", "matmul"), ("3.6", "rms_norm")])
def test_converted_kernels_agree_with_the_interpreter(
    stand_in_env, testdata, tmp_path, version, name
):
    module = syntax.load(str(testdata / f"{name}.ttgir"))
    run_passes(module, "buffer-ops{guard=launch}")
    file = tmp_path / "converted.ttgir"
    file.write_text(str(module))
    launch = testdata / f"{name}.launch.json"
    run = run_on_hip(stand_in_env(version), file, launch, "--compare-device", "cpu")
    assert run.returncode == 0, run.stderr


def test_views_and_buffers_of_several_chunks_come_back_right(stand_in_env, testdata, tmp_path):
    count, start = 1008, 2**24 + 2**16
    buffer = {"buffer": {"dtype": "f32", "elements": start + count, "start": start}}
    launch = tmp_path / "launch.json"
    launch.write_text(json.dumps({"grid": [1, 1, 1], "args": [*[buffer] * 3, {"int": count}]}))
    file, output = testdata / "vector_add.ttgir", tmp_path / "out.npz"
    run = run_on_hip(stand_in_env("installed"), file, launch, "--bench", "-o", output)
    assert run.returncode == 0, run.stderr
    assert "stand-in (gfx942)" in run.stderr
    x, y, out = (np.load(output)[f"arg{index}"][start:] for index in range(3))
    assert np.array_equal(out, x + y)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"STAND_IN_HAS_NO_DEVICE": "1"}, "finds no AMD GPU"),
        ({"TRITON_LIBHIP_PATH": "missing/libamdhip64.so"}, "install ROCm"),
    ],
)
def test_what_is_missing_is_named(stand_in_env, testdata, setting, words):
    files = testdata / "vector_add.ttgir", testdata / "vector_add.launch.json"
    run = run_on_hip(stand_in_env("installed") | setting, *files)
    assert run.returncode == 1
    assert words in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize("version", ["installed", "3.6"])
def test_a_fault_on_the_device_is_an_error(stand_in_env, testdata, tmp_path, version):
    description = json.loads((testdata / "vector_add.launch.json").read_text())
    description["args"][0]["buffer"]["elements"] = 16
    launch = tmp_path / "launch.json"
    launch.write_text(json.dumps(description))
    run = run_on_hip(stand_in_env(version), testdata / "vector_add.ttgir", launch)
    assert run.returncode == 1
    assert "error: @vector_add failed on HIP: Triton Error [HIP]" in run.stderr


def test_a_profiler_sees_the_launch_begin_and_end(stand_in_env, testdata):
    hooks = """from triton.knobs import runtime
runtime.launch_enter_hook.add(lambda launch: print("begin", launch.get()["name"]))
runtime.launch_exit_hook.add(lambda launch: print("end", launch.get()["name"]))
"""
    files = testdata / "vector_add.ttgir", testdata / "vector_add.launch.json"
    run = run_on_hip(stand_in_env("installed"), *files, main=hooks + MAIN)
    assert run.stdout.splitlines() == ["begin vector_add", "end vector_add"], run.stderr
