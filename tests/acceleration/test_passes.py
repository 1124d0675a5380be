"""The passes of `--accelerate`, judged by the interpreter."""

import json
from collections import Counter

import pytest

import tritonir
from tools.fuzzing.accelerate import SEEDS, is_caught, try_seed
from tools.fuzzing.accelerate_weakenings import WEAKENINGS
from tritonir.interpreter import Tolerance


def test_random_kernels_compute_the_same_wherever_the_condition_holds():
    outcomes = [try_seed(seed) for seed in range(30)]
    assert [failure for failure, _ in outcomes if failure] == []
    tally = sum((tally for _, tally in outcomes), Counter())
    assert tally["launches agree"] > 200 and tally["launches turned away"] > 20
    assert tally.keys() >= {"aligned", "narrowed", "multiplied", "settled", "interior-tile"}


@pytest.mark.parametrize("weakening", WEAKENINGS, ids=lambda each: each.name)
def test_the_fuzzer_notices_a_weakened_check(weakening):
    assert is_caught(weakening, json.loads(SEEDS.read_text())[weakening.name])


@pytest.mark.filterwarnings("ignore::tritonir.ComparisonWarning")
def test_recorded_launches_leave_the_same_memory(launched):
    files, changed = sorted(launched.rglob("*.ttir")), 0
    for file in files:
        launch = tritonir.Launch.load(file.with_suffix(".json"))
        before, after = tritonir.load(file), tritonir.load(file)
        context = tritonir.run_passes(after, "accelerate", tritonir.PassContext(launch=launch))
        if any(remark.status == "converted" for remark in context.remarks):
            reorders = any(remark.reason in ("peeled", "trimmed") for remark in context.remarks)
            tolerance = Tolerance(rtol=0.01, atol=0.01) if reorders else None
            found = tritonir.compare(before, after, launch, sample=2, tolerance=tolerance)
            assert not found.difference, file
            changed += not found.vacuous
    assert changed > len(files) / 2
