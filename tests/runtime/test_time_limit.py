"""A Triton that never answers is stopped, and nothing of it is left."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tritonir import compile_module, load
from tritonir.cli.compile import main
from tritonir.diagnostics import TritonIRError

pytestmark = pytest.mark.usefixtures("triton_version")


@pytest.fixture
def stuck_ptxas(tmp_path, monkeypatch):
    """Gives the file where it writes its own process id and the worker's."""
    tool = tmp_path / "ptxas"
    tool.write_text('#!/bin/sh\necho $$ $PPID >"$0.tmp"; mv "$0.tmp" "$0.ids"; exec sleep 100\n')
    tool.chmod(0o755)
    for variable in ("TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"):
        monkeypatch.setenv(variable, str(tool))
    monkeypatch.delenv("TRITONIR_CACHE", raising=False)
    return tmp_path / "ptxas.ids"


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


def have_ended(ids):
    def has_ended(process):
        try:
            return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] == "Z"
        except OSError:
            return True

    return eventually(lambda: all(map(has_ended, ids.read_text().split())))


def test_the_limit_stops_triton_and_its_tools(testdata, stuck_ptxas):
    module = load(testdata / "vector_add.ttgir")
    compile_module(module, until="ttgir")  # So that starting a worker takes none of the time.
    with pytest.raises(TritonIRError, match=r"limit of 2 s\nnote: TRITONIR_COMPILE_TIMEOUT"):
        compile_module(module, "cuda:90", timeout=2)
    assert have_ended(stuck_ptxas)
    assert compile_module(module, timeout=0).name == "vector_add"


def test_a_killed_command_leaves_no_process(testdata, stuck_ptxas):
    command = [sys.executable, "-m", "tritonir.cli.compile", testdata / "vector_add.ttgir"]
    with subprocess.Popen([*command, "--target", "cuda:90"], env=os.environ) as process:
        is_stuck = eventually(stuck_ptxas.exists)
        process.kill()
    assert is_stuck
    assert have_ended(stuck_ptxas)


@pytest.mark.parametrize(
    ("variable", "flags", "status", "words"),
    [
        ("0.001", [], 1, "time limit of 0.001 s"),
        ("100", ["--timeout", "0.002"], 1, "time limit of 0.002 s"),
        ("soon", [], 1, "TRITONIR_COMPILE_TIMEOUT is a number of seconds"),
        ("", ["--timeout", "nan"], 2, "a number of seconds"),
    ],
)
def test_setting_the_limit(testdata, monkeypatch, capfd, variable, flags, status, words):
    monkeypatch.delenv("TRITONIR_CACHE", raising=False)
    monkeypatch.setenv("TRITONIR_COMPILE_TIMEOUT", variable)
    assert main([str(testdata / "matmul.ttgir"), *flags]) == status
    assert words in capfd.readouterr().err
