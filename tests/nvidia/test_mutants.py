"""Pipelined kernels with one operand changed at random must lift to the same meaning.

They look like a pipeliner's output and are not, which is where a rewrite that goes by looks fails.
"""

import random

import numpy as np
import pytest
from nvidia.test_pipelined_loops import compiled_for_amd, flat_loop

from tritonir import syntax
from tritonir.interpreter import Launch, first_difference, interpret
from tritonir.ir import MemDescType
from tritonir.transforms.framework.manager import run_passes

MUTANTS = 30
KERNELS = {
    "one buffer": lambda: (compiled_for_amd("one buffer"), [(0,), (32,), (112,)]),
    "ring of three": lambda: (compiled_for_amd("ring of three"), [(32,), (208,)]),
    "async copies": lambda: (compiled_for_amd("async copies"), [(32,), (112,)]),
    "flat loop": lambda: (flat_loop("gfx942"), [(1, 1), (3, 2)]),
}


def visible_from(op):
    """The values defined before the op, in its block and in those around it."""
    values = []
    for outer in (op, *op.ancestors()):
        values += outer.block.arguments
        while outer := outer.previous:
            values += outer.results
    return values


def mutate(module, chance):
    """Tensors of integers are left alone: other offsets only go out of bounds."""
    ops = module.walk()
    ops = ops[ops.index(module.walk("ttg.local_alloc")[0]) :]
    choices = [
        (op, index, others)
        for op in ops
        for index, old in enumerate(op.operands)
        if not old.type.shape or isinstance(old.type, MemDescType) or "f" in str(old.type.scalar)
        if (others := [v for v in visible_from(op) if v.type is old.type and v is not old])
        if (op.name, index) != ("scf.for", 2)
    ]
    op, index, others = chance.choice(choices)
    op.set_operand(index, chance.choice(others))


@pytest.mark.parametrize("name", KERNELS)
def test_a_mutant_lifts_to_the_same_meaning(name):
    module, scalars = KERNELS[name]()
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 2**16)).astype(np.float16)
    launches = [Launch.of(1, a.copy(), b.copy(), np.zeros(2**14, np.float32), *s) for s in scalars]
    compared = 0
    for seed in range(MUTANTS):
        mutant = syntax.parse(str(module), filename="mutant", version=module.version)
        mutate(mutant, random.Random(seed))
        before = [interpret(mutant, launch) for launch in launches]
        run_passes(mutant, "lift-to-ttir")
        for launch, expected in zip(launches, before, strict=True):
            if not expected.reports:
                actual = interpret(mutant, launch)
                assert not actual.reports, seed
                assert first_difference(expected.memory, actual.memory) is None, seed
                compared += 1
    assert compared >= MUTANTS
