"""Remembers where making a variant came to nothing, so that it is not tried for each new shape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

_MOST_LOSSES = 24


class Attempt(NamedTuple):
    """`kind` is all that bears on the outcome but the alignment of the `arguments`."""

    kind: str
    size: int
    arguments: list[int]

    def is_hopeless(self, losses: Sequence[Attempt]) -> bool:
        return len(losses) >= _MOST_LOSSES or any(map(self._knows_no_more_than, losses))

    def _knows_no_more_than(self, other: Attempt) -> bool:
        pairs = zip(self.arguments, other.arguments, strict=True)
        is_less_aligned = all(_divisor(own) <= _divisor(theirs) for own, theirs in pairs)
        return self[1:] == other[1:] or (self.kind == other.kind and is_less_aligned)


def _divisor(number: int) -> int:
    return min(number & -number, 16) or 16
