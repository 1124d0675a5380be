"""Whole kernels leave the interpreter's memory on the emulator, before and after --buffer-ops."""

import json
import subprocess
import sys
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from tools.check.emulator import build, check, launch_for
from tools.support.corpus_launches import main_set
from tritonir import retarget, syntax
from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import Launch
from tritonir.launches.dtypes import DTYPES
from tritonir.runtime.devices import compare, run

triton = pytest.importorskip("triton")

ROOT = Path(__file__).parents[2]
TESTDATA = [
    path
    for path in sorted(ROOT.glob("testdata/**/*.ttgir"))
    if launch_for(path) and path.parent.name != "gluon"
]
BEFORE_AND_AFTER = ("none", "ours")


def problems(path, builds=BEFORE_AND_AFTER, sample=None):
    outcomes = check(path, launch_for(path), builds, sample)
    return {name: outcome.problem for name, outcome in outcomes.items() if outcome.problem}


@pytest.mark.parametrize("path", TESTDATA, ids=lambda path: path.stem)
def test_our_kernels(path):
    assert problems(path, sample=8) == {}


def test_the_reference_kernel(shared):
    assert problems(shared / "reference" / "persistent_kernel.mlir") == {}
    assert problems(shared / "reference" / "persistent_with_buffer_ops.mlir", ["none"]) == {}


def test_every_case(shared):
    cases = sorted(shared.glob("cases/*.mlir"))
    found = {path.stem: problems(path, (*BEFORE_AND_AFTER, "guarded")) for path in cases}
    assert len(found) >= 34
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.parametrize("index", range(3, 127, 16))
def test_a_sample_of_the_main_set(corpus, index):
    assert problems(main_set(corpus, "small")[index], sample=4) == {}


@pytest.mark.skipif(not triton.__version__.startswith("3.9"), reason="about Triton 3.9's pass")
@pytest.mark.parametrize(
    ("case", "buffer", "element"),
    [("unsafe_i64_row_times_stride", 0, 2**29), ("unsafe_view_halo_pointer_range", 1, 0)],
)
def test_tritons_own_pass_miscompiles_and_ours_does_not(shared, case, buffer, element):
    path = shared / "cases" / f"{case}.mlir"
    launch = launch_for(path)

    def value_after(name):
        allocations = list(run(build(path, name), launch, "emulator").memory.allocations.values())
        return allocations[buffer].read(element, element + 1)[0]

    # The first stores 7 to its second row. The second copies the element before its view.
    source = launch.buffers[0].pattern
    right, wrong = (7, source[element % len(source)]) if buffer == 0 else (source[3], 0)
    assert right != wrong
    assert [value_after(name) for name in ("none", "ours", "triton")] == [right, right, wrong]


def test_conversion_shows_in_the_counts(testdata):
    path = testdata / "vector_add.ttgir"
    outcomes = check(path, launch_for(path), ("none", "guarded"))
    before, after = (outcome.counts for outcome in outcomes.values())
    assert before.by_kind["global load"] > 0 == before.by_kind["buffer load"]
    assert after.by_kind["buffer load"] > 0 == after.by_kind["global load"]
    assert after.by_kind["branch"] < before.by_kind["branch"]


def test_a_fault_names_the_source_line_and_the_buffer(testdata):
    module = syntax.load(testdata / "vector_add.ttgir")
    launch = Launch.load(testdata / "vector_add.launch.json")
    x, y, z = launch.grid
    too_long = Launch((2 * x, y, z), (*launch.arguments[:3], 2**30))
    with pytest.raises(TritonIRError, match=r"basic\.py:\d+:\d+: error: out-of-bounds load .*_ptr"):
        run(module, too_long, "emulator")


def test_a_module_for_another_target_is_retargeted(testdata):
    module = syntax.load(testdata / "matmul.ttgir")
    retarget(module, "cuda:80")
    launch = Launch.load(testdata / "matmul.launch.json")
    comparison = compare(module, module, launch, ("cpu", "emulator"))
    assert comparison.difference is None
    assert comparison.second.counts.by_kind["matrix"] > 0


def test_scalar_arguments_of_every_type():
    types = ["i1", "i8", "i16", "f16", "bf16", "i64", "f32", "f64"]
    values = [1, -3, -300, 0.5, -2.5, -(2**40), 0.25, 1e300]
    parameters = ", ".join(f"%p{i}: !tt.ptr<{t}>, %x{i}: {t}" for i, t in enumerate(types))
    stores = "\n".join(f"tt.store %p{i}, %x{i} : !tt.ptr<{t}>" for i, t in enumerate(types))
    module = syntax.parse(f"module {{ tt.func public @f({parameters}) {{ {stores}\ntt.return }} }}")
    cells = [np.zeros(1, DTYPES[name]) for name in types]
    run(module, Launch.of(1, *chain(*zip(cells, values, strict=True))), "emulator")
    assert [float(cell[0]) for cell in cells] == values


def test_the_emulator_gives_no_times(testdata):
    module = syntax.load(testdata / "vector_add.ttgir")
    with pytest.raises(TritonIRError, match="cannot time"):
        run(module, Launch.load(testdata / "vector_add.launch.json"), "emulator", bench=True)


@pytest.mark.parametrize("version", ["3.6", "3.7", "3.8"])
def test_other_versions_of_triton(version, triton_env, testdata, tmp_path):
    files = [testdata / f"{name}.ttgir" for name in ("matmul", "softmax", "attention")]
    report = tmp_path / "report.jsonl"
    command = [sys.executable, "-m", "tools.check.emulator", *files, "--builds", "ours"]
    command += ["--sample", "4", "--json", report]
    done = subprocess.run(command, env=triton_env(version), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    records = [json.loads(line) for line in report.read_text().splitlines()]
    assert [record["problem"] for record in records] == [None] * len(files)
