"""Finds, for each kernel of one cache, its counterpart in another."""

from __future__ import annotations

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence, Set
from math import exp2
from pathlib import PurePath
from typing import NamedTuple

from tritonir.checks.sources.jobs import Job
from tritonir.differences.meaning import without_names
from tritonir.launches.conditions import GUARD_ATTRIBUTE
from tritonir.transforms.guards.binding import VARIANT_MARK

_HEADER = re.compile(r'tt\.func public @"?([^\s("]+)"?\((.*)')
_PARAMETER = re.compile(r"%[^\s:]+: (!?[\w.]+(?:<\w+)?)[^%{]*(?:\{(tt\.[^}]*)\})?")
# What tells the variants of a kernel apart, and every Triton spells alike.
_SETTING = re.compile(r'ttg\.(?:num-warps|num-ctas|target)"? = [\w":]+')
_SIZE = re.compile(r"tensor<[\dx]+\w+|end = \d+|arith\.constant [^:]{1,32}")
_OP = re.compile(r"(?:= |  )[a-z]+\.(\w+) ")
_OPTIONS = ("num_stages", "waves_per_eu", "maxnreg", "matrix_instr_nonkdim", "kpack")
_LEAST_LIKENESS_UNNAMED = 0.8


class Entry(NamedTuple):
    """Enough of a kernel to pair it, without parsing it."""

    job: Job
    name: str
    file_name: str
    types: tuple[str, ...]
    settings: frozenset[object]
    sizes: frozenset[str]
    ops: frozenset[tuple[str, int]]
    """An op that occurs three times is here with 0, 1 and 2."""
    digest: int
    is_variant: bool
    """It is one of tritonir's, which stands in for the stock kernel on some launches."""

    @classmethod
    def of(cls, job: Job) -> Entry:
        text, metadata = job.text(), job.metadata()
        header, path = _HEADER.search(text), PurePath(job.file)
        name, parameters = header.groups() if header else (path.stem, "")
        found = _PARAMETER.findall(parameters)
        options = ((option, str(metadata[option])) for option in _OPTIONS if option in metadata)
        settings = frozenset({*_SETTING.findall(text), *enumerate(found), *options})
        types, sizes = tuple(type_ for type_, _ in found), frozenset(_SIZE.findall(text))
        counts = Counter(_OP.findall(text))
        ops = frozenset((op, n) for op, count in counts.items() for n in range(count))
        digest = zlib.crc32(without_names(text).encode(errors="replace"))
        is_variant = GUARD_ATTRIBUTE in text or VARIANT_MARK in text
        return cls(job, name, path.name, types, settings, sizes, ops, digest, is_variant)

    def likeness(self, other: Entry) -> float:
        """From 0 to 1. Each setting that differs halves it."""
        unlike = len(self.settings ^ other.settings) / 2 + (self.is_variant != other.is_variant)
        return (overlap(self.sizes, other.sizes) + overlap(self.ops, other.ops)) / 2 * exp2(-unlike)


def overlap(one: Set[object], other: Set[object]) -> float:
    shared = len(one & other)
    return shared / max(len(one) + len(other) - shared, 1)


class Pairing(NamedTuple):
    pairs: list[tuple[Entry, Entry]]
    only_before: list[Entry]
    only_after: list[Entry]


def pair(before: Sequence[Entry], after: Sequence[Entry]) -> Pairing:
    """Kernels of one name pair off, the most alike first. Then so do near twins of any name.

    A variant that is left over goes with its stock kernel, which is then in several pairs.
    """
    named = _pair_by(lambda entry: entry.name, before, after, 0)
    pairs, lost, gained = _pair_by(lambda entry: entry.types, *named[1:], _LEAST_LIKENESS_UNNAMED)
    old = [(entry, _stock_of(entry, after)) for entry in lost]
    new = [(entry, _stock_of(entry, before)) for entry in gained]
    pairs += [(entry, stock) for entry, stock in old if stock]
    pairs += [(stock, entry) for entry, stock in new if stock]
    only_before, only_after = ([entry for entry, stock in side if not stock] for side in (old, new))
    return Pairing(named.pairs + pairs, only_before, only_after)


def _stock_of(entry: Entry, others: Sequence[Entry]) -> Entry | None:
    if not entry.is_variant:
        return None
    stock = (each for each in others if each.name == entry.name and not each.is_variant)
    return max(stock, key=entry.likeness, default=None)


def _pair_by(
    key: Callable[[Entry], Hashable], before: Sequence[Entry], after: Sequence[Entry], least: float
) -> Pairing:
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, entry in enumerate(after):
        groups[key(entry)].append(index)
    candidates = [
        (-likeness, one.digest != after[j].digest, one.file_name != after[j].file_name, i, j)
        for i, one in enumerate(before)
        for j in groups[key(one)]
        if (likeness := one.likeness(after[j])) >= least
    ]
    left, right, pairs = dict(enumerate(before)), dict(enumerate(after)), []
    for *_, i, j in sorted(candidates):
        if i in left and j in right:
            pairs.append((left.pop(i), right.pop(j)))
    return Pairing(pairs, list(left.values()), list(right.values()))
