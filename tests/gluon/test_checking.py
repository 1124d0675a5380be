"""The rules of synchronisation in tritonir-check, beyond what the mutants show."""

import json
import re

import pytest

import tritonir
from tools.check.synchronisation import delete
from tritonir.cli.check import main

RULES = "deadlock,read-before-wait,overwritten-in-use"


@pytest.fixture
def ring(testdata):
    launch = tritonir.Launch.load(testdata / "gluon/ring.launch.json")
    return tritonir.load(testdata / "gluon/ring.ttgir"), launch


def test_the_command_says_who_waits_for_what(ring, testdata, tmp_path, capsys):
    delete(ring[0].walk("ttng.arrive_barrier")[0])
    (file := tmp_path / "ring.ttgir").write_text(str(ring[0]))
    flags = ["--launch", str(testdata / "gluon/ring.launch.json"), "--format", "jsonl"]
    assert main([str(file), *flags, "--select", RULES]) == 1
    (found,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert (found["rule"], found["witness"]) == ("deadlock", {"program": [0, 0, 0]})
    python = (testdata / "gluon/kernels.py").read_text().splitlines()
    assert "mbarrier.wait(ready" in python[found["source"]["line"] - 1]
    assert "partition 0 waits" in found["notes"][1] and "`empty[0]`" in found["notes"][1]


def test_with_no_launch_it_is_undecided(ring):
    report = tritonir.check(ring[0], select=RULES)
    assert not report.findings and report.undecided["deadlock"] == 1


def test_an_op_that_the_interpreter_lacks_does_not_matter(ring):
    call = r'tt.extern_elementwise \1 {libname = "", libpath = "", pure = true, symbol = "mine"}'
    text = re.sub(r"arith.mulf (.*) : (.*) loc", call + r" : (\2, \2) -> \2 loc", str(ring[0]))
    module = tritonir.parse(text)
    with pytest.raises(tritonir.TritonIRError, match="lacks"):
        tritonir.run(module, ring[1])
    report = tritonir.check(module, launch=ring[1], select=RULES)
    assert not report.findings and not report.undecided


@pytest.mark.parametrize(("contents", "severity"), [({"fill": 5}, "error"), ({}, "warning")])
def test_a_trip_count_that_is_loaded(ring, contents, severity):
    module = ring[0]
    delete(module.walk("ttng.arrive_barrier")[0])
    text = str(module).replace("%tiles: i32", "%count: !tt.ptr<i32>", 1)
    header = next(line for line in text.splitlines() if "tt.func" in line)
    text = text.replace(header, f"{header}\n%tiles = tt.load %count : !tt.ptr<i32>")
    floats = {"buffer": {"dtype": "f32", "elements": 1 << 16}}
    count = {"buffer": {"dtype": "i32", "elements": 1, **contents}}
    launch = tritonir.Launch.from_json({"grid": 1, "args": [floats, floats, count]})
    (found,) = tritonir.check(tritonir.parse(text), launch=launch, select=RULES).findings
    assert (found.rule, found.severity) == ("deadlock", severity)


def test_pipelines_that_triton_made_are_not_flagged(testdata):
    files = [path for path in testdata.glob("*.ttgir") if "async_" in path.read_text()]
    assert len(files) >= 2
    for path in files:
        report = tritonir.check(path, launch=path.with_suffix(".launch.json"), select=RULES)
        assert not report.findings, path
