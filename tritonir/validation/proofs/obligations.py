"""The record of one proof: what it assumed, which accesses it paired, and where it fell short."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from tritonir.ir import Operation
from tritonir.semantics.terms import TRUE, Term
from tritonir.validation.proofs.definitions import Definitions
from tritonir.validation.proofs.logic.facts import Facts, same
from tritonir.validation.proofs.model.launches import Launches
from tritonir.validation.proofs.model.steps import Step

_MOST_GAPS = 3


class Gap(NamedTuple):
    """`goal` was not shown to follow from `facts`. `op` is the rewrite's, if it has one."""

    op: Operation | None
    original: Operation | None
    why: str
    facts: Facts
    goal: Term


class Stopped(Exception):
    """The two kernels can no longer be followed side by side."""


@dataclass
class Obligations:
    """Once there is one of `gaps`, there is no proof.

    `doubts` are no gaps. They are values that could not be paired, and may explain a later gap.
    """

    launches: Launches
    start: Facts
    original_steps: list[Step] = field(default_factory=list)
    read: Definitions = field(default_factory=Definitions)
    gaps: list[Gap] = field(default_factory=list)
    doubts: list[Gap] = field(default_factory=list)
    pairs: list[tuple[Operation, Operation]] = field(default_factory=list)
    assumed: dict[str, None] = field(default_factory=dict)
    current: Operation | None = None
    may_add_barriers: bool = False

    def fail(self, gap: Gap) -> None:
        """Code that never runs can do no harm."""
        if not gap.facts.are_contradictory():
            self.gaps.append(gap)
        if len(self.gaps) >= _MOST_GAPS:
            raise Stopped


class Pair(NamedTuple):
    """An op of the rewrite, and the original's that it is taken for."""

    op: Operation | None
    original: Operation | None

    def unless(self, facts: Facts, goal: Term, why: str) -> Gap | None:
        return None if facts.imply(goal) else Gap(*self, why, facts, goal)

    def unless_equal(self, facts: Facts, a: Term, b: Term, why: str) -> Gap | None:
        return self.unless(facts, same(a, b), why)

    def gap(self, facts: Facts, why: str) -> Gap:
        return Gap(*self, why, facts, ~TRUE)
