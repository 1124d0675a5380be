"""Buffer ops behave as AMD's hardware does, and a launch that goes wrong is reported."""

import numpy as np
import pytest
from interpreter.snippets import kernel

from tritonir.diagnostics import TritonIRError
from tritonir.interpreter import RunOptions, interpret
from tritonir.launches.launch import Launch

LAST = (2**31 - 2) // 4 - 1
"""The last f32 that a descriptor covers."""


def on_16_gib(
    body, offsets, mask="true", marks="", grid=1, elements=2**32, start=8, target="hip:gfx942"
):
    """Runs with `%p` into a buffer that holds 1 to 7 over and over. Gives `%result` and the run."""
    module = kernel(
        f"%p: !tt.ptr<f32> {{{marks}}}",
        f"""%offsets = arith.constant dense<{offsets}> : tensor<4xi32>
        %mask = arith.constant dense<{mask}> : tensor<4xi1>
        %nines = arith.constant dense<9.0> : tensor<4xf32>
        %base = tt.splat %p : !tt.ptr<f32> -> tensor<4x!tt.ptr<f32>>
        %pointers = tt.addptr %base, %offsets : tensor<4x!tt.ptr<f32>>, tensor<4xi32>
        {body}""",
        f'ttg.target = "{target}"',
    )
    buffer = {"dtype": "f32", "elements": elements, "start": start, "values": [1, 2, 3, 4, 5, 6, 7]}
    seen = {}
    launch = Launch.from_json({"grid": [grid], "args": [{"buffer": buffer}]})
    options = RunOptions(check_hints=True)
    run = interpret(
        module, launch, options, observe=lambda value, data: seen.update({value.name: data})
    )
    return np.broadcast_to(seen.get("result", 0), 4).tolist(), run


def held(offset):
    return (offset + 8) % 7 + 1


def written(run):
    (allocation,) = run.memory.allocations.values()
    indices, values = allocation.writes()
    return dict(zip((indices - 8).tolist(), values.tolist(), strict=True))


def test_byte_offsets_wrap_at_32_bits_where_pointers_do_not():
    offsets = [0, 2**30, 2**30 + 3, LAST]
    found, run = on_16_gib("%result = amdg.buffer_load %p[%offsets] : tensor<4xf32>", offsets)
    assert found == [held(0), held(0), held(3), held(LAST)]
    assert not run.reports
    found, _ = on_16_gib("%result = tt.load %pointers : tensor<4x!tt.ptr<f32>>", offsets)
    assert found == [held(offset) for offset in offsets]


def test_an_active_lane_out_of_range_reads_zero_and_not_other():
    load = "%result = amdg.buffer_load %p[%offsets], %mask, %nines : tensor<4xf32>"
    found, run = on_16_gib(load, [-1, 1, -1, LAST + 1], "[false, true, true, true]")
    assert found == [9, held(1), 0, 0]
    (report,) = run.reports
    assert (report.kind, report.program, report.lane) == ("buffer-range", (0, 0, 0), (2,))
    assert "test.mlir:8:" in str(report)
    assert "2 of its 4 lanes" in str(report)


def test_a_masked_lane_reads_zero_and_is_never_reported():
    load = "%result = amdg.buffer_load %p[%offsets], %mask : tensor<4xf32>"
    found, run = on_16_gib(load, [-1, 1, 2, 2**29], "[false, true, false, false]")
    assert found == [0, held(1), 0, 0]
    assert not run.reports


def test_stores_and_atomics_out_of_range_are_dropped():
    offsets, mask = [-1, 2**30 + 1, 5, 2], "[true, true, false, true]"
    _, run = on_16_gib(
        "amdg.buffer_store %nines, %p[%offsets], %mask : tensor<4xf32>", offsets, mask
    )
    assert written(run) == {1: 9, 2: 9}
    add = "%result = amdg.buffer_atomic_rmw fadd, acq_rel, gpu, %nines, %p[%offsets], %mask"
    found, run = on_16_gib(f"{add} : tensor<4xf32>", offsets, mask)
    assert written(run) == {1: held(1) + 9, 2: held(2) + 9}
    assert found == [0, held(1), 0, held(2)]
    assert [report.kind for report in run.reports] == ["buffer-range"]


