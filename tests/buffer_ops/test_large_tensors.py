"""Paged caches, loaded rows and rows that wrap, in tensors of 16 GiB, against NumPy."""

import numpy as np
import pytest
import triton.language as tl
from buffer_ops.snippets import assert_same_memory, converted, kernel, launch, store_at

import tritonir
from testdata.paged import paged_sum, row_sums
from tritonir import Example, launch_condition
from tritonir.interpreter import Launch, RunOptions, interpret
from tritonir.runtime.emulate import run_compiled

ELEMENTS, HEAD = 2**33, 128
# Its length is prime, so that every page and row holds other numbers.
PATTERN = np.random.default_rng(0).integers(-8, 9, 1009)
SMALL, LARGE = Example("i32", 64), Example("f16", ELEMENTS)


def buffer(dtype, values, elements=None, start=0):
    values = [int(value) for value in values]
    size = elements or len(values)
    return {"buffer": {"dtype": dtype, "elements": size, "values": values, "start": start}}


def launch_of(programs, *arguments):
    given = [each if isinstance(each, dict) else {"int": each} for each in arguments]
    return Launch.from_json({"grid": [programs], "args": given})


def output(module, launch):
    condition = launch_condition(module.kernel)
    assert not (condition and condition.failures(launch.arguments, launch.grid))
    result = interpret(module, launch)
    assert [str(report) for report in result.reports if report.is_error] == []
    return result.memory[0].tolist()


def paged(page, tile=32, **constants):
    arguments = (Example("f32", 64), LARGE, SMALL, SMALL, SMALL, 16, page * HEAD, HEAD)
    return tritonir.to_ttgir(paged_sum, "gfx942", *arguments, page, tile, HEAD, **constants)


