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
        """The same, after changing a few leaves at a time, from the points that come closest."""
        parts, random, values = [p for t in tests for p in conjuncts(t)], self._random, {}
        for part in parts:
            self._at(part, self._values)
        leaves = sorted({x for p in parts for x in p.leaves if x in self._values}, key=_serial)
        is_seeded = np.arange(_POINTS) % 2 == 0
        for leaf in leaves:
            own = self._values[leaf]
            seed = (
                np.array([start[leaf]], own.dtype if leaf.fits(62) else object)
                if leaf in start
                else own
            )
            values[leaf] = np.where(is_seeded, seed, own)
        for _ in range(_GENERATIONS):
            misses = reduce(np.add, (self._at(p, values) == 0 for p in parts), np.zeros(_POINTS))
            if not misses.all():
                return True
            best = np.argsort(misses + random.random(_POINTS))[:_SURVIVORS]
            parents, others = random.choice(best, _POINTS), random.permutation(_POINTS)
            changes = random.random((len(leaves), _POINTS)) < 2 / max(len(leaves), 4)
            values = {
                leaf: np.where(changed, self._values[leaf][others], values[leaf][parents])
                for leaf, changed in zip(leaves, changes, strict=True)
            }
        return False

    def _at(self, root: Term, values: dict[Term, Array]) -> Array:
        for term in unseen(root, values, lambda term: term.kind in LEAVES):
            values[term] = self._drawn(term) if term.kind in LEAVES else computed(term, values)
        return values[root]

    def _drawn(self, leaf: Term) -> Array:
        random, start = self._random, min(max(leaf.low, 0), leaf.high)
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
