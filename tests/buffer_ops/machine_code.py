"""Compiles each sort of access before and after --buffer-ops, and prints what the assembly does.

It is a program, so that a test can run it under another Triton.
"""

import json
import re
import sys
from itertools import product

from buffer_ops.snippets import converted, kernel

import tritonir
from tritonir.runtime.installed import installed_triton
from tritonir.targets import target_of

SHARED = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"
SLOT = f"!ttg.memdesc<64xi32, {SHARED}, #ttg.shared_memory, mutable>"
# `$` stands for the number of the case. The comment in the assembly marks where the case starts.
START = """
  %k$ = tt.elementwise_inline_asm "s_mov_b32 ${0}, 0 ; case $"
    {constraints = "=s,~{memory}", packed_element = 1 : i32, pure = false} -> i32
  %p$ = tt.addptr %p, %k$ : !tt.ptr<i32>, i32
  %ps$ = tt.splat %p$ : !tt.ptr<i32> -> P
  %at$ = tt.addptr %ps$, %r : P, I
"""
USE = "\ntt.store %sink, %v$ : P"
COPY = f"""%b$ = ttg.local_alloc : () -> {SLOT}
  %t$ = ttg.async_copy_global_to_local %at$, %b$ POLICY : P -> {SLOT}
  %g$ = ttg.async_commit_group tokens %t$
  %w$ = ttg.async_wait %g$ {{num = 0 : i32}}
  %v$ = ttg.local_load %b$ token %w$ : {SLOT} -> V"""
FENCE = re.compile(r"(buffer|global)_(\w+_)?(inv|wb)")
BITS = re.compile(r"\b(?:sc[01]|nt|[gsd]lc|th:\w+|scope:\w+)\b")
FULL_WAIT = re.compile(r"vmcnt\(0\)|s_waitcnt_vscnt|s_wait_storecnt")


def policies(*modifiers):
    yield "plain", ""
    yield from ((name, f"cacheModifier = {name}") for name in modifiers)
    yield from ((name, f"evictionPolicy = {name}") for name in ("evict_first", "evict_last"))


def cases(target):
    for name, policy in policies("ca", "cg", "cs", "cv"):
        yield f"load {name}", f"%v$ = tt.load %at$ {policy} : P{USE}"
        if target in ("gfx942", "gfx950"):
            yield f"copy {name}", COPY.replace("POLICY", policy) + USE
    for name, policy in policies("wb", "cg", "cs", "wt"):
        yield f"store {name}", f"tt.store %at$, %r {policy} : P"
    for order, scope in product(("relaxed", "acquire", "release", "acq_rel"), ("cta", "gpu")):
        earlier = "tt.store %sink, %r : P\n%v$ = "
        add = f"tt.atomic_rmw add, {order}, {scope}, %at$, %r : (P, V) -> V"
        swap = f"tt.atomic_cas {order}, {scope}, %at$, %r, %r : (P, V, V) -> V"
        yield f"add {order} {scope}", earlier + add
        yield f"cas {order} {scope}", earlier + swap + USE


def module_of(bodies, target):
    text = "%far = arith.extsi %r : I to L\n%sink = tt.int_to_ptr %far : L -> P"
    for number, body in enumerate([*bodies, ""]):
        text += re.sub(r"\$(?!\{)", str(number), START + body)
    module = kernel(text, element="i32", target=target, version=(3, 6))
    if target_of(module).warp_size == 32:  # 3.6 cannot compile two plain cas a thread.
        text = str(module).replace("<64x", "<32x").replace("end = 64", "end = 32")
        module = tritonir.parse(text, version=(3, 6))
    tritonir.migrate(module, installed_triton().version)
    return module


def effects(name, assembly):
    """The bits on the access, and for an atomic the fences and waits on each side of it."""
    lines = [line.partition(";")[0].strip() for line in assembly.splitlines()]
    kind = {"copy": "load", "add": "atomic", "cas": "atomic"}.get(name.split()[0], name.split()[0])
    own = [i for i, line in enumerate(lines) if re.match(f"(global|buffer)_{kind}", line)]
    found = {"op": lines[own[0]].split("_")[0], "bits": " ".join(BITS.findall(lines[own[0]]))}
    if kind == "atomic":
        stored = max(i for i, line in enumerate(lines[: own[0]]) if line.startswith("global_store"))
        before, after = lines[stored : own[0]], lines[own[-1] :]
        found["fences"] = [sorted(set(filter(FENCE.match, side))) for side in (before, after)]
        found["waits"] = [any(map(FULL_WAIT.search, side)) for side in (before, after)]
    return found


def measure(target):
    names, bodies = zip(*cases(target), strict=True)
    before = module_of(bodies, target)
    sides = []
    for module in (before, converted(before, atomics=True)[0]):
        assembly = tritonir.compile_module(module, until="amdgcn").artifacts["amdgcn"]
        parts = re.split(r"; case \d+", assembly)[1:-1]
        sides.append([effects(*each) for each in zip(names, parts, strict=True)])
    return dict(zip(names, zip(*sides, strict=True), strict=True))


if __name__ == "__main__":
    json.dump({target: measure(target) for target in sys.argv[1:]}, sys.stdout)
