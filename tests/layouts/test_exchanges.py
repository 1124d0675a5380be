"""The cycles of conversions, reductions and TMA copies, against Triton's PTX and an H200."""

import csv
from pathlib import Path

import pytest

import tritonir
from tools.check.exchanges import differences, predicted
from tools.support.staging_kernels import (
    conversion_kernel,
    random_conversions,
    random_reductions,
    reduction_kernel,
)
from tritonir.analysis.performance.tile_copies import tile_copies
from tritonir.layouts import Blocked

ROWS, COLUMNS = Blocked((1, 4), (4, 8), (4, 1), (1, 0)), Blocked((4, 1), (8, 4), (1, 4), (0, 1))


def test_cycles_equal_those_of_tritons_ptx():
    pytest.importorskip("triton")
    kernels = [*random_conversions("cuda:90", 6), *random_reductions("cuda:90", 6)]
    assert list(map(differences, kernels)) == [{}] * 12


@pytest.fixture
def recorded():
    """By tools/check/exchanges_gpu.py, on Triton 3.6."""
    with open(Path(__file__).with_name("h200_exchanges.csv")) as file:
        return {name: list(map(int, counts)) for name, *counts in list(csv.reader(file))[1:]}


def test_cycles_equal_an_h200s_recorded_counters(recorded):
    kernels = [*random_conversions("cuda:90", 90), *random_reductions("cuda:90", 60)]
    different = []
    for text, (name, counts) in zip(kernels, recorded.items(), strict=False):
        cycles = predicted(text, (3, 6))
        different += [name] * ([cycles["stores"], cycles["loads"]] != counts)
    # These two counted more stores than their PTX accounts for.
    assert different == ["reduce_4", "reduce_39"]


def test_tma_requests_equal_an_h200s_recorded_counters(recorded):
    pytest.importorskip("triton.experimental.gluon")
    from tools.support.tma_kernels import tma_kernel

    for index in (0, 5, 7, 10):
        copies = tile_copies(tritonir.parse(tma_kernel(index)))
        assert [copy.cycles for copy in copies] == recorded[f"tma_{index}"]


def in_a_loop(text):
    start = "%c0 = arith.constant 0 : i32\n%c1 = arith.constant 1 : i32\n"
    start += "%c9 = arith.constant 99 : i32\nscf.for %i = %c0 to %c9 step %c1 : i32 {\n%tile ="
    return text.replace("%tile =", start).replace("tt.return", "}\ntt.return")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (conversion_kernel(ROWS, COLUMNS, (32, 32), 32, "cuda:90"), "layout-conversion"),
        (conversion_kernel(ROWS, ROWS, (32, 32), 32, "cuda:90"), None),
        (reduction_kernel(ROWS, 0, (32, 32), 32, "cuda:90"), "cross-warp-reduction"),
        (reduction_kernel(ROWS, 1, (32, 32), 32, "cuda:90"), None),
    ],
    ids=["transposing", "free", "across warps", "within warps"],
)
def test_the_check_counts_an_exchange_on_each_trip(text, rule):
    rules = "layout-conversion,cross-warp-reduction"
    assert tritonir.check(tritonir.parse(text), select=rules).findings == []
    found = tritonir.check(tritonir.parse(in_a_loop(text)), select=rules).findings
    assert [each.rule for each in found] == [rule] * bool(rule)
    for each in found:
        assert each.cost == 99 * (each.witness["cycles"] + 40 * each.witness["barriers"])


@pytest.mark.parametrize(("swizzle", "cycles", "findings"), [(128, 32, 0), (32, 128, 1)])
def test_tma_takes_a_cycle_for_each_row_of_its_box(testdata, swizzle, cycles, findings):
    text = (testdata / "gluon" / "halves.ttgir").read_text()
    module = tritonir.parse(text.replace("ByteWidth = 128", f"ByteWidth = {swizzle}"))
    assert [(copy.size, copy.cycles) for copy in tile_copies(module)] == [(4096, cycles)]
    assert len(tritonir.check(module, select="uncoalesced").findings) == findings
