"""What is known at a point of a proof, and what follows from it.

A goal is first simplified from its leaves up, with one small question to the solver for each wrap
or choice in it. Most goals are then plainly true, and the rest have few cases left.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from math import gcd
from time import thread_time
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tritonir.semantics import terms
from tritonir.semantics.terms import FALSE, TRUE, ZERO, Term, constant, in_order, summands
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.algebra import at_most, conjuncts, equal, rebuilt, unseen
from tritonir.validation.proofs.logic.arithmetic import Problem, family
from tritonir.validation.proofs.logic.bounds import Bounds
from tritonir.validation.proofs.logic.sampling import Samples
from tritonir.validation.proofs.logic.session import Session
from tritonir.validation.proofs.model.steps import Contents
from tritonir.validation.solver import decide

_STEPS_TO_SIMPLIFY = 60_000
_STEPS_FOR_A_GOAL = 600_000
_SECONDS_ON_BITS = 1.0
_OPEN_LEAVES: WeakKeyDictionary[Term, frozenset[int]] = WeakKeyDictionary()


class Solver(Session):
    """Remembers its answers. A proof still holds among more facts, and a failure among fewer."""

    def __init__(self, deadline: float, effort: int = 1) -> None:
        super().__init__(deadline)
        self._effort = effort
        self._samples = Samples()
        self._answers: dict[Term, list[tuple[frozenset[Term], bool, bool]]] = defaultdict(list)

    def follows(self, goal: Term, premises: Sequence[Term], thoroughly: bool) -> bool:
        given = frozenset(premises)
        for earlier, was_thorough, answer in self._answers[goal]:
            if earlier <= given if answer else earlier >= given and was_thorough >= thoroughly:
                return answer
        answer = self._decide(goal, premises, thoroughly)
        self._answers[goal].append((given, thoroughly, answer))
        return answer

    def _decide(self, goal: Term, premises: Sequence[Term], thoroughly: bool) -> bool:
        tests = [~goal, *premises]
        if not thoroughly and self._samples.meet(tests):
            return False
        if Bounds(premises).show(goal):
            return True
        if thoroughly and self._samples.meet_near([*tests, *_congruences(tests)], {}):
            return False
        steps = self._effort * (_STEPS_FOR_A_GOAL if thoroughly else _STEPS_TO_SIMPLIFY)
        is_near = None if thoroughly else partial(self._samples.meet_near, tests)
        return Problem(tests, self).is_impossible(steps, is_near)

    def follows_plainly(self, goal: Term, premises: Sequence[Term]) -> bool:
        tests = [~goal, *premises]
        return not self._samples.meet(tests) and (
            Problem(tests, self).is_plainly_impossible(_STEPS_TO_SIMPLIFY)
        )

    def follows_by_bits(self, goal: Term, premises: Sequence[Term]) -> bool:
        self.check_time()
        seconds = min(_SECONDS_ON_BITS, self.deadline - thread_time())
        return decide(terms.all_of(*premises, ~goal), seconds=seconds).is_never


class _Fact(NamedTuple):
    """One that `is_background` is used only in a question that already has all its leaves."""

    test: Term
    is_background: bool


class Facts:
    def __init__(
        self, solver: Solver, outer: Facts | None = None, added: Iterable[_Fact] = ()
    ) -> None:
        self.solver, self._outer, self._added = solver, outer, list(added)
        self._inner: dict[tuple[_Fact, ...], Facts] = {}
        self._simple: dict[Term, Term] = {}
        self._replaced: dict[Term, Term] = {}
        self._reads: dict[Hashable, list[Term]] = defaultdict(list)
        self._known: list[_Fact] | None = None

    @property
    def stated(self) -> list[Term]:
        return [fact.test for fact in self._given]

    @cached_property
    def _given(self) -> list[_Fact]:
        return [*(self._outer._given if self._outer else ()), *self._added]

    def are_contradictory(self) -> bool:
        return self.plainly_deny(TRUE) or self.solver.follows(FALSE, self._premises(FALSE), False)

    def given(self, *tests: Term, background: Iterable[Term] = ()) -> Facts:
        added = [_Fact(part, False) for test in tests for part in conjuncts(test)]
        added += [_Fact(part, True) for test in background for part in conjuncts(test)]
        key = tuple(fact for fact in dict.fromkeys(added) if fact.test not in self._as_stated)
        if key and key not in self._inner:
            self._inner[key] = Facts(self.solver, self, key)
        return self._inner[key] if key else self

    def imply(self, goal: Term, *, thoroughly: bool = True) -> bool:
        """False says only that no proof was found."""
        for part in conjuncts(goal):
            if part in self._as_stated or self.plainly_deny(~part):
                continue
            if self.solver.follows_plainly(part, _linked(part, self._given)):
                continue
            for rest in conjuncts(self.simplified(part)):
                if not self._follows(rest, thoroughly) and not (
                    thoroughly and self._follows_by_bits(rest)
                ):
                    return False
        return True

    def plainly_deny(self, test: Term) -> bool:
        """By logic alone, with no solver."""
        test = algebra.substituted(test, self._truths)
        return test is FALSE or terms.all_of(test, *self._as_stated) is FALSE

    def equate(self, a: Term, b: Term, *, thoroughly: bool = True) -> bool:
        return a is b or self.imply(same(a, b), thoroughly=thoroughly)

    def simplified(self, root: Term) -> Term:
        """A term that is equal wherever the facts hold."""
        self._prepare()
        root = self._outer.simplified(root) if self._outer else root
        for term in unseen(root, self._simple, _is_read):
            new = term if _is_read(term) else rebuilt(term, [self._simple[p] for p in term.parts])
            self._simple[term] = self._with_atoms_settled(new)
        return self._simple[root]

    @cached_property
    def _as_stated(self) -> set[Term]:
        return set(self.stated)

    @cached_property
    def _truths(self) -> dict[Term, Term]:
        tests = [test for test in self._as_stated if test.kind in terms.TESTS]
        return dict.fromkeys(tests, TRUE) | {~test: FALSE for test in tests}

    def _prepare(self) -> list[_Fact]:
        """Each new fact is simplified among the others, which keeps what they say together."""
        if self._known is None:
            self._known = list(self._outer._prepare()) if self._outer else []
            self._replaced = dict(self._outer._replaced) if self._outer else {}
            for function, reads in self._outer._reads.items() if self._outer else ():
                self._reads[function] = list(reads)
            own = sorted(self._added, key=lambda fact: sum(1 for _ in in_order(fact.test)))
            self._known += own
            self._take_equations([fact.test for fact in own])
            for fact in own:
                self._known.remove(fact)
                simple = conjuncts(self.simplified(fact.test))
                self._known += [_Fact(part, fact.is_background) for part in simple]
                self._take_equations(simple)
            self._simple.clear()  # What was left open may follow from the last fact.
        return self._known

    def _take_equations(self, tests: Sequence[Term]) -> None:
        """From here on a variable is its value, and a multiple of 8 is 8 times its quotient."""
        assert self._known is not None
        for test in tests:
            if (gap := _zero_by(test, tests)) is None:
                continue
            parts = summands(gap)[1]
            atom = next((p for p, n in parts if abs(n) == 1 and p.kind != "product"), None)
            if atom is not None and atom not in self._replaced:
                self._replaced[atom] = value = atom - gap * dict(parts)[atom]
                self._known.append(_Fact(same(atom, value), True))
                self._simple.clear()

    def _with_atoms_settled(self, term: Term) -> Term:
        if term.kind == "sum":
            return rebuilt(term, [self._settled(part) for part in term.parts])
        return self._settled(term)

    def _settled(self, atom: Term) -> Term:
        if atom in self._replaced:
            return self._replaced[atom]
        if atom.kind in ("wrap", "mod", "div", "choose", "and") or _is_read(atom):
            self.solver.check_time()
            found = self._attempt(atom) if not _is_scrambled(atom) else None
            return atom if found is None else found
        return atom

    def _attempt(self, atom: Term) -> Term | None:
        parts = atom.parts
        match atom.kind:
            case "wrap":
                return parts[0] if self._lies_in(parts[0], atom.low, atom.high) else None
            case "choose":
                if self._follows(parts[0]):
                    return parts[1]
                return parts[2] if self._follows(~parts[0]) else None
            case "and":
                return ZERO if any(self._are_apart(*parts[::way]) for way in (1, -1)) else None
            case "unknown":
                return self._earlier_read(atom)
        return self._divided(atom)

    def _divided(self, atom: Term) -> Term | None:
        (top, bottom), is_remainder = atom.parts, atom.kind == "mod"
        if bottom.value is not None:
            for rest in dict.fromkeys((top, algebra.congruent(top, bottom.value or 1))):
                if is_remainder and self._lies_in(rest, 0, bottom.value - 1):
                    return rest
            return None
        offset, parts = summands(bottom)
        unit, large, small = algebra.in_units(top, gcd(offset, *(n for _, n in parts)))
        if unit == 1 or not self._follows(~equal(bottom, ZERO)):
            return None
        fewer = terms.divide(bottom, unit)
        return (
            terms.modulo(large, fewer) * unit + small
            if is_remainder
            else terms.divide(large, fewer)
        )

    def _are_apart(self, high: Term, low: Term) -> bool:
        offset, parts = summands(high)
        common = gcd(offset, *(factor for _, factor in parts))
        return self._lies_in(low, 0, (common & -common) - 1)

    def _earlier_read(self, read: Term) -> Term | None:
        others = self._reads[family(read)]
        for other in others:
            is_same = same_address(read.parts[0], other.parts[0])
            if self.imply(is_same, thoroughly=False):
                return other
        others.append(read)
        return None

    def _lies_in(self, term: Term, low: int, high: int) -> bool:
        """A proof is kept, for the facts that still have the wrap in them."""
        test = at_most(low, term) & at_most(term, high)
        if not self._follows(test):
            return False
        assert self._known is not None
        self._known += [f for p in conjuncts(test) if (f := _Fact(p, True)) not in self._known]
        return True

    def _follows(self, goal: Term, thoroughly: bool = False) -> bool:
        if goal.value == 1:
            return True
        premises = self._premises(goal)
        if FALSE in premises or set(premises).issuperset(conjuncts(goal)):
            return True
        if goal.value == 0:
            return thoroughly and self.are_contradictory()
        return self.solver.follows(goal, premises, thoroughly)

    def _follows_by_bits(self, goal: Term) -> bool:
        has_bits = any(term.kind == "and" for term in in_order(goal))
        return has_bits and self.solver.follows_by_bits(goal, self._premises(goal))

    def _premises(self, goal: Term) -> list[Term]:
        return _linked(goal, self._prepare())


def _congruences(tests: Sequence[Term]) -> Iterator[Term]:
    """That each function has equal values at equal arguments, which samples do not know."""
    uses: dict[Hashable, list[Term]] = defaultdict(list)
    for term in in_order(*tests):
        if term.kind == "unknown":
            for other in uses[family(term)]:
                alike = terms.all_of(*map(equal, term.parts, other.parts))
                yield algebra.implies(alike, equal(term, other))
            uses[family(term)].append(term)


def _linked(goal: Term, facts: Sequence[_Fact]) -> list[Term]:
    """The facts that are linked to the goal by shared leaves."""
    if goal is FALSE:
        return [fact.test for fact in facts]
    reached, pending = set(open_leaves(goal)), [f.test for f in facts if not f.is_background]
    while linked := [test for test in pending if not reached.isdisjoint(open_leaves(test))]:
        reached.update(*map(open_leaves, linked))
        pending = [test for test in pending if test not in linked]
    return [fact.test for fact in facts if reached.issuperset(open_leaves(fact.test))]


def same(a: Term, b: Term) -> Term:
    """That two terms are equal. Truths are compared as truths, which keeps them out of sums."""
    if a is b:
        return TRUE
    if a.kind in terms.TESTS and b.kind in terms.TESTS:
        return algebra.implies(a, b) & algebra.implies(b, a)
    return equal(a, b)


def same_address(a: Term, b: Term) -> Term:
    return equal(algebra.wrap(algebra.congruent(a - b, 1 << 64), 64), ZERO)


def open_leaves(term: Term) -> frozenset[int]:
    """Its leaves, but for those in the address of a read."""
    if (found := _OPEN_LEAVES.get(term)) is None:
        seen: dict[Term, None] = {}
        for each in unseen(term, seen, _is_read):
            seen[each] = None
        found = _OPEN_LEAVES[term] = frozenset(t.serial for t in seen if t.kind in terms.LEAVES)
    return found


def _is_read(term: Term) -> bool:
    return term.kind == "unknown" and isinstance(term.data, Contents)


def _is_scrambled(atom: Term) -> bool:
    """Whether it is a step of a hash, which wraps on purpose."""
    return sum(term.kind == "and" for term in in_order(atom)) > 3


def _zero_by(test: Term, beside: Sequence[Term]) -> Term | None:
    """A sum that the test shows to be zero, if it is worth solving for one of its parts."""
    if test.kind not in ("is_zero", "at_most_zero"):
        return None
    gap, (_, parts) = test.parts[0], summands(test.parts[0])
    if len(parts) == 1 and parts[0][0].kind == "variable":
        return gap if test.kind == "is_zero" or at_most(0, gap) in beside else None
    for part, _ in parts:
        if part.kind in ("div", "mod") and (by := part.parts[1].value) and by > 0:
            whole = algebra.divide(part.parts[0], constant(by))
            rest = part.parts[0] - whole * by
            if gap is rest or (gap is part and part.kind == "mod"):
                return rest
    return None
