"""Each fix that a remark gives is applied as it is worded, and must do what it promises."""

import ast
import re
import runpy
from itertools import count

import numpy as np
import pytest
import triton  # noqa: F401

import tritonir
from tritonir.cli.opt import main

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")

KERNEL = """import triton
import triton.language as tl
@triton.jit
def kernel(x, table, wide_table, out, pitch):
    pid, lanes = tl.program_id(0), tl.arange(0, 64)
    keep = lanes >= 0
    BODY
    tl.store(out + lanes, tl.load(x + at, keep, 0))
"""
GUARDED = "buffer-ops{guard=launch}"
ROW, PITCH, PERIOD = 4099, 1 << 20, 101


@pytest.fixture
def compiled(tmp_path):
    """The module of a source after some passes, and the remarks on it that give a fix."""
    numbers = count()

    def compile_(source, passes=GUARDED, pitch=PITCH):
        path = tmp_path / f"kernel{next(numbers)}.py"
        path.write_text(source)
        buffers = [("i8", 1 << 34), ("i32", 64), ("i64", 64), ("i8", 64)]
        examples = [tritonir.Example(*buffer) for buffer in buffers]
        module = tritonir.to_ttgir(runpy.run_path(str(path))["kernel"], "gfx942", *examples, pitch)
        remarks = tritonir.run_passes(module, passes).remarks
        return module, [str(remark) for remark in remarks if "fix:" in str(remark)]

    return compile_


def source_of(*lines):
    return KERNEL.replace("BODY", "\n    ".join(lines))


def loaded_by(module):
    """Row 4099 starts past 2^32, so that a 32-bit product wraps to row 3 and stays in bounds."""
    buffers = [
        {"dtype": "i8", "elements": 1 << 34, "values": list(range(PERIOD))},
        {"dtype": "i32", "values": [ROW] + [0] * 63},
        {"dtype": "i64", "values": [ROW] + [0] * 63},
        {"dtype": "i8", "elements": 64},
    ]
    arguments = [*({"buffer": buffer} for buffer in buffers), {"int": PITCH}]
    launch = tritonir.Launch.from_json({"grid": [1], "args": arguments})
    return tritonir.run(module, launch).memory[3]


def edited(source, fix):
    """Widens the innermost call at the position that the fix names, or removes a conversion."""
    line, column = map(int, re.search(r"on line (\d+) \(column (\d+)\)", fix).groups())
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    calls = [c for c in calls if c.lineno == line and c.col_offset < column <= c.end_col_offset]
    if "remove the conversion" in fix:
        old = next(call for call in calls if call.func.attr == "to")
        new = ast.unparse(old.func.value)
    else:
        assert ".to(tl.int64)" in fix
        old = min(calls, key=lambda call: call.end_col_offset - call.col_offset)
        new = f"{ast.unparse(old)}.to(tl.int64)"
    return source.replace(ast.unparse(old), new)


ORIGINS = {
    "load": "tl.load(table + pid)",
    "narrowed": "tl.load(wide_table + pid).to(tl.int32)",
    "atomic": "tl.atomic_add(table, 1)",
    "sum": "tl.sum(tl.load(table + lanes))",
}
USES = {
    "offset": ["row = ORIGIN", "at = row * pitch + lanes"],
    "base": ["row = ORIGIN", "x += row * pitch", "at = lanes"],
    "shift": ["x += ORIGIN << 20", "at = lanes"],
    "widened too late": ["row = ORIGIN", "at = (row * pitch).to(tl.int64) + lanes"],
    "second on its line": ["at = tl.load(table + 1).to(tl.int64) + ORIGIN * pitch + lanes"],
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("origin", ORIGINS)
def test_the_advised_edit_ends_an_overflow_and_the_access_converts(origin, use, compiled):
    source = source_of(*USES[use]).replace("ORIGIN", ORIGINS[origin])
    expected = (ROW * PITCH + np.arange(64)) % PERIOD
    module, (fix,) = compiled(source)
    assert not np.array_equal(loaded_by(module), expected)
    module, fixes = compiled(edited(source, fix))
    assert np.array_equal(loaded_by(module), expected)
    assert not fixes and not [op for op in module.walk("tt.load") if op.result.type.shape]


def test_a_gather_is_told_of_the_overflow_as_well_as_of_the_bound(compiled):
    source = source_of("row = tl.load(table + lanes)", "at = row * pitch")
    _, (fix,) = compiled(source)
    assert loaded_by(compiled(edited(source, fix))[0])[0] == ROW * PITCH % PERIOD
    assert "bound `row` on both sides in the mask" in fix
    module, fixes = compiled(source.replace("at =", "keep = (row >= 0) & (row < 99)\n    at ="))
    assert not fixes and not module.walk("tt.load")


def test_a_scalar_that_is_bounded_as_advised_converts(compiled):
    source = source_of("row = tl.load(table + pid)", "at = row * lanes")
    assert "bound `row` on both sides with tl.assume" in compiled(source)[1][0]
    bounds = "tl.assume(row >= 0); tl.assume(row < 9999)\n    at ="
    module, fixes = compiled(source.replace("at =", bounds))
    assert not fixes and module.walk("amdg.buffer_load")


@pytest.mark.parametrize(
    ("pitch", "offsets"),
    [(PITCH, "lanes * pitch"), ((48, (7, 80)), "lanes * pitch[0] + lanes % 4 * pitch[1][1]")],
    ids=["integer", "tuples"],
)
def test_both_advised_facts_convert_the_access(pitch, offsets, compiled, tmp_path, capsys):
    source = source_of(f"at = {offsets}")
    unconverted, (fix,) = compiled(source, "buffer-ops", pitch)
    # An older Triton does not record which element of a tuple an argument is.
    if pitch == PITCH or unconverted.version >= (3, 8):
        lines = re.search(r"add `([^`]*)` to the kernel", fix)[1]
        module, _ = compiled(source.replace("at =", f"{lines}\n    at ="), "buffer-ops", pitch)
        assert not module.walk("tt.load")
    fact = re.search(r"--assume '([^']*)'", fix)[1]
    (tmp_path / "k.ttgir").write_text(str(unconverted))
    assert main([str(tmp_path / "k.ttgir"), "--assume", fact, "--buffer-ops"]) == 0
    assert "tt.load" in str(unconverted) and "tt.load" not in capsys.readouterr().out
