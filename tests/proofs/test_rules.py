"""Proofs, for all operands at full width, of each range rule, each fold, and our division.

The range rules are run as they stand, on unknowns. Each ends in `Range.wrapping`, which is proved
first, so that a rule need only be shown to call it rightly.
"""

import operator
from functools import partial
from itertools import product
from time import thread_time
from typing import NamedTuple

import pytest
import z3
from proofs.symbolic_python import Number, Paths, choose, greatest, holds, least, lemmas

import tritonir
from tritonir.runtime.proving import decide
from tritonir.semantics import integers, ranges, terms
from tritonir.semantics.integers import BINARY_OPS, CAST_OPS, DIVISIONS, SHIFTS, compare, compute
from tritonir.semantics.ranges import Range, most_trips, signed_limits
from tritonir.validation.proofs.logic.facts import Facts, Solver
from tritonir.validation.proofs.model import idioms

WIDTHS = (32, 64)
ON_BITS = ("arith.andi", "arith.ori", "arith.xori")
PREDICATES = ("eq", "ne", *map("".join, product("su", ("lt", "le", "gt", "ge"))))


class Wrapping(NamedTuple):
    bits: int
    low: Number
    high: Number
    zeros: Number = 0


@pytest.fixture(autouse=True)
def built_ins_for_unknowns(monkeypatch):
    for module, (name, rule) in product((integers, ranges), (("min", least), ("max", greatest))):
        monkeypatch.setattr(module, name, rule, raising=False)
    for name in (name for name, row in CAST_OPS.items() if row.exact is int):
        monkeypatch.setitem(CAST_OPS, name, CAST_OPS[name]._replace(exact=lambda number: number))


@pytest.fixture
def wrapping_recorded(monkeypatch):
    monkeypatch.setattr(Range, "wrapping", Wrapping)


def number(name, bits, as_bits):
    return Number(z3.BitVec(name, bits) if as_bits else z3.Int(name))


def operand(name, bits, as_bits):
    """Any range, any value in it, and that the value is in it."""
    value, low, high = (number(name + end, bits, as_bits) for end in ("", " low", " high"))
    range_ = Range(bits, low, high, number(name + " zeros", 8, as_bits))
    ends = signed_limits(bits)
    premises = [ends[0] <= low, low <= value, value <= high, high <= ends[1]]
    premises += [range_.zeros >= 0, range_.zeros <= bits]
    return value, range_, holds(*premises, is_multiple(value, range_.zeros) if as_bits else True)


def is_multiple(value, zeros):
    if not isinstance(zeros, Number):
        return holds(value % (1 << zeros) == 0)
    width = max(value.term.size(), 66)
    wide, amount = (z3.SignExt(width - n.term.size(), n.term) for n in (value, zeros))
    return wide & ~(z3.BitVecVal(-1, width) << amount) == 0


def contains(range_, value):
    low, high = signed_limits(range_.bits)
    inside = low <= range_.smin, range_.smin <= value, value <= range_.smax, range_.smax <= high
    return holds(
        *inside, range_.zeros >= 0, range_.zeros <= range_.bits, is_multiple(value, range_.zeros)
    )


def unsigned(value, bits):
    return choose(value < 0, value + (1 << bits), value)


def signed(value, bits):
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def meaning(name, a, b, bits):
    """The op's result from SMT-LIB's own operators, perhaps unwrapped."""
    kind = name.removeprefix("arith.")
    if name in ON_BITS:
        return {"andi": a & b, "ori": a | b, "xori": a ^ b}[kind]
    x, y = (unsigned(n, bits) if kind.endswith("ui") else n for n in (a, b))
    if name in SHIFTS:
        return x << b if kind == "shli" else x >> b
    if name not in DIVISIONS:
        plain = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
        return {**plain, "min": least, "max": greatest}[kind[:3]](x, y)
    if kind.startswith("rem"):
        return choose(x < 0, -(rest := abs(x) % abs(y)), rest)
    size = abs(x) // abs(y)
    return choose(x < 0, choose(y < 0, size, -size), choose(y < 0, -size, size))


def is_defined(name, b, bits):
    return holds(b != 0) if name in DIVISIONS else name not in SHIFTS or holds(b >= 0, b < bits)


def is_right_call(call, exact, bits):
    """The bounds hold the result, or another number with the same low bits."""
    if isinstance(call, Range):
        return call == Range.full(bits)
    same_bits = (exact, unsigned(exact, bits)) if z3.is_bv(exact.term) else (exact,)
    return z3.And(
        call.bits == bits,
        z3.Or(False, *(holds(call.low <= each, each <= call.high) for each in same_bits)),
        holds(call.zeros >= 0, call.zeros <= bits),
        is_multiple(exact, call.zeros) if z3.is_bv(exact.term) else True,
    )


