"""Proved contiguity, divisibility and constancy, against what the interpreter computes."""

from random import Random

import numpy as np
import pytest

import tritonir
from tools.fuzzing.judge import broken_run
from tools.fuzzing.patching import Patch
from tools.fuzzing.weakenings import WEAKENED_RUNS
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.interpreter import interpret
from tritonir.semantics.integers import BINARY_OPS, compute

TILE = "tensor<4x16xi8>"
START = f"""
tt.func public @f(%a: i8 {{tt.divisibility = 8 : i32}},
                  %b: i8 {{tt.divisibility = 4 : i32}}, %c: i8) {{
  %wide = tt.make_range {{start = 0 : i32, end = 64 : i32}} : tensor<64xi32>
  %flat = arith.trunci %wide : tensor<64xi32> to tensor<64xi8>
  %v0 = tt.reshape %flat : tensor<64xi8> -> {TILE}
  %v1 = tt.splat %a : i8 -> {TILE}
  %v2 = tt.splat %b : i8 -> {TILE}
  %v3 = tt.splat %c : i8 -> {TILE}
  %v4 = arith.addi %v0, %v1 : {TILE}
  %v5 = arith.addi %v0, %v3 : {TILE}
"""


def random_kernel(random):
    """Eight bits wide, so that sums wrap and signs change all the time."""
    text = START
    for n in range(6, 18):
        x, y, z = (f"%v{random.randrange(n)}" for _ in range(3))
        name = random.choice([*BINARY_OPS, "arith.addi", "arith.addi", "select", "select", "ext"])
        if "sh" in name or random.random() < 0.4:
            number = random.choice([1, 2, 3, 4] if "sh" in name else [1, 3, 4, 7, 8, 12, 15, -8])
            text += f"%k{n} = arith.constant dense<{number}> : {TILE}\n"
            y = f"%k{n}"
        if name == "select":
            predicate = random.choice(["slt", "sle", "sgt", "sge", "ult", "ugt", "eq"])
            text += f"%t{n} = arith.cmpi {predicate}, {x}, {y} : {TILE}\n"
            text += f"%v{n} = arith.select %t{n}, {x}, {z} : tensor<4x16xi1>, {TILE}\n"
        elif name == "ext":
            text += f"%w{n} = arith.ext{random.choice('su')}i {x} : {TILE} to tensor<4x16xi32>\n"
            text += f"%v{n} = arith.trunci %w{n} : tensor<4x16xi32> to {TILE}\n"
        else:
            text += f"%v{n} = {name} {x}, {y} : {TILE}\n"
    return tritonir.parse(text + "tt.return }")


def contradictions(analyse, seeds):
    for random in map(Random, seeds):
        module = random_kernel(random)
        runs = analyse(module.kernel)
        for _ in range(3):
            seen, numbers = {}, (random.randrange(-128, 128, step) for step in (8, 4, 1))
            result = interpret(module, tritonir.Launch.of(1, *numbers), observe=seen.__setitem__)
            if not result.reports:
                yield from filter(None, (broken_run(*each, runs) for each in seen.items()))


def test_what_is_proved_is_true():
    assert list(contradictions(lambda kernel: tritonir.Analyses(kernel).runs, range(500))) == []


@pytest.mark.parametrize("weakening", WEAKENED_RUNS, ids=lambda weakening: weakening.name)
def test_a_weakened_rule_is_contradicted(weakening):
    with Patch.of(*weakening[1:]).applied():
        assert next(contradictions(lambda kernel: tritonir.Analyses(kernel).runs, range(500)), None)


def test_what_triton_assumes_is_not():
    assert next(contradictions(AxisAnalysis, range(500)))


@pytest.mark.parametrize("name", sorted(BINARY_OPS))
def test_folding_agrees_with_the_interpreter(name):
    module = tritonir.parse(
        f"tt.func public @f(%a: i4, %b: i4) {{ %r = {name} %a, %b : i4 \n tt.return }}"
    )
    for a, b in np.ndindex(16, 16):
        seen = {}
        run = interpret(module, tritonir.Launch.of(1, a, b), observe=seen.__setitem__)
        actual = None if run.reports else (int(seen[module.walk(name)[0].result]) + 8) % 16 - 8
        assert compute(name, (a, b), 4, 4) == actual, (a, b)
