"""Messages with a position, and the one exception that carries them."""

from __future__ import annotations

from typing import NamedTuple

_EXCERPT_WIDTH = 160


class Diagnostic(NamedTuple):
    """A message about a place in a file. Lines and columns count from 1; 0 means unknown."""

    message: str
    file: str | None = None
    line: int = 0
    column: int = 0
    source_line: str | None = None
    severity: str = "error"
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line, self.column) if part)
        lines = [f"{place} {self.severity}: {self.message}".lstrip()]
        if self.source_line is not None and self.column:
            lines += _excerpt(self.source_line, self.column)
        lines += [f"note: {note}" for note in self.notes]
        return "\n".join(
            printable(line) for part in lines for line in part.expandtabs().split("\n")
        )


def printable(text: str) -> str:
    """Names from a file must not break the line or steer the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _excerpt(line: str, column: int) -> list[str]:
    """The part of a line around a column, and a caret under it."""
    start = max(0, min(column - _EXCERPT_WIDTH // 2, len(line) - _EXCERPT_WIDTH))
    end = start + _EXCERPT_WIDTH
    before, after = "..." if start else "", "..." if end < len(line) else ""
    # Control characters from a file must not reach the terminal.
    shown = "".join(char if char.isprintable() else " " for char in line[start:end])
    return [before + shown + after, " " * (len(before) + column - 1 - start) + "^"]


class TritonIRError(Exception):
    """Bad input or a failed check. Commands print it and exit with status 1."""

    def __init__(self, problem: Diagnostic | str) -> None:
        super().__init__(problem)
        self.diagnostic = Diagnostic(problem) if isinstance(problem, str) else problem

    def __str__(self) -> str:
        return str(self.diagnostic)