def check_paged(module, page, starts=(0, 0), first_tokens=(0, 0)):
    lengths = (75, 33)
    table = np.random.default_rng(1).integers(0, ELEMENTS // (page * HEAD), 32)
    launch = launch_of(
        2,
        buffer("f32", [0], 2 * HEAD),
        buffer("f16", PATTERN, ELEMENTS),
        *(buffer("i32", each) for each in (table, starts, lengths)),
        *(16, page * HEAD, HEAD),
    )
    expected = []
    for sequence, (first, length) in enumerate(zip(first_tokens, lengths, strict=True)):
        tokens = np.arange(first, length)
        pages, within = np.trunc(tokens / page).astype(int), np.fmod(tokens, page)
        rows = (table[sequence * 16 + pages] * page + within) * HEAD
        expected += PATTERN[(rows[:, None] + np.arange(HEAD)) % len(PATTERN)].sum(0).tolist()
    assert output(module, launch) == expected
    return launch


@pytest.mark.parametrize("masks_table", [False, True])
def test_a_tile_in_one_page_loads_one_entry_and_converts(masks_table):
    after, remarks = converted(paged(64, MASK_TABLE=masks_table), guard="launch")
    assert [remark.reason for remark in remarks] == ["scalar", "guarded", "guarded"]
    assert "x!tt.ptr" not in str(after) and not after.walk("scf.if")
    check_paged(after, 64)


def test_scalar_loads_works_on_ttir_too():
    module = paged(64, MASK_TABLE=True)
    remarks = tritonir.run_passes(module, "lift-to-ttir,scalar-loads").remarks
    assert [r.reason for r in remarks if r.pass_name == "scalar-loads"] == ["scalar"]
    check_paged(module, 64)


def test_two_pages_get_a_load_each_and_no_more_instructions():
    before = paged(16)
    after, remarks = converted(before, guard="launch")
    assert [remark.status for remark in remarks] == ["converted"] * 3
    assert "one load for each of 2 pages" in remarks[1].diagnostic.message
    launch = check_paged(after, 16).bind(after.kernel)
    counts = run_compiled(tritonir.compile_module(after), launch, RunOptions()).counts
    tiles, waves, rows_of_a_thread = 3 + 2, 4, 2
    assert counts.by_width["buffer load", 128] == tiles * waves * rows_of_a_thread


def test_a_loaded_first_tile_is_tested_once_and_a_negative_one_stays_right():
    after, remarks = converted(paged(64, START="tile"), guard="launch")
    assert [remark.status for remark in remarks] == ["converted"] * 3
    assert len(after.walk("scf.for")) == 2
    check_paged(after, 64, starts=(1, -2), first_tokens=(32, -64))
    assert str(converted(after, guard="launch")[0]).count("scf.for") == 2


@pytest.mark.parametrize(
    ("options", "why", "fix"),
    [
        ({"page": 8}, "spans several pages", "pages of a multiple of 32 tokens"),
        ({"page": 64, "START": "token"}, "may straddle two pages", "round the loop's start down"),
        ({"page": 48}, "spans several pages", "with a guard"),
        ({"page": 8, "INDEX": tl.int32}, "the kernel itself overflows", ".to(tl.int64)"),
    ],
)
def test_the_remark_names_the_shape_that_is_left(options, why, fix):
    guard = "none" if "with a guard" in fix else "launch"
    (left,) = [r for r in converted(paged(**options), guard=guard)[1] if r.reason == "offset-range"]
    assert why in left.diagnostic.message and fix in left.fix


def rows_kernel(rows):
    arguments = (Example("f32", 64), LARGE, SMALL, 1000, 128, 4096)
    return tritonir.to_ttgir(row_sums, "gfx942", *arguments, rows, 16)


def check_rows(module, ids, rows, count, stride):
    tensors = buffer("f32", [0], len(rows)), buffer("f16", PATTERN, ELEMENTS), buffer("i32", ids)
    launch = launch_of(len(rows) // 16, *tensors, count, 128, stride)
    sums = PATTERN[(rows[:, None] * stride + np.arange(128)) % len(PATTERN)].sum(1)
    assert output(module, launch) == np.where(rows < count, sums, 0).tolist()


def test_rows_that_wrap_do_not_cap_their_tensor():
    after, remarks = converted(rows_kernel("wrap"), guard="launch")
    assert [remark.status for remark in remarks] == ["converted"] * 2
    check_rows(after, [0], np.arange(208) % 200, 200, 2**25)
    capped, _ = converted(rows_kernel("wrap"), guard="launch", versions=False)
    assert launch_condition(capped.kernel).failures([0, 0, 0, 200, 128, 2**25], (13,))


def test_a_loaded_start_converts_behind_a_test():
    after, remarks = converted(rows_kernel("start"), guard="launch")
    assert [remark.status for remark in remarks] == ["converted"] * 2
    starts = np.array([5, 2**28 + 1])
    check_rows(after, starts, (starts[:, None] + np.arange(16)).ravel(), 2**28 + 9, 16)


def test_loaded_rows_convert_where_they_are_close_and_are_a_gather_elsewhere():
    after, remarks = converted(rows_kernel("ids"), guard="launch")
    assert [remark.status for remark in remarks] == ["converted"] * 3
    ids = np.array([*range(2**20, 2**20 + 160, 10), *range(0, 2**21, 2**17)])
    check_rows(after, ids, ids, 2**21 - 2**17, 4096)
    _, remarks = converted(rows_kernel("ids"), guard="launch", versions=False)
    assert "it is a gather" in remarks[1].diagnostic.message


def loop_over(rows):
    """Stores through `rows * stride`, on each trip of a loop."""
    return f"""
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      {rows}
      %strides = tt.splat %stride : i64 -> L
      %offsets = arith.muli %rows, %strides : L
      scf.for %i = %zero to %n step %one : i32 {{{store_at("%offsets", "L")}
      }}"""


def wrapping(name, type_="I", scalar="i32", lanes="%r"):
    return f"""
      {name}_at = tt.splat %start : {scalar} -> {type_}
      {name}_size = tt.splat %size : {scalar} -> {type_}
      {name}_sum = arith.addi {name}_at, {lanes} : {type_}
      {name} = arith.remsi {name}_sum, {name}_size : {type_}"""


SHORT = "tensor<64xi16, #blocked>"
ROWS_WITH_NO_TEST = {
    "made in a branch": f"""
      %few = arith.cmpi slt, %n, %size : i32
      %picked = scf.if %few -> I {{{wrapping("%inner")}
        scf.yield %inner : I
      }} else {{
        scf.yield %r : I
      }}{wrapping("%outer")}
      %both = arith.addi %picked, %outer : I
      %rows = arith.extsi %both : I to L""",
    "carried by an earlier loop": f"""
      %carried = scf.for %j = %zero to %n step %one iter_args(%x = %r) -> (I) : i32 {{
        %ones = tt.splat %one : i32 -> I
        %next = arith.addi %x, %ones : I
        scf.yield %next : I
      }}{wrapping("%wrapped", lanes="%carried")}
      %rows = arith.extsi %wrapped : I to L""",
    "16 bits wide": f"""
      %lanes = arith.trunci %r : I to {SHORT}{wrapping("%wrapped", SHORT, "i16", "%lanes")}
      %rows = arith.extsi %wrapped : {SHORT} to L""",
}


@pytest.mark.parametrize("kind", ROWS_WITH_NO_TEST)
def test_wrapping_rows_that_cannot_be_tested_before_the_loop(kind):
    scalar = "i16" if "16" in kind else "i32"
    parameters = f"%n: i32, %start: {scalar}, %size: {scalar}, %stride: i64"
    before = kernel(loop_over(ROWS_WITH_NO_TEST[kind]), parameters)
    after, _ = converted(before, guard="kernel")
    for start in (0, 70):
        assert_same_memory(before, after, launch(2, start, 100, 3))


@pytest.mark.parametrize(
    ("start", "size"),
    [(0, 64), (37, 100), (36, 100), (0, 63), (0, -100), (-9, 100), (2**31 - 9, 999)],
)
def test_the_copy_of_a_loop_is_taken_only_by_a_tile_that_does_not_wrap(start, size):
    rows = f"""{wrapping("%wrapped")}
      %rows = arith.extsi %wrapped : I to L"""
    before = kernel(loop_over(rows), "%n: i32, %start: i32, %size: i32, %stride: i64")
    after, _ = converted(before, guard="kernel")
    assert len(after.walk("scf.for")) > 2
    assert_same_memory(before, after, launch(1, start, size, 3))
