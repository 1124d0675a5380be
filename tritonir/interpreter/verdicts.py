"""Whether a second kernel may stand for a first, given what each left in memory.

The second may settle what the first leaves undefined. It may not leave open what the first settles.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from tritonir.diagnostics import Diagnostic
from tritonir.interpreter.behaviours import Behaviours, with_other_values
from tritonir.interpreter.choices import Freedom, describe_choice
from tritonir.interpreter.comparison import NOWHERE, Difference, difference_at, differing, within
from tritonir.interpreter.evidence import evidence_of
from tritonir.interpreter.runs import Report
from tritonir.interpreter.tolerances import Tolerance
from tritonir.launches.dtypes import Array
from tritonir.launches.memory import Memory

_OPEN = (Freedom.ORDER, Freedom.VALUE)


class Dependence(Difference):
    """Elements that depend on a choice in only one kernel. Their two values may be equal."""

    cause: Diagnostic

    def __str__(self) -> str:
        count = f"{self.differing} elements do" if self.differing > 1 else "no other does"
        return f"{self.buffer}[{self.element}] {self.cause.message} ({count})"


@dataclass
class Verdict:
    """`tolerance` is the one that was needed. The other fields are as in `Comparison`."""

    difference: Difference | None
    tolerance: Tolerance | None
    compared: int = 0
    vacuous: str | None = None
    reports: list[Report] = field(default_factory=list)
    excused: int = 0

    def call_vacuous(self, reason: str) -> None:
        self.vacuous = reason
        self.reports = [report for report in self.reports if report.kind != "vacuous"]
        self.reports.append(_vacuous(f"the comparison is vacuous: {reason}"))


def _vacuous(text: str) -> Report:
    return Report("vacuous", Diagnostic(text, severity="warning"))


def judge(
    first: Memory,
    second: Memory,
    behaviours: tuple[Behaviours, Behaviours] | None,
    tolerance: Tolerance | None = None,
    *,
    exact: bool = False,
    written_by: Memory | None = None,
) -> Verdict:
    """The memories may come from any device. With no `behaviours`, choices are not looked into.

    Unless `exact`, kernels that put elements in different orders get a tolerance for their sums.
    """
    wrong = differing(first, second, tolerance, written_by)
    if len(wrong) and behaviours and not (tolerance or exact) and _differ_in_order(*behaviours):
        tolerance = max((each.rounding for each in behaviours), key=lambda own: own.floor)
        wrong = differing(first, second, tolerance, written_by)
    verdict, excused = Verdict(difference_at(wrong, first, second), tolerance), NOWHERE
    if behaviours and (len(wrong) or behaviours[0] is not behaviours[1]):
        excused = _Choices(verdict, (first, second), *behaviours).weigh(wrong)
    evidence = evidence_of(first, second, tolerance, written_by, excused)
    verdict.compared = evidence.compared
    if evidence.vacuous and not verdict.difference:
        verdict.call_vacuous(evidence.vacuous)
    for doubt in () if verdict.difference else evidence.doubts:
        verdict.reports.append(_vacuous(f"part of the comparison is vacuous: {doubt}"))
    return verdict


def _differ_in_order(one: Behaviours, other: Behaviours) -> bool:
    free = [list(each.choices.made.values()).count(Freedom.ORDER) for each in (one, other)]
    return one.choices.orders != other.choices.orders or free[0] != free[1]


@dataclass
class _Choices:
    """Amends a verdict by what the two kernels leave open."""

    verdict: Verdict
    memories: tuple[Memory, Memory]
    first: Behaviours
    second: Behaviours

    def weigh(self, wrong: Array) -> Array:
        """Returns the elements that differ and may, and so were not compared."""
        first, second, verdict = self.first, self.second, self.verdict
        unexcused = self._unexcused(wrong)
        verdict.difference = difference_at(unexcused, *self.memories)
        if len(unexcused) and not len(second.depending_on(*_OPEN)):
            return NOWHERE
        for freedom in _OPEN:
            if len(opened := self._opened(freedom)):
                if np.isin(unexcused, opened).all():
                    self._fail(opened, second, "second", freedom)
                return NOWHERE
        if verdict.difference:
            return NOWHERE
        closed = second.settled(first.depending_on(*_OPEN), *Freedom)
        # No kernel means to compute values that change with the order, whichever is the rewrite.
        mixed = self._in_buffers(first.depending_on(Freedom.ORDER), first.mixed)
        if len(mixed_here_only := np.intersect1d(closed, mixed)):
            self._fail(mixed_here_only, first, "first", Freedom.ORDER)
            return NOWHERE
        excused = np.setdiff1d(wrong, self._only_moved())
        verdict.excused = len(np.union1d(wrong, closed))
        self._tell_of(closed, excused)
        return excused

    def _opened(self, freedom: Freedom) -> Array:
        """The elements that depend on such a choice in the second kernel alone."""
        first, elements = self.first, self.second.depending_on(freedom)
        if freedom is Freedom.ORDER:
            return first.settled(elements, freedom)
        elements = first.settled(elements, Freedom.VALUE, Freedom.HABIT)
        # Another order can take an undefined value to another element.
        if len(elements) and len(first.depending_on(Freedom.VALUE, Freedom.HABIT)):
            return first.settled(elements, Freedom.ORDER)
        return elements

    def _tell_of(self, closed: Array, excused: Array) -> None:
        """What the first kernel leaves open. It takes a warning only where the runs differ."""
        if len(closed):
            advice = "that is right if the second kernel is the rewrite, and wrong if the first is"
            severity = "warning" if np.isin(closed, excused).any() else "note"
            self._tell(closed, "in the first kernel only", severity, advice)
        if len(in_both := np.setdiff1d(excused, closed)):
            self._tell(in_both, "in both kernels", "warning", "they differ, and were not compared")
        elif len(in_both := np.setdiff1d(self.first.depending_on(*_OPEN), closed)):
            self._tell(in_both, "in both kernels", "note", "a GPU may make that choice otherwise")

    def _unexcused(self, wrong: Array) -> Array:
        """The elements that differ by more than the first kernel allows."""
        first, second, tolerance = self.first, self.second, self.verdict.tolerance
        if not len(wrong) or not np.isin(wrong, first.depending_on(*_OPEN)).any():
            return wrong
        found = [first.settled(wrong, *_OPEN)]
        moved = self._only_moved()
        lost = with_other_values(moved, *self.memories, tolerance)
        found.append(self._in_buffers(np.intersect1d(wrong, moved), lost))
        # Where both leave a result open, the same choices must give the same result.
        unlike = np.intersect1d(wrong, differing(first.memory, second.memory, tolerance))
        unlike = np.setdiff1d(unlike, self._moved())
        found.append(np.intersect1d(unlike, second.depending_on(*Freedom)))
        return np.unique(np.concatenate(found))

    def _only_moved(self) -> Array:
        """The elements among which the first kernel may put its results in any order."""
        moved = self._moved()
        undefined = np.intersect1d(moved, self.first.depending_on(Freedom.VALUE))
        allocations = self.first.memory.allocations.values()
        unsettled = {each.address for each in allocations if len(within(undefined, each))}
        return np.setdiff1d(moved, self._in_buffers(moved, unsettled))

    def _moved(self) -> Array:
        """Those, and the ones among which it may put undefined values too."""
        moved = self.first.depending_on(Freedom.ORDER)
        return np.setdiff1d(moved, self._in_buffers(moved, self.first.mixed))

    def _in_buffers(self, elements: Array, addresses: Container[int]) -> Array:
        chosen = (a for a in self.first.memory.allocations.values() if a.address in addresses)
        return np.concatenate([NOWHERE, *(within(elements, each) for each in chosen)])

    def _dependence(
        self, elements: Array, kernel: Behaviours, where: str, *freedoms: Freedom
    ) -> Dependence:
        difference = difference_at(elements, *self.memories)
        assert difference
        op, freedom = kernel.blame(int(elements[0]), *freedoms)
        found = Dependence(*difference)
        found.cause = op.diagnostic(f"depends on {describe_choice(op, freedom)}, {where}")
        return found

    def _fail(self, elements: Array, kernel: Behaviours, which: str, freedom: Freedom) -> None:
        found = self._dependence(elements, kernel, f"in the {which} kernel only", freedom)
        place = found.cause._replace(message="the choice is left open here", severity="note")
        self.verdict.difference = found
        self.verdict.reports.append(Report("choice", place))

    def _tell(self, elements: Array, where: str, severity: str, note: str) -> None:
        found = self._dependence(elements, self.first, where, *_OPEN)
        told = found.cause._replace(message=str(found), severity=severity, notes=(note,))
        self.verdict.reports.append(Report("choice", told))