@pytest.mark.parametrize(
    ("target", "copy", "masked"),
    [
        (
            "hip:gfx942",
            "ttg.async_copy_global_to_local %pointers, %slots mask %mask : {T} -> {M}",
            9,
        ),
        ("cuda:80", "ttg.async_copy_global_to_local %pointers, %slots mask %mask : {T} -> {M}", 0),
        (
            "hip:gfx942",
            "amdg.buffer_load_to_local %p[%offsets] mask = %mask into %slots"
            " : <f32>[tensor<4xi32>] -> {M}",
            0,
        ),
    ],
)
def test_what_a_masked_copy_leaves_in_shared_memory(target, copy, masked):
    layout = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"
    slots = f"<4xf32, {layout}, #ttg.shared_memory, mutable>"
    body = f"""%slots = ttg.local_alloc %nines : (tensor<4xf32>) -> !ttg.memdesc{slots}
    %token = {copy.format(T="tensor<4x!tt.ptr<f32>>", M=slots)}
    %result = ttg.local_load %slots : !ttg.memdesc{slots} -> tensor<4xf32>"""
    found, _ = on_16_gib(body, [0, 1, 2, 3], "[true, false, true, true]", target=target)
    assert found == [held(0), masked, held(2), held(3)]


def test_out_of_bounds_names_the_python_line_the_program_and_the_lane():
    body = """%id = tt.get_program_id x : i32
    %ids = tt.splat %id : i32 -> tensor<4xi32>
    %moved = tt.addptr %pointers, %ids : tensor<4x!tt.ptr<f32>>, tensor<4xi32>
    tt.store %moved, %nines : tensor<4x!tt.ptr<f32>> loc("kernel.py":12:4)"""
    _, run = on_16_gib(body, [0, 1, 2, 3], grid=4, elements=13)
    (report,) = run.reports
    assert (report.program, report.lane, report.is_error) == ((2, 0, 0), (3,), True)
    assert "store to element 13 of p, which holds 13" in str(report)
    assert "kernel.py:12:4" in str(report)


SQUARED = """%squares = arith.muli %offsets, %offsets : tensor<4xi32>
%far = tt.addptr %base, %squares : tensor<4x!tt.ptr<f32>>, tensor<4xi32>
%result = tt.load %far, %mask : tensor<4x!tt.ptr<f32>>"""
SMALL = {"marks": "tt.pointer_range = 32 : i32", "elements": 2**28, "start": 2**20}


@pytest.mark.parametrize(
    ("body", "offsets", "options", "lanes"),
    [
        # 65535 squared wraps to -131071, which a view has room for.
        (SQUARED, [1, 2, 65535, 3], SMALL, [(2,)]),
        (SQUARED, [1, 2, 65535, 3], {**SMALL, "mask": "[true, true, false, true]"}, []),
        (SQUARED, [1, 2, 65535, 3], {**SMALL, "marks": ""}, []),
        ("%result = tt.load %pointers : tensor<4x!tt.ptr<f32>>", [-1, 0, 1, 2], SMALL, []),
    ],
)
def test_only_a_wrapped_offset_on_a_marked_pointer_breaks_trust_range(
    body, offsets, options, lanes
):
    _, run = on_16_gib(body, offsets, **options)
    assert [(report.kind, report.lane) for report in run.reports] == [
        ("trust-range", lane) for lane in lanes
    ]


def test_a_wrapped_offset_is_followed_through_a_loop():
    body = """%zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %sum = scf.for %i = %zero to %one step %one
        iter_args(%carried = %offsets) -> (tensor<4xi32>) : i32 {
      %twice = arith.addi %carried, %offsets : tensor<4xi32>
      scf.yield %twice : tensor<4xi32>
    }
    %far = tt.addptr %base, %sum : tensor<4x!tt.ptr<f32>>, tensor<4xi32>
    %result = tt.load %far : tensor<4x!tt.ptr<f32>>"""
    _, run = on_16_gib(body, [-1, 2**31 - 1, 0, 0], **SMALL)
    assert [(report.kind, report.lane) for report in run.reports] == [("trust-range", (1,))]


