"""What has a buffer op at all. Whatever is converted must compile, in the Triton it is for."""

import re
import subprocess
import sys
from itertools import product

import pytest
from buffer_ops.snippets import converted, kernel, reasons

import tritonir

AT = "%at = tt.addptr %ps, %r : P, I\n"
ARCHITECTURES = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1170"]
INTEGER_KINDS = ["add", "and", "or", "xor", "umin", "umax", "min", "max", "exch", "cas"]
ATOMICS = [
    *product(INTEGER_KINDS, ["i16", "i32", "i64"]),
    *product(["fadd", "max", "exch", "cas"], ["f16", "bf16", "f32", "f64"]),
]


def load(suffix="", **options):
    other = "%other = arith.constant dense<-0.0> : V\n%mask = arith.constant dense<true> : M\n"
    return kernel(f"{other * ('%other' in suffix)}{AT}%v = tt.load %at{suffix} : P", **options)


def atomic(kind, element, scope="gpu", suffix=""):
    at, data = f"%at{suffix}", f"%data{suffix}"
    pointers, values = (f"tensor<128x{t}, #pairs>" for t in (f"!tt.ptr<{element}>", element))
    call = f"tt.atomic_rmw {kind}, relaxed, {scope}, {at}, {data} : ({pointers}, {values})"
    if kind == "cas":
        call = f"tt.atomic_cas relaxed, {scope}, {at}, {data}, {data}"
        call += f" : ({pointers}, {values}, {values})"
    return f"""
      %typed{suffix} = tt.bitcast %p : !tt.ptr<f32> -> !tt.ptr<{element}>
      %base{suffix} = tt.splat %typed{suffix} : !tt.ptr<{element}> -> {pointers}
      {at} = tt.addptr %base{suffix}, %lanes : {pointers}, tensor<128xi32, #pairs>
      {data} = arith.constant dense<{"1.0" if "f" in element else "1"}> : {values}
      %old{suffix} = {call} -> {values}"""


def atomics_kernel(body, target="gfx942", version=(3, 9), marks="{tt.divisibility = 16 : i32}"):
    lanes = "%lanes = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32, #pairs>"
    warp = 64 if len(target) == len("gfx942") else 32
    fields = f"sizePerThread = [2], threadsPerWarp = [{warp}], warpsPerCTA = [1], order = [0]"
    body = (lanes + body).replace("#pairs", f"#ttg.blocked<{{{fields}}}>")
    return kernel(body, target=target, version=version, marks=marks)


def every_converted_atomic(target, version):
    def alone(pair):
        return reasons(atomics_kernel(atomic(*pair), target, version), atomics=True)

    pairs = [pair for pair in ATOMICS if alone(pair) == ["proved"]]
    body = "".join(atomic(*pair, suffix=str(index)) for index, pair in enumerate(pairs))
    before = atomics_kernel(body, target, version)
    return pairs, before, converted(before, atomics=True)[0]


@pytest.mark.parametrize(
    ("target", "count"), list(zip(ARCHITECTURES, [7, 25, 26, 7, 7], strict=True))
)
def test_every_converted_atomic_compiles_to_its_own_kind(target, count):
    pairs, *modules = every_converted_atomic(target, (3, 9))
    assert len(pairs) == count
    before, after = (tritonir.compile_module(module).artifacts["amdgcn"] for module in modules)
    assert "global_atomic" not in after
    kinds = re.findall(r"global_atomic_(\w+)", before)
    assert sorted(kinds) == sorted(re.findall(r"buffer_atomic_(\w+)", after))


@pytest.mark.parametrize(("minor", "targets"), [(6, 2), (7, 2), (8, 2)])
def test_converted_atomics_compile_in_older_tritons(minor, targets, triton_env, tmp_path):
    environment = triton_env(f"3.{minor}")
    made = [every_converted_atomic(target, (3, minor)) for target in ARCHITECTURES]
    modules = [module for pairs, _, module in made if pairs]
    assert len(modules) == targets
    for module in modules:
        (tmp_path / "k.ttgir").write_text(str(module))
        command = [sys.executable, "-m", "tritonir.cli.compile", "k.ttgir", "--emit", "amdgcn"]
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert "buffer_atomic" in run.stdout, run.stderr


