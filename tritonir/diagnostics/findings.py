"""The one form in which remarks, warnings and the reports of a run reach the user."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from tritonir.diagnostics.messages import Diagnostic, printable


class SourcePosition(NamedTuple):
    """A place in the kernel's Python source."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Finding(NamedTuple):
    """What a rule found. `diagnostic` has the message, its severity and its place in the IR.

    A check also names the `function` and the `op`. Its `witness` has the program, lane and values
    at which things go wrong, and its `cost` ranks it among the findings of its severity.
    """

    rule: str
    diagnostic: Diagnostic
    position: SourcePosition | None = None
    fix: str | None = None
    function: str | None = None
    op: str | None = None
    witness: Mapping[str, Any] | None = None
    cost: float = 0

    @property
    def severity(self) -> str:
        return self.diagnostic.severity

    def as_diagnostic(self) -> Diagnostic:
        """With all in the message: where in the Python, what, the fix, and last the rule."""
        position = f"{self.position}: " if self.position else ""
        fix = f"; fix: {self.fix}" if self.fix else ""
        rule = f" [{self.rule}]" if self.rule else ""
        message = printable(position + self.diagnostic.message + fix + rule)
        return self.diagnostic._replace(message=message)

    def as_record(self) -> dict[str, Any]:
        """The keys that every line of JSON has."""
        place = self.diagnostic
        source = self.position._asdict() if self.position else None
        where = {"file": place.file, "line": place.line, "column": place.column, "source": source}
        return where | {"message": place.message, "fix": self.fix}

    def __str__(self) -> str:
        return str(self.as_diagnostic())


class TritonIRWarning(UserWarning):
    """Input that can be read, but is probably a mistake. Commands print it and carry on."""

    def __init__(self, diagnostic: Diagnostic, rule: str = "") -> None:
        super().__init__(diagnostic, rule)
        self.diagnostic = diagnostic
        self.finding = Finding(rule, diagnostic)

    def __str__(self) -> str:
        return str(self.finding)
