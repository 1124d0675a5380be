"""Shows that a polynomial is not negative, by putting bounds in the place of its atoms.

That is how a launch condition comes about, so this finds its way back to one far sooner than the
solver. Each step is the same: if `c <= 0` and `x <= u`, then `c * x + r >= c * u + r`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count

from tritonir.semantics import terms
from tritonir.semantics.terms import TRUE, ZERO, Term, combine, constant, in_order, summands
from tritonir.validation.proofs.logic.algebra import (
    at_most,
    conjuncts,
    factors,
    multiply,
    substituted,
)

_MOST_STEPS = 400
_MOST_DEPTH = 24
_OF_THE_LAUNCH = ("argument", "last program", "before", "after")


class Bounds:
    def __init__(self, premises: Sequence[Term], outer: Bounds | None = None) -> None:
        self._premises = premises
        self._depth: int = outer._depth if outer else 0
        self._steps: Iterator[int] = outer._steps if outer else count()
        self._rows: list[Term] = []
        """Each is not negative."""
        self._limits: dict[Term, tuple[int, int]] = {}
        self._answers: dict[Term, bool] = {}
        self._quotients = [term for term in in_order(*premises) if term.kind == "div"]
        tests = [test for premise in premises for test in conjuncts(premise)]
        for test in tests:
            self._take(test)
        for test in tests:
            if test.kind == "not" and test.parts[0].kind == "is_zero":
                gap = test.parts[0].parts[0]
                for side in (side for side in (gap, -gap) if self._least(side) >= 0):
                    self._take(at_most(1, side))

    def show(self, goal: Term) -> bool:
        return all(t.kind == "at_most_zero" and self._holds(-t.parts[0]) for t in conjuncts(goal))

    def _take(self, test: Term) -> None:
        if test.kind != "at_most_zero":
            return
        offset, parts = summands(row := -test.parts[0])
        self._rows.append(row)
        if len(parts) == 1:
            ((atom, scale),) = parts
            low, high = self._limits_of(atom)
            self._limits[atom] = (
                (max(low, -(offset // scale)), high)
                if scale > 0
                else (low, min(high, offset // -scale))
            )

    def _limits_of(self, atom: Term) -> tuple[int, int]:
        return self._limits.get(atom, (atom.low, atom.high))

    def _least(self, polynomial: Term) -> int:
        total, parts = summands(polynomial)
        for part, scale in parts:
            ends: Sequence[int] = (scale,)
            for atom in factors(part):
                corners = [end * own for end in ends for own in self._limits_of(atom)]
                ends = min(corners), max(corners)
            total += ends[0]
        return total

    def _holds(self, polynomial: Term) -> bool:
        if self._least(polynomial) >= 0:
            return True
        is_new = polynomial not in self._answers and self._depth < _MOST_DEPTH
        if is_new and next(self._steps) < _MOST_STEPS:
            self._depth += 1
            self._answers[polynomial] = False  # A circle proves nothing.
            self._answers[polynomial] = self._is_a_row(polynomial) or self._by_an_atom(polynomial)
            self._depth -= 1
        return self._answers.get(polynomial, False)

    def _is_a_row(self, polynomial: Term) -> bool:
        """Or a multiple of one, with something left over that is not negative."""
        own = dict(summands(polynomial)[1])
        for row in self._rows:
            shared = ((own.get(part, 0), scale) for part, scale in summands(row)[1])
            for ours, theirs in {(abs(a), abs(b)) for a, b in shared if a * b > 0}:
                if self._least(combine(((polynomial, theirs), (row, -ours)))) > -theirs:
                    return True
        return False

    def _by_an_atom(self, polynomial: Term) -> bool:
        """What varies within a launch goes first, and of that, what is made of the rest."""
        offset, parts = summands(polynomial)
        split = [(part, factors(part), scale) for part, scale in parts]
        atoms = {atom for _, own, _ in split for atom in own}
        if not atoms:
            return False
        if tests := sorted((a for a in atoms if a.kind in terms.TESTS), key=lambda a: a.serial):
            return all(self._holds_given(case, polynomial) for case in (tests[0], ~tests[0]))
        atom = max(atoms, key=lambda a: (_varies(a), a.kind == "choose", bool(a.parts), a.serial))
        rest = combine(((part, n) for part, own, n in split if atom not in own), offset)
        slope = combine((_without(own, atom), n) for _, own, n in split if atom in own)

        def holds_at(value: Term) -> bool:
            return self._holds(multiply(slope, value) + rest)

        if self._holds(-slope):
            is_shown = any(map(holds_at, self._above(atom)))
        else:
            is_shown = self._holds(slope) and any(map(holds_at, self._below(atom)))
        return is_shown or (atom.kind == "choose" and all(map(holds_at, atom.parts[1:])))

    def _holds_given(self, test: Term, polynomial: Term) -> bool:
        known = substituted(polynomial, {test: TRUE, ~test: ZERO})
        return Bounds([*self._premises, test], self)._holds(known)

    def _above(self, atom: Term) -> Iterator[Term]:
        low, high = self._limits_of(atom)
        if is_narrow := high - low < 1 << 16:
            yield constant(high)
        if atom.kind in ("div", "mod"):
            top, bottom = atom.parts
            if atom.kind == "mod" and self._holds(bottom - 1):
                yield bottom - 1
            if self._holds(top) and self._holds(bottom - 1):
                others = self._quotients if atom.kind == "div" else ()
                yield from (q for q in others if q is not atom and self._is_no_less(q, atom))
                yield top
        yield from self._sides(atom, 1)
        yield from (row + atom for row in self._rows_for(atom, -1))
        if not is_narrow:
            yield constant(high)

    def _below(self, atom: Term) -> Iterator[Term]:
        yield constant(low := self._limits_of(atom)[0])
        if low < 0 and atom.kind == "div" and all(map(self._holds, atom.parts)):
            yield ZERO
        yield from self._sides(atom, -1)
        yield from (atom - row for row in self._rows_for(atom, 1))

    def _is_no_less(self, larger: Term, smaller: Term) -> bool:
        """Of two quotients, the second of which has no negative part."""
        (a, b), (c, d) = smaller.parts, larger.parts
        return self._holds(d - 1) and self._holds(b - d) and self._holds(c - a)

    def _sides(self, atom: Term, sign: int) -> Sequence[Term]:
        """A minimum is at most each of its sides, and with `sign` -1, a maximum at least."""
        if atom.kind != "choose":
            return ()
        test, a, b = atom.parts
        gap = (b - a) * sign
        return (a, b) if test in (at_most(0, gap), at_most(1, gap), terms.at_most(0, gap)) else ()

    def _rows_for(self, atom: Term, scale: int) -> list[Term]:
        """Those in which it stands alone, beside nothing that varies if it does not."""
        found = [row for row in self._rows if (atom, scale) in summands(row)[1]]
        found = [row for row in found if _varies(atom) or not _varies(row)]
        return sorted((row for row in found if len(row.parts) > 1), key=lambda row: len(row.parts))


def _without(own: list[Term], atom: Term) -> Term:
    place = own.index(atom)
    return reduce(multiply, own[:place] + own[place + 1 :], TRUE)


def _varies(term: Term) -> bool:
    names = (leaf.data if leaf.kind == "variable" else None for leaf in term.leaves)
    return not all(isinstance(name, tuple) and name[0] in _OF_THE_LAUNCH for name in names)
