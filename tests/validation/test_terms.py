"""The solver's terms against the interpreter, and the solver against trying every point."""

import random
from itertools import product

import numpy as np
import pytest

import tritonir
from tritonir.interpreter import interpret
from tritonir.semantics import terms
from tritonir.semantics.symbolic import EXACT, comparison_term, result_term
from tritonir.validation.bit_vectors import Problem
from tritonir.validation.evaluation import evaluate, value_at
from tritonir.validation.solver import decide, smallest
from tritonir.validation.tables import Table

CASTS = {"arith.extsi": 8, "arith.extui": 8, "arith.trunci": 2}
UNARY = {*CASTS, "math.absi"}
PREDICATES = ("eq", "ne", *map("".join, product("su", ("lt", "le", "gt", "ge"))))
OPS = [name for name in EXACT if "index" not in name] + [f"arith.cmpi {p}," for p in PREDICATES]


def interpreted(name):
    """For each pair of 4-bit numbers."""
    text = f"""tt.func public @k() {{
      %i = tt.make_range {{start = 0 : i32, end = 256 : i32}} : tensor<256xi32>
      %four = arith.constant dense<4> : tensor<256xi32>
      %j = arith.shrsi %i, %four : tensor<256xi32>
      %a = arith.trunci %i : tensor<256xi32> to tensor<256xi4>
      %b = arith.trunci %j : tensor<256xi32> to tensor<256xi4>
      %c = {name} %a{"" if name in UNARY else ", %b"} : tensor<256xi4>
      {f"to tensor<256xi{CASTS[name]}>" if name in CASTS else ""}
      tt.return
    }}"""
    seen = {}
    interpret(
        tritonir.parse(text), tritonir.Launch.of(1), observe=lambda v, d: seen.update({v.name: d})
    )
    return [seen[key].astype(np.int64) for key in "abc"]


def term_of(name, a, b):
    if "cmpi" in name:
        return comparison_term(name.split()[1].rstrip(","), a, b, 4)
    return result_term(name, [a] if name in UNARY else [a, b], 4, CASTS.get(name, 4))


@pytest.mark.parametrize("name", OPS)
def test_each_op_means_what_it_does_in_the_interpreter(name):
    left, right, expected = interpreted(name)
    defined = np.ones(256, bool)
    if "div" in name or "rem" in name:
        defined = (right != 0) & ((left != -8) | (right != -1))
    elif ".sh" in name:
        defined = (right >= 0) & (right < 4)
    # Narrower operands take the shortcuts that bounds allow, and constants others.
    spans = [(-8, 7), (0, 7), (-8, -1), (1, 3), *((n, n) for n in range(-8, 8))]
    for one, other in product(spans[:6], spans):
        a = terms.variable("a", *one)
        b = terms.constant(other[0]) if other[0] == other[1] else terms.variable("b", *other)
        lanes = (
            defined
            & (one[0] <= left)
            & (left <= one[1])
            & (other[0] <= right)
            & (right <= other[1])
        )
        term = term_of(name, a, b)
        found = evaluate(term, {a: left[lanes], b: right[lanes]})
        assert (found == expected[lanes]).all(), (one, other)
        assert ((term.low <= expected[lanes]) & (expected[lanes] <= term.high)).all()


def random_term(chance, leaves, depth):
    """A term, and its value at every point, which is computed without any simplifying."""
    if depth == 0:
        number = chance.choice([-9, -4, -1, 0, 1, 2, 3, 4, 8, 12, 64])
        return chance.choice([*leaves, *leaves, (terms.constant(number), np.int64(number))])
    (a, x), (b, y) = (random_term(chance, leaves, chance.randrange(depth)) for _ in range(2))
    size, scale = np.where(y == 0, 1, abs(y)), chance.choice([2, 7, 16])
    test = terms.at_most(a, 2)
    return chance.choice(
        [
            lambda: (a * scale + b, x * scale + y),
            lambda: (a - b, x - y),
            lambda: (a * b, x * y),
            lambda: (terms.divide(a, b), x // size * np.sign(y)),
            lambda: (terms.modulo(a, b), x % size),
            lambda: (terms.wrap(a + b, 3), (x + y + 4) % 8 - 4),
            lambda: (terms.bitwise_and(a, b), x & y),
            lambda: (terms.minimum(a, b), np.minimum(x, y)),
            lambda: (terms.equal(a * scale, b), 1 * (x * scale == y)),
            lambda: (terms.less(a, b) | ~test, 1 * ((x < y) | (x > 2))),
            lambda: (terms.choose(test, a + b, b), np.where(x <= 2, x + y, y)),
            lambda: (test * terms.given(a * scale + b, test), (x <= 2) * (x * scale + y)),
        ]
    )()


def test_random_terms_keep_their_values_and_the_solver_agrees():
    chance, spans = random.Random(0), [(-5, 6), (0, 9), (1, 4)]
    axes = np.meshgrid(*(np.arange(low, high + 1) for low, high in spans))
    leaves = [(terms.variable(n, *span), axes[n].ravel()) for n, span in enumerate(spans)]
    answers = set()
    for _ in range(400):
        term, values = random_term(chance, leaves, 4)
        assert (evaluate(term, dict(leaves)) == values).all(), term
        assert term.low <= values.min() and values.max() <= term.high, term
        wanted = chance.choice([int(values.max()), int(values.min()), chance.randint(-9, 9)])
        is_possible = Problem(terms.equal(term, wanted)).solve(float("inf"))
        assert is_possible == (values == wanted).any(), (term, wanted)
        answers.add(is_possible)
    assert answers == {True, False}


@pytest.mark.parametrize("length", [300, 5000])
@pytest.mark.parametrize("has_repeat", [False, True])
def test_two_reads_of_a_table_meet_only_at_a_repeated_value(length, has_repeat):
    pattern = np.random.default_rng(0).permutation(length)
    pattern[17] = pattern[201 if has_repeat else 17]
    table = Table("t", pattern, is_given=True, is_written=False)
    i, j = (terms.variable(name, 0, length - 1) for name in "ij")
    one, other = (terms.read(table, [index], 0, length - 1) for index in (i, j))
    answer = decide(terms.less(i, j) & terms.equal(one, other))
    assert answer.is_never != has_repeat
    assert not has_repeat or (answer.point[i], answer.point[j]) == (17, 201)


def test_the_smallest_point_and_numbers_past_64_bits():
    x = terms.variable("x", 0, 2**40)
    question = terms.at_most(2**70, x * x)
    assert value_at(x, decide(question).point) >= 2**35
    line = terms.at_most(2**70, x * 2**35)
    assert smallest(line, {x: 2**40}, [x])[x] == 2**35


def test_running_out_of_time_is_not_a_proof():
    x, y = (terms.variable(name, 2, 2**32) for name in "xy")
    answer = decide(terms.equal(x * y, 4294967291 * 4294967279), seconds=0.01)
    assert answer.point is None and not answer.is_never
