import json
import subprocess
import sys

import pytest

from tools.check.describe import comparisons
from tritonir import compile_module, describe, load, parse

POINTERS = """\
tt.func private @copy(%from: !tt.ptr<i32>, %to: !tt.ptr<i32>) {
  %x = tt.load %from : !tt.ptr<i32>
  tt.store %to, %x : !tt.ptr<i32>
  tt.return
}
tt.func public @kernel(%source: !tt.ptr<i32>, %target: !tt.ptr<i32>, %counter: !tt.ptr<i32>,
    %ping: !tt.ptr<i32>, %pong: !tt.ptr<i32>, %cast: !tt.ptr<i32>, %hidden: !tt.ptr<i32>,
    %unused: !tt.ptr<i32>, %n: i32 {tt.divisibility = 8 : i32}) {
  tt.call @copy(%source, %target) : (!tt.ptr<i32>, !tt.ptr<i32>) -> ()
  %old = tt.atomic_rmw add, relaxed, gpu, %counter, %n : (!tt.ptr<i32>, i32) -> i32
  %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %ping, %b = %pong) -> (!tt.ptr<i32>, !tt.ptr<i32>) : i32 {
    %x = tt.load %a : !tt.ptr<i32>
    tt.store %b, %x : !tt.ptr<i32>
    scf.yield %b, %a : !tt.ptr<i32>, !tt.ptr<i32>
  }
  %address = tt.ptr_to_int %cast : !tt.ptr<i32> -> i64
  %again = tt.int_to_ptr %address : i64 -> !tt.ptr<i32>
  tt.store %again, %n : !tt.ptr<i32>
  future.op %hidden
  %pid = tt.get_program_id y : i32
  %fits = arith.cmpi slt, %pid, %n : i32
  llvm.intr.assume %fits : i1
  tt.return
}
"""  # noqa: E501


def test_accesses_follow_calls_loops_and_casts():
    found = describe(parse(POINTERS))
    assert {argument.name: argument.access for argument in found.arguments} == {
        "source": "read",
        "target": "write",
        "counter": "read-write",
        "ping": "read-write",
        "pong": "read-write",
        "cast": "write",
        "hidden": "unknown",
        "unused": "none",
        "n": None,
    }
    assert found.launch_conditions == ("a multiple of 8: n", "program_id(1) < n")
    assert found.target is found.num_warps is found.shared_memory_bytes is None


PARTITIONS = """\
module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:90"} {
  tt.func public @kernel(%p: !tt.ptr<i32>, %x: i32) {
    ttg.warp_specialize(%p, %x)
    default {
      ttg.warp_yield
    }
    partition0(%a: !tt.ptr<i32>, %b: i32) num_warps(1) {
      %loaded = tt.load %a : !tt.ptr<i32>
      ttg.warp_return
    }
    partition1(%a: !tt.ptr<i32>, %b: i32) num_warps(2) {
      tt.store %a, %b : !tt.ptr<i32>
      ttg.warp_return
    } : (!tt.ptr<i32>, i32) -> ()
    tt.return
  }
}
"""


def test_every_partition_counts():
    found = describe(parse(PARTITIONS))
    assert (found.arguments[0].access, found.num_warps) == ("read-write", 8)


def test_json_has_a_version_and_marks_estimates(opt, testdata):
    record = json.loads(opt(testdata / "matmul.ttgir", "--describe=json")[1])
    assert record["format_version"] == 1 and "shared_memory_bytes" in record["estimates"]
    assert set(record["estimates"]) <= record.keys()
    assert record["dots"][0]["tile"] == [128, 256, 64]


@pytest.mark.parametrize(
    "name", ["attention", "matmul.sm_90", "softmax", "transpose", "column_sums"]
)
def test_it_agrees_with_what_triton_compiles(testdata, name):
    module = load(testdata / f"{name}.ttgir")
    checks = comparisons(describe(module), compile_module(module, until="llir"))
    assert [check for check, agrees in checks if not agrees] == []


def test_a_sample_of_the_corpus_agrees(corpus, testdata):
    command = [sys.executable, "-m", "tools.check.describe", corpus, "--every", "19"]
    done = subprocess.run(command, cwd=testdata.parent, capture_output=True, text=True)
    assert done.returncode == 0 and "instruction shapes" in done.stdout, done.stdout + done.stderr


def test_a_call_adds_the_shared_memory_of_its_callee():
    layout = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"
    buffer = f"!ttg.memdesc<64xf32, {layout}, #ttg.shared_memory, mutable>"
    body = f"""%b = ttg.local_alloc : () -> {buffer}
        CALL
        ttg.local_dealloc %b : {buffer}
        tt.return"""
    module = parse(f"""module attributes {{"ttg.num-warps" = 1 : i32}} {{
        tt.func private @inner() {{\n{body.replace("CALL", "")}\n}}
        tt.func public @outer() {{\n{body.replace("CALL", "tt.call @inner() : () -> ()")}\n}}
    }}""")
    assert describe(module).shared_memory_bytes == 2 * 64 * 4
