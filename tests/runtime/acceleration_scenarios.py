"""`accelerate()` through Triton's real launcher and down to the emulator, where nothing is timed.

These need a process of their own, with the stand-in HIP library: test_jit.py starts it.
"""

from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
import triton
import triton.language as tl
from runtime.hip_stand_in import host
from runtime.marker_pass import AddInstead

import tritonir
from tritonir.runtime import acceleration
from tritonir.runtime.acceleration import dispatcher
from tritonir.transforms.accelerate import Accelerate

pytestmark = pytest.mark.filterwarnings("error::tritonir.PassWarning")
VALUES = np.arange(1, 1200, dtype=np.float16)


@pytest.fixture(autouse=True)
def driver():
    host.activate()
    acceleration._states.clear()


@triton.jit
def repeat(x_ptr, out_ptr, sizes, BLOCK: tl.constexpr):
    n, period = sizes
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    tl.store(out_ptr + offsets, tl.load(x_ptr + offsets % period, inside) + 1.0, inside)


def added(n, period, start=0):
    """What the kernel added to the elements that it should have read."""
    (x, _), (out, result) = host.to_device(VALUES, start), host.to_device(VALUES * 0)
    repeat[(triton.cdiv(n, 512),)](x, out, (n, period), BLOCK=512, num_warps=1)
    assert not result[n:].any()
    return set(result[:n] - VALUES[start:][np.arange(n) % period])


def test_each_launch_runs_a_variant_whose_condition_it_meets():
    with tritonir.accelerate(choose="model") as on:
        sizes, periods = (1001, 1001, 777, 1003, 1001, 901, 515), (24, 24, 24, 24, 7, 12, 9)
        for n, period in zip(sizes, periods, strict=True):
            assert added(n, period) == {1}
    (kernel,) = on.kernels
    assert [variant.launches for variant in kernel.variants] == [2, 2, 2, 1]
    static, fixed_period, general, aligned = kernel.variants
    assert "% 4 == 0" in aligned.condition
    assert "== 1001" in static.facts[0] and "== 24" in fixed_period.facts[0]
    assert "==" not in " ".join(general.facts) and "division by multiplying" in general.facts


@pytest.mark.parametrize("name", ["launch_enter_hook", "launch_exit_hook"])
@pytest.mark.parametrize("is_chained", [True, False])
def test_a_profiler_that_starts_late_hears_of_each_launch(monkeypatch, name, is_chained):
    heard, knobs = [], triton.knobs.runtime
    with tritonir.accelerate(choose="model", variants=1) as on:
        assert added(1001, 24) == {1}
        with monkeypatch.context() as patch:
            if is_chained:
                patch.setattr(getattr(knobs, name), "calls", [heard.append])
            else:
                patch.setattr(knobs, name, heard.append)
            assert added(1001, 24) == added(1008, 32) == {1}
        assert added(1001, 24) == {1}
    assert [launch.get()["name"] for launch in heard] == ["repeat"] * 2
    varied, left = on.kernels
    assert varied.variants[0].launches == 3 and left.stock.launches == 1


def test_a_diff_of_caches_pairs_a_variant_with_its_stock_kernel(tmp_path, monkeypatch):
    for name, context in (("A", nullcontext), ("B", partial(tritonir.accelerate, choose="model"))):
        monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / name))
        repeat.device_caches.clear()
        with context():
            assert added(1001, 24) == {1}
    result = tritonir.diff(tmp_path / "A", tmp_path / "B")
    variant, *_, stock = result.kernels
    assert stock.is_same and not result.only_after
    assert variant.after.figures["instructions"] < variant.before.figures["instructions"]


