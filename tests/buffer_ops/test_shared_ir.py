"""The pass on the reference kernel, the hard cases and the corpus."""

import subprocess
import sys
from collections import Counter
from itertools import product

import pytest
from buffer_ops.snippets import assert_same_memory, converted
from buffer_ops.test_guards import suggestions

import tritonir
from tritonir.interpreter import Launch
from tritonir.launches.conditions import launch_condition

MAIN_SET_ACCESSES = 846


def _shape_of(value, depth=12):
    """An expression without its names, which differ between the two files."""
    op = value.op
    if op is None or op.regions or depth == 0:
        return value.index, value.type
    return op.name, dict(op.attributes), value.type, [_shape_of(v, depth - 1) for v in op.operands]


def _buffer_ops(module):
    return [
        (op.name, op.operand_names, dict(op.attributes), [_shape_of(v) for v in op.operands])
        for op in module.walk("amdg.buffer_load", "amdg.buffer_store")
    ]


def test_the_reference_converts_as_triton_did_and_in_its_loop_too(shared):
    after, _ = converted(tritonir.load(shared / "reference/persistent_kernel.mlir"))
    ours = _buffer_ops(after)
    theirs = _buffer_ops(tritonir.load(shared / "reference/persistent_with_buffer_ops.mlir"))
    assert len(ours) == 6
    assert ours[:2] + ours[4:] == theirs
    assert "x!tt.ptr" not in str(after)


READ_BACK = """
import sys
from triton._C.libtriton import amd, ir
context = ir.context()
ir.load_dialects(context)
amd.load_dialects(context)
print(ir.parse_mlir_module(sys.argv[1], context))
"""


def test_triton_3_3_reads_the_converted_reference(shared, triton_env, tmp_path):
    after, _ = converted(tritonir.load(shared / "reference/persistent_kernel.mlir"))
    (tmp_path / "k.ttgir").write_text(str(after))
    command = [sys.executable, "-c", READ_BACK, tmp_path / "k.ttgir"]
    text = subprocess.check_output(command, env=triton_env("3.3"), text=True)
    assert text.count("amdgpu.buffer_") == 6


@pytest.mark.parametrize(
    ("guard", "trust"), list(product(["none", "launch", "kernel"], ["none", "range"]))
)
def test_every_case_keeps_its_memory(guard, trust, shared):
    paths = sorted(shared.glob("cases/*.mlir"))
    assert paths
    for path in paths:
        before, launch = tritonir.load(path), Launch.load(path.with_suffix(".json"))
        after, remarks = converted(before, guard=guard, trust=trust, atomics=True)
        if path.name.startswith("safe_"):
            assert {remark.status for remark in remarks} == {"converted"}, path.name
            # Only to share descriptors does guard=launch ask for something.
            assert guard == "launch" or "guarded" not in {r.reason for r in remarks}, path.name
        condition = launch_condition(after.kernel)
        if condition and condition.failures(launch.arguments, launch.grid):
            assert path.name.startswith("unsafe_")
        else:
            assert_same_memory(before, after, launch)


def test_every_converted_case_compiles(shared):
    texts = {
        str(converted(tritonir.load(path), guard=guard, atomics=True)[0])
        for path in shared.glob("cases/*.mlir")
        for guard in ("none", "launch", "kernel")
    }
    assert len(texts) > 34
    for text in sorted(texts):
        assert tritonir.compile_module(text).artifacts["hsaco"]


@pytest.mark.parametrize(
    ("mode", "options", "share"),
    [
        ("large", {}, 0.75),
        ("large", {"guard": "launch"}, 0.95),
        ("small", {}, 0.85),
        ("small", {"guard": "launch"}, 0.997),
        ("small", {"trust": "all"}, 0.997),
    ],
)
def test_reach_with_guards_that_admit_every_recorded_launch(mode, options, share, corpus):
    statuses = Counter()
    for path in sorted(corpus.glob(f"*/*.{mode}.gfx942.3.9.0.ttgir")):
        after, remarks = converted(tritonir.load(path), atomics=True, **options)
        statuses.update(remark.status for remark in remarks)
        if condition := launch_condition(after.kernel):
            recorded = Launch.load(path.with_suffix(".launch.json"))
            assert condition.failures(recorded.arguments, recorded.grid) == [], path.name
    assert statuses.total() == MAIN_SET_ACCESSES
    assert statuses["converted"] >= share * MAIN_SET_ACCESSES


@pytest.mark.parametrize("mode", ["small", "large"])
def test_every_suggestion_on_a_package_converts_its_access(mode, corpus):
    tried = 0
    for path in sorted(corpus.glob(f"sglang/*.{mode}.gfx942.3.9.0.ttgir")):
        module = tritonir.load(path)
        fixes = {r.fix: i for i, r in enumerate(converted(module)[1]) if r.reason == "needs-guard"}
        for fix, index in fixes.items():
            flag, facts = suggestions(fix)
            for given in filter(None, ([flag], facts)):
                assert converted(module, *given)[1][index].status == "converted", (path.name, given)
                tried += 1
    assert tried > 50
