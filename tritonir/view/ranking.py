"""What each op of a module costs, by the performance rules of `tritonir-check`."""

from __future__ import annotations

from collections import Counter, defaultdict

from tritonir.checks.kernel import GROUPS, RULES, Checked, outcomes_of
from tritonir.checks.performance.costs import USUAL_TRIPS, runs_at
from tritonir.checks.report import CheckReport, Entry
from tritonir.checks.sources.jobs import Job
from tritonir.checks.subject import Compiled, Subject
from tritonir.diagnostics import Finding, TritonIRError
from tritonir.ir import Module, Operation
from tritonir.targets import Target, target_of
from tritonir.validation.elements import loops_around
from tritonir.validation.program import TooLarge
from tritonir.view.twin import twin_of


class Ranking:
    """`entries` are the findings as the command merges and orders them.

    `problem` says why some or all of the rules could not run.
    """

    def __init__(self, module: Module, target: Target | None) -> None:
        self.findings: dict[Operation, list[Finding]] = defaultdict(list)
        self.problem = ""
        self._runs: Counter[Operation] = Counter()
        self._loops: dict[Operation, int] = {}
        try:
            self._run_rules(module, target)
        except TritonIRError as error:
            self.problem = error.diagnostic.message
        except (TooLarge, RecursionError):
            self.problem = "the kernel is too large to follow"
        report, found = CheckReport(), [f for own in self.findings.values() for f in own]
        report.add(Job(module.filename), Checked(found, [], Counter()))
        self.entries: list[Entry] = report.entries

    def _run_rules(self, module: Module, target: Target | None) -> None:
        originals: dict[Operation, Operation] = {}
        if target and target != target_of(module):
            module, originals = twin_of(module, target)
        subject = Subject(module, None, Compiled())
        for rule in GROUPS["performance"]:
            for op, finding, doubt in outcomes_of(RULES[rule], subject):
                self.problem = doubt or self.problem
                self.findings[originals.get(op, op)] += [finding] if finding else []
        for site in subject.sites:
            op = originals.get(site.op, site.op)
            self._runs[op] += runs_at(subject, site)
            self._loops[op] = max(self._loops.get(op, 0), len(site.trips))

    def loops(self, op: Operation) -> int:
        """Those around a call of its function count too."""
        return self._loops[op] if op in self._loops else len(loops_around(op))

    def runs(self, op: Operation) -> int:
        return self._runs[op] or USUAL_TRIPS ** self.loops(op)

    def cost(self, op: Operation) -> float:
        """The cycles that a warp loses to it, over all of its runs."""
        return sum(finding.cost for finding in self.findings.get(op, ()))
