"""Each way of making an address: what is decided, and that memory stays the same at the edges."""

import numpy as np
import pytest
from buffer_ops.snippets import (
    MARKED,
    assert_same_memory,
    converted,
    kernel,
    launch,
    reasons,
    store_at,
)

import tritonir
from tritonir.interpreter import Launch
from tritonir.launches.conditions import launch_condition

EDGES = [0, 5, -3, 2**24, 2**29 - 1, 2**31 - 64, 2**31 - 10, -(2**31)]
N = "%ns = tt.splat %n : i32 -> I\n"
STORE = "\n%data = arith.sitofp %r : I to V\ntt.store %at, %data : P"


def scalars(*numbers):
    return "".join(f"%c{n} = arith.constant {n} : i32\n" for n in numbers)


def tensors(*numbers):
    return "".join(f"%t{n} = arith.constant dense<{n}> : I\n" for n in numbers)


BLOCK = f"""{scalars(64)}%u = arith.muli %n, %c64 : i32
%us = tt.splat %u : i32 -> I
%x = arith.addi %us, %r : I
"""
PROGRAMS = {
    "low bits": ("rebased", BLOCK + store_at("%x")),
    "or as sum": ("rebased", BLOCK + "%o = arith.ori %us, %r : I" + store_at("%o")),
    "sum may wrap": ("needs-guard", N + "%x = arith.addi %ns, %r : I" + store_at("%x")),
    "halo may wrap": (
        "needs-guard",
        BLOCK + tensors(1) + "%h = arith.subi %x, %t1 : I" + store_at("%h"),
    ),
    "stride": ("needs-guard", N + "%x = arith.muli %r, %ns : I" + store_at("%x")),
    "reversed stride": (
        "needs-guard",
        N
        + tensors(63)
        + "%b = arith.subi %t63, %r : I\n%x = arith.muli %b, %ns : I"
        + store_at("%x"),
    ),
    "quotient": ("rebased", BLOCK + tensors(3) + "%q = arith.divsi %x, %t3 : I" + store_at("%q")),
    "clamp": ("rebased", BLOCK + N + "%q = arith.minsi %x, %ns : I" + store_at("%q")),
    "remainder": (
        "rebased",
        BLOCK + tensors(1000) + "%q = arith.remsi %x, %t1000 : I" + store_at("%q"),
    ),
    "i64": (
        "rebased",
        N + "%a = arith.extsi %ns : I to L\n"
        "%b = arith.extsi %r : I to L\n" + "%x = arith.subi %a, %b : L" + store_at("%x", "L"),
    ),
    "uniform select": (
        "rebased",
        N
        + scalars(0)
        + """%far = tt.addptr %ps, %ns : P, I
        %odd = arith.cmpi sgt, %n, %c0 : i32
        %near = tt.addptr %ps, %r : P, I
        %one = arith.select %odd, %far, %near : P
        %at = tt.addptr %one, %r : P, I"""
        + STORE,
    ),
    "bytes to words": (
        "rebased",
        N
        + tensors(4)
        + """%bytes = tt.bitcast %ps : P -> tensor<64x!tt.ptr<i8>, #blocked>
        %o = arith.muli %r, %t4 : I
        %moved = tt.addptr %bytes, %o : tensor<64x!tt.ptr<i8>, #blocked>, I
        %words = tt.bitcast %moved : tensor<64x!tt.ptr<i8>, #blocked> -> P
        %at = tt.addptr %words, %ns : P, I"""
        + STORE,
    ),
    "through integers": (
        "rebased",
        N
        + """%far = tt.addptr %ps, %ns : P, I
        %int = tt.ptr_to_int %far : P -> L
        %eight = arith.constant dense<8> : L
        %wide = arith.extsi %r : I to L
        %o = arith.muli %wide, %eight : L
        %sum = arith.addi %int, %o : L
        %at = tt.int_to_ptr %sum : L -> P"""
        + STORE,
    ),
    "for": (
        "rebased",
        N
        + scalars(0, 1, 3)
        + """%first = tt.addptr %ps, %r : P, I
        %at = scf.for %i = %c0 to %c3 step %c1 iter_args(%q = %first) -> (P) : i32 {
          %next = tt.addptr %q, %ns : P, I
          scf.yield %next : P
        }"""
        + STORE,
    ),
    "for with moving lanes": (
        "rebased",
        scalars(0, 1, 3)
        + """%first = tt.addptr %ps, %r : P, I
        %at = scf.for %i = %c0 to %c3 step %c1 iter_args(%q = %first) -> (P) : i32 {
          %next = tt.addptr %q, %r : P, I
          scf.yield %next : P
        }"""
        + STORE,
    ),
    "while": (
        "rebased",
        N
        + scalars(0, 1, 3)
        + """%first = tt.addptr %ps, %r : P, I
        %last, %at = scf.while (%i = %c0, %q = %first) : (i32, P) -> (i32, P) {
          %more = arith.cmpi slt, %i, %c3 : i32
          %moved = tt.addptr %q, %ns : P, I
          scf.condition(%more) %i, %moved : i32, P
        } do {
        ^bb0(%j: i32, %s: P):
          %k = arith.addi %j, %c1 : i32
          scf.yield %k, %s : i32, P
        }"""
        + STORE,
    ),
    "while counter": (
        "needs-guard",
        N
        + scalars(0, 3)
        + """%stop = arith.minsi %n, %c3 : i32
        %step = tt.get_num_programs x : i32
        %last = scf.while (%i = %c0) : (i32) -> i32 {
          %more = arith.cmpi slt, %i, %stop : i32
          scf.condition(%more) %i : i32
        } do {
        ^bb0(%j: i32):
          %js = tt.splat %j : i32 -> I
          %rows = arith.addi %js, %r : I
          %x = arith.muli %rows, %ns : I"""
        + store_at("%x")
        + """
          %k = arith.addi %j, %step : i32
          scf.yield %k : i32
        }""",
    ),
    "clamp from the left": ("rebased", BLOCK + N + "%q = arith.maxsi %ns, %x : I" + store_at("%q")),
    "blocks": (
        "rebased",
        N
        + scalars(0)
        + """%near = tt.addptr %ps, %r : P, I
        %far = tt.addptr %near, %ns : P, I
        %twice = tt.addptr %near, %r : P, I
        %test = arith.cmpi sgt, %n, %c0 : i32
        cf.cond_br %test, ^join(%far : P), ^join(%twice : P)
        ^join(%at: P):"""
        + STORE,
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_address(name):
    reason, body = PROGRAMS[name]
    before = kernel(body, "%n: i32")
    assert reasons(before) == [reason]
    on_launch, _ = converted(before, guard="launch")
    in_kernel, _ = converted(before, guard="kernel")
    rebased = tritonir.parse(str(before))
    tritonir.run_passes(rebased, "rebase-pointers")
    assert on_launch.walk("tt.store") == []
    condition = launch_condition(on_launch.kernel)
    for n in EDGES:
        legal = launch(n, elements=2**35, start=2**34)
        assert_same_memory(before, in_kernel, legal)
        assert_same_memory(before, rebased, legal)
        if condition is None or not condition.failures([None, n], legal.grid):
            assert_same_memory(before, on_launch, legal)
        else:
            assert n != 5


@pytest.mark.parametrize("name", ["for", "while", "blocks", "uniform select"])
def test_no_tensor_of_pointers_is_left_behind(name):
    after, _ = converted(kernel(PROGRAMS[name][1], "%n: i32"))
    assert "x!tt.ptr" not in str(after)


@pytest.mark.parametrize(("mask_axis", "reason"), [(0, "proved"), (1, "offset-range")])
def test_a_mask_bounds_a_value_only_along_its_own_axis(mask_axis, reason):
    def spread(name, source, scalar, axis):
        sliced = f"tensor<64x{scalar}, #ttg.slice<{{dim = {axis}, parent = #two}}>>"
        thin = f"tensor<{'64x1' if axis else '1x64'}x{scalar}, #two>"
        return f"""
          %{name}0 = ttg.convert_layout {source} : tensor<64x{scalar}, #blocked> -> {sliced}
          %{name}1 = tt.expand_dims %{name}0 {{axis = {axis} : i32}} : {sliced} -> {thin}
          %{name} = tt.broadcast %{name}1 : {thin} -> tensor<64x64x{scalar}, #two>"""

    square = "tensor<64x64x!tt.ptr<i32>, #two>"
    body = f"""{tensors(100)}
      %at = tt.addptr %ps, %r : P, I
      %index = tt.load %at : P
      %ok = arith.cmpi ult, %index, %t100 : I
      {spread("offsets", "%index", "i32", 0)}
      {spread("mask", "%ok", "i1", mask_axis)}
      %base = tt.splat %p : !tt.ptr<i32> -> {square}
      %all = tt.addptr %base, %offsets : {square}, tensor<64x64xi32, #two>
      tt.store %all, %offsets, %mask : {square}"""
    two = "sizePerThread = [1, 1], threadsPerWarp = [8, 8], warpsPerCTA = [1, 1], order = [1, 0]"
    body = body.replace("#two", f"#ttg.blocked<{{{two}}}>")
    assert reasons(kernel(body, element="i32")) == ["proved", reason]


@pytest.mark.parametrize(
    ("trust", "marks", "fact", "reason"),
    [
        ("range", MARKED, "n >= 0", "trusted-range"),
        ("none", MARKED, "n >= 0", "needs-guard"),
        ("none", MARKED, "0 <= n <= 2**24", "pointer-range"),
        ("range", "", "n >= 0", "needs-guard"),
        ("range", MARKED, "n <= 9", "needs-guard"),
        ("all", MARKED, "n <= 9", "trusted-all"),
        ("all", "", "n <= 9", "needs-guard"),
    ],
)
def test_trust(trust, marks, fact, reason):
    module = kernel(PROGRAMS["stride"][1], "%n: i32", marks=marks)
    assert reasons(module, fact, trust=trust) == [reason]


def test_trust_all_counts_from_the_argument_so_that_lanes_may_run_backwards():
    body = f"""{N}%end = tt.addptr %p, %m : !tt.ptr<f32>, i32
      %ends = tt.splat %end : !tt.ptr<f32> -> P
      %x = arith.muli %r, %ns : I
      %at = tt.addptr %ends, %x : P, I{STORE}"""
    before = kernel(body, "%n: i32, %m: i32", marks=MARKED)
    after, (remark,) = converted(before, trust="all")
    assert remark.reason == "trusted-all"
    assert_same_memory(before, after, launch(-2, 200, elements=256, start=0))


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("arith.addi %u, %c64", "trusted-all"),
        ("arith.subi %u, %c64", "rebased"),
        ("arith.addi %u, %back", "rebased"),
    ],
)
def test_trust_all_shares_the_arguments_descriptor_unless_the_address_steps_back(step, reason):
    body = f"""{scalars(64)}%back = arith.constant -64 : i32
      %u = arith.muli %n, %c64 : i32
      %start = {step} : i32
      %starts = tt.splat %start : i32 -> I
      %x = arith.addi %starts, %r : I{store_at("%x")}"""
    before = kernel(body, "%n: i32", marks=MARKED)
    after, (remark,) = converted(before, trust="all")
    assert remark.reason == reason
    assert_same_memory(before, after, launch(0, elements=256, start=128))


