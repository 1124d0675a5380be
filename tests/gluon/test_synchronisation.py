"""Deadlocks and hazards. Mutants are judged by a model in which copies really are late."""

import threading

import numpy as np
import pytest
from interpreter.snippets import kernel

import tritonir
from tools.check.synchronisation import delete, move_up, outcomes
from tritonir.interpreter import Launch, interpret


@pytest.mark.parametrize(
    "name", ["ring", "prefetched", "hopper_matmul", "paired_matmul", "halves", "tdm_ring"]
)
def test_every_mutant_that_breaks_is_reported(testdata, name):
    original, *mutants = outcomes(testdata / "gluon" / f"{name}.ttgir", schedules=8)
    assert original == ("original", False, set())
    broken = {mutant: rules for mutant, breaks, rules in mutants if breaks}
    assert len(broken) >= 4
    assert [mutant for mutant, rules in broken.items() if not rules] == []


@pytest.fixture
def reports_on(testdata):
    def reports(name, op_name, index, mutate=delete):
        module = tritonir.load(testdata / "gluon" / f"{name}.ttgir")
        assert mutate(module.walk(op_name)[index])
        launch = Launch.load(testdata / "gluon" / f"{name}.launch.json")
        return {report.kind: report for report in reversed(interpret(module, launch).reports)}

    return reports


def test_a_deadlock_says_who_waits_for_what(reports_on):
    threads = set(threading.enumerate())
    report = reports_on("ring", "ttng.arrive_barrier", 0)["deadlock"]
    default, producer = report.diagnostic.notes[:2]
    assert report.is_error and report.program == (0, 0, 0)
    assert default.startswith("the default partition waits at testdata/gluon/kernels.py:")
    assert default.endswith("for phase 1 of `ready[0]`, which lacks 1 of 1 arrival")
    assert producer.startswith("partition 0 waits") and "phase 0 of `empty[0]`" in producer
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    ("name", "op_name", "index", "rule", "words"),
    [
        ("halves", "ttng.barrier_expect", 0, "deadlock", "got 4096 bytes that it was not told"),
        ("halves", "ttng.init_barrier", 0, "deadlock", "not initialised"),
        ("halves", "ttng.wait_barrier", 0, "read-before-wait", "`tile` is read while 'ttng.async"),
        ("prefetched", "ttg.async_wait", 0, "read-before-wait", "async_copy.wait_group"),
        ("ring", "ttng.wait_barrier", 0, "read-before-wait", "'ttg.local_store' at testdata"),
        ("hopper_matmul", "ttng.warp_group_dot_wait", 0, "read-before-wait", "warpgroup_mma_wait"),
        ("hopper_matmul", "ttng.async_tma_store_wait", 0, "overwritten-in-use", "tma.store_wait"),
        ("hopper_matmul", "ttng.async_tma_store_wait", 1, "overwritten-in-use", "program can end"),
        ("paired_matmul", "ttng.wait_barrier", 1, "overwritten-in-use", "tcgen05_commit"),
        ("tdm_ring", "amdg.async_tdm_wait", 0, "overwritten-in-use", "tdm.async_wait"),
    ],
)
def test_a_missing_op_gets_its_rule(reports_on, name, op_name, index, rule, words):
    assert words in str(reports_on(name, op_name, index)[rule])


def test_a_slot_that_is_given_back_before_it_is_read(reports_on):
    reports = reports_on("ring", "ttng.arrive_barrier", 0, move_up)
    assert list(reports) == ["overwritten-in-use"]
    assert "`ring[0]` is overwritten while 'ttg.local_load'" in str(reports["overwritten-in-use"])


SHARED = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"
BARRIER = f"!ttg.memdesc<1xi64, {SHARED}, #ttg.shared_memory, mutable>"


def test_two_partitions_can_wait_in_one_function():
    module = tritonir.parse(f"""module attributes {{"ttg.num-warps" = 4 : i32}} {{
      tt.func private @meet(%bar: {BARRIER}, %out: !tt.ptr<i32>, %n: i32) {{
        %phase = arith.constant 0 : i32
        %at = tt.addptr %out, %n : !tt.ptr<i32>, i32
        ttng.arrive_barrier %bar, 1 : {BARRIER}
        ttng.wait_barrier %bar, %phase : {BARRIER}
        tt.store %at, %n : !tt.ptr<i32>
        tt.return
      }}
      tt.func public @test(%out: !tt.ptr<i32>) {{
        %bar = ttg.local_alloc : () -> {BARRIER}
        ttng.init_barrier %bar, 2 : {BARRIER}
        ttg.warp_specialize(%bar, %out)
        default {{
          %one = arith.constant 1 : i32
          tt.call @meet(%bar, %out, %one) : ({BARRIER}, !tt.ptr<i32>, i32) -> ()
          ttg.warp_yield
        }}
        partition0(%b: {BARRIER}, %o: !tt.ptr<i32>) num_warps(1) {{
          %two = arith.constant 2 : i32
          tt.call @meet(%b, %o, %two) : ({BARRIER}, !tt.ptr<i32>, i32) -> ()
          ttg.warp_return
        }} : ({BARRIER}, !tt.ptr<i32>) -> ()
        tt.return
      }}
    }}""")
    out = np.zeros(3, np.int32)
    assert not tritonir.run(module, Launch.of(1, out)).reports
    assert out.tolist() == [0, 1, 2]


def test_an_error_in_a_partition_reaches_the_caller():
    body = """ttg.warp_specialize()
      default { ttg.warp_yield }
      partition0() num_warps(1) {
        "other.op"() : () -> ()
        ttg.warp_return
      } : () -> ()"""
    with pytest.raises(tritonir.TritonIRError, match=r"test\.mlir:6:.*lacks the op 'other\.op'"):
        interpret(kernel("", body), Launch.of(1))
