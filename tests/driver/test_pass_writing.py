"""What a user's pass can ask and do, judged by running the kernel before and after."""

from pathlib import Path

import numpy as np
import pytest

import tritonir
from tritonir import Analyses, Builder, Launch, PassContext, PassRegistry, parse, run_passes
from tritonir.cli.explain import explanation
from tritonir.ir import i32, i64

ROOT = Path(__file__).parents[2]
KERNEL = """
tt.func public @f(%table: !tt.ptr<i64>, %out: !tt.ptr<i64>, %n: i64, %page: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  %tile = arith.constant 8 : i32
  %pid = tt.get_program_id x : i32
  %small = arith.andi %pid, %tile : i32
  %start = arith.muli %small, %tile : i32
  %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
  %starts = tt.splat %start : i32 -> tensor<8xi32>
  %index = arith.addi %starts, %lanes : tensor<8xi32>
  %pages = tt.splat %page : i32 -> tensor<8xi32>
  %entry = arith.divsi %index, %pages : tensor<8xi32>
  %tables = tt.splat %table : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %from = tt.addptr %tables, %entry : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  %loaded = tt.load %from : tensor<8x!tt.ptr<i64>>
  %total = scf.for %i = %zero to %four step %one iter_args(%sum = %zero) -> (i64) : i64 {
    %next = arith.addi %sum, %i : i64
    scf.yield %next : i64
  }
  %wide = arith.extsi %index : tensor<8xi32> to tensor<8xi64>
  %ns = tt.splat %n : i64 -> tensor<8xi64>
  %row = arith.divsi %wide, %ns : tensor<8xi64>
  %totals = tt.splat %total : i64 -> tensor<8xi64>
  %partial = arith.addi %row, %totals : tensor<8xi64>
  %value = arith.addi %partial, %loaded : tensor<8xi64>
  %outs = tt.splat %out : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %to = tt.addptr %outs, %index : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  tt.store %to, %value : tensor<8x!tt.ptr<i64>>
  tt.return
}"""


def named(module, name):
    return next(v for op in module.walk() for v in op.results if v.name == name)


def launch(n=3, page=16):
    return Launch.of(9, np.arange(100, 200), np.zeros(72, np.int64), n, page)


def assert_same(module, **arguments):
    tritonir.verify(module)
    result = tritonir.compare(parse(KERNEL), parse(str(module)), launch(**arguments))
    assert result.difference is None and result.compared == 16


def plugin(name):
    registry = PassRegistry()
    registry.load_plugin(ROOT / "passes" / f"{name.replace('-', '_')}.py")
    return registry.create(name)


def test_a_condition_for_the_launcher():
    module = parse(KERNEL)
    run_passes(module, plugin("narrow-division"))
    assert module.walk("arith.divui")
    assert_same(module)
    with pytest.raises(tritonir.LaunchError, match=r"n >= 0 is false with n = -3 \[condition\]"):
        tritonir.run(module, launch(n=-3))
    assert tritonir.check_launch(module, launch(n=-3))[0].finding.rule == "condition"


@pytest.mark.parametrize("n", [3, -3, 2**32 + 1])
def test_a_condition_that_the_kernel_checks(n):
    module = parse(KERNEL)
    run_passes(module, plugin("narrow-division"), PassContext(guard="kernel"))
    assert module.walk("arith.divui") and not tritonir.launch_condition(module.kernel)
    assert_same(module, n=n)


def test_a_condition_that_nobody_would_check_is_refused():
    module = parse(KERNEL)
    run_passes(module, plugin("narrow-division"), PassContext(guard="none"))
    assert str(module) == KERNEL


def test_a_pass_may_ask_for_the_check_in_the_kernel():
    module, context = parse(KERNEL), PassContext()
    assert not context.require(module.kernel, "page > 99", guard="none")
    assert context.require(module.kernel, "page % 8 == 0", guard="kernel")
    run_passes(module, plugin("load-once"), context)
    assert len(module.walk("tt.load")) == 2 and not tritonir.launch_condition(module.kernel)
    assert_same(module, page=5)
    with pytest.raises(tritonir.TritonIRError, match="none, launch or kernel"):
        context.require(module.kernel, "page > 0", guard="kernal")


@pytest.mark.parametrize("index", [(-1,), (8,), (0, 0), ()])
def test_there_is_no_element_outside_a_tensor(index):
    lanes = named(parse(KERNEL), "lanes")
    with pytest.raises(IndexError):
        tritonir.element_at(Builder.after(lanes.op), lanes, index)


def test_a_required_multiple_makes_lanes_equal():
    module, context = parse(KERNEL), PassContext(guard="kernel")
    run_passes(module, plugin("load-once"), context)
    assert str(module) == KERNEL
    assert context.require(module.kernel, "page % 8 == 0")
    run_passes(module, plugin("load-once"), context)
    assert [load.result.type.shape for load in module.walk("tt.load")] == [(), (8,)]
    for page in (8, 24, 5):
        assert_same(module, page=page)


def test_analyses_last_until_an_edit():
    module, context = parse(KERNEL), PassContext()
    known = context.analyses(module.kernel)
    assert known.range(named(module, "start"))[1:] == (0, 64, 6)
    assert context.analyses(module.kernel) is known
    named(module, "start").op.set_operand(1, named(module, "small"))
    assert context.analyses(module.kernel) is not known


def test_an_address_is_rebuilt_from_its_parts():
    module = parse(KERNEL)
    (store,) = module.walk("tt.store")
    address = Analyses(module.kernel).address(store)
    assert (address.base.name, address.lanes[1:3]) == ("out", (0, 7))
    (scalar, lanes), build, like = address.build(), Builder.before(store), store.operands[0].type
    store.set_operand(0, build.value("tt.addptr", like, build.splat(scalar, like), lanes))
    assert_same(module)


def test_dominance():
    module = parse(KERNEL)
    known, (store,), inner = Analyses(module.kernel), module.walk("tt.store"), named(module, "next")
    assert known.dominates(named(module, "start"), inner.op)
    assert known.dominates(inner.op.operands[0], inner.op)
    assert not known.dominates(inner, store)
    assert not known.dominates(named(module, "total"), inner.op)
    assert not known.dominates(store, store)


def test_retyping_a_counter_and_a_carried_value():
    module = parse(KERNEL)
    (loop,) = module.walk("scf.for")
    casts = (
        lambda b, v: b.cast("arith.trunci", v, i32),
        lambda b, v: b.cast("arith.extsi", v, i64),
    )
    assert all(tritonir.retype(v, i32, *casts) for v in loop.regions[0].entry.arguments)
    assert not tritonir.retype(named(module, "wide"), i32, *casts)
    run_passes(module, "fold,dce")
    assert {value.type for value in (*loop.operands, *loop.results)} == {i32}
    assert_same(module)


def test_the_manual_lists_every_rule():
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == explanation("all")
