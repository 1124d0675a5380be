"""Every range rule, on every pair of 4-bit ranges, against what the interpreter computes."""

from itertools import product

import numpy as np
import pytest
from interpreter.snippets import evaluate

from tritonir.semantics.integers import BINARY_OPS, CAST_OPS, compare
from tritonir.semantics.ranges import Range, most_trips

BITS = 4
VALUES = np.arange(-8, 8, dtype=np.int8)
RANGES = [
    Range(BITS, low, high, zeros)
    for zeros in range(BITS)
    for low, high in product(range(-8, 8, 1 << zeros), repeat=2)
    if low <= high
] + [Range.constant(BITS, 0)]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def members(known):
    return slice(known.smin + 8, known.smax + 9, 1 << known.zeros)


def table_of(line):
    """`%out` for every `%x` down the rows and every `%y` along the columns."""
    left, right = np.meshgrid(VALUES, VALUES, indexing="ij")
    body = f"""
      %x = arith.trunci %a : $a to tensor<16x16xi4>
      %y = arith.trunci %b : $b to tensor<16x16xi4>
      {line}"""
    return evaluate(body, a=left, b=right)[0].astype(int), left, right


def assert_holds(predicted, seen, *case):
    assert predicted.smin <= min(seen) and max(seen) <= predicted.smax, case
    assert all(value % (1 << predicted.zeros) == 0 for value in seen), case


@pytest.mark.parametrize("name", sorted(BINARY_OPS))
def test_binary_rule(name):
    table, left, right = table_of(f"%result = {name} %x, %y : tensor<16x16xi4>")
    undefined = np.zeros(table.shape, bool)
    if "div" in name or "rem" in name:
        undefined = (right == 0) | (name.endswith("si") & (left == -8) & (right == -1))
    elif ".sh" in name:
        undefined = (right < 0) | (right >= BITS)
    for a in RANGES:
        rows = zip(table[members(a)].T, undefined[members(a)].T, strict=True)
        by_right = [set(results[~skipped].tolist()) for results, skipped in rows]
        for b in RANGES:
            if seen := set().union(*by_right[members(b)]):
                assert_holds(BINARY_OPS[name].on_ranges(a, b), seen, a, b)


@pytest.mark.parametrize("name", sorted(CAST_OPS))
def test_cast_rule(name):
    bits = 2 if name == "arith.trunci" else 6
    table, _, _ = table_of(f"%result = {name} %x : tensor<16x16xi4> to tensor<16x16xi{bits}>")
    for a in RANGES:
        assert_holds(CAST_OPS[name].on_ranges(a, bits), table[members(a), 0].tolist(), a)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_refinement_by_a_comparison(predicate):
    table, _, _ = table_of(f"%result = arith.cmpi {predicate}, %x, %y : tensor<16x16xi4>")
    for b in RANGES:
        can_be_true = table[:, members(b)].any(axis=1)
        for a in RANGES:
            if seen := VALUES[members(a)][can_be_true[members(a)]].tolist():
                assert_holds(a.given(predicate, b), seen, a, b)


@pytest.mark.parametrize("predicate", PREDICATES)
def test_a_comparison_is_decided_only_where_it_always_comes_out_the_same(predicate):
    table, _, _ = table_of(f"%result = arith.cmpi {predicate}, %x, %y : tensor<16x16xi4>")
    for a, b in product(RANGES[::2], repeat=2):
        seen, decided = set(table[members(a), members(b)].flat), compare(predicate, a, b)
        assert seen == {decided} or (decided is None and None in (a.value, b.value)), (a, b)


def test_join_and_widening_hold_both_sides():
    for a, b in product(RANGES, repeat=2):
        seen = [*VALUES[members(a)].tolist(), *VALUES[members(b)].tolist()]
        assert_holds(a.join(b), seen, a, b)
        assert_holds(a.widened(a.join(b), stops=(-3, 5, 100)), seen, a, b)


def test_unsigned_bounds():
    for a in RANGES:
        seen = VALUES[members(a)] % 16
        assert a.umin <= seen.min() and seen.max() <= a.umax


def test_trip_counts():
    plain = [known for known in RANGES if known.zeros == 0][::3]
    for start, stop, step in product(plain, plain, [r for r in plain if r.smin > 0]):
        assert most_trips(start, stop, step) == len(range(start.smin, stop.smax, step.smin))


def test_rules_are_not_vacuous():
    a, b = Range(32, 0, 63), Range.constant(32, 128)
    assert BINARY_OPS["arith.muli"].on_ranges(a, b) == Range(32, 0, 8064, 7)
    wrapped = BINARY_OPS["arith.muli"].on_ranges(Range(32, 0, 2**31 - 2), b)
    assert wrapped == Range(32, -(2**31), 2**31 - 128, 7)