def fault_in_rule(name, rule, bits):
    (a, left, one), (b, right, other) = (operand(n, bits, name in ON_BITS) for n in "ab")

    def claim():
        call, exact = rule(left, right), meaning(name, a, b, bits)
        if name not in ON_BITS and isinstance(call, Wrapping):
            most = ZEROS.get(name, fewer)(left.zeros, right.zeros, b)
            return holds(is_right_call(call, exact, bits), call.zeros <= most)
        return is_right_call(call, exact, bits)

    return Paths(one, other, is_defined(name, b, bits)).counterexample(claim)


def fewer(i, j, b):
    return least(i, j)


# The low zeros of a result, from those of its operands, unless they are the `fewer` of the two.
ZEROS = {
    "arith.muli": lambda i, j, b: i + j,
    "arith.divsi": lambda i, j, b: choose(b == 1 << j, greatest(i - j, 0), 0),
    "arith.shli": lambda i, j, b: i + b,
    "arith.shrsi": lambda i, j, b: greatest(i - b, 0),
    "arith.shrui": lambda i, j, b: greatest(i - b, 0),
    "arith.divui": lambda i, j, b: 0,
}


def test_what_the_proofs_use_of_products_and_quotients():
    a, b, c, d = z3.Ints("a b c d")
    pairs = [(a, b), (c, d)]
    for lemma in lemmas(operator.mul, operator.truediv, operator.mod, pairs, pairs):
        solver = z3.Solver()
        solver.set("rlimit", 5_000_000)
        assert solver.check(z3.Not(lemma)) == z3.unsat


@pytest.mark.parametrize("bits", WIDTHS)
def test_what_wrapping_uses_of_multiples(bits):
    zeros, own = number("zeros", 8, True), number("own", bits, True)
    end, value = (number(name, 2 * bits + 2, True) for name in ("end", "value"))
    given = holds(zeros >= 0, zeros <= bits, is_multiple(value, zeros), is_multiple(own, zeros))

    def rounding():
        rounded = end >> zeros << zeros
        return holds(rounded <= end, z3.Implies(holds(value <= end), holds(value <= rounded)))

    def largest():
        return holds(own == 0 if zeros == bits else own <= (1 << bits - 1) - (1 << zeros))

    for claim in (
        rounding,
        largest,
        lambda: holds(is_multiple(-value, zeros), is_multiple(signed(value, bits), zeros)),
        lambda: is_multiple(own, ranges.trailing_zeros(own, bits)),
    ):
        assert Paths(given).counterexample(claim) is None


@pytest.mark.parametrize("bits", WIDTHS)
def test_wrapping_holds_the_wrapped_value(bits, monkeypatch):
    """Each shift by `zeros` stands for any number of which the test above is true."""
    low, high, wrapped, turns, zeros, power = (number(name, bits, False) for name in "lhwtzp")
    exact, (lowest, highest) = wrapped + Number(turns.term * (1 << bits)), signed_limits(bits)

    class Rounding(NamedTuple):
        end: Number

        def __lshift__(self, amount):
            assert amount is zeros
            end, rounded = self.end, Number(z3.FreshInt())
            kept = (z3.Implies(holds(n <= end), holds(n <= rounded)) for n in (exact, -exact))
            Paths.current.solver.add(holds(rounded <= end, *kept))
            return rounded

    def claim():
        found = Range.wrapping(bits, low, high, zeros)
        inside = lowest <= found.smin, found.smax <= highest, found.zeros == zeros
        return holds(found.smin <= wrapped, wrapped <= found.smax, *inside)

    shift = Number.__rshift__
    monkeypatch.setattr(
        Number, "__rshift__", lambda n, by: Rounding(n) if by is zeros else shift(n, by)
    )
    monkeypatch.setattr(Number, "__rlshift__", lambda by, n: {1: power}[n])
    monkeypatch.setattr(ranges, "trailing_zeros", lambda value, bits: zeros)
    given = holds(low <= exact, exact <= high, lowest <= wrapped, wrapped <= highest, power >= 1)
    largest = z3.If(holds(zeros == bits), holds(wrapped == 0), holds(wrapped <= -lowest - power))
    paths = Paths(given, largest, holds(zeros >= 0, zeros <= bits), is_exact=True)
    assert paths.counterexample(claim) is None


