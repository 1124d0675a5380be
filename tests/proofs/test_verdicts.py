"""Rewrites that are right, and ones that are wrong in each way that a proof must notice."""

import pytest
from proofs.kernels import BUFFERED, COPY, LOOP, STRIDED, edited, kernel

import tritonir
from tools.fuzzing import proofs as fuzzer
from tools.fuzzing.weakenings import WEAKENINGS
from tritonir.runtime.compiler import with_triton_buffer_ops

SMALL = "tt.pointer_range = 32 : i32"
LOAD, STORE = COPY.split("\n")
FILL = "tt.store %ys, %zeros : PTRS"
TEST = "%t = arith.cmpi slt, %n, %m : i32\n"
ATOMIC = "%o = tt.atomic_rmw fadd, acq_rel, gpu, %ys, %ones : (PTRS, ROW) -> ROW"
DIVIDE = "%q = arith.divsi %n, %m : i32\n"
WHILE = """%last = scf.while (%i = %c0) : (i32) -> i32 {
  %go = arith.cmpi slt, %i, %n : i32
  scf.condition(%go) %i : i32
} do {
^bb0(%j: i32):
  %p = tt.addptr %ids, %j : !tt.ptr<i32>, i32
  tt.store %p, %m : !tt.ptr<i32>
  %k = arith.addi %j, %c1 : i32
  scf.yield %k : i32
}"""
GATHER = """%id = tt.load %ids : !tt.ptr<i32>
%row = arith.divsi %id, %c64 : i32
%rows = tt.splat %row : i32 -> INTS
%p = tt.addptr %xs, %rows : PTRS, INTS
%v = tt.load %p : PTRS
tt.store %ys, %v : PTRS"""
IN_LOOP = "amdg.buffer_load %x[%at] : !tt.ptr<f32> -> ROW"

WRONG = {
    "out of range": (STRIDED, BUFFERED),
    "out of range after 512 trips": (LOOP, edited(LOOP, "tt.load %p : PTRS", IN_LOOP)),
    "another step": (LOOP, edited(LOOP, "1048576", "1048577")),
    "a trip less": (LOOP, edited(LOOP, "%i = %c0", "%i = %c1")),
    "another start of a sum": (LOOP, edited(LOOP, "%sum = %zeros", "%sum = %ones")),
    "another float op": (LOOP, edited(LOOP, "addf", "subf")),
    "a trip more of a while loop": (WHILE, edited(WHILE, "slt", "sle")),
    "another other": (COPY, edited(COPY, "%ones", "%zeros")),
    "no other": (edited(COPY, "%ones", "%zeros"), edited(COPY, ", %ones", "")),
    "no mask": (COPY, edited(COPY, ", %mask, %ones", "")),
    "a mask more": (COPY, edited(COPY, "%v :", "%v, %mask :")),
    "no store": (COPY, LOAD),
    "a store under a test": (FILL, f"{TEST}scf.if %t {{\n{FILL}\n}}"),
    "a store twice": (ATOMIC, f"{ATOMIC}\n{edited(ATOMIC, '%o =', '%again =')}"),
    "stores in another order": (f"{FILL}\n{COPY}", f"{COPY}\n{FILL}"),
    "a load past a store": (
        f"{LOAD}\ntt.store %ys, %zeros : PTRS\ntt.store %xs, %v : PTRS",
        f"tt.store %ys, %zeros : PTRS\n{LOAD}\ntt.store %xs, %v : PTRS",
    ),
    "a loaded index as unsigned": (GATHER, edited(GATHER, "divsi", "divui")),
    "a false nsw": (STRIDED, edited(STRIDED, "%ms :", "%ms overflow<nsw> :")),
    "a false assume": (COPY, f"{TEST}llvm.intr.assume %t : i1\n{COPY}"),
}
# Running cannot show these.
NOT_RIGHT = {
    "a weaker ordering": (ATOMIC, edited(ATOMIC, "acq_rel", "relaxed")),
    "no barrier": (f"{FILL}\ngpu.barrier\n{COPY}", f"{FILL}\n{COPY}"),
    "not volatile": (edited(COPY, "%ones :", "%ones {isVolatile = true} :"), COPY),
    "a division outside its test": (f"{TEST}scf.if %t {{\n{DIVIDE}}}\n{COPY}", DIVIDE + COPY),
    "a false hint": (
        STRIDED,
        edited(STRIDED, "%ms :", "%ms {tt.contiguity = dense<4> : tensor<1xi32>} :"),
    ),
    "an unknown op": (COPY, f'"my.op"() : () -> ()\n{COPY}'),
    "no legal launch": ("%f = arith.constant false\nllvm.intr.assume %f : i1\n" + COPY, FILL),
}
RIGHT = {
    "a barrier more": (f"{FILL}\n{COPY}", f"{FILL}\ngpu.barrier\n{COPY}"),
    "both arms": (COPY, f"{TEST}scf.if %t {{\n{COPY}\n}} else {{\n{COPY}\n}}"),
    "a while loop": (WHILE, edited(WHILE, "slt, %i, %n", "sgt, %n, %i")),
    "offsets from the counter": (
        LOOP,
        edited(
            LOOP,
            "%p = tt.addptr %x0, %at",
            "%is = tt.splat %i : i32 -> INTS\n%far = arith.muli %is, %step : INTS\n"
            "%own = arith.addi %far, %lane : INTS\n%p = tt.addptr %x0, %own",
        ),
    ),
}


