"""Quotes the Python lines that locations name. IR may come from anyone, and so may those names."""

from __future__ import annotations

import os
from importlib.util import decode_source

from tritonir.diagnostics.findings import SourcePosition

MAX_SOURCE_BYTES = 4 * 2**20


class PythonSources:
    """Reads only ordinary `.py` files of a modest size, each once."""

    def __init__(self) -> None:
        self._lines: dict[str, list[str]] = {}

    def line(self, position: SourcePosition) -> str:
        """Empty where there is nothing to quote."""
        if not (position.file.endswith(".py") and os.path.isfile(position.file)):
            return ""
        path = os.path.realpath(position.file)
        if path not in self._lines:
            # A link with the right name must not pull another kind of file into a page.
            self._lines[path] = _read_lines(path) if path.endswith(".py") else []
        lines = self._lines[path]
        return lines[position.line - 1] if 0 < position.line <= len(lines) else ""


def _read_lines(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
        return decode_source(data).split("\n") if len(data) <= MAX_SOURCE_BYTES else []
    except (OSError, ValueError, SyntaxError, LookupError):  # The last three: its encoding.
        return []
