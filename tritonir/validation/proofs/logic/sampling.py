"""Evaluates terms at random points, which shows most false goals sooner than a solver does.

It only ever says that a goal does not follow, so no proof rests on it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from tritonir.launches.dtypes import Array
from tritonir.semantics.terms import LEAVES, Term
from tritonir.validation.evaluation import Point, computed
from tritonir.validation.proofs.logic.algebra import conjuncts, unseen

_POINTS = 512
_LARGEST_BITS = 44
_GENERATIONS = 6
_SURVIVORS = 16


class Samples:
    """At some points nearly all leaves are small, so that premises hold. At others few are.

    Each unknown is taken for a variable.
    """

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._boldness = self._random.choice((0.05, 0.15, 0.3, 0.6), _POINTS)
        self._values: dict[Term, Array] = {}

    def meet(self, tests: Sequence[Term]) -> bool:
        """Whether all hold at one of the fixed points."""
        holds = np.ones(_POINTS, np.bool_)
        for test in tests:
            holds &= self._at(test, self._values) != 0
            if not holds.any():
                return False
        return True

    def meet_near(self, tests: Sequence[Term], start: Point) -> bool:
        return self.search(tests, (), start, _GENERATIONS) is not None

    def search(
        self, tests: Sequence[Term], wishes: Sequence[Term], start: Point, generations: int
    ) -> Point | None:
        """A point that passes the tests, and as many wishes as were found to go with them.

        Each generation changes a few leaves of the points that came closest.
        """
        parts, random = [part for test in tests for part in conjuncts(test)], self._random
        for part in (*parts, *wishes):
            self._at(part, self._values)
        leaves = {
            leaf for part in (*parts, *wishes) for leaf in part.leaves if leaf in self._values
        }
        values = {leaf: self._seeded(leaf, start) for leaf in sorted(leaves, key=_serial)}
        found = None
        for _ in range(generations):
            known, nothing = dict(values), np.zeros(_POINTS)
            misses, regrets = (
                reduce(np.add, (self._at(test, known) == 0 for test in some), nothing)
                for some in (parts, wishes)
            )
            best = np.argsort(misses * (len(wishes) + 1) + regrets + random.random(_POINTS))
            if not misses[best[0]]:
                found = {leaf: int(own[best[0]]) for leaf, own in values.items()}
                if not regrets[best[0]]:
                    break
            parents = random.choice(best[:_SURVIVORS], _POINTS)
            chance = 2 / max(len(values), 4)
            values = {
                leaf: self._varied(leaf, own[parents], chance) for leaf, own in values.items()
            }
        return found

    def _seeded(self, leaf: Term, start: Point) -> Array:
        own = self._values[leaf]
        if leaf not in start:
            return own
        seed = np.array([start[leaf]], own.dtype if leaf.fits(62) else object)
        return np.where(np.arange(_POINTS) % 2 == 0, seed, own)

    def _varied(self, leaf: Term, own: Array, chance: float) -> Array:
        """A leaf that changes is drawn again, or goes to its smallest."""
        roll = self._random.random(_POINTS) / chance
        drawn = np.where(roll < 1, self._random.permutation(self._values[leaf]), own)
        return np.where(roll < 0.3, _smallest(leaf), drawn)

    def _at(self, root: Term, values: dict[Term, Array]) -> Array:
        for term in unseen(root, values, lambda term: term.kind in LEAVES):
            values[term] = self._drawn(term) if term.kind in LEAVES else computed(term, values)
        return values[root]

    def _drawn(self, leaf: Term) -> Array:
        random, start = self._random, _smallest(leaf)
        role = leaf.data[0] if isinstance(leaf.data, tuple) else None
        is_index = leaf.kind == "variable" and role in (None, "program", "lane", "before")
        is_bold = random.random(_POINTS) < self._boldness
        is_negative = (random.random(_POINTS) < self._boldness / 2) & (leaf.low < 0)
        most = min(max(leaf.high - start, start - leaf.low).bit_length() + 1, _LARGEST_BITS)
        bits = np.where(
            is_bold, most * random.random(_POINTS) ** 0.5, random.uniform(0, 8, _POINTS)
        )
        steps = np.exp2(bits).astype(np.int64) * (is_bold | (not is_index))
        limit = 1 << _LARGEST_BITS
        steps = np.where(is_negative, -steps, steps)
        steps = steps.clip(max(leaf.low - start, -limit), min(leaf.high - start, limit))
        found: Array = (steps if abs(start) < limit else steps.astype(object)) + start
        return found


def _serial(term: Term) -> int:
    return term.serial


def _smallest(leaf: Term) -> int:
    return min(max(leaf.low, 0), leaf.high)
