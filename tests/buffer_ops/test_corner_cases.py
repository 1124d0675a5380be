"""Facts that hold somewhere, but not where a careless proof would use them."""

import pytest
from buffer_ops.snippets import MARKED, assert_same_memory, converted, kernel, launch, store_at

import tritonir
from tritonir.launches.conditions import launch_condition

STRIDED_BY_WIDE = """
  %strides = tt.splat %wide : i64 -> L
  %lanes = arith.extsi %r : I to L
  %x = arith.muli %lanes, %strides : L""" + store_at("%x", "L")


@pytest.mark.parametrize("marks", ["", MARKED])
def test_two_signs_do_not_vouch_for_each_other(marks):
    body = """%as = tt.splat %a : i32 -> I
      %bs = tt.splat %b : i32 -> I
      %x = arith.muli %r, %as : I
      %y = arith.muli %r, %bs : I
      %sum = arith.addi %x, %y : I""" + store_at("%sum")
    before = kernel(body, "%a: i32, %b: i32", marks=marks)
    after, _ = converted(before, "a == b", guard="kernel")
    assert_same_memory(before, after, launch(-1, -1, elements=4096, start=2048))


def test_a_loop_with_no_trips_leaves_its_start():
    body = """%c0 = arith.constant 0 : i32
      %total = scf.for %i = %c0 to %n step %s iter_args(%sum = %a) -> (i32) : i32 {
        %next = arith.addi %sum, %i : i32
        scf.yield %next : i32
      }
      %wide = arith.extsi %total : i32 to i64"""
    before = kernel(body + STRIDED_BY_WIDE, "%a: i32, %n: i32, %s: i32")
    after, (remark,) = converted(before, guard="kernel")
    assert remark.reason == "guarded"
    assert_same_memory(before, after, launch(2**24, -(2**24), 1))


def test_what_a_callee_assumes_does_not_bound_the_grid():
    first = """%pid = tt.get_program_id x : i32
      %c1 = arith.constant 1 : i32
      %first = arith.cmpi slt, %pid, %c1 : i32"""
    body = f"""{first}
      scf.if %first {{
        tt.call @f(%p) : (!tt.ptr<f32>) -> ()
      }}
      tt.return
    }}
    tt.func private @f(%p: !tt.ptr<f32>) attributes {{noinline = true}} {{
      %r = tt.make_range {{end = 64 : i32, start = 0 : i32}} : I
      %ps = tt.splat %p : !tt.ptr<f32> -> P
      {first}
      llvm.intr.assume %first : i1
      %n = tt.get_num_programs x : i32
      %count = arith.extsi %n : i32 to i64
      %k = arith.constant 1048576 : i64
      %wide = arith.muli %count, %k : i64"""
    before = kernel(body + STRIDED_BY_WIDE)
    assert_same_memory(before, converted(before, guard="kernel")[0], launch(grid=16))


def test_a_positive_i64_offset_may_wrap_to_below_the_argument():
    body = """%zero = arith.constant dense<0> : L
      %as = tt.splat %a : i64 -> L
      %lanes = arith.extsi %r : I to L
      %x = arith.xori %as, %lanes : L
      %mask = arith.cmpi sge, %x, %zero : L""" + store_at("%x", "L", "%mask")
    before = kernel(body, "%a: i64", marks=MARKED)
    after, _ = converted(before, trust="none")
    assert_same_memory(before, after, launch(2**62 - 1, elements=4096, start=2048))


def test_a_carried_pointer_may_be_aligned_down_through_integers():
    body = """%c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %k = arith.constant dense<16> : L
      %last = scf.for %i = %c0 to %n step %c1 iter_args(%q = %ps) -> (P) : i32 {
        %address = tt.ptr_to_int %q : P -> L
        %lines = arith.divsi %address, %k : L
        %aligned = arith.muli %lines, %k : L
        %at = tt.int_to_ptr %aligned : L -> P
        %data = arith.constant dense<1.0> : V
        tt.store %at, %data : P
        %next = tt.addptr %q, %r : P, I
        scf.yield %next : P
      }"""
    before = kernel(body, "%n: i32")
    assert_same_memory(before, converted(before, guard="kernel")[0], launch(3))


def test_a_hint_on_a_scalar_pointer_survives_trust_all():
    body = """%c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      scf.for %i = %c0 to %n step %c1 : i32 {
        %row = tt.addptr %p, %i {tt.divisibility = dense<16> : tensor<1xi32>} : !tt.ptr<f32>, i32
        %rows = tt.splat %row : !tt.ptr<f32> -> P
        %at = tt.addptr %rows, %r : P, I
        %data = arith.constant dense<1.0> : V
        tt.store %at, %data : P
      }"""
    after, _ = converted(kernel(body, "%n: i32", marks=MARKED), trust="all")
    assert after.walk("amdg.buffer_store")[0].operand("ptr").name == "row"


def test_the_guard_of_an_unrolled_loop_stays_short():
    steps = "".join(
        f"%x{i + 1} = arith.addi %x{i}, %ns : I\n%at{i} = tt.addptr %ps, %x{i + 1} : P, I\n"
        f"tt.store %at{i}, %data : P\n"
        for i in range(100)
    )
    start = "%ns = tt.splat %n : i32 -> I\n%data = arith.constant dense<1.0> : V\n"
    first = "%ms = tt.splat %m : i32 -> I\n%x0 = arith.muli %r, %ms : I"
    before = kernel(f"{start}{first}\n{steps}", "%n: i32, %m: i32")
    after, _ = converted(before, guard="launch")
    assert after.walk("tt.store") == []
    assert len(launch_condition(tritonir.parse(str(after)).kernel).clauses) <= 4


FAR_STEPS = """%c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %k = arith.constant 1099511627775 : i64
  %q = scf.for %i = %c0 to %n step %c1 iter_args(%old = %p) -> (!tt.ptr<f32>) : i32 {
    %new = tt.addptr %old, %k : !tt.ptr<f32>, i64
    scf.yield %new : !tt.ptr<f32>
  }
  %qs = tt.splat %q : !tt.ptr<f32> -> P
  %ms = tt.splat %m : i32 -> I
  %y = arith.xori %ms, %r : I
  %x = arith.maxsi %y, %r : I""" + store_at("%x").replace("%ps", "%qs")


@pytest.mark.parametrize(("trips", "is_forward"), [(1, True), (2**22, False)])
def test_steps_forward_may_add_up_to_below_the_argument(trips, is_forward):
    before = kernel(FAR_STEPS, "%n: i32, %m: i32", marks=MARKED)
    _, (remark,) = converted(before, f"n <= {trips}", trust="none")
    assert (remark.reason == "pointer-range") == is_forward


@pytest.mark.parametrize("type_", ["i1", "i128"])
def test_a_fact_that_would_be_misread_is_refused(type_):
    with pytest.raises(tritonir.TritonIRError, match=f"'a' is an {type_},"):
        converted(kernel(store_at("%r"), f"%a: {type_}"), "0 <= a <= 1")


def test_a_divisor_too_large_for_the_kernel_does_not_become_zero():
    before = kernel(store_at("%r"), "%n: i32")
    assert_same_memory(before, converted(before, "n // 2**64 == 0")[0], launch(1))
