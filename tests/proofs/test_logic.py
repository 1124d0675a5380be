"""Whatever the prover says of random terms must be so at every point of a small space."""

from itertools import product
from random import Random
from time import thread_time

import numpy as np

from tritonir.semantics import terms
from tritonir.validation.evaluation import evaluate
from tritonir.validation.proofs.definitions import Definitions
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.bounds import Bounds
from tritonir.validation.proofs.logic.facts import Facts, Solver

LEAVES = [
    terms.variable(("argument", 0), -9, 9),
    terms.variable(("argument", 1), 0, 7),
    terms.variable(("lane", 0), 0, 3),
    terms.variable(("program", 0), 0, 5),
]
AXES = np.array([*product(*(range(leaf.low, leaf.high + 1) for leaf in LEAVES))]).T
POINTS = dict(zip(LEAVES, AXES, strict=True))


def values(term):
    return np.broadcast_to(evaluate(term, POINTS), AXES[0].shape).astype(np.int64)


def random_term(random, depth):
    if depth == 0:
        return random.choice(LEAVES) * random.choice((1, 1, 2, 4, -1)) + random.choice(
            (0, 0, 1, -3)
        )
    a, b = random_term(random, depth - 1), random_term(random, random.randrange(depth))
    size = terms.constant(random.choice((2, 3, 4, 8)))
    return random.choice(
        [
            *(a + b, a + b, a * b, a * b, terms.divide(a, b), terms.modulo(a, b)),
            *(terms.divide(a, size), terms.modulo(a, size), terms.wrap(a, random.choice((3, 5)))),
            *(terms.minimum(a, b), terms.maximum(a, b), terms.bitwise_and(a, b)),
            *(terms.choose(terms.less(a, size), a, b), terms.at_most(a, size) * b),
        ]
    )


def random_facts(random):
    gaps = [random_term(random, random.randrange(3)) for _ in range(3)]
    tests = [terms.at_most(gaps[0], 6), terms.at_most(0, gaps[1]), ~terms.equal(gaps[2], 0)]
    tests += [terms.equal(terms.modulo(gaps[0], 2), 0)] * (random.random() < 0.3)
    tests = list(map(Definitions(), tests))
    return gaps, tests, values(terms.all_of(*tests)) != 0


def test_the_normal_form_keeps_values_and_bounds():
    for random in map(Random, range(300)):
        term = random_term(random, 3)
        normal = Definitions()(term)
        assert np.array_equal(values(normal), values(term))
        assert normal.low <= values(term).min() and values(term).max() <= normal.high
        assert not (values(algebra.congruent(term, 8, in_choices=True) - term) % 8).any()


def test_bounds_never_show_one_that_is_tighter_than_the_truth():
    shown = 0
    for random in map(Random, range(300)):
        gaps, tests, where = random_facts(random)
        term = Definitions()(random_term(random, 2) + random.choice(gaps) * random.choice(LEAVES))
        if where.any():
            most = int(values(term)[where].max())
            assert not Bounds(tests).show(algebra.at_most(term, most - 1))
            shown += most < term.high and Bounds(tests).show(algebra.at_most(term, most))
    assert shown > 20


def test_facts_imply_the_true_bound_and_no_tighter_one():
    solver, proved = Solver(thread_time() + 600), 0
    for random in map(Random, range(16)):
        gaps, tests, where = random_facts(random)
        facts, term = Facts(solver).given(*tests), random_term(random, 2) + random.choice(gaps)
        if where.any():
            assert np.array_equal(values(facts.simplified(term))[where], values(term)[where])
            most = int(values(term)[where].max())
            assert not facts.imply(algebra.at_most(term, most - 1))
            proved += facts.imply(algebra.at_most(term, most))
    assert proved > 8