def test_only_a_proved_variant_is_used_when_proofs_are_asked_for(monkeypatch, tmp_path):
    monkeypatch.setenv("TRITONIR_CACHE", str(tmp_path))
    with tritonir.accelerate(choose="model", prove=True) as on:
        assert added(1001, 24) == {1}
    assert [variant.launches for variant in on.kernels[0].variants] == [1]
    # The divisor is now folded in with no condition.
    monkeypatch.setattr("tritonir.transforms.accelerate.subject.Subject.finish", lambda self: None)
    with tritonir.accelerate(choose="model", prove=True, variants=3) as on:
        assert added(1001, 24) == added(1001, 7) == {1}
    assert "no rewrite that is proved" in str(on) and not on.kernels[0].variants


def test_the_cap_covers_all_that_triton_compiles_from_one_kernel():
    with tritonir.accelerate(choose="model", variants=2) as on:
        for n, period in ((1001, 24), (1008, 24), (1001, 32), (1008, 32), (999, 7)):
            assert added(n, period) == {1}
    assert len(on.kernels) == 4 and sum(len(kernel.variants) for kernel in on.kernels) == 2
    assert "no faster one among its 2 variants" in str(on)


def test_a_pointer_that_is_less_aligned_gets_another_kernel():
    with tritonir.accelerate(choose="model", variants=2) as on:
        assert [added(1001, 24, start) for start in (4, 12, 1)] == [{1}] * 3
    (kernel,) = on.kernels
    assert "address(x_ptr) % 8 == 0" in kernel.variants[0].facts
    assert [variant.launches for variant in kernel.variants] == [2, 1]


def test_it_composes_with_buffer_ops_and_a_users_pass():
    with tritonir.use_passes(AddInstead(3.0), "buffer-ops{guard=launch}") as hook:
        with tritonir.accelerate(choose="model") as on:
            assert added(1001, 24) == {3}
        assert sum(variant.launches for kernel in on.kernels for variant in kernel.variants) == 1
        assert [remark.status for remark in hook.kernels[-1].remarks].count("converted") == 4


class PretendStopwatch:
    """The stock kernel takes 100 us, and every other `ratio` times that."""

    stream, bytes, bandwidth = 0, 1000, 1e12

    def __init__(self, ratio, agrees=True):
        self.ratio, self.agrees, self.timed = ratio, agrees, 0

    def agree(self, stock, other):
        return self.agrees or stock is other

    def seconds(self, launches):
        self.timed += 1
        return [1e-4, *(1e-4 * self.ratio for _ in launches[1:])]


@pytest.mark.parametrize(("ratio", "launches"), [(0.5, 6), (0.995, 0), (1.5, 0)])
def test_a_variant_runs_only_if_it_wins_and_a_second_run_times_nothing(
    monkeypatch, tmp_path, ratio, launches
):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(dispatcher, "can_time", lambda *_: True)
    timed = []
    for _ in range(2):
        watch = PretendStopwatch(ratio)
        monkeypatch.setattr(dispatcher, "Stopwatch", lambda *_, watch=watch: watch)
        acceleration._states.clear()
        with tritonir.accelerate() as on:
            for n, period in ((1001, 24), (777, 7), (779, 9), (781, 11), (783, 13), (785, 15)):
                assert added(n, period) == {1}
        (kernel,) = on.kernels
        assert sum(variant.launches for variant in kernel.variants) == launches
        assert ("2.00x" if launches else f"tried was {1 / ratio:.2f}x") in str(on)
        timed.append(watch.timed)
    assert 0 < timed[0] <= 5 and timed[1] == 0


def test_a_faster_variant_with_other_results_is_dropped(monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(dispatcher, "can_time", lambda *_: True)
    monkeypatch.setattr(dispatcher, "Stopwatch", lambda *_: PretendStopwatch(0.5, agrees=False))
    with tritonir.accelerate() as on:
        assert added(1001, 24) == {1}
    assert not on.kernels[0].variants and "its results differed" in str(on)


def test_a_failure_gives_a_warning_and_the_stock_kernel(monkeypatch):
    monkeypatch.setattr(Accelerate, "specialise", lambda *_: 1 / 0)
    with tritonir.accelerate() as on, pytest.warns(tritonir.PassWarning, match="ZeroDivision"):
        assert added(1001, 24) == {1}
    assert on.kernels[0].stock.launches == 1
