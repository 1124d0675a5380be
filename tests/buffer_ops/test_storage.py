"""guard=launch on tensors under 2 GiB: any index fits, given the pointer's place in its storage."""

import pytest
from buffer_ops.snippets import MARKED, assert_same_memory, converted, kernel, launch, store_at

import tritonir
from tritonir import TritonIRError, launch_condition
from tritonir.interpreter import interpret
from tritonir.launches.launch import Launch

# Writes 64 elements from any place on, which no analysis can bound.
ANYWHERE = """
  %starts = tt.splat %start : i32 -> I
  %sum = arith.addi %starts, %r : I
  %offsets = arith.xori %sum, %r : I
  %spread = arith.addi %offsets, %r : I
""" + store_at("%spread")
GIB = 2**28  # elements


def failures(module, example):
    return launch_condition(module.kernel).failures(example.arguments, example.grid)


def test_an_argument_that_starts_its_storage_takes_any_offset():
    before = kernel(ANYWHERE, "%start: i32", marks=MARKED)
    after, (remark,) = converted(before, guard="launch")
    assert (remark.reason, str(launch_condition(after.kernel))) == (
        "guarded",
        "bytes_before(p) == 0",
    )
    stored = tritonir.parse(str(after))
    assert stored.kernel.op.attr("tritonir.guard")["version"] == 2
    last = launch(2 * GIB - 128, elements=2 * GIB - 1, start=0)
    assert failures(stored, last) == []
    assert_same_memory(before, after, last)
    assert failures(stored, launch(0, elements=999, start=4)) == [
        "bytes_before(p) == 0 is false with bytes_before(p) = 16"
    ]
    assert "unknown" in launch_condition(stored.kernel).failures([None, 0], (1,))[0]


