"""A buffer op must mean to the machine what the plain access meant, in each Triton."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from buffer_ops.machine_code import SLOT, cases, effects, module_of
from buffer_ops.snippets import converted, kernel, reasons

import tritonir

pytest.importorskip("triton")

ROOT = Path(__file__).parents[2]
CHIPS = {"gfx90a": "gfx90a", "gfx942": "gfx942, gfx950", "gfx950": "gfx942, gfx950"}
CHIPS |= {"gfx1100": "gfx11", "gfx1200": "gfx120x, gfx1250", "gfx1250": "gfx120x, gfx1250"}


def run_under(version, triton_env, *arguments):
    environment = dict(os.environ) if version == "3.9" else triton_env(version)
    command = [sys.executable, "-m", *map(str, arguments)]
    run = subprocess.run(
        command, cwd=ROOT / "tests", env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def documented_changes():
    """The manual's table: by chips and access, the bits of the plain op and of the buffer op."""
    text = (ROOT / "docs" / "buffer-ops.md").read_text().partition("### Cache modifiers")[2]
    rows = re.findall(r"^\| (gfx[^|]*) \| (load|store) `\.(\w+)` \| (.*) \| (.*) \|$", text, re.M)
    return {
        (chips, f"{kind} {modifier}"): tuple(cell.strip("`").replace("none", "") for cell in bits)
        for chips, kind, modifier, *bits in rows
    }


@pytest.mark.parametrize("version", ["3.6", "3.7", "3.8", "3.9"])
def test_scope_fences_and_waits_stay_and_bits_change_only_as_the_manual_says(version, triton_env):
    measured = json.loads(run_under(version, triton_env, "buffer_ops.machine_code", *CHIPS))
    changes = {}
    for target, found in measured.items():
        for name, (plain, ours) in found.items():
            assert plain.pop("op") == "global"
            is_converted = ours.pop("op") == "buffer"
            assert is_converted == should_convert(target, name, version), (target, name)
            if plain["bits"] != ours["bits"]:
                changes[CHIPS[target], name] = plain.pop("bits"), ours.pop("bits")
            assert plain == ours, (target, name)
    # Before 3.8 an access with a modifier is left on RDNA.
    expected = documented_changes().items()
    assert changes == {key: bits for key, bits in expected if version >= "3.8" or "gfx9" in key[0]}


def should_convert(target, name, version):
    kind, policy, *_ = name.split()
    is_newer_cdna = target in ("gfx942", "gfx950")
    if kind in ("add", "cas"):
        if version == "3.9":
            return not target.startswith("gfx12")
        return is_newer_cdna and policy in ("relaxed", "acq_rel")
    if kind == "copy" or policy in ("plain", "evict_first", "evict_last"):
        return True
    keeps_bits = is_newer_cdna or (target != "gfx90a" and version >= "3.8")
    return keeps_bits and policy not in ("cv", "wt")


def test_two_reads_with_cv_stay_two():
    body = """%at = tt.addptr %ps, %r : P, I
      %first = tt.load %at cacheModifier = cv : P
      %second = tt.load %at cacheModifier = cv : P
      %change = arith.subf %second, %first : V
      tt.store %at, %change : P"""
    module = converted(kernel(body, version=(3, 6)))[0]
    assembly = tritonir.compile_module(module, until="amdgcn").artifacts["amdgcn"]
    assert len(re.findall("(?:global|buffer)_load", assembly)) == 2


def compiled_under(version, triton_env, module, tmp_path):
    (tmp_path / "k.ttgir").write_text(str(module))
    arguments = tmp_path / "k.ttgir", "--emit", "amdgcn"
    assembly = run_under(version, triton_env, "tritonir.cli.compile", *arguments)
    return re.split(r"; case \d+", assembly)[1:-1]


def test_an_atomic_converted_for_a_newer_triton_keeps_its_fence(triton_env, tmp_path):
    names = ["add acquire gpu", "cas release gpu"]
    module = converted(module_of(map(dict(cases("gfx942")).get, names), "gfx942"), atomics=True)[0]
    parts = compiled_under("3.6", triton_env, module, tmp_path)
    acquire, release = map(effects, names, parts)
    assert acquire["op"] == release["op"] == "buffer"
    assert acquire["fences"][1] == ["buffer_inv sc1"]
    assert release["fences"][0] == ["buffer_wbl2 sc1"]


def test_a_buffer_load_with_cv_keeps_its_scope_in_an_older_triton(triton_env, tmp_path):
    module = module_of(["%v$ = amdg.buffer_load %p$[%r] : V\ntt.store %sink, %v$ : P"], "gfx1200")
    module.walk("amdg.buffer_load")[0].set_attribute("cache", "cv")
    (part,) = compiled_under("3.7", triton_env, module, tmp_path)
    assert "scope:SCOPE_SYS" in effects("load", part)["bits"]


