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


def _by_width(banks: int, assumed: bool) -> dict[int, BankRule]:
    """As many consecutive lanes as fill the banks once."""
    return {bits: consecutive(banks * 32 // bits, banks, assumed) for bits in (32, 64, 128)}


_PLAIN = _by_width(32, assumed=False)
_GUESSED = _by_width(32, assumed=True)
_CROSSED_QUADS = BankRule(32, (1, 2, 20))
_READS = {
    "nvidia": _PLAIN,
    "cdna3": _PLAIN | {128: _CROSSED_QUADS},
    "cdna4": _by_width(64, assumed=False) | {128: BankRule(64, (1, 2, 12, 20))},
    "rdna3": _PLAIN | {128: _CROSSED_QUADS},
    "rdna4": _PLAIN,
}
_WRITES = {
    "nvidia": _PLAIN,
    "cdna3": _GUESSED | {128: _PLAIN[128]},
    "cdna4": _GUESSED | {64: _PLAIN[64]},
}
_NEAREST = {
    "cdna1": "cdna3",
    "cdna2": "cdna3",
    "rdna1": "rdna3",
    "rdna2": "rdna3",
    "rdna4m": "rdna3",
}


def bank_rule(target: Target, bits: int, is_store: bool) -> BankRule:
    """The rule of a plain load or store of `bits` per lane."""
    width = max(32, bits)
    table = _WRITES if is_store else _READS
    if target.family in table:
        return table[target.family][width]
    if target.family == "gfx1250":
        return _by_width(64, assumed=True)[width]
    return table.get(_NEAREST.get(target.family, ""), _GUESSED)[width]._replace(assumed=True)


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