@pytest.mark.parametrize(
    ("module", "reason"),
    [
        (lambda: load(" {isVolatile = true}"), "volatile"),
        (lambda: load(element="i1"), "element-type"),
        (lambda: load(" cacheModifier = cv", target="gfx90a", version=(3, 6)), "cache-modifier"),
        (lambda: load(target="cuda:90"), "target"),
        (lambda: load(target="gfx908"), "target"),
        (lambda: atomics_kernel(atomic("add", "i32", "sys")), "scope"),
        (lambda: atomics_kernel(atomic("add", "i32"), "gfx1201"), "scope"),
        (lambda: atomics_kernel(atomic("fadd", "f32"), "gfx90a"), "unsupported"),
        (lambda: atomics_kernel(atomic("exch", "f64")), "unsupported"),
        (lambda: atomics_kernel(atomic("exch", "i32"), version=(3, 8)), "triton-version"),
        (lambda: atomics_kernel(atomic("fadd", "f16"), marks=""), "vector-width"),
    ],
)
def test_what_has_no_buffer_op_is_left_as_it_was(module, reason):
    before = module()
    after, (remark,) = converted(before, atomics=True)
    assert (remark.status, remark.reason) == ("left", reason)
    assert str(after) == str(before)


def test_atomics_are_opt_in():
    assert reasons(atomics_kernel(atomic("add", "i32"))) == ["atomics-off"]


def test_negative_zero_is_not_dropped_as_a_zero():
    (op,) = converted(load(", %mask, %other"))[0].walk("amdg.buffer_load")
    assert op.operand("other").name == "other"


@pytest.mark.parametrize("version", [(3, 3), (3, 6), (3, 9)])
def test_a_cache_modifier_reaches_the_machine_code(version):
    body = f"{AT}%v = tt.load %at cacheModifier = cg : P\ntt.store %ps, %v : P"
    before = kernel(body, version=(3, 6))
    tritonir.migrate(before, version)
    lines = tritonir.compile_module(converted(before)[0]).artifacts["amdgcn"].splitlines()
    (line,) = (line for line in lines if "buffer_load" in line)
    assert "sc0 nt" in line


SLOT = "!ttg.memdesc<64xf32, #SHARED, #ttg.shared_memory, mutable>"
RING = SLOT.replace("<64x", "<2x64x")
FILL = "ttg.local_store %ones, {} : V -> " + SLOT


@pytest.mark.parametrize(
    ("earlier", "reason"),
    [
        ("", "proved"),
        (FILL.format("%second"), "proved"),
        (FILL.format("%first"), "masked-copy"),
        (FILL.format("%again"), "masked-copy"),
        (f"%any = ttg.memdesc_index %ring[%n] : {RING} -> {SLOT}", "masked-copy"),
    ],
    ids=["fresh", "other slot", "written", "written by another name", "unknown slot"],
)
def test_a_masked_copy_may_zero_only_a_slot_that_holds_nothing(earlier, reason):
    body = f"""{AT}%c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %ones = arith.constant dense<1.0> : V
      %ns = tt.splat %n : i32 -> I
      %mask = arith.cmpi slt, %r, %ns : I
      %ring = ttg.local_alloc : () -> {RING}
      %first = ttg.memdesc_index %ring[%c0] : {RING} -> {SLOT}
      %again = ttg.memdesc_index %ring[%c0] : {RING} -> {SLOT}
      %second = ttg.memdesc_index %ring[%c1] : {RING} -> {SLOT}
      {earlier}
      %token = ttg.async_copy_global_to_local %at, %first mask %mask : P -> {SLOT}"""
    shared = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"
    assert reasons(kernel(body.replace("#SHARED", shared), "%n: i32")) == [reason]
