"""Asks Z3 whether some tests can all hold, over the whole numbers.

Products of 64-bit unknowns are out of reach as bit-vectors, and erratic in Z3's own nonlinear
arithmetic. So each product is a variable of a linear problem. Where a solution gets one wrong, it
is ruled out by a lemma of one form: if two polynomials are not negative, nor is their product.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from math import prod

from tritonir.semantics import terms
from tritonir.semantics.terms import TESTS, Term, summands
from tritonir.validation.evaluation import Point
from tritonir.validation.proofs.logic.algebra import factors, unseen
from tritonir.validation.proofs.logic.session import Session

Monomial = tuple[int, ...]
"""The rising serials of its factors."""
Polynomial = dict[Monomial, int]

_MOST_ROUNDS = 60
_DEFINED_LATE = ("wrap", "div", "mod", "and")
_MOST_LEMMAS_A_ROUND = 60


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _name(monomial: Monomial) -> str:
    return "v" + "_".join(map(str, monomial))


def _text(polynomial: Polynomial) -> str:
    scaled = (f"(* {_number(n)} {_name(m)})" if m else _number(n) for m, n in polynomial.items())
    return f"(+ 0 0 {' '.join(scaled)})"


def _sum(*scaled: tuple[Polynomial, int], plus: int = 0) -> Polynomial:
    total: Polynomial = {(): plus}
    for polynomial, scale in scaled:
        for monomial, factor in polynomial.items():
            total[monomial] = total.get(monomial, 0) + factor * scale
    return {monomial: factor for monomial, factor in total.items() if factor}


def _times(polynomial: Polynomial, by: Monomial) -> Polynomial:
    return {tuple(sorted(monomial + by)): factor for monomial, factor in polynomial.items()}


def _divisions(monomial: Monomial) -> set[tuple[Monomial, Monomial]]:
    """Each way to write it as a product of two."""
    places = range(len(monomial))
    return {
        (tuple(monomial[n] for n in some), tuple(monomial[n] for n in places if n not in some))
        for count in range(1, len(monomial))
        for some in combinations(places, count)
    }


class Problem:
    """Terms in SMT-LIB. `is_exact` leaves products to Z3, so that its solutions are real ones."""

    def __init__(self, tests: Sequence[Term], session: Session, *, is_exact: bool = False) -> None:
        self._session, self._is_exact = session, is_exact
        self._lines: list[str] = []
        self._atoms: dict[int, Term] = {}
        self._monomials: set[Monomial] = set()
        self._polynomials: dict[Term, Polynomial] = {}
        self._functions: dict[Hashable, str] = {}
        self._divided: set[tuple[Term, ...]] = set()
        self._compared: list[tuple[Polynomial, bool]] = []
        """Polynomials whose signs may matter, each with whether zero is a case of its own."""
        self._quotients: list[tuple[str, str, str]] = []
        self._undefined: list[Term] = []
        self._shared = _functions_used_twice(tests)
        for test in tests:
            self._state(self.truth(test))

    def truth(self, test: Term) -> str:
        number = self._polynomial(test)
        return f"b{test.serial}" if test.kind in TESTS else f"(= 1 {_text(number)})"

    def is_impossible(self, steps: int, is_near: Callable[[Point], bool] | None = None) -> bool:
        """`is_near` may find a real solution near one that has a product wrong."""
        with self._session.scope():
            end = self._session.steps_taken + steps
            is_near_tried = is_near is None
            for _ in range(_MOST_ROUNDS):
                if (left := end - self._session.steps_taken) <= 0:
                    break
                if (answer := self._check(left)) != "sat":
                    return answer == "unsat"
                if self._undefined:
                    self._define_next()
                    continue
                if all(len(monomial) == 1 for monomial in self._monomials):
                    break
                values = self._values()
                if is_near and not is_near_tried and is_near(self._point(values)):
                    break
                is_near_tried = True
                if not self._refine(values):
                    break
        return False

    def is_plainly_impossible(self, steps: int) -> bool:
        """With no look at products, nor inside wraps and quotients."""
        with self._session.scope():
            return self._check(steps) == "unsat"

    def solution(self, wishes: Sequence[Term], steps: int) -> dict[Term, int] | None:
        """The values of the leaves. Later wishes are given up first, where not all can be met."""
        flags = [f"wish{number}" for number in range(len(wishes))]
        for flag, wish in zip(flags, wishes, strict=True):
            self._lines.append(f"(declare-const {flag} Bool)")
            self._state(f"(=> {flag} {self.truth(wish)})")
        while self._undefined:
            self._define_next()
        with self._session.scope():
            while (answer := self._check(steps, flags)) == "unsat":
                if not (core := self._session.core()):
                    return None
                flags.remove(next(flag for flag in reversed(flags) if flag in core))
            if answer != "sat":
                return None
            return self._point(self._values())

    def _point(self, values: dict[Monomial, int]) -> dict[Term, int]:
        return {
            atom: values[serial,] for serial, atom in self._atoms.items() if (serial,) in values
        }

    def _check(self, steps: int, flags: Iterable[str] = ()) -> str:
        self._session.run("\n".join(self._lines))
        self._lines.clear()
        return self._session.check(steps, flags)

    def _values(self) -> dict[Monomial, int]:
        names = {_name(monomial): monomial for monomial in self._monomials}
        return {(): 1} | {names[n]: value for n, value in self._session.values([*names]).items()}

    def _state(self, formula: str) -> None:
        self._lines.append(f"(assert {formula})")

    def _polynomial(self, root: Term) -> Polynomial:
        def is_closed(term: Term) -> bool:
            is_alone = term.kind == "unknown" and family(term) not in self._shared
            return is_alone or term.kind in _DEFINED_LATE

        for term in unseen(root, self._polynomials, is_closed):
            if term.kind == "sum" or term.kind == "product":
                offset, parts = summands(term)
                found = {self._monomial(factors(part)): factor for part, factor in parts}
                if len(found) < len(parts):  # One product, bracketed in two ways.
                    found = _sum(*(({self._monomial(factors(p)): 1}, n) for p, n in parts))
                self._polynomials[term] = {**found, (): offset} if offset else found
            elif term.kind in TESTS:
                self._polynomials[term] = {(term.serial,): 1}
                self._test(term)
            else:
                self._polynomials[term] = {self._monomial([term]): 1}
                (self._undefined.append if term.kind in _DEFINED_LATE else self._define)(term)
        return self._polynomials[root]

    def _define_next(self) -> None:
        """Most goals follow without a look inside each wrap and quotient, and far sooner."""
        pending, self._undefined = self._undefined, []
        for term in pending:
            self._define(term)

    def _whole(self, term: Term) -> Polynomial:
        """Its polynomial, with a test made into a number."""
        found = self._polynomial(term)
        if term.kind in TESTS:
            self._monomial([term])
        return found

    def _monomial(self, parts: Sequence[Term]) -> Monomial:
        for part in (part for part in parts if part.serial not in self._atoms):
            self._atoms[part.serial] = part
            self._declare((part.serial,))
            if part.kind in TESTS:
                self._state(f"(= v{part.serial} (ite b{part.serial} 1 0))")
            elif part.kind == "sum":
                self._is_zero(_sum((self._polynomials[part], 1), ({(part.serial,): 1}, -1)))
        return self._declare(tuple(part.serial for part in parts))

    def _declare(self, monomial: Monomial) -> Monomial:
        if monomial and monomial not in self._monomials:
            self._monomials.add(monomial)
            name, (low, high) = _name(monomial), self._bounds(monomial)
            self._lines.append(f"(declare-const {name} Int)")
            self._state(f"(<= {_number(low)} {name} {_number(high)})")
            if self._is_exact and len(monomial) > 1:
                self._state(f"(= {name} (* {' '.join(f'v{serial}' for serial in monomial)}))")
        return monomial

    def _bounds(self, monomial: Monomial) -> tuple[int, int]:
        low = high = 1
        for atom in map(self._atoms.__getitem__, monomial):
            corners = [end * own for end in (low, high) for own in (atom.low, atom.high)]
            low, high = min(corners), max(corners)
        return low, high

    def _is_zero(self, polynomial: Polynomial, premise: str = "true") -> None:
        self._compared.append((polynomial, True))
        self._state(f"(=> {premise} (= 0 {_text(polynomial)}))")

    def _test(self, term: Term) -> None:
        if term.kind in ("not", "all"):
            word = "not" if term.kind == "not" else "and"
            formula = f"({word} {' '.join(map(self.truth, term.parts))})"
        else:
            gap, is_equation = self._whole(term.parts[0]), term.kind == "is_zero"
            self._compared.append((_sum((gap, -1)), is_equation))
            formula = f"({'=' if is_equation else '<='} {_text(gap)} 0)"
        self._lines.append(f"(declare-const b{term.serial} Bool)")
        self._state(f"(= b{term.serial} {formula})")

    def _define(self, term: Term) -> None:
        own, name = self._polynomials[term], f"v{term.serial}"
        match term.kind:
            case "wrap":
                inner, period = term.parts[0], 1 << term.data
                ends = ((inner.low - term.low) // period, (inner.high - term.low) // period)
                turns = self._whole(terms.variable(("turns", term.serial), *ends))
                self._is_zero(_sum((own, 1), (turns, period), (self._whole(inner), -1)))
            case "choose":
                test = self.truth(term.parts[0])
                for side, premise in zip(term.parts[1:], (test, f"(not {test})"), strict=True):
                    self._is_zero(_sum((own, 1), (self._whole(side), -1)), premise)
            case "div" | "mod":
                self._division(term)
            case "and":
                a, b = (_text(self._whole(part)) for part in term.parts)
                self._state(f"(= (< {name} 0) (and (< {a} 0) (< {b} 0)))")
                for one, other in ((a, b), (b, a)):
                    self._state(f"(=> (or (>= {one} 0) (< {other} 0)) (<= {name} {one}))")
                    self._state(f"(=> (= {other} (- 1)) (= {name} {one}))")
            case "unknown" if family(term) in self._shared:
                if (key := family(term)) not in self._functions:
                    self._functions[key] = function = f"f{len(self._functions)}"
                    self._lines.append(f"(declare-fun {function} ({'Int ' * len(term.parts)}) Int)")
                arguments = " ".join(_text(self._whole(part)) for part in term.parts)
                self._state(f"(= {name} ({self._functions[key]} {arguments}))")

    def _division(self, term: Term) -> None:
        if term.parts in self._divided:
            return
        self._divided.add(term.parts)
        top, bottom = term.parts
        whole, rest = terms.divide(top, bottom), terms.modulo(top, bottom)
        whole, rest = (term, rest) if term.kind == "div" else (whole, term)
        a, b, quotient, remainder = map(self._whole, (top, bottom, whole, rest))
        taken = _sum(*((_times(b, monomial), factor) for monomial, factor in quotient.items()))
        for monomial in taken:
            self._declare(monomial)
        size, left = _text(b), _text(remainder)
        self._is_zero(_sum((taken, 1), (remainder, 1), (a, -1)), f"(distinct {size} 0)")
        self._state(f"(=> (= {size} 0) (= 0 {left} {_text(quotient)}))")
        self._state(f"(or (= {size} 0) (< {left} {size}) (< {left} (- {size})))")
        if bottom.value is None:
            self._compared += [(_sum((b, 1), (remainder, -1), plus=-1), False), (b, True)]
            self._order_quotients((_text(a), size, _text(quotient)))

    def _order_quotients(self, new: tuple[str, str, str]) -> None:
        """A quotient grows with its numerator, and shrinks as its divisor grows."""
        for other in self._quotients:
            for (a, b, small), (c, d, large) in ((new, other), (other, new)):
                self._state(f"(=> (and (<= 0 {a} {c}) (<= 1 {d} {b})) (<= {small} {large}))")
        self._state(f"(=> (and (<= 0 {new[0]}) (<= 1 {new[1]})) (<= 0 {new[2]} {new[0]}))")
        self._quotients.append(new)

    def _refine(self, values: dict[Monomial, int]) -> bool:
        """States lemmas that these values break. Those that need no new product come first."""

        def value(monomial: Monomial) -> int:
            known = values.get(monomial)
            return prod(values[serial,] for serial in monomial) if known is None else known

        rows: dict[Monomial, list[tuple[Polynomial, bool]]] = defaultdict(list)
        for polynomial, has_zero_case in self._compared:
            total = sum(factor * values[m] for m, factor in polynomial.items())
            true = _true_row(polynomial, total, has_zero_case)
            for monomial in polynomial:
                rows[monomial].append(true)
        multiples: dict[Monomial, list[Monomial]] = defaultdict(list)
        wrong = []
        for monomial in sorted(self._monomials):
            for part, rest in sorted(_divisions(monomial)):
                multiples[rest].append(part)
                if values[monomial] != value(part) * value(rest):
                    wrong.append((part, rest))
        found: dict[Hashable, tuple[int, Polynomial, bool, Monomial, int]] = {}
        for part, rest in wrong:
            own, sign = {part: 1}, 1 if value(rest) >= 0 else -1
            low, high = self._bounds(part)
            simple = [(_sum((own, 1), plus=-low), False), (_sum((own, -1), plus=high), False)]
            simple.append(_true_row(own, value(part), True))
            for other in multiples[rest]:
                gap = _sum((own, 1), ({other: 1}, -1))
                simple.append(_true_row(gap, value(part) - value(other), True))
            for row, is_equation in (*simple, *rows[part]):
                product = _times(row, rest)
                total = sign * sum(factor * value(m) for m, factor in product.items())
                if total < 0 or (is_equation and total):
                    new = sum(monomial not in values for monomial in product) + (rest not in values)
                    found[tuple(row.items()), rest] = new, row, is_equation, rest, sign
        chosen = sorted(found.values(), key=lambda lemma: (lemma[0], len(lemma[1])))
        for _, row, is_equation, rest, sign in chosen[:_MOST_LEMMAS_A_ROUND]:
            self._lemma(row, is_equation, rest, sign)
        return bool(chosen)

    def _lemma(self, row: Polynomial, is_equation: bool, rest: Monomial, sign: int) -> None:
        product = _times(row, rest)
        for monomial in (rest, *row, *product):
            self._declare(monomial)
        if is_equation:
            self._state(f"(=> (= {_text(row)} 0) (= {_text(product)} 0))")
        else:
            order = ">=" if sign > 0 else "<="
            premise = f"(and (>= {_text(row)} 0) ({order} {_name(rest)} 0))"
            self._state(f"(=> {premise} ({order} {_text(product)} 0))")


def _true_row(polynomial: Polynomial, total: int, has_zero_case: bool) -> tuple[Polynomial, bool]:
    """What is so where the polynomial comes to `total`: a row that is not negative, or is zero."""
    if total < 0:
        return _sum((polynomial, -1), plus=-1), False
    if has_zero_case and total:
        return _sum((polynomial, 1), plus=-1), False
    return polynomial, has_zero_case


def family(application: Term) -> Hashable:
    return application.data, len(application.parts)


def _functions_used_twice(tests: Sequence[Term]) -> set[Hashable]:
    """The arguments of the others do not matter."""
    found = {leaf for test in tests for leaf in test.leaves if leaf.kind == "unknown"}
    return {function for function, count in Counter(map(family, found)).items() if count > 1}