@pytest.mark.parametrize(
    ("hint", "offsets", "holds"),
    [
        ("tt.divisibility = dense<16>", [16, 17, 64, 65], True),
        ("tt.divisibility = dense<16>", [16, 17, 8, 9], False),
        ("tt.contiguity = dense<2>", [4, 5, 0, 1], True),
        ("tt.contiguity = dense<4>", [4, 5, 0, 1], False),
        ("tt.constancy = dense<2>", [4, 4, 0, 1], False),
    ],
)
def test_false_hints_are_reported(hint, offsets, holds):
    body = f"%x = arith.ori %offsets, %offsets {{{hint} : tensor<1xi32>}} : tensor<4xi32>"
    _, run = on_16_gib(body, offsets)
    assert [report.kind for report in run.reports] == ([] if holds else ["hint"])


@pytest.mark.parametrize(("offsets", "kinds"), [([4, 5, 0, 1], []), ([4, 5, 0, 2], ["hint"])])
def test_a_buffer_ops_contiguity_is_checked(offsets, kinds):
    sizes = "sizePerThread = [2], threadsPerWarp = [64], warpsPerCTA = [1], order = [0]"
    layout = f"#ttg.blocked<{{{sizes}}}>"
    body = f"""%x = ttg.convert_layout %offsets : tensor<4xi32> -> tensor<4xi32, {layout}>
    %y = amdg.buffer_load %p[%x] {{contiguity = 2 : i32}} : tensor<4xf32, {layout}>"""
    assert [report.kind for report in on_16_gib(body, offsets)[1].reports] == kinds


def test_printing_and_asserting(capsys):
    body = """tt.print " at: " {hex = false, isSigned = array<i32: 1>} : %offsets : tensor<4xi32>
    tt.assert %mask, "too far" : tensor<4xi1>"""
    (report,) = on_16_gib(body, [5, 6, 7, 8], "[true, false, true, true]")[1].reports
    assert (report.kind, report.lane, report.is_error) == ("assert", (1,), True)
    assert "too far" in str(report)
    assert capsys.readouterr().err == "pid (0, 0, 0) at:  [5 6 7 8]\n"


def test_ops_that_are_lacking_are_named_only_if_reached():
    module = kernel(
        "%flag: i1",
        'scf.if %flag {\n"vendor.first"() : () -> ()\n"vendor.second"() : () -> ()\n}',
    )
    assert not interpret(module, Launch.from_json({"grid": [1], "args": [{"int": 0}]})).reports
    with pytest.raises(TritonIRError, match=r"(?s)test.mlir:4:1.*'vendor.first'.*vendor.second"):
        interpret(module, Launch.from_json({"grid": [1], "args": [{"int": 1}]}))


def test_a_thread_id_may_only_choose_a_barrier():
    lines = """%thread = rocdl.workitem.id.x : i32
    %first = arith.cmpi eq, %thread, %thread : i32
    amdg.cond_barrier %first"""
    launch = Launch.from_json({"grid": [1], "args": []})
    assert not interpret(kernel("", lines), launch).reports
    with pytest.raises(TritonIRError, match=r"lacks threads.*reaches 'scf.if'"):
        interpret(kernel("", lines + "\nscf.if %first {\n}"), launch)


def test_chosen_programs_run_in_order_with_progress():
    module, ids, steps = kernel("", "%id = tt.get_program_id y : i32"), [], []
    options = RunOptions([(0, 7, 0), (1, 2, 0)], progress=lambda *step: steps.append(step))
    launch = Launch.from_json({"grid": [2, 9], "args": []})
    interpret(module, launch, options, observe=lambda value, data: ids.append(data))
    assert (ids, steps) == ([7, 2], [(1, 2), (2, 2)])