@pytest.mark.parametrize(
    ("start", "elements"), [(64, 256), (GIB, 2 * GIB - 1), (64, GIB + 999), (GIB + 64, GIB + 999)]
)
def test_a_view_gets_a_base_below_it(start, elements):
    before = kernel(ANYWHERE, "%start: i32", marks=MARKED)
    after, _ = converted(before, like=launch(0, elements=elements, start=start), guard="launch")
    assert after.walk("amdg.buffer_store") and "bytes_before" in str(after)
    for first in (-start, (elements - start - 128) // 64 * 64):
        example = launch(first, elements=elements, start=start)
        assert failures(after, example) == []
        assert_same_memory(before, after, example)


def test_the_last_byte_of_the_largest_storage_is_out_of_reach():
    body = ANYWHERE.replace("sitofp", "trunci")
    after, _ = converted(kernel(body, "%start: i32", element="i8", marks=MARKED), guard="launch")
    assert not failures(after, launch(0, elements=2**31 - 2, start=0, dtype="i8"))
    assert failures(after, launch(0, elements=2**31 - 1, start=0, dtype="i8"))


def test_a_launch_that_no_condition_admits_leaves_the_access_and_says_so():
    example = launch(-64, elements=2 * GIB - 1, start=64)
    before = kernel(ANYWHERE, "%start: i32", marks=MARKED)
    after, (remark,) = converted(before, like=example, guard="launch")
    assert remark.reason == "false-of-launch" and "bytes_before(p) = 256" in str(remark)
    assert launch_condition(after.kernel) is None


def test_a_false_clause_costs_only_the_access_that_needs_it():
    def strided(name):
        lines = f"""
          %strides = tt.splat %{name} : i32 -> I
          %offsets = arith.muli %r, %strides : I
        """ + store_at("%offsets")
        for value in ("%strides", "%offsets", "%at", "%data"):
            lines = lines.replace(value, f"{value}_{name}")
        return lines

    before, example = kernel(strided("a") + strided("b"), "%a: i32, %b: i32"), launch(2**25, 3)
    after, remarks = converted(before, like=example, guard="launch")
    assert [remark.reason for remark in remarks] == ["false-of-launch", "guarded"]
    assert failures(after, example) == []
    assert_same_memory(before, after, example)


def test_torch_tensors_say_where_they_lie():
    torch = pytest.importorskip("torch")
    after, _ = converted(kernel(ANYWHERE, "%start: i32", marks=MARKED), guard="launch")
    tensor, condition = torch.zeros(99), launch_condition(after.kernel)
    assert condition.failures([tensor, 0], (1,)) == []
    assert "= 12" in condition.failures([tensor[3:], 0], (1,))[0]


def test_a_storage_cannot_be_assumed():
    with pytest.raises(TritonIRError, match="only its launcher can"):
        converted(kernel(ANYWHERE, "%start: i32"), "bytes_before(p) == 0")


def test_a_step_from_one_argument_to_another_is_not_taken_to_stay_in_its_storage():
    body = """
      %from = tt.ptr_to_int %p : !tt.ptr<f32> -> i64
      %to = tt.ptr_to_int %q : !tt.ptr<f32> -> i64
      %bytes = arith.subi %to, %from : i64
      %two = arith.constant 2 : i64
      %step = arith.shrsi %bytes, %two : i64
      %steps = tt.splat %step : i64 -> L
      %lanes = arith.extsi %r : I to L
      %offsets = arith.addi %steps, %lanes : L
    """ + store_at("%offsets", "L")
    before = kernel(body, f"%q: !tt.ptr<f32> {MARKED}", marks=MARKED)
    small = {"buffer": {"dtype": "f32", "elements": 64}}
    example = Launch.from_json({"grid": [1], "args": [small, small]})
    after, (remark,) = converted(before, like=example, guard="launch")
    assert (remark.reason, launch_condition(after.kernel)) == ("rebased", None)
    assert interpret(after, example).memory[1].tolist() == list(range(64))


def test_a_views_storage_may_end_at_the_last_byte_in_reach_and_no_later():
    body = ANYWHERE.replace("sitofp", "trunci")
    before = kernel(body, "%start: i32", element="i8", marks=MARKED)

    def view(below, above, first=0):
        return launch(first, elements=below + above, start=below, dtype="i8")

    after, _ = converted(before, like=view(64, 256), guard="launch")
    assert failures(after, view(2**30, 2**30 - 2)) == []
    assert failures(after, view(2**30, 2**30 - 1)) and failures(after, view(2**30 + 16, 256))
    assert_same_memory(before, after, view(2**30, 2**30 - 2, first=-(2**30)))


def test_a_base_that_is_either_of_two_arguments_asks_of_both():
    body = """
      %zero = arith.constant 0 : i32
      %is_first = arith.cmpi slt, %start, %zero : i32
      %either = scf.if %is_first -> !tt.ptr<f32> {
        scf.yield %p : !tt.ptr<f32>
      } else {
        scf.yield %q : !tt.ptr<f32>
      }
      %bases = tt.splat %either : !tt.ptr<f32> -> P
    """ + ANYWHERE.replace("%ps", "%bases")
    before = kernel(body, f"%q: !tt.ptr<f32> {MARKED}, %start: i32", marks=MARKED)
    condition = launch_condition(converted(before, guard="launch")[0].kernel)
    assert str(condition) == "bytes_before(p) == 0 and bytes_before(q) == 0"


def test_offsets_that_a_cast_divides_are_not_counted_from_the_argument():
    """A byte offset of 2^31 or more wraps in 32 bits, and then its quarter is wrong."""
    body = """
      %four = arith.constant dense<4> : L
      %wide = arith.extsi %r : I to L
      %steps = tt.splat %step : i64 -> L
      %words = arith.xori %wide, %steps : L
      %bytes = arith.muli %words, %four : L
      %far = tt.addptr %ps, %bytes : P, L
      %cast = tt.bitcast %far : P -> tensor<64x!tt.ptr<i32>, #blocked>
      %back = arith.subi %r, %r : I
      %at = tt.addptr %cast, %back : tensor<64x!tt.ptr<i32>, #blocked>, I
      tt.store %at, %r : tensor<64x!tt.ptr<i32>, #blocked>"""
    before = kernel(body, "%step: i64", element="i8", marks=MARKED)
    after, _ = converted(before, guard="launch")
    assert str(launch_condition(after.kernel)).startswith("0 <= step <= ")
