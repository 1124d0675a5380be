"""What the report says is slow, where, and what to type."""

import re

import pytest

import tritonir
from tritonir import view

CALLS = """
#b = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
#call = loc(callsite("k.py":2:1 at "k.py":3:1))
module attributes {"ttg.num-warps" = 1 : i32, ttg.target = "hip:gfx942",
    "ttg.threads-per-warp" = 64 : i32} {
  tt.func public @k(%p: !tt.ptr<f32>) {
    %x = tt.load %p : !tt.ptr<f32> loc(callsite("/lib/triton/language/standard.py":9:1 at #call))
    %at = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32, #b>
    %y = amdg.buffer_load %p[%at] : tensor<64xf32, #b>
    tt.return
  }
}"""


def unswizzled(path):
    return re.sub(r"maxPhase = \d+", "maxPhase = 1", path.read_text())


def cycles(report):
    return {record["line"]: record.get("cycles") for record in report["shared_accesses"]}


def test_pasting_the_remedies_gives_the_cycles_that_they_promise(testdata):
    text = unswizzled(testdata / "matmul.ttgir")
    before = view.report(tritonir.parse(text))
    for remedy in before["remedies"]:
        line = remedy["texts"]["IR"]
        text = re.sub(f"(?m)^{line.split()[0]} = .*$", line, text)
    after = view.report(tritonir.parse(text))
    promised = [change for remedy in before["remedies"] for change in remedy["cycles"]]
    assert len(before["remedies"]) == 2 and after["remedies"] == []
    assert "bank-conflict" not in {finding["rule"] for finding in after["findings"]}
    assert cycles(before) == {change["line"]: change["before"] for change in promised}
    assert cycles(after) == {change["line"]: change["after"] for change in promised}


def test_an_alias_that_another_buffer_needs_is_not_redefined(testdata):
    other = "%other = ttg.local_alloc : () -> !ttg.memdesc<8x8xf16, #shared, #smem, mutable>\n"
    text = unswizzled(testdata / "matmul.ttgir").replace("tt.return", other + "tt.return")
    first = view.report(tritonir.parse(text, filename="my kernel.ttgir"))["remedies"][0]["texts"]
    assert "IR" not in first and first["Shell"].endswith("--optimize-swizzle 'my kernel.ttgir'")


def test_the_ranking_is_that_of_the_check(testdata):
    module = tritonir.parse(unswizzled(testdata / "attention.ttgir"))
    theirs = [entry.as_record() for entry in tritonir.check(module, select="performance").entries]
    report = view.report(module)
    assert report["findings"] == theirs and len(theirs) > 1
    rows = re.findall(r'data-op="(\d+)"', view.to_html(module))
    costliest = max(report["shared_accesses"], key=lambda record: record["lost_cycles"])
    assert rows[0] == str(costliest["line"]) and (costliest["loops"], costliest["runs"]) == (1, 16)


def test_another_target_is_ranked_for_and_the_module_is_left_alone(testdata):
    text = unswizzled(testdata / "matmul.ttgir")
    module = tritonir.parse(text)
    for target in (None, "gfx950"):
        report = view.report(module, target)
        worst = report["findings"][0]
        assert worst["witness"]["cycles"] == cycles(report)[worst["line"]]
    assert str(module) == text


def test_an_inlined_op_shows_the_users_line_and_its_calls(tmp_path):
    (tmp_path / "k.py").write_text("\nreturn tl.sum(x)\ny = helper(x)\n")
    report = view.report(tritonir.parse(CALLS, filename=str(tmp_path / "k.ttgir")))
    load = report["global_accesses"][0]
    assert (load["source"]["line"], load["source_text"]) == (2, "return tl.sum(x)")
    assert [(call["line"], call["text"]) for call in load["calls"]] == [(3, "y = helper(x)")]


def test_every_access_has_a_verdict():
    accesses = view.report(tritonir.parse(CALLS))["global_accesses"]
    assert [record["buffer_op"]["status"] for record in accesses] == ["scalar", "already"]


def test_a_buffer_lists_the_loads_that_fill_it_with_their_python_and_verdicts(testdata):
    page = view.to_html(tritonir.load(testdata / "matmul.ttgir"))
    buffer = page.split('data-view="buffer-0"')[1].split("data-view=")[0]
    assert buffer.count(">converted<") == 2 and "a = tl.load(a_tile" in buffer


def test_tensors_with_no_layout_are_passed_over():
    convert = "%z = ttg.convert_layout %y : tensor<64xf32, #b> -> tensor<64xf32>\ntt.return"
    page = view.to_html(tritonir.parse(CALLS.replace("tt.return", convert)))
    assert "Not counted" in page and "view=conversion-0" not in page


@pytest.mark.parametrize(
    "text",
    ["module {}", "module { tt.func public @k() { tt.return } }", re.sub(r".*load.*", "", CALLS)],
)
def test_a_kernel_with_no_access_says_so(text):
    assert "no memory access" in view.to_html(tritonir.parse(text))
