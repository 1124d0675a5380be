"""Checks `loc(...)` and keeps it as text, which `Location` reads when someone asks."""

from __future__ import annotations

from collections.abc import Iterable

from tritonir.ir import Location
from tritonir.syntax.text.scanner import (
    STRING,
    ParseError,
    Scanner,
    check_expansion,
    pattern,
)
from tritonir.syntax.text.term_parser import read_attribute

_ALIAS = pattern(r"#([A-Za-z_][\w$.]*)")
# The shapes that Triton prints, with the aliases in them as groups.
_USE = r"#(loc\d*)"
_USUAL = rf"unknown|{_USE}|{STRING}(?::\d{{1,9}}:\d{{1,9}}|\({_USE}\))|callsite\({_USE} at {_USE}\)"
_USUAL_USE = pattern(rf"loc\(({_USUAL})\)")
_USUAL_DEFINITION = pattern(rf"#(loc\d*) = loc\(({_USUAL})\)(\n(?=#))?")


class LocationParser:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.texts: dict[str, str] = {}
        self._sizes: dict[str, int] = {}
        # An op may use an alias that the end of the file defines, so uses are checked last.
        self._first_uses: dict[str, int] = {}
        self._by_text: dict[str, Location] = {}

    def read_optional(self) -> Location | None:
        s = self.scanner
        if not s.text.startswith("loc", s.pos):
            return None
        if match := _USUAL_USE.match(s.text, s.pos):
            s.advance(match.end())
            return self._by_text.get(match[1]) or self._from_usual(match.groups(), match.start())
        if s.peek_word() != "loc":
            return None
        start = s.pos
        text, uses = self._read_any()
        return self._from_usual((text, *uses), start)

    def usual(self, start: int, end: int) -> Location | None:
        """The location that fills this span, if it has one of the usual shapes."""
        match = _USUAL_USE.fullmatch(self.scanner.text, start, end)
        return match and (self._by_text.get(match[1]) or self._from_usual(match.groups(), start))

    def _from_usual(self, groups: tuple[str, ...], offset: int) -> Location:
        text, *uses = groups
        for name in uses:
            if name:
                self._first_uses.setdefault(name, offset)
        location = self._by_text[text] = Location(text, self.texts)
        return location

    def read_usual_definitions(self) -> bool:
        """A run of lines like `#loc7 = loc("a.py":3:4)`, which make up half of a typical file."""
        s, position = self.scanner, self.scanner.pos
        end = None
        while match := _USUAL_DEFINITION.match(s.text, position):
            name, text, *uses, _ = match.groups()
            self._define(name, text, filter(None, uses), position)
            position, end = match.end(), match.end(2) + 1
        if end is not None:
            s.advance(end)
        return end is not None

    def read_definition(self, name: str, offset: int) -> None:
        self._define(name, *self._read_any(), offset)

    def _define(self, name: str, text: str, uses: Iterable[str], offset: int) -> None:
        if name in self.texts or f"#{name}" in self.scanner.aliases:
            raise ParseError(f"redefinition of alias '#{name}'", offset)
        size = len(text)
        for use in uses:
            if use not in self._sizes:
                raise ParseError(f"undefined location alias '#{use}'", offset)
            size += self._sizes[use]
        check_expansion(size, offset)
        self.texts[name], self._sizes[name] = text, size

    def check_uses(self) -> None:
        for name, offset in self._first_uses.items():
            if name not in self.texts:
                raise ParseError(f"undefined location alias '#{name}'", offset)

    def _read_any(self) -> tuple[str, list[str]]:
        s = self.scanner
        uses: list[str] = []
        s.expect_word("loc")
        s.expect("(")
        start = s.pos
        self._read_inner(uses)
        text = s.text[start : s.end]
        s.expect(")")
        return text, uses

    def _read_inner(self, uses: list[str]) -> None:
        s = self.scanner
        s.descend()
        if s.at("#"):
            uses.append(s.take(_ALIAS, "a location")[1])
        elif s.at('"'):
            s.string()
            self._read_after_string(uses)
        elif s.accept_word("callsite"):
            s.expect("(")
            self._read_inner(uses)
            s.expect_word("at")
            self._read_inner(uses)
            s.expect(")")
        elif s.accept_word("fused"):
            if s.accept("<"):
                read_attribute(s)
                s.expect(">")
            s.expect("[")
            for _ in s.items("]"):
                self._read_inner(uses)
        elif not s.accept_word("unknown"):
            raise s.expected("a location")
        s.depth -= 1

    def _read_after_string(self, uses: list[str]) -> None:
        s = self.scanner
        if s.accept("("):
            self._read_inner(uses)
            s.expect(")")
        elif s.accept(":"):
            s.integer()
            if s.accept(":"):
                s.integer()
                if s.accept_word("to"):
                    if not s.at(":"):
                        s.integer()
                    s.expect(":")
                    s.integer()
