"""Runs the rules on one kernel."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import NamedTuple

from tritonir.checks import (
    false_assumption,
    miscompile,
    out_of_bounds,
    overflow,
    race,
    undefined_lane,
    unsound_buffer_op,
)
from tritonir.checks.performance import (
    bank_conflict,
    cross_warp_reduction,
    layout_conversion,
    missed_buffer_op,
    narrow_access,
    occupancy,
    spills,
    uncoalesced,
    wide_division,
)
from tritonir.checks.subject import Compiled, Outcome, Subject
from tritonir.checks.synchronisation import deadlock, overwritten_in_use, read_before_wait
from tritonir.checks.wording import user_position
from tritonir.diagnostics import Finding, declare_rules
from tritonir.diagnostics.findings import SourcePosition
from tritonir.ir import Module, Operation
from tritonir.launches.launch import Launch
from tritonir.validation.program import TooLarge

_CORRECTNESS = (
    *(overflow, out_of_bounds, race, unsound_buffer_op),
    *(undefined_lane, false_assumption, miscompile),
    *(deadlock, read_before_wait, overwritten_in_use),
)
_PERFORMANCE = (
    *(narrow_access, uncoalesced, wide_division, bank_conflict),
    *(layout_conversion, cross_warp_reduction, missed_buffer_op, spills, occupancy),
)
RULES: dict[str, ModuleType] = {rule.RULE: rule for rule in (*_CORRECTNESS, *_PERFORMANCE)}
GROUPS = {
    "correctness": [rule.RULE for rule in _CORRECTNESS],
    "performance": [rule.RULE for rule in _PERFORMANCE],
}
declare_rules("tritonir-check", {name: rule.EXPLANATION for name, rule in RULES.items()})
_MOST_FRAMES = 20_000


class Undecided(NamedTuple):
    """An op that a rule neither proved right nor found wrong."""

    rule: str
    function: str
    position: SourcePosition | None
    reason: str


class Checked(NamedTuple):
    """`decided` counts, for each rule, the ops that were proved right or found wrong."""

    findings: list[Finding]
    undecided: list[Undecided]
    decided: Counter[str]


def check_module(
    module: Module,
    launch: Launch | None = None,
    rules: Collection[str] = RULES,
    compiled: Compiled | None = None,
) -> Checked:
    subject = Subject(module, launch, compiled or Compiled())
    checked = Checked([], [], Counter())
    for name in (name for name in RULES if name in rules):
        doubts: dict[Operation, str | None] = {}
        found = set()
        for op, finding, doubt in outcomes_of(RULES[name], subject):
            checked.findings.extend([finding] if finding else [])
            found |= {op} if finding and not doubt else set()
            doubts[op] = doubts.get(op) or doubt
        for op, doubt in doubts.items():
            if doubt and op not in found:
                checked.undecided.append(
                    Undecided(name, subject.kernel.name, user_position(op), doubt)
                )
            elif name in GROUPS["correctness"]:
                checked.decided[name] += 1
    return checked


def outcomes_of(rule: ModuleType, subject: Subject) -> list[Outcome]:
    outcomes: list[Outcome] = []
    try:
        with _deep_recursion():
            outcomes.extend(rule.check(subject))
    except (TooLarge, RecursionError):
        outcomes.append(Outcome(subject.kernel.op, doubt="the kernel is too large to follow"))
    return outcomes


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """An element is worked out from its operands, so a chain of ops is a chain of calls."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _MOST_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
