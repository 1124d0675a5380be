"""Decides whether a term can be true: by its bounds, by trying every point, or with Bitwuzla."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from time import thread_time
from typing import Any, NamedTuple

import numpy as np

from tritonir.launches.dtypes import Array
from tritonir.semantics.terms import Term, at_most, in_order
from tritonir.validation.evaluation import Point, evaluate, value_at

SECONDS = 2.0
"""Of CPU time, for one question."""
BRIEFLY = 0.1
"""For a question whose answer only refines a finding."""
_FEW_POINTS = 1 << 15
_MOST_POINTS = 1 << 22
_MOST_ENTRIES = 4096
_SAMPLES = 2048


class Answer(NamedTuple):
    """`point` makes the term true. With none, `is_never` tells a proof from giving up."""

    point: Point | None = None
    is_never: bool = False


def decide(question: Term, *, as_launched: bool = False, seconds: float = SECONDS) -> Answer:
    """`as_launched` takes every buffer to hold what it starts with, even if that was made up."""
    if question.value is not None:
        return Answer({}) if question.value else Answer(is_never=True)
    leaves = [term for term in in_order(question) if term in question.leaves]
    fixed = [t for t in leaves if t.kind == "read" and (as_launched or t.data.is_known)]
    free = [leaf for leaf in leaves if leaf not in fixed]
    is_countable = all(leaf.kind == "variable" for leaf in free)
    points = prod(leaf.high - leaf.low + 1 for leaf in free) if is_countable else None
    if points is not None and points <= _FEW_POINTS:
        return _by_trying_all(question, free)
    if fixed and is_countable and (point := sample(question)) is not None:
        return Answer(point)
    answer = _by_solver(question, free, fixed, seconds) if seconds else Answer()
    if answer == Answer() and points is not None and points <= _MOST_POINTS:
        return _by_trying_all(question, free)
    return answer


def smallest(question: Term, point: Point, goals: Sequence[Term], **options: Any) -> Point:
    """Another point, at which each goal in turn is as small as the solver can make it."""
    for goal in goals:
        low, high = goal.low, value_at(goal, point)
        while low < high:
            middle = low if low == goal.low else (low + high) // 2
            answer = decide(question & at_most(goal, middle), seconds=BRIEFLY, **options)
            if answer.point is not None:
                point, high = answer.point, value_at(goal, answer.point)
            elif answer.is_never:
                low = middle + 1
            else:
                break
        question &= at_most(goal, high)
    return point


def sample(question: Term) -> Point | None:
    """A quick search that proves nothing. It prefers a point whose largest number is small.

    Each unknown is tried as if it were a variable.
    """
    random = np.random.default_rng(0)
    ceiling = random.uniform(4, 44, _SAMPLES)
    values: dict[Term, Array] = {}
    largest = np.zeros(_SAMPLES, np.int64)
    for leaf in in_order(question):
        if leaf.kind in ("variable", "unknown") and leaf.value is None:
            start = min(max(leaf.low, 0), leaf.high)
            span = min(leaf.high - start, 1 << 44)
            bits = np.minimum(ceiling, span.bit_length() + 1) * random.random(_SAMPLES) ** 0.5
            steps = np.minimum(np.exp2(bits).astype(np.int64) - 1, span)
            values[leaf], largest = start + steps, np.maximum(largest, steps)
    hits = np.flatnonzero(np.broadcast_to(evaluate(question, values), _SAMPLES))
    if not len(hits):
        return None
    best = hits[largest[hits].argmin()]
    return {leaf: int(numbers[best]) for leaf, numbers in values.items()}


def _by_trying_all(question: Term, variables: list[Term]) -> Answer:
    variables = [each for each in variables if each.value is None]
    axes = np.ix_(*(np.arange(each.low, each.high + 1) for each in variables))
    holds = evaluate(question, dict(zip(variables, axes, strict=True)))
    if not holds.any():
        return Answer(is_never=True)
    place = np.unravel_index(holds.argmax(), holds.shape)
    return Answer({each: each.low + int(n) for each, n in zip(variables, place, strict=False)})


def _by_solver(question: Term, free: list[Term], fixed: list[Term], seconds: float) -> Answer:
    """Tables' contents are added only once a solution shows that they matter."""
    from tritonir.validation.bit_vectors import Problem

    problem, deadline = Problem(question), thread_time() + seconds
    while (is_possible := problem.solve(deadline)) and thread_time() < deadline + seconds:
        point = {leaf: problem.value(leaf) for leaf in free}
        if value_at(question, point):
            return Answer(point)
        if not fixed:
            break
        large = [read for read in fixed if read.parts[0].high - read.parts[0].low >= _MOST_ENTRIES]
        taken = [(read, problem.value(read.parts[0]), problem.value(read)) for read in large]
        for read, index, value in taken:
            problem.correct(read, index, value)
        for read in (read for read in fixed if read not in large):
            problem.spell_out(read)
        fixed = large
    return Answer(is_never=is_possible is False)
