"""A normal form for terms, so that most of what is equal in two kernels is one object.

Each function gives the value of its namesake in `terms`, for all values of its operands.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from math import gcd
from operator import mul

from tritonir.semantics import terms
from tritonir.semantics.terms import FALSE, TRUE, Term, combine, constant, summands

_MOST_PRODUCTS = 96


def factors(term: Term) -> list[Term]:
    found, pending = [], [term]
    while pending:
        if (each := pending.pop()).kind == "product":
            pending += each.parts
        else:
            found.append(each)
    return sorted(found, key=lambda factor: factor.serial)


def multiply(a: Term, b: Term) -> Term:
    (a0, left), (b0, right) = summands(a), summands(b)
    if len(left) * len(right) > _MOST_PRODUCTS:
        return a * b
    crossed = [(_monomial([*factors(x), *factors(y)]), m * n) for x, m in left for y, n in right]
    return combine([*crossed, (a, b0), (b, a0)], -a0 * b0)


def _monomial(parts: list[Term]) -> Term:
    return reduce(mul, sorted(parts, key=lambda part: part.serial))


def congruent(term: Term, modulus: int, *, in_choices: bool = False) -> Term:
    """Equal to the term modulo `modulus`, without the wrapping that makes no difference to that."""

    def bare(part: Term, left: int) -> Term:
        period = 1 << part.data if part.kind == "wrap" else 0
        period = period or (part.parts[1].value or 0 if part.kind == "mod" else 0)
        if period and period % left == 0:
            return congruent(part.parts[0], left, in_choices=in_choices)
        if part.kind == "choose" and in_choices:
            sides = (congruent(side, left, in_choices=True) for side in part.parts[1:])
            return choose(part.parts[0], *sides)
        if part.kind == "product":
            return reduce(multiply, (bare(factor, left) for factor in factors(part)))
        return part

    offset, parts = summands(term)
    return combine(((bare(p, modulus // gcd(n, modulus)), n) for p, n in parts), offset)


def in_units(term: Term, most: int = 0) -> tuple[int, Term, Term]:
    """The largest `unit` that divides `most`, with `term = unit * large + small` and `small` in
    [0, unit). This parts a tile's start from its lanes."""
    offset, parts = summands(term)
    parts.sort(key=lambda pair: abs(pair[1]))
    found = 1, term, terms.ZERO
    for split in range(len(parts)):
        unit = gcd(most, *(factor for _, factor in parts[split:]))
        if unit > found[0]:
            small = combine(parts[:split], offset)
            if (carry := small.low // unit) == small.high // unit:
                large = combine(((part, n // unit) for part, n in parts[split:]), carry)
                found = unit, large, small - carry * unit
    return found


def wrap(term: Term, bits: int) -> Term:
    if term.fits(bits):
        return term
    unit, large, small = in_units(congruent(term, 1 << bits), 1 << bits - 1)
    return terms.wrap(large, bits - unit.bit_length() + 1) * unit + small


def divide(a: Term, b: Term) -> Term:
    if b.value is None or b.value <= 0:
        return terms.divide(a, b)
    unit, large, _ = in_units(a, b.value)
    return terms.divide(large, b.value // unit)


def modulo(a: Term, b: Term) -> Term:
    if b.value is None or b.value <= 0:
        return terms.modulo(a, b)
    if (bare := congruent(a, b.value)).low >= 0 and bare.high < b.value:
        return bare
    unit, large, small = in_units(a, b.value)
    return terms.modulo(large, b.value // unit) * unit + small


def at_most(a: Term | int, b: Term | int) -> Term:
    return terms.at_most(0, in_units(terms.as_term(b) - a)[1])


def equal(a: Term, b: Term) -> Term:
    gap = a - b
    offset, parts = summands(gap)
    if len(parts) == 1 and parts[0][0].kind in terms.TESTS:
        return ~parts[0][0] if not offset else parts[0][0] if offset == -parts[0][1] else FALSE
    return terms.equal(-gap if parts and parts[0][1] < 0 else gap, 0)


def choose(test: Term, a: Term, b: Term) -> Term:
    """A minimum or a maximum has tighter bounds than other choices."""
    if test.kind in terms.TESTS and {a, b} == {TRUE, FALSE}:
        return test if a is TRUE else ~test
    if test.kind == "not":
        return choose(test.parts[0], b, a)
    if test.kind == "at_most_zero":
        ordered = sorted((a, b), key=lambda side: side.serial)
        if test is at_most(a, b) or test is at_most(a + 1, b):
            return terms.minimum(*ordered)
        if test is at_most(b, a) or test is at_most(b + 1, a):
            return terms.maximum(*ordered)
    return terms.choose(test, a, b)


def implies(premise: Term, conclusion: Term) -> Term:
    return ~(premise & ~conclusion)


def conjuncts(test: Term) -> tuple[Term, ...]:
    return test.parts if test.kind == "all" else () if test is TRUE else (test,)


def rebuilt(term: Term, parts: Sequence[Term]) -> Term:
    """A term of the same kind, in normal form, with other parts."""
    match term.kind:
        case "sum":
            return combine(zip(parts, term.data[1:], strict=True), term.data[0])
        case "product":
            return multiply(*parts)
        case "div":
            return divide(*parts)
        case "mod":
            return modulo(*parts)
        case "wrap":
            return wrap(parts[0], term.data)
        case "and":
            return terms.bitwise_and(*sorted(parts, key=lambda part: part.serial))
        case "choose":
            return choose(*parts)
        case "at_most_zero":
            return at_most(parts[0], 0)
        case "is_zero":
            return equal(parts[0], terms.ZERO)
        case "not":
            return ~parts[0]
        case "all":
            return terms.all_of(*parts)
        case "unknown":
            return terms.unknown(term.data, parts, term.low, term.high)
    return term if term.value is None else constant(term.value)


def unseen(
    root: Term, seen: Mapping[Term, object], is_closed: Callable[[Term], bool] | None = None
) -> Iterator[Term]:
    """Each term after its parts. The caller adds each to `seen`. A closed one's parts are left."""
    pending = [root]
    while pending:
        term = pending[-1]
        if term in seen:
            pending.pop()
        elif (new := [p for p in term.parts if p not in seen]) and not (
            is_closed and is_closed(term)
        ):
            pending += new
        else:
            yield pending.pop()


def substituted(root: Term, replacements: Mapping[Term, Term]) -> Term:
    """All at once. It is right wherever each replacement is within the bounds of what it is for."""
    found = {old: new for old, new in replacements.items() if old is not new and old.value is None}
    if not found:
        return root
    for term in unseen(root, found):
        parts = tuple(found[part] for part in term.parts)
        found[term] = term if parts == term.parts else rebuilt(term, parts)
    return found[root]
