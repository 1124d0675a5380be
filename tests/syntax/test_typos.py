import re
from importlib import import_module

import pytest

import tritonir
from tritonir.cli import opt
from tritonir.dialects.spelling import intended_name
from tritonir.syntax.reader.custom import find_spec

KERNEL = """\
tt.func public @f(%p: !tt.ptr<i32>) {{
  %x = {} %p : !tt.ptr<i32>
  tt.return
}}
"""


@pytest.mark.parametrize(
    ("typo", "meant"),
    [
        ("tt.laod", "tt.load"),
        ("arith.addii", "arith.addi"),
        ("tt.local_load", "ttg.local_load"),
        ("arith.exp2", "math.exp2"),
        ("amdgpu.bufer_load", "amdgpu.buffer_load"),
        ("gpu.barier", "gpu.barrier"),
    ],
)
def test_a_typo_is_kept_with_a_warning(typo, meant):
    text = KERNEL.format(typo)
    with pytest.warns(tritonir.TritonIRWarning, match=f"2:8: warning: .* mean '{meant}'"):
        assert str(tritonir.parse(text)) == text


def test_a_typo_that_leads_to_an_error_is_named_too():
    text = KERNEL.format("tt.laod").replace("tt.return", "tt.return %y : i32")
    with pytest.warns(tritonir.TritonIRWarning), pytest.raises(tritonir.TritonIRError):
        tritonir.parse(text)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    ["llvm.load", "amdg.masked_load", "rocdl.workitem.id.y", "my.load"],
)
def test_a_real_op_without_a_row_is_no_typo(name):
    assert tritonir.parse(KERNEL.format(name)).walk(name)


@pytest.mark.shared
def test_no_op_in_tritons_tests_is_a_typo(triton_tests):
    op = re.compile(r'^\s*(?:%[^=\n]*= *)?"?([a-z]\w*\.[\w.]+)[\s"(]', re.MULTILINE)
    names = {name for path in triton_tests.rglob("*.mlir") for name in op.findall(path.read_text())}
    opaque = [name for name in names if not find_spec(name)]
    assert opaque and list(filter(intended_name, opaque)) == []


@pytest.mark.parametrize("command", ["opt", "layout", "compile", "run"])
def test_each_command_warns_once(command, tmp_path, capsys):
    kernel, launch = tmp_path / "k.ttir", tmp_path / "launch.json"
    kernel.write_text(KERNEL.format("tt.laod"))
    launch.write_text('{"grid": [1, 1, 1], "args": [{"int": 0}]}')
    flags = {"run": ["--launch", str(launch), "--compare", str(kernel)]}.get(command, [])
    import_module(f"tritonir.cli.{command}").main([str(kernel), *flags])
    assert capsys.readouterr().err.count("k.ttir:2:8: warning: unknown op 'tt.laod'") == 1


def test_a_lit_test_can_expect_the_warning(tmp_path):
    kernel = tmp_path / "k.ttir"
    for comment, status in (("// expected-warning @+2 {{did you mean}}\n", 0), ("", 1)):
        kernel.write_text(comment + KERNEL.format("tt.laod"))
        assert opt.main([str(kernel), "--verify-diagnostics"]) == status
