"""Computes terms with NumPy, at one point or at many."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from tritonir.launches.dtypes import Array
from tritonir.semantics.terms import Term, in_order

Point = Mapping[Term, int]
"""Values of leaves. A read that is left out has its table's, and anything else its lowest."""


def value_at(term: Term, point: Point) -> int:
    return int(evaluate(term, {leaf: np.array([number]) for leaf, number in point.items()})[0])


def evaluate(root: Term, leaves: Mapping[Term, Array]) -> Array:
    """The leaves' arrays must broadcast together. The arithmetic is exact at any size."""
    values = dict(leaves)
    for term in in_order(root):
        if term not in values:
            values[term] = computed(term, values)
    return values[root]


def computed(term: Term, values: Mapping[Term, Array]) -> Any:
    """From the values of its parts."""
    # A sum may cancel, so what its parts can reach decides the type too.
    is_small = term.fits(62) and all(part.fits(62) for part in term.parts)
    dtype = np.int64 if is_small else object
    return _computed(term, [values[part].astype(dtype, copy=False) for part in term.parts], dtype)


def _computed(term: Term, parts: list[Array], dtype: Any) -> Any:
    kind = term.kind
    if kind == "sum":
        if any(abs(factor) >> 62 for factor in term.data):
            parts, dtype = [part.astype(object) for part in parts], object
        scaled = (part * factor for part, factor in zip(parts, term.data[1:], strict=True))
        return sum(scaled, np.array([term.data[0]], dtype))
    if kind in ("variable", "unknown"):
        return np.array([min(max(0, term.low), term.high)], dtype)
    a, b = parts[0], parts[-1]
    match kind:
        case "read":
            return term.data.pattern[(a % len(term.data.pattern)).astype(np.int64)].astype(dtype)
        case "product":
            return a * b
        case "div" | "mod":
            size = np.where(b == 0, 1, abs(b))
            return a % size if kind == "mod" else a // size * np.sign(b)
        case "wrap":
            return (a - term.low) % (1 << term.data) + term.low
        case "choose":
            return np.where(a != 0, parts[1], b)
        case "and" | "all":
            return reduce(np.bitwise_and, parts)
        case "at_most_zero":
            return a <= 0
    return a == 0
