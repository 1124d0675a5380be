"""`loc(...)`: where in the Python source an op or argument came from."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tritonir.diagnostics.findings import SourcePosition
from tritonir.ir.attributes import unquoted

_PIECE = r'("(?:[^"\\]|\\.)*")(?::(\d{1,10})(?::(\d{1,10}))?)?|#([\w$.]+)'


class Location:
    """The text between the parentheses of `loc(...)`, read only when someone asks.

    `aliases` maps `loc7` to the same kind of text. Aliases are defined after their uses, so the
    parser fills that mapping later.
    """

    __slots__ = ("aliases", "text")

    def __init__(self, text: str, aliases: Mapping[str, str]) -> None:
        self.text = text
        self.aliases = aliases

    @property
    def positions(self) -> list[SourcePosition]:
        """For inlined code, the innermost position first and then its callers."""
        return [piece for piece in self._pieces() if isinstance(piece, SourcePosition)]

    @property
    def position(self) -> SourcePosition | None:
        return next((piece for piece in self._pieces() if not isinstance(piece, str)), None)

    @property
    def name(self) -> str | None:
        """The Python variable's name, which Triton records from 3.5 on."""
        first = next(self._pieces(), None)
        return first if isinstance(first, str) else None

    def _pieces(self) -> Iterator[SourcePosition | str]:
        pending, seen = [re.finditer(_PIECE, self.text)], set()
        while pending:
            match = next(pending[-1], None)
            if match is None:
                pending.pop()
            elif match[2]:
                yield SourcePosition(unquoted(match[1]), int(match[2]), int(match[3] or 0))
            elif match[1]:
                yield unquoted(match[1])
            elif match[4] not in seen:
                seen.add(match[4])
                pending.append(re.finditer(_PIECE, self.aliases.get(match[4], "")))

    def __str__(self) -> str:
        return f"loc({self.text})"