@pytest.mark.parametrize(
    ("element", "marks", "reason"),
    [("i32", MARKED, "guarded"), ("i32", "", "offset-range"), ("i8", MARKED, "offset-range")],
)
def test_a_mark_rules_out_overflow_from_a_loaded_start(element, marks, reason):
    body = f"""{N}%words = tt.bitcast %p : !tt.ptr<{element}> -> !tt.ptr<i32>
      %start = tt.load %words : !tt.ptr<i32>
      %starts = tt.splat %start : i32 -> I
      %rows = arith.addi %starts, %r : I
      %x = arith.muli %rows, %ns : I
      %at = tt.addptr %ps, %x : P, I
      %seven = arith.constant dense<7> : V
      tt.store %at, %seven : P"""
    before = kernel(body, "%n: i32", element=element, marks=marks)
    after, (remark,) = converted(before, guard="kernel")
    assert remark.reason == reason
    if element == "i32":
        view = np.full(4096, -40, np.int32)[2048:]
        assert_same_memory(before, after, Launch.of(1, view, 16))


def test_a_long_chain_needs_no_recursion():
    steps = "".join(f"%q{i + 1} = tt.addptr %q{i}, %ns : P, I\n" for i in range(3000))
    body = f"{N}%q0 = tt.addptr %ps, %r : P, I\n{steps}%at = tt.addptr %q3000, %ns : P, I{STORE}"
    before = kernel(body, "%n: i32")
    after, (remark,) = converted(before)
    assert remark.reason == "rebased"
    assert_same_memory(before, after, launch(2**20))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("%x = future.offsets %r : I\n%at = tt.addptr %ps, %x : P, I", "offset-range"),
        ("%x = future.base %ps : P\n%at = tt.addptr %x, %r : P, I", "no-base"),
        ("%at = future.pointers %ps : P", "no-base"),
        (
            "%x = future.first %p : P\n%s = tt.splat %x : !tt.ptr<f32> -> P\n"
            "%at = tt.addptr %s, %r : P, I",
            "proved",
        ),
    ],
)
def test_the_result_of_an_unknown_op_could_be_anything(line, reason):
    after, (remark,) = converted(kernel(line + STORE), guard="kernel", trust="all")
    assert remark.reason == reason
    assert "future." in str(tritonir.parse(str(after)))
