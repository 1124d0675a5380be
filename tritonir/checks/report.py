"""What a run of the checks found, with each kernel's variants merged."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from tritonir.checks.kernel import GROUPS, Checked, Undecided
from tritonir.checks.sources.jobs import Job, Skipped
from tritonir.checks.subject import NO_LAUNCH
from tritonir.checks.wording import counted
from tritonir.diagnostics import Finding, printable
from tritonir.diagnostics.python_sources import PythonSources

RECORD_VERSION = 1
SEVERITIES = ("error", "warning", "note")
_SILENCE = re.compile(r"#\s*tritonir:\s*ignore\b(?:\s*\[([^\]]*)\])?")


class Entry(NamedTuple):
    """The worst finding of one rule at one line, and how many variants and launches had one.

    `path` is where its Python file was found, and `code` is the line.
    """

    finding: Finding
    job: Job
    path: str
    code: str
    variants: int = 1

    @property
    def fingerprint(self) -> str:
        """It stays the same when lines are added above."""
        finding = self.finding
        line = finding.position.line if finding.position else finding.diagnostic.line
        parts = (finding.rule, finding.severity, finding.function, os.path.basename(self.path))
        text = repr((*parts, self.code.strip() or line))
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def as_record(self) -> dict[str, Any]:
        finding = self.finding
        return {
            "format_version": RECORD_VERSION,
            "rule": finding.rule,
            "severity": finding.severity,
            "op": finding.op,
            "function": finding.function,
            **finding.as_record(),
            "notes": list(finding.diagnostic.notes),
            "witness": finding.witness,
            "cost": round(finding.cost) if finding.rule in GROUPS["performance"] else None,
            "variants": self.variants,
            "fingerprint": self.fingerprint,
        }

    def __str__(self) -> str:
        finding, place = self.finding, self.finding.diagnostic
        times = f", and {counted(self.variants - 1, 'other variant')}" * (self.variants > 1)
        origin = f"in `{finding.function}`, {place.file}:{place.line}{times}"
        message, notes = f"{place.message} [{finding.rule}]", (*place.notes, origin)
        shown = place._replace(message=printable(message), notes=tuple(map(printable, notes)))
        if finding.position:
            _, line, column = finding.position
            where = {"file": self.path, "line": line, "column": max(column, 1)}
            shown = shown._replace(**where, source_line=self.code or None)  # type: ignore[arg-type]
        return str(shown) + (f"\nfix: {printable(finding.fix)}" if finding.fix else "")


class CheckReport:
    """`findings` has the errors first. `str()` gives what the command prints.

    `decided` and `undecided` count ops by rule. `doubts` says why, unless it is for want of a
    launch. `skipped` names what could not be read.
    """

    def __init__(self, baseline: Collection[str] = ()) -> None:
        self.checked = 0
        self.decided: Counter[str] = Counter()
        self.undecided: Counter[str] = Counter()
        self.doubts: dict[Undecided, None] = {}
        self.skipped: list[Skipped] = []
        self._baseline = baseline
        self._unlaunched = 0
        self._entries: dict[object, Entry] = {}
        self._hidden: set[object] = set()

    @property
    def entries(self) -> list[Entry]:
        return sorted(self._entries.values(), key=lambda entry: _rank(entry.finding))

    @property
    def findings(self) -> list[Finding]:
        return [entry.finding for entry in self.entries]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def add(self, job: Job, checked: Checked) -> None:
        self.checked += 1
        self._unlaunched += job.launch is None
        self.decided += checked.decided
        self.undecided.update(each.rule for each in checked.undecided)
        self.doubts.update(dict.fromkeys(u for u in checked.undecided if u.reason != NO_LAUNCH))
        own: dict[object, Entry] = {}
        for key, entry in self._placed(job, checked.findings):
            if other := own.get(key):
                # A pipelined loop has several copies of one access, and each costs.
                is_slow = entry.finding.rule in GROUPS["performance"]
                total, entry = other.finding.cost + entry.finding.cost, _worse(other, entry)
                entry = (
                    entry._replace(finding=entry.finding._replace(cost=total)) if is_slow else entry
                )
            own[key] = entry
        for key, entry in own.items():
            other = self._entries.get(key)
            self._entries[key] = (
                _worse(other, entry)._replace(variants=other.variants + 1) if other else entry
            )

    def _placed(self, job: Job, findings: list[Finding]) -> Iterator[tuple[object, Entry]]:
        sources = PythonSources()
        for finding in findings:
            path, line, code = job.file, finding.diagnostic.line, ""
            if position := finding.position:
                beside = os.path.join(os.path.dirname(job.file), position.file)
                path, line = beside if os.path.isfile(beside) else position.file, position.line
                code = sources.line(position._replace(file=path))
            # What a launch leaves open is said once for each buffer, and not for each access.
            needs = tuple((finding.witness or {}).get("needs", ()))
            key, entry = (
                (finding.rule, finding.function, path, needs or line),
                Entry(finding, job, path, code),
            )
            if _is_silenced(finding.rule, code) or entry.fingerprint in self._baseline:
                self._hidden.add(key)
            else:
                yield key, entry

    def summary(self) -> str:
        counts = Counter(entry.finding.severity for entry in self._entries.values())
        found = ", ".join(counted(counts[severity], severity) for severity in SEVERITIES)
        extras = {"silenced or in the baseline": len(self._hidden), "skipped": len(self.skipped)}
        rest = "".join(f"; {count:,} {words}" for words, count in extras.items() if count)
        lines = [f"checked {counted(self.checked, 'kernel')}: {found}{rest}"]
        if self.undecided:
            rules = [rule for rule in GROUPS["correctness"] if self.undecided[rule]]
            totals = self.decided + self.undecided
            parts = (f"{rule} {self.undecided[rule]:,} of {totals[rule]:,}" for rule in rules)
            lines.append(f"undecided: {', '.join(parts)}")
        if self._unlaunched and self.undecided:
            lines.append(
                f"{counted(self._unlaunched, 'kernel')} had no launch: give one with --launch, or"
                " record them with `python -m tritonir --record DIR SCRIPT`"
            )
        return "\n".join(lines)

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.entries), self.summary()])


def _rank(finding: Finding) -> tuple[int, bool, float]:
    return SEVERITIES.index(finding.severity), finding.rule in GROUPS["performance"], -finding.cost


def _worse(first: Entry, second: Entry) -> Entry:
    return min(first, second, key=lambda entry: _rank(entry.finding))


def _is_silenced(rule: str, code: str) -> bool:
    found = _SILENCE.search(code)
    return bool(found) and (found[1] is None or rule in re.split(r"[\s,]+", found[1]))  # type: ignore[index]
