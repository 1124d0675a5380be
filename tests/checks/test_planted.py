"""The planted bugs that each take a way of their own to find. The benchmark runs them all."""

import pytest

import tritonir
from tools.check.symbolic import disagreements
from tools.planted import CASES, report_on
from tools.planted.cases import is_marked
from tritonir.checks.jit import job_of


@pytest.mark.parametrize(
    "name",
    [
        *("odd_constant_stride", "partner_by_xor", "offsets_from_a_prefix_sum"),
        *("running_total_of_groups", "appended_past_the_capacity", "argmax_of_padding"),
        *("transpose_in_place", "lock_of_another_row", "count_read_before_the_lock"),
        *("same_value_read_back", "wrapped_rows_are_not_contiguous", "row_unpacked_from_a_key"),
        *("offset_carried_for_a_million_trips", "last_tile_moved_back_to_fit"),
        "rolling_hash_of_tokens",
    ],
)
def test_the_fault_is_an_error_and_its_twin_is_clean(name):
    errors = report_on(CASES[name], "cuda:90", is_faulty=True).errors
    assert {error.rule for error in errors} == {CASES[name].rule} and any(map(is_marked, errors))
    assert report_on(CASES[name], "cuda:90", is_faulty=False).findings == []


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("step_of_a_carried_pointer", "2^31 elements"),
        ("offset_carried_for_a_million_trips", "2^31 elements"),
        ("early_return_on_a_product", "2^31 elements"),
        ("unsigned_page", "2^32 elements"),
    ],
)
def test_an_overflow_with_no_launch(name, size):
    case = CASES[name]
    faulty, mended = (
        tritonir.check(tritonir.to_ttgir(case.kernel, "cuda:90", *case.args, BUG=bug)).findings
        for bug in (True, False)
    )
    assert [size in each.diagnostic.message for each in faulty if is_marked(each)] == [True]
    assert not any(map(is_marked, mended))


def test_a_sum_is_mended_at_its_product_and_a_loop_s_value_before_the_loop():
    (total,) = report_on(CASES["only_the_sum_wraps"], "cuda:90", is_faulty=True).errors
    assert "+" in total.diagnostic.message and ".to(tl.int64) * 4095`" in total.fix
    (carried,) = report_on(CASES["running_total_of_groups"], "cuda:90", is_faulty=True).errors
    assert carried.fix == "widen it before the loop: `start = tl.cast(start, tl.int64)`"


def test_running_every_program_decides_and_running_some_does_not():
    case = CASES["offsets_from_a_prefix_sum"]
    assert not report_on(case, "cuda:90", is_faulty=False).undecided
    case = CASES["appended_past_the_capacity"]
    assert report_on(case, "cuda:90", is_faulty=False).undecided["out-of-bounds"] == 1


def test_a_flattened_loop_has_closed_forms_that_agree_with_the_interpreter():
    _, kernel, grid, (x, out, _, *sizes), constants = CASES["persistent_tiles"]
    job = job_of(kernel, grid, "cuda:90", (x, out, 1600, *sizes), {**constants, "BUG": False})
    assert not tritonir.check(job.module(), launch=job.launch).undecided
    compared, wrong = disagreements(job.module(), job.launch)
    assert compared >= 4 and wrong == []
