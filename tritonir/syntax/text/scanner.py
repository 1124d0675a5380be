"""A cursor over the text. Ops have no common grammar, so tokens are matched on demand."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tritonir.ir.attributes import unquoted
from tritonir.syntax.text.limits import MAX_EXPANSION, MAX_NESTING

NAME = r"(?:\d+|[A-Za-z_$.-][\w$.-]*)"
"""What follows `%` or `^`."""
STRING = r'"[^"\\\n]*(?:\\(?:["\\nt]|[0-9A-Fa-f]{2})[^"\\\n]*)*"'
TRIVIA = r"[ \t\r\n]*(?://[^\n]*(?![^\n])[ \t\r\n]*)*"


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.ASCII)


WORD = pattern(r"[A-Za-z_][\w$.]*")
VALUE = pattern(rf"%({NAME}(?:#\d+)?)")
# The text of most types and attributes, to look it up among those already read.
EXTENT = pattern(r"[#!]?[\w.]+(?:<[^<>]*(?:<[^<>]*(?:<[^<>]*>[^<>]*)*>[^<>]*)*>|(?![\w.$<-]))")
STRING_LITERAL = pattern(STRING)
_INTEGER = pattern(r"-?(?:0x[0-9A-Fa-f]+|\d+)")
_skip_trivia: Callable[[str, int], Any] = pattern(TRIVIA).match
_MAX_DIGITS = 1000


class ParseError(Exception):
    """A fault at an offset. It is cheap, since trying another version's syntax raises one."""

    def __init__(self, message: str, offset: int, *notes: str) -> None:
        self.message = message
        self.offset = offset
        self.notes = notes


class Alias(NamedTuple):
    """What `#name` or `!name` stands for, and how long and deep that is when written out."""

    value: Any
    size: int
    depth: int


class Scanner:
    """`pos` is the start of the next token and `end` the end of the last one."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pos = self.end = 0
        self.aliases: dict[str, Alias] = {}
        # Types and attribute dictionaries by their text, since a file repeats a few many times.
        self.seen: dict[str, Any] = {}
        self.inline_layouts: dict[str, Alias] = {}
        # Where each dialect attribute or type first stands. Their spellings date the file.
        self.dialect_terms: dict[Any, int] = {}
        self.depth = self.deepest = self.expansion = 0
        self.advance(0)

    def advance(self, end: int) -> None:
        self.end = end
        self.pos = _skip_trivia(self.text, end).end()

    def at(self, literal: str | tuple[str, ...]) -> bool:
        return self.text.startswith(literal, self.pos)

    def accept(self, punctuation: str) -> bool:
        if self.text.startswith(punctuation, self.pos):
            self.advance(self.pos + len(punctuation))
            return True
        return False

    def expect(self, punctuation: str) -> None:
        if not self.accept(punctuation):
            raise self.expected(f"'{punctuation}'")

    def peek_word(self) -> str:
        match = WORD.match(self.text, self.pos)
        return match[0] if match else ""

    def accept_word(self, word: str) -> bool:
        return self.at(word) and self.peek_word() == word and self.accept(word)

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.expected(f"'{word}'")

    def take(self, token: re.Pattern[str], what: str) -> re.Match[str]:
        match = token.match(self.text, self.pos)
        if not match:
            raise self.expected(what)
        self.advance(match.end())
        return match

    def integer(self) -> int:
        match = self.take(_INTEGER, "an integer")
        return integer_value(match[0], match.start())

    def string(self) -> str:
        if self.at('"') and not STRING_LITERAL.match(self.text, self.pos):
            raise ParseError("this string is not closed, or has an unknown escape", self.pos)
        return unquoted(self.take(STRING_LITERAL, "a string")[0])

    def symbol(self) -> str:
        self.expect("@")
        return self.string() if self.at('"') else self.take(WORD, "a symbol's name")[0]

    def items(self, closer: str) -> Iterator[None]:
        """Yields once for each item of a list with commas, and then consumes `closer`."""
        if not self.accept(closer):
            yield
            while self.accept(","):
                yield
            if not self.accept(closer):
                raise self.expected(f"',' or '{closer}'")

    def descend(self) -> None:
        """Enter an attribute or type. The caller lowers `depth` again when it leaves."""
        if not self.depth:
            self.deepest = self.expansion = 0
        self.depth += 1
        self.reach(self.depth)

    def reach(self, depth: int) -> None:
        if depth > self.deepest:
            self.deepest = depth
            if depth > MAX_NESTING:
                message = f"attributes or types are nested more than {MAX_NESTING} deep"
                raise ParseError(message, self.pos)

    def resolve(self, name: str, offset: int) -> Any:
        alias = self.aliases.get(name)
        if alias is None:
            raise ParseError(f"undefined alias '{name}'", offset)
        return self.expand(alias, offset)

    def expand(self, alias: Alias, offset: int) -> Any:
        self.reach(self.depth + alias.depth)
        self.expansion += alias.size
        check_expansion(self.expansion, offset)
        return alias.value

    def expected(self, what: str) -> ParseError:
        if self.pos >= len(self.text):
            return ParseError(f"expected {what}, but the file ends here", self.end)
        if "\n" in self.text[self.end : self.pos] and not self.at(("}", ")")):
            return ParseError(f"expected {what}", self.end if self.end else self.pos)
        found = self.peek_word()[:40] or self.text[self.pos]
        shown = f"'{found}'" if found.isascii() and found.isprintable() else f"U+{ord(found):04X}"
        return ParseError(f"expected {what}, found {shown}", self.pos)


def integer_value(literal: str, offset: int) -> int:
    if len(literal) > _MAX_DIGITS:
        raise ParseError(f"this number has more than {_MAX_DIGITS} digits", offset)
    return int(literal, 16 if "x" in literal else 10)


def check_expansion(size: int, offset: int) -> None:
    if size > MAX_EXPANSION:
        raise ParseError(f"aliases expand to more than {MAX_EXPANSION >> 20} MiB here", offset)
