"""A masked load of one address becomes a scalar load only if its first lane decides the mask."""

import pytest
from buffer_ops.snippets import assert_same_memory, kernel, launch

import tritonir


def copying_one_element(predicate, multiple):
    """Lane i copies `p[100]` to `p[i]` if `start * multiple + i` compares so with `limit`."""
    return kernel(
        f"""
      %multiple = arith.constant {multiple} : i32
      %first = arith.muli %start, %multiple : i32
      %firsts = tt.splat %first : i32 -> I
      %places = arith.addi %firsts, %r : I
      %limits = tt.splat %limit : i32 -> I
      %mask = arith.cmpi {predicate}, %places, %limits : I
      %hundred = arith.constant dense<100> : I
      %from = tt.addptr %ps, %hundred : P, I
      %seven = arith.constant dense<7> : I
      %value = tt.load %from, %mask, %seven : P
      %to = tt.addptr %ps, %r : P, I
      tt.store %to, %value : P""",
        "%start: i32, %limit: i32",
        element="i32",
    )


@pytest.mark.parametrize(
    ("predicate", "multiple", "start", "is_scalar"),
    [
        ("slt", 64, 0, True),
        ("ult", 64, -1, True),
        ("sgt", 64, 0, False),  # The first lanes are off, and later ones on.
        ("slt", 1, 2**31 - 9, False),  # The later lanes wrap to below the limit.
        ("eq", 64, 0, False),
    ],
)
def test_masked_lanes_keep_their_other_and_active_ones_their_element(
    predicate, multiple, start, is_scalar
):
    before, after = (copying_one_element(predicate, multiple) for _ in range(2))
    assert bool(tritonir.run_passes(after, "scalar-loads").remarks) == is_scalar
    for limit in (-5, 0, 20, 64):
        assert_same_memory(before, after, launch(start, limit, elements=128, start=0, dtype="i32"))
