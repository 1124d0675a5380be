import csv
from collections import Counter
from pathlib import Path

import pytest

import tritonir
from tools.support.staging_kernels import WARPS, random_kernels
from tritonir.analysis.performance.bank_conflicts import shared_accesses
from tritonir.layouts import (
    AmdMfma,
    Blocked,
    DotOperand,
    PaddedShared,
    SwizzledShared,
    shared_access,
)
from tritonir.layouts.banks import bank_rule, lane_groups
from tritonir.targets import parse_target

OPERAND = DotOperand(0, AmdMfma(3, (2, 4), (32, 32), transposed=True), 4)


def load(max_phase, target):
    return shared_access(OPERAND, SwizzledShared(4, 1, max_phase, (1, 0)), (128, 64), 16, target)


@pytest.mark.parametrize(("max_phase", "gfx942", "gfx950"), [(16, 1, 2), (8, 2, 4), (1, 16, 16)])
def test_the_matmuls_operand_load(max_phase, gfx942, gfx950):
    assert (load(max_phase, "gfx942").ways, load(max_phase, "gfx950").ways) == (gfx942, gfx950)
    assert (load(max_phase, "gfx942").instruction, load(16, "gfx942").instructions) == (
        "ds_read_b64",
        16,
    )


def test_the_lanes_that_collide():
    first = load(8, "gfx942").worst_phase.collisions[0]
    assert (first.bank, first.lanes, first.ways) == (0, (0, 8), 2)


@pytest.mark.parametrize(
    ("target", "bits", "store", "first_group", "banks", "assumed"),
    [
        ("cuda:90", 64, False, range(16), 32, False),
        ("gfx942", 32, False, range(32), 32, False),
        ("gfx942", 128, False, [0, 1, 2, 3, 20, 21, 22, 23], 32, False),
        ("gfx942", 128, True, range(8), 32, False),
        ("gfx942", 64, True, range(16), 32, True),
        ("gfx950", 32, False, range(64), 64, False),
        ("gfx950", 128, False, [*range(4), *range(12, 16), *range(20, 28)], 64, False),
        ("gfx950", 64, True, range(16), 32, False),
        ("gfx950", 128, True, range(8), 32, True),
        ("gfx1100", 128, False, [0, 1, 2, 3, 20, 21, 22, 23], 32, False),
        ("gfx1201", 128, False, range(8), 32, False),
        ("gfx90a", 32, False, range(32), 32, True),
    ],
)
def test_lane_groups(target, bits, store, first_group, banks, assumed):
    parsed = parse_target(target)
    rule = bank_rule(parsed, bits, store)
    groups = lane_groups(rule.together, parsed.warp_size)
    assert (groups[0], rule.banks, rule.assumed) == (tuple(first_group), banks, assumed)
    assert sorted(lane for group in groups for lane in group) == list(range(parsed.warp_size))


@pytest.mark.parametrize(("pad", "ways"), [(1, 1), (2, 2), (32, 32)])
def test_padding_spreads_a_column(pad, ways):
    padded = PaddedShared([(32, pad)], (1, 0), (32, 32))
    rows = Blocked((1, 1), (32, 1), (1, 32), (0, 1))
    assert shared_access(rows, padded, (32, 32), 32, "cuda:90").ways == ways


def test_padding_shorter_than_the_vector_is_flagged():
    vectors = Blocked((1, 8), (4, 8), (1, 1), (1, 0))
    accesses = (
        shared_access(vectors, PaddedShared([(64, pad)], (1, 0), (4, 64)), (4, 64), 16, "cuda:90")
        for pad in (2, 8)
    )
    assert [access.misaligned for access in accesses] == [True, False]


def test_cycles_equal_an_h100s_recorded_counters():
    """From tools/check/banks_gpu.py, less the few kernels in which LLVM merged accesses."""
    kernels = list(random_kernels("cuda:90", 80))
    instructions = Counter()
    with open(Path(__file__).with_name("h100_wavefronts.csv")) as file:
        for row in csv.DictReader(file):
            store, load = (
                u.access for u in shared_accesses(tritonir.parse(kernels[int(row["kernel"])]))
            )
            assert (store.cycles * WARPS, load.cycles * WARPS) == (
                int(row["store"]),
                int(row["load"]),
            )
            instructions.update([store.instruction, load.instruction])
    assert {"ldmatrix.x4", "ldmatrix.x4.trans", "stmatrix.x4", "ld.shared.b128"} <= set(
        instructions
    )


def test_every_access_of_a_hopper_matmul_is_listed(testdata):
    uses = shared_accesses(tritonir.load(testdata / "matmul.sm_90.ttgir"))
    found = {(use.access.instruction, use.access.ways, use.access.assumed) for use in uses}
    assert found == {("cp.async.b128", 1, True), ("wgmma", 1, True)}


def test_banks_need_a_target():
    with pytest.raises(tritonir.TritonIRError, match=r"no ttg\.target"):
        shared_accesses(tritonir.parse("module { tt.func @f() { tt.return } }"))
