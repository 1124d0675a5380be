"""Each rule finds its kind of fault at the right line, and is silent once that is mended."""

import csv
import linecache

import pytest
import triton
import triton.language as tl
from checks.faulty_kernels import BIG, CASES, f16, f32, i32

import tritonir
from tritonir import CheckError, Example, check_kernel


@pytest.mark.parametrize("target", ["cuda:90", "gfx942"])
@pytest.mark.parametrize("name", CASES)
def test_a_fault_is_an_error_and_its_mended_twin_is_clean(name, target):
    rule, kernel, grid, args, constants = CASES[name]
    with pytest.raises(CheckError) as raised:
        check_kernel(kernel, grid, *args, target=target, BUG=True, **constants)
    errors = raised.value.report.errors
    assert {error.rule for error in errors} == {rule}
    lines = [linecache.getline(error.position.file, error.position.line) for error in errors]
    assert any("# here" in line for line in lines), raised.value
    assert check_kernel(kernel, grid, *args, target=target, BUG=False, **constants).findings == []


def test_the_witness_is_the_first_program_that_goes_wrong():
    _, kernel, grid, args, _ = CASES["row_times_stride"]
    with pytest.raises(AssertionError, match=r"`row.to\(tl.int64\) \* stride`") as raised:
        check_kernel(kernel, grid, *args, BUG=True)
    (error,) = raised.value.report.errors
    witness = error.witness
    assert witness["program"] == [2**19, 0, 0] and witness["operands"] == [2**19, 4096]
    assert witness["intended"] - witness["element"] == 2**32


def test_with_no_launch_an_overflow_is_a_warning_with_a_size():
    _, kernel, _, args, _ = CASES["row_times_stride"]
    faulty, mended = (
        tritonir.check(tritonir.to_ttgir(kernel, "cuda:90", *args, BUG=bug), select="correctness")
        for bug in (True, False)
    )
    (warning,) = faulty.findings
    assert warning.severity == "warning"
    assert "wrong once `x` has 2^31 elements, 4 GiB of f16" in warning.diagnostic.message
    assert mended.findings == [] and mended.undecided["out-of-bounds"] == 1


def test_contents_that_are_not_given_make_a_warning_and_are_not_counted_as_clean():
    _, kernel, grid, (table, _, out, rows), _ = CASES["token_past_the_table"]
    report = check_kernel(kernel, grid, table, Example("i32", 3), out, rows, BUG=True)
    (warning,) = report.findings
    assert (warning.severity, warning.witness) == ("warning", {"needs": ["tokens"]})
    assert report.undecided["out-of-bounds"] == 1


def test_a_lock_is_no_error_but_is_not_counted_as_proved():
    _, kernel, grid, args, _ = CASES["lock_released_early"]
    assert check_kernel(kernel, grid, *args, BUG=False).undecided == {"race": 1}


def test_equal_values_are_proved_equal():
    _, kernel, grid, args, _ = CASES["statistic_from_every_column_block"]
    report = check_kernel(kernel, grid, *args, BUG=False)
    assert report.decided["race"] == 1 and not report.undecided


def test_wraps_that_cancel_or_are_masked_off_are_harmless():
    @triton.jit
    def kernel(x, big, rows):
        row = tl.program_id(0)
        tl.store(x + (row * big - row * (big - 1)), 0.0)
        tl.store(x + row * big + 4096, 0.0, mask=row < rows)

    report = check_kernel(kernel, 4096, f16(BIG), 2**30, 2)
    assert report.findings == [] and report.decided["overflow"] == 2 and not report.undecided


def test_neighbouring_bytes_do_not_race():
    @triton.jit
    def kernel(flags):
        tl.store(flags + tl.program_id(0), tl.program_id(0).to(tl.int8))

    report = check_kernel(kernel, lambda _: (10**6,), Example("i8", 10**6))
    assert report.findings == [] and report.decided["race"] == 1


@pytest.mark.parametrize(
    ("target", "spread", "found"), [("gfx942", 0, 1), ("gfx942", 1, 0), ("cuda:90", 0, 0)]
)
def test_the_signed_minimum_of_lanes_with_one_address(target, spread, found):
    @triton.jit
    def kernel(values, lowest, SPREAD: tl.constexpr):
        i = tl.arange(0, 64)
        tl.atomic_min(lowest + i * SPREAD, tl.load(values + i))

    report = check_kernel(kernel, 1, i32(*range(-32, 32)), i32(*[0] * 64), spread, target=target)
    assert [finding.rule for finding in report.findings] == ["miscompile"] * found