def padded_copy(other, version, buffer_op=False):
    """Copies 40 elements over a slot of fives, and writes the slot back."""
    copy = f"ttg.async_copy_global_to_local %at, %slot mask %mask other %other : P -> {SLOT}"
    if buffer_op:
        copy = "amdg.buffer_load_to_local %p[%r] mask = %mask other = %other into %slot"
        copy += f" : <i32>[I] V -> {SLOT}"
    body = f"""%at = tt.addptr %ps, %r : P, I
      %fives = arith.constant dense<5> : V
      %other = arith.constant dense<{other}> : V
      %ns = tt.splat %n : i32 -> I
      %mask = arith.cmpi slt, %r, %ns : I
      %slot = ttg.local_alloc : () -> {SLOT}
      ttg.local_store %fives, %slot : V -> {SLOT}
      %copy = {copy}
      %group = ttg.async_commit_group tokens %copy
      %done = ttg.async_wait %group {{num = 0 : i32}}
      %values = ttg.local_load %slot token %done : {SLOT} -> V
      tt.store %at, %values : P"""
    return kernel(body, "%n: i32", element="i32", version=version)


@pytest.mark.parametrize("minor", range(5, 9))
def test_a_copy_with_a_nonzero_other_converts_from_triton_3_8(minor):
    expected = "proved" if minor >= 8 else "triton-version"
    assert reasons(padded_copy(7, (3, minor)))[0] == expected
    assert reasons(padded_copy(0, (3, minor)))[0] == "proved"


@pytest.mark.parametrize("other", [0, 7])
@pytest.mark.parametrize("version", ["3.6", "3.7"])
def test_a_buffer_copy_keeps_its_other_under_an_older_triton(version, other, triton_env, tmp_path):
    buffer = {"buffer": {"dtype": "i32", "elements": 64, "values": list(range(100, 164))}}
    (tmp_path / "l.json").write_text(json.dumps({"grid": [1], "args": [buffer, {"int": 40}]}))
    (tmp_path / "plain.ttgir").write_text(str(padded_copy(other, (3, 8))))
    (tmp_path / "buffer.ttgir").write_text(str(padded_copy(other, (3, 8), buffer_op=True)))
    run_under(
        *(version, triton_env, "tritonir.cli.run", tmp_path / "buffer.ttgir", "--exact"),
        *("--launch", tmp_path / "l.json", "--device", "emulator"),
        *("--compare", tmp_path / "plain.ttgir", "--compare-device", "cpu"),
    )


@pytest.mark.parametrize("version", ["3.6", "3.9"])
def test_a_read_through_a_const_pointer_converts(version, triton_env, tmp_path):
    const = '!tt.ptr<f32, "constant">'
    tensor = f"tensor<64x{const}, #blocked>"
    body = f"""%xs = tt.splat %x : {const} -> {tensor}
      %from = tt.addptr %xs, %r : {tensor}, I
      %v = tt.load %from : {tensor}
      %to = tt.addptr %ps, %r : P, I
      tt.store %to, %v : P"""
    module = converted(kernel(body, f"%x: {const}"))[0]
    (tmp_path / "k.ttgir").write_text(str(module))
    arguments = tmp_path / "k.ttgir", "--emit", "amdgcn"
    assert "buffer_load_dword" in run_under(version, triton_env, "tritonir.cli.compile", *arguments)


def shared_counters(version, buffer_op=False):
    """Four threads hold each of 16 counters, and each stores what the atomic found there."""
    tile = "#ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [16, 4], warpsPerCTA = [1, 1], order = [1, 0]}>"  # noqa: E501
    thin = f"tensor<16xi32, #ttg.slice<{{dim = 1, parent = {tile}}}>>"
    pointers = thin.replace("i32", "!tt.ptr<i32>")
    atomic = f"tt.atomic_rmw add, relaxed, gpu, %at, %few : ({pointers}, {thin}) -> {thin}"
    if buffer_op:
        atomic = f"amdg.buffer_atomic_rmw add, relaxed, gpu, %few, %p[%few] : {thin}"
    column, wide = (f"tensor<16x{size}xi32, {tile}>" for size in (1, 4))
    body = f"""%few = tt.make_range {{end = 16 : i32, start = 0 : i32}} : {thin}
      %base = tt.splat %p : !tt.ptr<i32> -> {pointers}
      %at = tt.addptr %base, %few : {pointers}, {thin}
      %old = {atomic}
      %column = tt.expand_dims %old {{axis = 1 : i32}} : {thin} -> {column}
      %wide = tt.broadcast %column : {column} -> {wide}
      %flat = tt.reshape %wide : {wide} -> V
      amdg.buffer_store %flat, %out[%r] : V"""
    return kernel(body, "%out: !tt.ptr<i32>", element="i32", version=version)


@pytest.mark.parametrize(("version", "is_lost"), [("3.6", True), ("3.7", True), ("3.8", False)])
def test_an_atomic_whose_result_threads_share_converts_where_all_get_it(
    version, is_lost, triton_env, tmp_path
):
    own = tuple(map(int, version.split(".")))
    expected = "triton-version" if is_lost else "proved"
    assert reasons(shared_counters(own), atomics=True) == [expected]
    buffer = {"buffer": {"dtype": "i32", "elements": 64}}
    (tmp_path / "l.json").write_text(json.dumps({"grid": [1], "args": [buffer, buffer]}))
    (tmp_path / "k.ttgir").write_text(str(shared_counters(own, buffer_op=True)))
    arguments = tmp_path / "k.ttgir", tmp_path / "l.json"
    printed = run_under(version, triton_env, "buffer_ops.shared_results", *arguments)
    assert printed.split() == ["differs" if is_lost else "agrees", "agrees"]