@pytest.mark.parametrize(("name", "bits"), [*product(BINARY_OPS, WIDTHS)])
def test_range_rule(name, bits, wrapping_recorded):
    assert fault_in_rule(name, BINARY_OPS[name].on_ranges, bits) is None


def test_the_low_zeros_of_results():
    """Sums, differences, remainders, minima and maxima all have the form of the last."""
    x, y, p, q = (terms.variable(name, -(2**64), 2**64) for name in "xypq")
    product_, px, qy = x * y, p * x, q * y
    for i, j in product(range(65), repeat=2):
        results = {
            "arith.muli": product_ * (1 << i + j),
            "arith.divsi": terms.divide(x * (1 << i), 1 << j),
        }
        for name in SHIFTS:
            shifted = x * (1 << i + j) if name == "arith.shli" else results["arith.divsi"]
            assert terms.modulo(shifted, 1 << ZEROS[name](i, 0, j)) is terms.ZERO
        for name, result in {**results, "": px * (1 << i) + qy * (1 << j)}.items():
            assert terms.modulo(result, 1 << ZEROS.get(name, fewer)(i, j, 1 << j)) is terms.ZERO


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("arith.addi", lambda a, b: Range.wrapping(32, a.smin + b.smin, a.smax + b.smax - 1)),
        ("arith.addi", lambda a, b: Range.wrapping(32, a.smin + b.smin, a.smax + b.smax, a.zeros)),
        ("arith.muli", lambda a, b: Range.wrapping(32, a.smin * b.smin, a.smax * b.smax)),
        ("arith.andi", lambda a, b: Range.wrapping(32, 0, least(a.smax, b.smax))),
        ("arith.remsi", lambda a, b: Range.wrapping(32, 0, greatest(-b.smin, b.smax))),
    ],
)
def test_a_wrong_rule_is_refuted(name, wrong, wrapping_recorded):
    assert fault_in_rule(name, wrong, 32) == "sat"


@pytest.mark.parametrize("name", CAST_OPS)
def test_cast_rule(name, wrapping_recorded):
    for narrow, wide in ((1, 32), (8, 32), (16, 64), (32, 64)):
        bits, result_bits = (wide, narrow) if name == "arith.trunci" else (narrow, wide)
        value, range_, given = operand("a", bits, True)
        exact = unsigned(value, bits) if name == "arith.extui" else value
        call = partial(CAST_OPS[name].on_ranges, range_, result_bits)
        folded = partial(compute, name, [value], bits, result_bits)

        def claim(call=call, folded=folded, exact=exact, bits=result_bits):
            return holds(is_right_call(call(), exact, bits), folded() == signed(exact, bits))

        assert Paths(given).counterexample(claim) is None


def comparison(predicate, a, b, bits):
    x, y = (unsigned(n, bits) if predicate[0] == "u" else n for n in (a, b))
    return holds(getattr(x, f"__{predicate[-2:]}__")(y))


@pytest.mark.parametrize(("predicate", "bits"), [*product(PREDICATES, WIDTHS)])
def test_comparison_rules(predicate, bits, monkeypatch):
    """Knowing a comparison narrows a range by `clipped`, which is proved next."""
    monkeypatch.setattr(Range, "clipped", lambda self, low, high: Range(bits, low, high))
    (a, left, one), (b, right, other) = (operand(name, bits, False) for name in "ab")
    test = comparison(predicate, a, b, bits)

    def is_settled_rightly():
        found = compare(predicate, left, right)
        return found is None or test == found

    def is_narrowed_rightly():
        found = left.given(predicate, right)
        return holds(found.smin <= a, a <= found.smax)

    assert Paths(one, other).counterexample(is_settled_rightly) is None
    assert Paths(one, other, test).counterexample(is_narrowed_rightly) is None


@pytest.mark.parametrize("bits", WIDTHS)
def test_joining_and_clipping_lose_no_value(bits, monkeypatch):
    (a, left, one), (b, right, other) = (operand(name, bits, True) for name in "ab")
    _, result, _ = operand("result", bits, True)

    def wrapping(*arguments):
        Paths.current.obligations.append(is_right_call(Wrapping(*arguments), a, bits))
        return result

    def is_joined():
        return z3.And(contains(left.join(right), a), contains(left.join(right), b))

    def is_clipped():
        return contains(left.clipped(right.smin, right.smax), a)

    monkeypatch.setattr(Range, "wrapping", wrapping)
    assert Paths(one, other).counterexample(is_joined) is None
    inside = holds(right.smin <= a, a <= right.smax)
    assert Paths(one, inside, contains(result, a)).counterexample(is_clipped) is None