BUFFER_STORE = """
#b = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>
module attributes {"ttg.num-warps" = 1 : i32, ttg.target = "hip:gfx942", "ttg.threads-per-warp" = 64 : i32} {
  tt.func public @k(%x: !tt.ptr<f32>, %start: i64) {
    %one = arith.constant dense<1.0> : tensor<64xf32, #b>
    %wide = tt.splat %start : i64 -> tensor<64xi64, #b>
    %at = arith.trunci %wide : tensor<64xi64, #b> to tensor<64xi32, #b>
    amdg.buffer_store %one, %x[%at] : !tt.ptr<f32> -> tensor<64xf32, #b>
    tt.return
  }
}"""  # noqa: E501


@pytest.mark.parametrize(
    ("start", "rule", "effect"),
    [
        (2**29 - 2, None, ""),
        (2**29 - 1, "unsound-buffer-op", "writes nothing"),
        (-1, "unsound-buffer-op", "writes nothing"),
        (2**32 + 5, "unsound-buffer-op", "reaches element 13"),
        (-9, "out-of-bounds", "element -1 "),
        (2**34, "out-of-bounds", "which has"),
    ],
)
def test_a_buffer_op_must_reach_what_the_source_meant(start, rule, effect):
    view = {"buffer": {"dtype": "f32", "elements": 2**33, "start": 8}}
    launch = tritonir.Launch.from_json({"grid": 1, "args": {"x": view, "start": start}})
    errors = tritonir.check(tritonir.parse(BUFFER_STORE), launch=launch).errors
    assert [error.rule for error in errors] == [rule] * bool(rule)
    assert all(effect in error.diagnostic.message for error in errors)


@triton.jit
def copy_rows(x, y, width, step, DIVIDE: tl.constexpr):
    c = tl.arange(0, 1024)
    at = tl.program_id(0) * width + c
    tl.store(
        y + at,
        tl.load(x + (at.to(tl.int64) // step if DIVIDE else at * step), c < width),
        c < width,
    )


@pytest.mark.parametrize(
    ("width", "step", "divide", "expected"),
    [
        (1008, 1, False, {}),
        (1000, 1, False, {"narrow-access": "tritonir.accelerate()"}),
        (999, 1, False, {"narrow-access": None}),
        (1008, 64, False, {"uncoalesced": None}),
        (1008, 3, True, {"wide-division": "tritonir.accelerate()", "uncoalesced": None}),
    ],
)
def test_what_slows_an_access_and_what_would_remove_that(width, step, divide, expected):
    report = check_kernel(
        copy_rows, 8, f32(2**20), f32(2**20), width, step, divide, select="performance"
    )
    assert {each.rule: each.witness["removed_by"] for each in report.findings} == expected


def test_accelerate_is_not_said_to_know_what_a_tensor_holds():
    @triton.jit
    def kernel(x, slots, size):
        tl.store(x + tl.load(slots).to(tl.int64) // size, 0.0)

    (note,) = check_kernel(kernel, 1, f32(8), i32(21), 3, select="performance").findings
    assert note.witness == {"fits": True, "removed_by": None}


def test_the_known_bugs_and_their_twins(shared):
    with open(shared / "bugs" / "INDEX.tsv") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    assert rows
    for row in rows:
        folder = shared / "bugs" / row["name"]
        bug, twin = (
            tritonir.check(folder / name, launch=folder / "launch.json", select="correctness")
            for name in ("bug.ttgir", "ok.ttgir")
        )
        assert {error.rule for error in bug.errors} == {row["kind"]}
        assert all(str(error.position.line) in row["lines"].split(",") for error in bug.errors)
        assert twin.findings == [] and not twin.undecided


def test_a_race_names_the_lane_and_both_values():
    @triton.jit
    def kernel(out):
        i = tl.arange(0, 4)
        tl.store(out + tl.program_id(0) * 3 + i, tl.program_id(0) * 10 + i)

    with pytest.raises(CheckError) as raised:
        check_kernel(kernel, 2, Example("i32", 7))
    witness = raised.value.report.errors[0].witness
    assert (witness["element"], witness["program"], witness["lane"]) == (3, [0, 0, 0], [3])
    assert (witness["other_program"], witness["values"]) == ([1, 0, 0], ["3", "10"])


def test_what_buffer_ops_would_remove_is_gone_after_them():
    _, kernel, _, args, _ = CASES["sum_of_a_ragged_row"]
    module = tritonir.to_ttgir(kernel, "gfx942", *args, BUG=False)
    (note,) = tritonir.check(module, select="missed-buffer-op").findings
    assert note.witness["removed_by"] == "buffer-ops" and note.op == "tt.load"
    tritonir.run_passes(module, "buffer-ops{guard=launch}")
    assert tritonir.check(module, select="missed-buffer-op").findings == []
