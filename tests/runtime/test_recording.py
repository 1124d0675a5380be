"""Recordings: made through Triton's real launcher, then checked and replayed."""

import json
import subprocess
import sys

import pytest

import tritonir
from tritonir.cli.run import main as run
from tritonir.runtime.recorded_arguments import RecordedArguments

KERNEL = """
import sys, numpy as np, triton, triton.language as tl, tritonir

@triton.jit
def shift(x, y, sizes, one, scale, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.assume(sizes[0] > 0)
    tl.store(y + at, tl.load(x + at * one + sizes[2], at < sizes[0]) * scale, at < sizes[0])
"""
ON_THE_STAND_IN = """
from runtime.hip_stand_in import host
host.activate()
x, y = (host.to_device(np.ones(256, np.float32))[0] for _ in range(2))
with tritonir.record(sys.argv[1]):
    for step in range(5):
        shift[(2,)](x, y, (250, 1, 2), 1, step / 2, BLOCK=128)
    shift[(2,)](y, y, (250, 1, 2), 1, 2.0, BLOCK=128)
shift[(1,)](x, y, (100, 1, 2), 1, 2.0, BLOCK=128)
"""
UNEDITED = ON_THE_STAND_IN.replace("with tritonir.record(sys.argv[1]):", "if True:")
ON_A_GPU = """
import torch
x = torch.ones(256, device="cuda")
shift[(2,)](x, x, (250, 1, 2), 1, 2.0, BLOCK=128)
rows = torch.tensor([3, 1, 2], device="cuda")
torch.compile(lambda table, rows: table[rows] * 2)(x.view(4, 64), rows)
"""


def test_each_distinct_launch_is_saved_once_and_replays(stand_in_env, tmp_path):
    (script := tmp_path / "script.py").write_text(KERNEL + ON_THE_STAND_IN)
    subprocess.run(
        [sys.executable, script, tmp_path / "saved"], env=stand_in_env("installed"), check=True
    )
    (kernel,), launches = (
        tmp_path.glob("saved/*/*.ttgir"),
        list(tmp_path.glob("saved/*/*.launch.json")),
    )
    assert len(launches) == 2
    assert [run([str(kernel), "--launch", str(each)]) for each in launches] == [0, 0]
    report = tritonir.check(tmp_path / "saved")
    assert [(error.rule, error.position.file) for error in report.errors] == [("race", str(script))]
    assert report.checked == 2 and not report.undecided and not report.skipped


def test_a_script_is_recorded_with_no_edit(stand_in_env, tmp_path):
    (tmp_path / "script.py").write_text(KERNEL + UNEDITED)
    command = [sys.executable, "-m", "tritonir", "--record", "saved", "script.py"]
    subprocess.run(command, env=stand_in_env("installed"), cwd=tmp_path, check=True)
    report = tritonir.check(tmp_path / "saved", select="race")
    assert report.checked == 3 and len(report.errors) == 1


def test_a_script_has_its_passes_proved_with_no_edit(stand_in_env, tmp_path):
    (tmp_path / "script.py").write_text(KERNEL + UNEDITED)
    passes = "--passes", "buffer-ops{guard=launch}", "--prove"
    done = subprocess.run(
        [sys.executable, "-m", "tritonir", *passes, "script.py"],
        env=stand_in_env("installed"),
        cwd=tmp_path,
        check=True,
        capture_output=True,
        text=True,
    )
    assert "[proved]" in done.stderr


@pytest.mark.gpu
def test_triton_and_inductor_on_a_gpu(tmp_path):
    (script := tmp_path / "script.py").write_text(KERNEL + ON_A_GPU)
    subprocess.run(
        [sys.executable, "-m", "tritonir", "--record", tmp_path / "saved", script], check=True
    )
    report = tritonir.check(tmp_path / "saved", select="correctness")
    assert not report.skipped and report.checked >= 2
    assert [finding.rule for finding in report.findings] == ["race"]
    assert any(
        "[3, 1, 2]" in path.read_text() for path in tmp_path.glob("saved/triton_*/*.launch.json")
    )


def test_views_aliases_and_small_integer_tensors(tmp_path):
    import torch

    pool, table, big = torch.zeros(100), torch.arange(1000), torch.zeros(2**21, dtype=torch.int32)
    values = (
        pool[10:],
        pool.view(torch.int16)[4:],
        table[5:],
        torch.tensor([True, False]),
        big,
        1e400,
    )
    types = "*fp32", "*i16", "*ki64", "*u1", "*i32", "fp32"
    arguments = RecordedArguments(dict(zip("abcdef", types, strict=True)), values)
    for name, data in arguments.read_indices().items():
        (tmp_path / name).write_bytes(data)
    text = json.dumps({"grid": 1, "args": arguments.entries}, allow_nan=False)
    (tmp_path / "launch.json").write_text(text)
    a, b, c, d, e, f = tritonir.Launch.load(tmp_path / "launch.json").arguments
    assert a.buffer is b.buffer and (a.offset, b.offset, a.buffer.size) == (40, 8, 400)
    assert c.offset == 40 and c.buffer.pattern.tolist() == table.tolist()
    assert d.buffer.pattern.tolist() == [True, False]
    assert not (a.buffer.is_given or e.buffer.is_given) and f == float("inf")
