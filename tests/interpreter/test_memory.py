"""Sparse memory against a plain array of bytes, and the comparison of two memories."""

import tracemalloc

import numpy as np
import pytest

from tritonir.interpreter import Launch, Tolerance, first_difference, sample_programs
from tritonir.launches.memory import OutOfBounds


def generated(*buffers):
    return Launch.from_json({"grid": [1], "args": [{"buffer": buffer} for buffer in buffers]})


@pytest.mark.parametrize("dtype", ["i8", "bf16", "f32", "i64"])
@pytest.mark.parametrize("elements", [3000, 2**40])
def test_any_width_and_alignment_agrees_with_a_byte_array(dtype, elements):
    launch, random = (
        generated(*[{"dtype": dtype, "elements": elements}] * 2),
        np.random.default_rng(1),
    )
    memory = launch.allocate()
    starts = np.array(launch.values(memory))
    model = np.stack([each.read(0, 3000).view(np.uint8) for each in memory.allocations.values()])
    for _ in range(100):
        width, step = random.choice([1, 2, 4, 8, 12, 16]), random.choice([1, 16])
        offsets = random.choice(180, 5, replace=False) * 16 + random.integers(16) // step * step
        owners = random.integers(random.integers(1, 3), size=5)
        where = owners[:, None], offsets[:, None] + np.arange(width)
        found = memory.load(starts[owners] + offsets, np.dtype((np.uint8, (width,))))
        np.testing.assert_array_equal(found, model[where])
        model[where] = values = random.integers(256, size=(5, width), dtype=np.uint8)
        memory.store(starts[owners] + offsets, values)
    for allocation, expected in zip(memory.allocations.values(), model, strict=True):
        np.testing.assert_array_equal(allocation.read(0, 3000).view(np.uint8), expected)


def test_16_gib_cost_only_what_is_touched():
    launch = generated({"dtype": "f32", "elements": 2**32})
    tracemalloc.start()
    memory = launch.allocate()
    addresses = launch.values(memory)[0] + np.arange(64) * 2**28
    before = memory.load(addresses, np.dtype("f4"))
    memory.store(addresses, before + 1)
    difference = first_difference(launch.allocate(), memory)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (difference.element, difference.differing) == (0, 64)
    assert len(set(before.tolist())) == 64
    assert peak < 2**21


@pytest.mark.parametrize("offset", [-1, 37, 40, 2**32, -(2**62)])
def test_an_access_must_lie_wholly_in_one_buffer(offset):
    launch = generated({"dtype": "f32", "elements": 10}, {"dtype": "f32", "elements": 2**33})
    memory = launch.allocate()
    with pytest.raises(OutOfBounds) as caught:
        memory.store(launch.values(memory)[0] + np.array([36, offset]), np.ones(2, "f4"))
    assert caught.value.index == 1
    assert first_difference(memory, launch.allocate()) is None


@pytest.mark.parametrize("dtype", ["i1", "i8", "i64", "f8E5M2", "f8E4M3FNUZ", "bf16", "f64"])
def test_generated_contents_are_finite_and_never_zero(dtype):
    values = generated({"dtype": dtype, "elements": 70000}).allocate()[0].astype(float)
    assert np.isfinite(values).all()
    assert values.all()


def test_generated_contents_never_change():
    memory = generated(*[{"dtype": "i32", "elements": 4}] * 2).allocate()
    assert [memory[0].tolist(), memory[1].tolist()] == [[88, 126, 43, 127], [126, 59, 90, 118]]


def memories(first, second, dtype="f4"):
    return [Launch.of(1, np.array(values, dtype)).allocate() for values in (first, second)]


def test_exact_comparison_sees_the_sign_of_zero_and_accepts_equal_nans():
    difference = first_difference(*memories([np.nan, 0.0, 1, 2], [np.nan, -0.0, 1, 3]))
    assert str(difference) == "arg0[1] is 0.0 against -0.0 (2 elements differ)"


@pytest.mark.parametrize(
    ("first", "second", "element"),
    [
        ([1, 1e-9, np.nan, np.inf], [1.00001, 0, -np.nan, np.inf], None),
        ([1, 2], [1, 2.01], 1),
        ([1, 2], [np.nan, 2], 0),
        ([np.inf, 2], [-np.inf, 2], 0),
        ([-1e30, 1, 2, 3], [-1e30, 1, 2, 4], 3),
        ([0, 0], [0, 1e-9], 1),
    ],
)
def test_comparison_within_rounding(first, second, element):
    difference = first_difference(*memories(first, second), Tolerance())
    assert (difference and difference.element) == element


def test_what_a_run_left_alone_does_not_widen_the_tolerance():
    launch = generated({"dtype": "f32", "elements": 100, "fill": 1000})
    first, second = launch.allocate(), launch.allocate()
    for memory, result in ((first, 0.001), (second, 0.002)):
        (allocation,) = memory.allocations.values()
        allocation.replace(np.array([result] + [1000] * 99, "f4"))
    assert first_difference(first, second, Tolerance()).element == 0


def test_integers_get_no_tolerance():
    assert first_difference(*memories([10**6], [10**6 + 1], "i4"), Tolerance(rtol=0.1))


def test_a_sample_is_compared_only_where_it_wrote():
    launch = generated({"dtype": "i32", "elements": 8, "fill": 0})
    sampled, whole = launch.allocate(), launch.allocate()
    addresses = launch.values(whole)[0] + 4 * np.arange(8)
    sampled.store(addresses[2:4], np.array([1, 1], "i4"))
    whole.store(addresses, np.ones(8, "i4"))
    assert first_difference(whole, sampled, written_by=sampled) is None
    whole.store(addresses[3:4], np.array([2], "i4"))
    assert first_difference(whole, sampled, written_by=sampled).element == 3


@pytest.mark.parametrize("count", [1, 2, 7, 59, 60, 61])
def test_a_sample_is_distinct_and_has_both_ends(count):
    programs = sample_programs((5, 4, 3), count)
    assert len(set(programs)) == len(programs) == min(count, 60)
    assert programs[0] == (0, 0, 0)
    assert count == 1 or programs[-1] == (4, 3, 2)
