"""Guards and the advice in remarks, on kernels that pass all their strides as arguments."""

import importlib.util
import json
import re
import textwrap

import pytest
from buffer_ops.snippets import assert_same_memory, converted, reasons

import tritonir
from tritonir.interpreter import Launch, RunOptions, interpret
from tritonir.launches.conditions import launch_condition

STRIDED = ["rms_norm", "swiglu", "transpose", "strided_matmul", "rotary", "column_sums"]


@pytest.mark.parametrize("guard", ["launch", "kernel"])
@pytest.mark.parametrize("name", STRIDED)
def test_a_guard_converts_everything_and_admits_the_launch(name, guard, testdata):
    before = tritonir.load(testdata / f"{name}.ttgir")
    launch = Launch.load(testdata / f"{name}.launch.json")
    after, remarks = converted(before, guard=guard)
    assert {remark.status for remark in remarks} == {"converted"}
    assert_same_memory(before, after, launch)
    assert _runs_buffer_ops(after, launch)
    assert str(converted(after, guard=guard)[0]) == str(after)


def _runs_buffer_ops(module, launch, options=None):
    ran = set()
    interpret(module, launch, options, observe=lambda value, _: ran.add(value.op and value.op.name))
    condition = launch_condition(module.kernel)
    admitted = not condition or not condition.failures(launch.arguments, launch.grid)
    return admitted and "amdg.buffer_load" in ran


def _swiglu(testdata, rows, stride):
    module = tritonir.load(testdata / "swiglu.ttgir")
    recorded = json.loads((testdata / "swiglu.launch.json").read_text())
    for index, entry in enumerate(recorded["args"]):
        name = module.kernel.argument_name(index)
        if "buffer" in entry:
            entry["buffer"]["elements"] = rows * stride
        elif name == "M" or name.endswith("m"):
            entry["int"] = rows if name == "M" else stride
    (block_rows, *_) = module.walk("tt.store")[0].operands[0].type.shape
    recorded["grid"][0] = rows // block_rows
    last = RunOptions(programs=[(recorded["grid"][0] - 1, 0, 0)])
    return module, Launch.from_json(recorded), last


@pytest.mark.parametrize("guard", ["launch", "kernel"])
def test_sixteen_gib_of_rows_take_the_fast_path(guard, testdata):
    before, launch, last = _swiglu(testdata, rows=2**20, stride=2**13)
    after, _ = converted(before, guard=guard)
    assert _runs_buffer_ops(after, launch, last)
    assert_same_memory(before, after, launch, last)


def test_a_tile_that_spans_too_much_takes_the_original_body(testdata):
    before, launch, last = _swiglu(testdata, rows=128, stride=2**28)
    after, _ = converted(before, guard="kernel")
    assert not _runs_buffer_ops(after, launch, last)
    assert_same_memory(before, after, launch, last)
    assert not _runs_buffer_ops(converted(before, guard="launch")[0], launch, last)


def test_the_output_of_a_launch_guard_says_so_at_its_top(testdata):
    after, _ = converted(tritonir.load(testdata / "transpose.ttgir"), guard="launch")
    assert re.match(r"// .*only for launches with .*stride_xm", str(after))


def suggestions(fix):
    """The `--assume` flag, and the facts of the `tl.assume` lines."""
    return re.search(r"--assume '([^']*)'", fix)[1], re.findall(r"tl\.assume\((.*?)\)[;`]", fix)


@pytest.mark.parametrize("name", ["swiglu", "transpose", "strided_matmul", "rotary", "column_sums"])
def test_each_suggested_fact_converts_its_access(name, testdata):
    module = tritonir.load(testdata / f"{name}.ttgir")
    left = [(i, r) for i, r in enumerate(converted(module)[1]) if r.status == "left"]
    assert left
    for index, remark in left:
        assert remark.position.file.endswith("strided.py")
        assert remark.blame in remark.diagnostic.message
        flag, facts = suggestions(remark.fix)
        assert converted(module, flag)[1][index].status == "converted"
        assert converted(module, *facts)[1][index].status == "converted"


SOURCE = """
import triton
import triton.language as tl

@triton.jit
def copy(x_ptr, y_ptr, row_stride):
    PASTED
    rows = tl.program_id(0) * 16 + tl.arange(0, 16)
    offsets = rows[:, None] * row_stride + tl.arange(0, 64)[None, :]
    tl.store(y_ptr + offsets, tl.load(x_ptr + offsets))
"""


@pytest.mark.parametrize("elements", [2**20, 2**32])
def test_a_suggested_assume_pasted_into_the_kernel_converts_it(elements, tmp_path):
    def module_with(line, name):
        path = tmp_path / f"{name}.py"
        path.write_text(textwrap.dedent(SOURCE).replace("PASTED", line))
        spec = importlib.util.spec_from_file_location(name, path)
        spec.loader.exec_module(source := importlib.util.module_from_spec(spec))
        tensor = tritonir.Example("f32", elements)
        return tritonir.to_ttgir(source.copy, "gfx942", tensor, tensor, 4096)

    load, _ = converted(module_with("pass", "plain"))[1]
    assert (load.blame, load.position.line) == ("row_stride", 10)
    pasted = module_with(re.search(r"`(tl\.assume.*?)`", load.fix)[1], "pasted")
    assert set(reasons(pasted)) <= {"trusted-range", "rebased", "proved"}
