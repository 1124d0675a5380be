"""The machine-code benchmark and the corpus check, on samples."""

import subprocess
import sys

import pytest

from tools.bench import machine_code
from tritonir.runtime import compile_module

pytestmark = pytest.mark.usefixtures("triton_version")


def test_a_narrowed_access_is_noticed(testdata):
    aligned = (testdata / "vector_add.ttgir").read_text()
    unaligned = aligned.replace("%n: i32 {tt.divisibility = 16 : i32}", "%n: i32")
    builds = {
        name: machine_code.Build(
            {}, machine_code.access_widths(compile_module(text).artifacts["amdgcn"])
        )
        for name, text in (("none", aligned), ("ours", unaligned))
    }
    found = machine_code.narrowed_accesses(builds, "none")
    assert [line.partition(": ")[2] for line in found] == ["1 x 16 B -> 4 x 4 B"] * 3


@pytest.mark.parametrize(
    "command",
    [
        ["bench.machine_code", "--only", "liger.*(rms_norm|softmax)"],
        ["check.conversions_compile", "--every", "100"],
    ],
    ids=lambda command: command[0],
)
def test_a_sample_of_the_corpus(corpus, testdata, command):
    tool, *flags = command
    run = subprocess.run(
        [sys.executable, "-m", f"tools.{tool}", corpus, *flags], cwd=testdata.parent
    )
    assert run.returncode == 0
