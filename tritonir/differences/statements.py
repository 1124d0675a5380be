"""Which lines of one build's Python go with which of the other's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from tritonir.differences.facts import NOWHERE, Facts, Line
from tritonir.differences.pairing import overlap

_LONGEST_STATEMENT = 12


class Statement(NamedTuple):
    """Its lines on each side, in order. A side may have none."""

    before: list[Line]
    after: list[Line]


class _Balance(NamedTuple):
    lost: Counter[str]
    gained: Counter[str]


def paired_statements(old: Facts, new: Facts) -> list[Statement]:
    """Tritons differ in the line that they give to an op of a statement that has several.

    So lines are joined where one has lost the ops that its neighbour has gained.
    """
    found: list[tuple[Statement, _Balance]] = []
    for each in _paired_lines(old, new):
        balance = _balance(each, old, new)
        for index in reversed(range(max(len(found) - _LONGEST_STATEMENT, 0), len(found))):
            other, its_balance = found[index]
            if _cancel(balance, its_balance) and _may_be_one(each, other, old, new):
                del found[index]
                each = Statement(*(sorted(a + b) for a, b in zip(other, each, strict=True)))
                balance = _balance(each, old, new)
        found.append((each, balance))
    return [*(each for each, _ in found), Statement([NOWHERE], [NOWHERE])]


def _cancel(one: _Balance, other: _Balance) -> bool:
    """Whether each other's gains make up half of the smaller change."""
    if not ((one.lost and other.gained) or (one.gained and other.lost)):
        return False
    least = min(each.lost.total() + each.gained.total() for each in (one, other))
    return least <= 2 * ((one.lost & other.gained).total() + (one.gained & other.lost).total())


def _may_be_one(one: Statement, other: Statement, old: Facts, new: Facts) -> bool:
    names = [_names(each, old, new) for each in (one, other)]
    lines = [*one.before, *one.after, *other.before, *other.after]
    sides = [one.before + other.before, one.after + other.after]
    return (
        len({line.file for line in lines}) == 1
        and all(max(side).number - min(side).number < _LONGEST_STATEMENT for side in sides)
        and not (all(names) and names[0].isdisjoint(names[1]))
    )


def _balance(statement: Statement, old: Facts, new: Facts) -> _Balance:
    before, after = _kinds(old, statement.before), _kinds(new, statement.after)
    return _Balance(before - after, after - before)


def _kinds(facts: Facts, lines: Iterable[Line]) -> Counter[str]:
    return Counter(kind for line in lines for kind in facts.kinds[line])


def _names(statement: Statement, *sides: Facts) -> set[str]:
    """Of the variables that it assigns."""
    pairs = zip(sides, statement, strict=True)
    return {name for facts, lines in pairs for line in lines for name in facts.variables[line]}


def _paired_lines(old: Facts, new: Facts) -> list[Statement]:
    """By number, unless lines have moved: then by the ops on them."""
    before, after = sorted(old.positions), sorted(new.positions)
    by_number = [
        Statement([line] * (line in old.positions), [line] * (line in new.positions))
        for line in sorted({*before, *after})
    ]
    if before == after:
        return by_number
    old_kinds = {line: frozenset(old.kinds[line]) for line in before}
    new_kinds = {line: frozenset(new.kinds[line]) for line in after}
    matcher = SequenceMatcher(None, [*old_kinds.values()], [*new_kinds.values()], autojunk=False)
    aligned = [
        Statement(before[i:end][n : n + 1], after[j:other_end][n : n + 1])
        for _, i, end, j, other_end in matcher.get_opcodes()
        for n in range(max(end - i, other_end - j))
    ]

    def fit(pairs: list[Statement]) -> float:
        return sum(overlap(old_kinds[a[0]], new_kinds[b[0]]) for a, b in pairs if a and b)

    return aligned if fit(aligned) > fit(by_number) + 1 else by_number