def test_no_loop_runs_more_than_its_most_trips():
    (start, stop, step), spans, given = zip(*(operand(n, 64, False) for n in "abc"), strict=True)
    trip = number("trip", 64, False)

    def claim():
        most = most_trips(*spans)
        return most is None or z3.Implies(holds(start + trip * step < stop), holds(trip < most))

    assert Paths(*given, holds(step > 0, trip >= 0), is_exact=True).counterexample(claim) is None


@pytest.mark.parametrize(("name", "bits"), [*product(BINARY_OPS, WIDTHS)])
def test_constants_fold_to_what_the_op_computes(name, bits):
    (a, _, one), (b, _, other) = (operand(n, bits, name in ON_BITS) for n in "ab")

    def claim():
        if (found := compute(name, [a, b], bits, bits)) is None:
            return True
        exact = meaning(name.replace("remsi", "divsi"), a, b, bits)
        exact = a - b * exact if name == "arith.remsi" else exact
        return holds(is_defined(name, b, bits), found == signed(exact, bits))

    assert Paths(one, other).counterexample(claim) is None


def functions(bits):
    type_, head = f"i{bits}", f"tt.func public @f(%x: i{bits}, %y: i{bits}) -> i{bits} {{\n"
    tail = f"\ntt.return %r : {type_}\n}}"
    for name, value, operands in product(BINARY_OPS, (0, 1, -1), ("%x, %c", "%c, %x")):
        yield f"{head}%c = arith.constant {value} : {type_}\n%r = {name} {operands} : {type_}{tail}"
    for test in ("true", "false"):
        yield f"{head}%c = arith.constant {test}\n%r = arith.select %c, %x, %y : {type_}{tail}"
    for cast in ("extsi", "extui"):
        wide = f"%w = arith.{cast} %x : {type_} to i128\n"
        yield f"{head}{wide}%r = arith.trunci %w : i128 to {type_}{tail}"


@pytest.mark.parametrize("bits", (1, 32, 64))
def test_each_identity_that_is_folded(bits):
    verdicts = {}
    for text in functions(bits):
        before, after = tritonir.parse(text), tritonir.parse(text)
        tritonir.run_passes(after, "fold")
        if str(after) != str(before):
            verdicts[text] = decide(before, after, [], 10).verdict
    assert len(verdicts) >= 25
    assert [text for text, verdict in verdicts.items() if verdict != "proved"] == []


def is_implied(goal, *premises):
    return Facts(Solver(thread_time() + 20, effort=4)).given(*premises).imply(goal)


def unsigned_variable(name, low=0):
    own = terms.variable(name, low, 2**32 - 1)
    return own, terms.wrap(own, 32)


def test_a_multiply_and_a_shift_give_the_quotient_or_one_less():
    (n, numerator), (d, divisor) = unsigned_variable("n"), unsigned_variable("d", 1)
    m, reciprocal = unsigned_variable("m")
    exact = terms.divide(terms.constant(2**32 - 1), d)
    assert is_implied(terms.equal(idioms.reciprocal_of(divisor), terms.wrap(exact, 32)))
    estimate = terms.divide(n * m, 2**32)
    assert is_implied(
        terms.equal(idioms.high_half(numerator, reciprocal, 32), terms.wrap(estimate, 32))
    )
    rest = n - terms.divide(n * exact, 2**32) * d
    assert is_implied(terms.at_most(0, rest) & terms.less(rest, d * 2))


def test_a_quotient_is_known_by_its_remainder():
    n, d, q, other, rest = z3.Ints("n d q other rest")
    solver = z3.Solver()
    solver.add(n == other * d + rest, rest >= 0, rest < d, n - q * d >= 0, n - q * d < d)
    assert solver.check(z3.Or(other != q, rest != n - q * d)) == z3.unsat


@pytest.mark.parametrize("shortfall", (0, 1))
def test_the_remainder_then_mends_the_estimate(shortfall):
    (n, numerator), (d, divisor) = unsigned_variable("n"), unsigned_variable("d", 1)
    q = terms.variable("q", shortfall, 2**32 - 1)
    rest = n - q * d
    case = terms.at_most(0, rest) & terms.less(rest, d)
    results = terms.equal(terms.divide(n, d), q) & terms.equal(terms.modulo(n, d), rest)
    found = idioms.identities(numerator, divisor, terms.wrap(q - shortfall, 32))
    assert len(found) == 3
    for long, short in found.items():
        assert is_implied(terms.equal(long, short), case, results)
