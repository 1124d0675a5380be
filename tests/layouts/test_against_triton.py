"""Samples of the sweeps in tools/. Triton is asked in child processes, since it may abort."""

import importlib.metadata
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tritonir
from tritonir.analysis.integers.axis_info import AxisAnalysis

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton")

_REPRINT = """
from contextlib import suppress
from itertools import islice
from tools.support import layout_oracle
from tools.support.random_layouts import random_layouts
from tritonir.layouts import LayoutError, parse_layout

texts = []
for layout, _, _ in islice(random_layouts(2), 90):
    with suppress(LayoutError):
        texts.append(str(layout.to_attribute(layout_oracle.VERSION)))
for text, reprinted in zip(texts, layout_oracle.canonical(texts)):
    same = reprinted and parse_layout(reprinted).to_linear() == parse_layout(text).to_linear()
    print("same" if same else f"{text} became {reprinted}" if reprinted else "rejected")
"""


def python(*arguments, env=None):
    command = [sys.executable, *map(str, arguments)]
    run = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def skip_unless_newest():
    if not importlib.metadata.version("triton").startswith("3.9"):
        pytest.skip("the bases are those of Triton 3.9")


def test_random_layouts():
    skip_unless_newest()
    assert "random: 450 equal" in python("-m", "tools.check.layouts", "--random", 450)


def test_corpus_layouts(corpus):
    skip_unless_newest()
    output = python("-m", "tools.check.layouts", "--random", 0, corpus / "fla-core-blockptr")
    assert re.search(r"blockptr: \d{3,} equal, 0 different", output)


@pytest.mark.parametrize("version", ["3.3", "3.5", "3.6", "3.7", "3.8"])
def test_each_triton_reads_our_spelling_for_it(version, triton_env):
    verdicts = python("-c", _REPRINT, env=triton_env(version)).splitlines()
    assert set(verdicts) <= {"same", "rejected"}
    assert verdicts.count("same") >= 0.9 * len(verdicts) > 40


def test_widths_are_those_that_triton_emits(testdata):
    files = [testdata / "rotary.ttgir", testdata / "attention.ttgir"]
    targets = ["--targets", "cuda:90", "gfx950"]
    output = python("-m", "tools.check.access_widths", *files, "--random", 3, "--seed", 1, *targets)
    assert int(re.search(r"shared equal: (\d+)", output)[1]) >= 20
    assert int(re.search(r"global equal: (\d+)", output)[1]) >= 15


def test_axis_info_agrees_with_tritons_own_tests(triton_tests):
    text = (triton_tests / "test/Analysis/test-alignment.mlir").read_text()
    remark = r"@below.*contiguity = \[(.*?)\], divisibility = \[(.*?)\], constancy = \[(.*?)\]"
    verdicts = []
    for part in text.split("// -----"):
        module, lines = tritonir.parse(part), part.split("\n")
        axes = AxisAnalysis(module)
        for op in module.walk():
            if len(op.results) == 1 and (match := re.search(remark, lines[op.line - 2])):
                info = axes[op.result]
                expected = [tuple(map(int, group.split(","))) for group in match.groups()]
                found = [info.contiguity, info.divisibility, info.constancy]
                verdicts.append(_capped(expected) == _capped(found))
    # The rest pass through LLVM's types, or lie in dead code.
    assert len(verdicts) - 3 <= sum(verdicts) > 300


def _capped(rows):
    """How divisible zero is depends on the type in Triton, and matters to nothing."""
    return [[min(value, 1 << 30) for value in row] for row in rows]
