"""The solver's term for each integer op. A value is held as signed, and an `i1` as 0 or 1."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from tritonir.semantics import terms
from tritonir.semantics.terms import ZERO, Term, at_most, choose, divide, less, modulo

Rule = Callable[..., Term]


def _quotient(a: Term, b: Term) -> Term:
    return choose(at_most(0, a), divide(_at_least_zero(a), b), -divide(_at_least_zero(-a), b))


def _remainder(a: Term, b: Term) -> Term:
    return choose(at_most(0, a), modulo(a, b), -modulo(-a, b))


def _at_least_zero(a: Term) -> Term:
    return terms.maximum(a, ZERO)


def _floor(a: Term, b: Term) -> Term:
    return choose(at_most(0, b), divide(a, b), divide(-a, -b))


def _ceiling(a: Term, b: Term) -> Term:
    return -_floor(-a, b)


def _shifted(shift: Callable[[Term, int], Term]) -> Rule:
    """A case for each amount. A shift that is too long is undefined, and any case serves."""

    def rule(a: Term, amount: Term) -> Term:
        first, *others = range(min(max(amount.low, 0), 63), min(max(amount.high, 0), 63) + 1)
        result = shift(a, 1 << first)
        for bits in others:
            result = choose(terms.equal(amount, bits), shift(a, 1 << bits), result)
        return result

    return rule


# Each op's result before it is cut to its width, and whether it reads its operands as unsigned.
EXACT: dict[str, tuple[Rule, bool]] = {
    "arith.addi": (operator.add, False),
    "arith.subi": (operator.sub, False),
    "arith.muli": (operator.mul, False),
    "arith.divsi": (_quotient, False),
    "arith.remsi": (_remainder, False),
    "arith.divui": (divide, True),
    "arith.remui": (modulo, True),
    "arith.floordivsi": (_floor, False),
    "arith.ceildivsi": (_ceiling, False),
    "arith.ceildivui": (_ceiling, True),
    "arith.minsi": (terms.minimum, False),
    "arith.maxsi": (terms.maximum, False),
    "arith.minui": (terms.minimum, True),
    "arith.maxui": (terms.maximum, True),
    "arith.andi": (terms.bitwise_and, False),
    "arith.ori": (lambda a, b: a + b - terms.bitwise_and(a, b), False),
    "arith.xori": (lambda a, b: a + b - terms.bitwise_and(a, b) * 2, False),
    "arith.shli": (_shifted(operator.mul), False),
    "arith.shrsi": (_shifted(divide), False),
    "arith.shrui": (_shifted(divide), True),
    "arith.extsi": (lambda a: a, False),
    "arith.trunci": (lambda a: a, False),
    "arith.index_cast": (lambda a: a, False),
    "arith.extui": (lambda a: a, True),
    "arith.index_castui": (lambda a: a, True),
    "math.absi": (lambda a: terms.maximum(a, -a), False),
}
_ON_TRUTHS: dict[str, Rule] = {
    "arith.andi": operator.and_,
    "arith.muli": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": lambda a, b: (a & ~b) | (~a & b),
}


def exact_term(name: str, operands: Sequence[Term], bits: int) -> Term:
    """What the op would give if its result had no end of bits. The operands have `bits`."""
    rule, unsigned = EXACT[name]
    return rule(*(_read(operand, bits, unsigned) for operand in operands))


def result_term(name: str, operands: Sequence[Term], bits: int, result_bits: int) -> Term:
    if bits == 1 and name in _ON_TRUTHS:
        return _ON_TRUTHS[name](*operands)
    exact = exact_term(name, operands, bits)
    if result_bits == 1:
        return terms.equal(modulo(exact, 2), 1)
    if name == "arith.muli" and not exact.fits(bits):
        exact = terms.unwrapped(operands[0], bits) * terms.unwrapped(operands[1], bits)
    return terms.wrap(exact, result_bits)


def comparison_term(predicate: str, a: Term, b: Term, bits: int) -> Term:
    a, b = (_read(operand, bits, predicate[0] == "u") for operand in (a, b))
    order = predicate[-2:]
    if order in ("eq", "ne"):
        return terms.equal(a, b) if order == "eq" else ~terms.equal(a, b)
    a, b = (b, a) if order[0] == "g" else (a, b)
    return less(a, b) if order[1] == "t" else at_most(a, b)


def _read(term: Term, bits: int, unsigned: bool) -> Term:
    if bits == 1:
        return term if unsigned else -term
    return terms.as_unsigned(term, bits) if unsigned else term