def shows_a_difference(before, after, proof):
    launch = tritonir.Launch.from_json(proof.counterexample)
    tritonir.run(before, launch, sample=proof.sample)
    try:
        return bool(tritonir.compare(before, after, launch, sample=proof.sample).difference)
    except tritonir.LaunchError:
        return True


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rewrite_is_refuted_by_a_launch(name):
    before, after = map(kernel, WRONG[name])
    proof = tritonir.prove(before, after)
    assert proof.verdict == "refuted" and not proof
    assert shows_a_difference(before, after, proof)


@pytest.mark.parametrize("name", NOT_RIGHT)
def test_what_no_run_shows_is_unknown_with_its_place(name):
    proof = tritonir.prove(*map(kernel, NOT_RIGHT[name]))
    assert (proof.verdict, proof.counterexample) == ("unknown", None)
    assert proof.reason.line


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_proved(name):
    assert tritonir.prove(*map(kernel, RIGHT[name])).verdict == "proved"


def test_a_fact_is_used_to_its_very_edge_and_listed():
    before, after = kernel(STRIDED), kernel(BUFFERED)
    last = (2**31 - 2 - 4) // 4 // 63
    proof = tritonir.prove(before, after, assume=[f"0 <= m <= {last}"])
    assert f"the launch meets 0 <= m <= {last}" in proof.assumptions
    proof = tritonir.prove(before, after, assume=[f"0 <= m <= {last + 1}"])
    assert proof.counterexample["args"][4] == {"int": last + 1}


def test_the_mark_of_a_small_tensor_says_nothing_of_the_side():
    wide = """%w = arith.extsi %at : INTS to tensor<64xi64>
    %p = tt.addptr %x0, %w : PTRS, tensor<64xi64>"""
    before = kernel(edited(STRIDED, "%p = tt.addptr %x0, %at : PTRS, INTS", wide), SMALL)
    assert tritonir.prove(before, kernel(BUFFERED, SMALL)).counterexample["args"][0]["buffer"][
        "start"
    ]


def test_a_large_grid_is_a_counterexample_only_if_all_its_programs_are_legal():
    """In a small tensor, the first offset that wraps round is far outside the storage."""
    tile = "%first = arith.muli %pid, %c64 : i32\n%firsts = tt.splat %first : i32 -> INTS\n"
    bodies = [
        tile + edited(body, "arith.muli %lane, %ms", "arith.addi %lane, %firsts")
        for body in (STRIDED, BUFFERED)
    ]
    before, after = map(kernel, bodies)
    proof = tritonir.prove(before, after)
    assert proof.sample == 2 and shows_a_difference(before, after, proof)
    proof = tritonir.prove(*(kernel(body, SMALL) for body in bodies), timeout=2)
    assert proof.verdict == "unknown"


def test_a_new_mark_must_follow_from_the_condition():
    assert not tritonir.prove(kernel(COPY), kernel(COPY, "tt.divisibility = 16 : i32"))
    assert not tritonir.prove(kernel(COPY), kernel(COPY, SMALL))


def test_running_out_of_time_is_unknown():
    proof = tritonir.prove(*map(kernel, RIGHT["both arms"]), timeout=1e-9)
    assert proof.verdict == "unknown" and "time ran out" in proof.reason.message


@pytest.mark.parametrize(
    "pipeline",
    ["buffer-ops{guard=launch}", "buffer-ops{guard=kernel trust=none}", "rebase-pointers"],
)
def test_our_addressing_is_proved_and_so_is_the_way_back(testdata, pipeline):
    before, after, back = (tritonir.load(testdata / "vector_add.large.ttgir") for _ in "abc")
    tritonir.run_passes(after, pipeline)
    tritonir.run_passes(back, f"{pipeline},lower-buffer-ops")
    proof = tritonir.prove(before, after)
    assert str(before) != str(after) and proof.verdict == "proved"
    assert {access["verdict"] for access in proof.accesses} == {"proved"}
    assert tritonir.prove(after, back)


def test_our_rewrites_of_the_hard_cases_are_proved(shared):
    files = sorted((shared / "cases").glob("*.mlir"))
    assert len(files) == 34
    for file in files:
        for guard in ("none", "launch", "kernel"):
            after = tritonir.load(file)
            tritonir.run_passes(after, f"buffer-ops{{trust=none atomics=true guard={guard}}}")
            assert tritonir.prove(tritonir.load(file), after), (file.name, guard)


def test_tritons_pass_is_refuted_wherever_a_case_shows_it_wrong(shared):
    refuted = []
    for file in sorted((shared / "cases").glob("*.mlir")):
        before, launch = tritonir.load(file), tritonir.Launch.load(file.with_suffix(".json"))
        after = with_triton_buffer_ops(before)
        if tritonir.compare(before, after, launch).difference:
            assert shows_a_difference(before, after, tritonir.prove(before, after)), file.name
            refuted.append(file.stem)
    assert len(refuted) >= 4


def test_a_weakened_check_is_not_proved():
    chosen = [each for each in WEAKENINGS if each.name in ("decide.last_byte", "decide.trust_none")]
    assert [fuzzer.weakened_verdict(each) for each in chosen] == ["refuted", "refuted"]
