"""tritonir-prove, `tritonir-opt --prove`, and the cache of verdicts."""

import json
import shlex
from pathlib import Path

import pytest
from proofs.kernels import BUFFERED, COPY, STRIDED, edited, kernel, text_of

import tritonir
from tritonir.cli import opt, prove, run
from tritonir.runtime import proving

PLUGIN = """
from dataclasses import dataclass
from tritonir import Pass

@dataclass(frozen=True)
class Swap(Pass):
    name = "swap"
    op: str = ""

    def run(self, module, context):
        for op in module.walk(self.op):
            context.remarks.append(self.remark(op, "converted", "swapped"))
            op.set_operands(op.operands[::-1])
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    floats = edited(COPY, "tt.store %ys, %v", "%w = arith.addf %v, %ones : ROW\ntt.store %ys, %w")
    for name, body in {"a": STRIDED, "b": BUFFERED, "floats": floats}.items():
        Path(name).write_text(text_of(body))
    Path("swap.py").write_text(PLUGIN)


def test_the_printed_command_shows_the_counterexample(capsys):
    assert prove.main(["a", "b", "--counterexample", "the launch.json"]) == 1
    printed = capsys.readouterr().out
    assert printed.startswith("refuted: memory differs: y[") and "b:19:" in printed
    assert run.main(shlex.split(printed.rpartition("to see it: tritonir-run")[2])) == 1
    assert "memory differs" in capsys.readouterr().err


def test_json_of_a_proof(capsys):
    assert prove.main(["a", "b", "--format", "json", "--assume", "0 <= m <= 9"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["verdict"], record["counterexample"]) == ("proved", None)
    assert record["assumptions"][0] == "the launch meets 0 <= m <= 9"
    pairs = [(each["op"], each["original_line"]) for each in record["accesses"]]
    assert pairs == [("amdg.buffer_load", 19), ("tt.store", 20)]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["a", "missing"], 1, "missing"),
        (["a", "swap.py"], 1, "swap.py:"),
        (["a", "b", "--assume", "q > 0"], 1, "q"),
        (["a", "b", "--timeout", "nan"], 2, "above 0"),
        (["-", "-"], 2, "stdin"),
        (["a", "b", "--counterexample", "./b"], 2, "of its own"),
    ],
)
def test_bad_input(arguments, status, message, capsys):
    assert prove.main(arguments) == status
    error = capsys.readouterr().err
    assert message in error and "internal error" not in error


def test_other_arguments_are_no_rewrite():
    other = tritonir.parse("tt.func public @k(%n: i32) {\ntt.return\n}")
    assert "arguments" in tritonir.prove(kernel(COPY), other).reason.message


def test_each_kernel_of_a_module_is_proved():
    def both(body):
        return tritonir.parse(text_of(COPY) + text_of(body).replace("@k", "@l"))

    assert tritonir.prove(both(STRIDED), both(edited(STRIDED, "%lane, %ms", "%ms, %lane")))
    assert not tritonir.prove(both(STRIDED), both(BUFFERED))


@pytest.mark.parametrize(
    ("file", "op", "verdict", "status"),
    [
        ("a", "arith.muli", "proved", 0),
        ("floats", "arith.cmpi", "refuted", 1),
        ("floats", "arith.addf", "unknown", 0),
    ],
)
def test_opt_uses_only_what_is_proved(file, op, verdict, status, capsys):
    passes = ["--load-pass-plugin", "swap.py", f"--swap=op={op}", "--prove", "--remarks"]
    assert opt.main([file, *passes]) == status
    out, error = capsys.readouterr()
    assert f"swap: {verdict}" in error and f"[{verdict}]" in error
    assert (out != Path(file).read_text()) == ("swapped" in error) == (verdict == "proved")


def test_opt_goes_on_from_the_kernel_as_it_was(capsys):
    assert opt.main(["floats", "--dce"]) == 0
    alone = capsys.readouterr().out
    swap = ["--load-pass-plugin", "swap.py", "--swap=op=arith.addf"]
    assert opt.main(["floats", "--prove", *swap, "--dce"]) == 0
    assert capsys.readouterr().out == alone != Path("floats").read_text()


def test_buffer_ops_trusts_nothing_where_it_must_be_proved(testdata, capsys):
    file = str(testdata / "strided_matmul.ttgir")
    outputs = []
    for flags in (["--buffer-ops", "--prove"], ["--buffer-ops=trust=none"]):
        assert opt.main([file, "--assume", "stride_am >= 0", *flags]) == 0
        outputs.append(capsys.readouterr())
    assert outputs[0].out == outputs[1].out and "buffer-ops: proved" in outputs[0].err


def test_a_verdict_is_cached_by_all_that_it_depends_on(monkeypatch, tmp_path):
    calls, decide = [], proving.decide
    monkeypatch.setattr(proving, "decide", lambda *given: calls.append(1) or decide(*given))
    first = tritonir.prove(kernel(STRIDED), kernel(BUFFERED), assume=["m == 2"])
    assert first and tritonir.prove(kernel(STRIDED), kernel(BUFFERED), assume=["m == 2"]) == first
    assert len(calls) == 1
    assert not tritonir.prove(kernel(STRIDED), kernel(BUFFERED), assume=["m == -2"])
    assert not tritonir.prove(kernel(STRIDED), kernel(COPY), assume=["m == 2"])
    for entry in (tmp_path / "cache").iterdir():
        entry.write_bytes(b"damaged")
    assert tritonir.prove(kernel(STRIDED), kernel(BUFFERED), assume=["m == 2"]) == first
