"""Which lanes of a shared-memory instruction run together, on each target.

A bank is 4 bytes wide. An instruction runs in phases, and only lanes of one phase can collide:
a phase takes as many cycles as the most distinct words that it asks of one bank.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tritonir.layouts import gf2
from tritonir.targets import Target

WORD_BYTES = 4


class BankRule(NamedTuple):
    """A phase holds the lanes that differ by XORs of `together`.

    `assumed`: no vendor document or measurement is known for this instruction on this target.
    """

    banks: int
    together: tuple[int, ...]
    assumed: bool = False


class Collision(NamedTuple):
    """Lanes of one phase that want different words of one bank."""

    bank: int
    lanes: tuple[int, ...]
    ways: int


class Phase(NamedTuple):
    lanes: tuple[int, ...]
    collisions: tuple[Collision, ...]

    @property
    def ways(self) -> int:
        """The cycles that it takes: 1 is free of conflicts."""
        return max((collision.ways for collision in self.collisions), default=1)


def consecutive(lanes: int, banks: int = 32, assumed: bool = False) -> BankRule:
    return BankRule(banks, tuple(gf2.powers_below(lanes)), assumed)


def bank_rule(target: Target, bits: int, is_store: bool) -> BankRule:
    """The rule of a plain load or store of `bits` per lane."""
    width, row = max(32, bits), target.chip.banks
    banks = row.writing if is_store else row.reading
    assumed = width not in (row.known_writes if is_store else row.known_reads)
    if width == 128 and row.crossed and not is_store:
        return BankRule(banks, row.crossed, assumed)
    return consecutive(banks * 32 // width, banks, assumed)


@cache
def lane_groups(together: tuple[int, ...], lanes: int) -> list[tuple[int, ...]]:
    """The lanes of each phase."""
    steps = gf2.span(together)
    groups = {tuple(sorted(m for s in steps if (m := lane ^ s) < lanes)) for lane in range(lanes)}
    return sorted(groups)


def run_phase(lanes: tuple[int, ...], addresses: Sequence[int], size: int, banks: int) -> Phase:
    """The collisions when each of these lanes touches `size` bytes at its address."""
    wanted: Mapping[int, dict[int, list[int]]] = defaultdict(dict)
    for lane in lanes:
        first, last = addresses[lane] // WORD_BYTES, (addresses[lane] + size - 1) // WORD_BYTES
        for word in range(first, last + 1):
            wanted[word % banks].setdefault(word, []).append(lane)
    collisions = (
        Collision(bank, tuple(sorted(n for group in words.values() for n in group)), len(words))
        for bank, words in sorted(wanted.items())
        if len(words) > 1
    )
    return Phase(lanes, tuple(collisions))
