"""Reads an op that has no table entry, by finding its values, successors, regions and end."""

from __future__ import annotations

from tritonir.ir import UNKNOWN, Attribute, Type
from tritonir.syntax.formats.draft import RESULTS, Argument, Draft, Mention
from tritonir.syntax.text.scanner import STRING, TRIVIA, ParseError, pattern
from tritonir.syntax.text.source import PLAIN, RegionStyle
from tritonir.syntax.text.term_parser import read_attribute, read_type

_TOKEN = pattern(rf'{STRING}|->|[\w$.]+|[!-~](?<!")')
_DICTIONARY = pattern(rf"\{{{TRIVIA}(?:\}}|(?:{STRING}|[\w$.]+){TRIVIA}[=,}}])")
_NEXT_OP = pattern(rf"[A-Za-z_]\w*\.[\w$.]+|{STRING}{TRIVIA}\(|module\b|\^|[#!][\w$.]+ *=|\{{-#")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_NEEDS_MORE = (",", ":", "->", "=", "*")


def read_opaque(draft: Draft, result_count: int) -> None:
    _OpaqueReader(draft).read()
    draft.result_types = [UNKNOWN] * result_count


class _OpaqueReader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.terms: dict[str, Type | Attribute] = {}
        self.closers: list[str] = []
        # Names that are not yet defined: the next region's arguments, or else uses ahead.
        self.unknown: list[Mention] = []
        self.last = ""
        draft.opaque_terms = self.terms

    def read(self) -> None:
        draft = self.draft
        while self.closers or not self._at_end():
            self._read_piece()
        draft.operands += [("", mention, UNKNOWN) for mention in self.unknown]
        draft.operands.sort(key=lambda operand: operand[1].start())

    def _at_end(self) -> bool:
        s = self.draft.scanner
        if s.pos == len(s.text) or s.at("}") or (s.at("loc") and s.peek_word() == "loc"):
            return True
        if self.last in _NEEDS_MORE:
            return False
        new_line = "\n" in s.text[s.end : s.pos]
        return bool(RESULTS.match(s.text, s.pos) and (new_line or self.draft.regions)) or bool(
            new_line and _NEXT_OP.match(s.text, s.pos)
        )

    def _read_piece(self) -> None:
        draft, s = self.draft, self.draft.scanner
        self.last = ""
        if s.at("%"):
            mention = draft.read_value()
            if draft.parser.scope.find(mention[1]):
                draft.operands.append(("", mention, UNKNOWN))
            else:
                self.unknown.append(mention)
        elif s.at("^"):
            draft.read_successor()
        elif s.at("{") and self._at_region():
            self._read_region()
        elif s.at(("#", "!")):
            self._read_term()
        elif not draft.parser.locations.read_optional():
            self._read_token()

    def _at_region(self) -> bool:
        s = self.draft.scanner
        return "}" not in self.closers[-1:] and not _DICTIONARY.match(s.text, s.pos)

    def _read_region(self) -> None:
        if self.unknown:
            arguments = [Argument(mention, UNKNOWN) for mention in self.unknown]
            self.draft.read_region(RegionStyle(names_arguments=True), arguments)
            self.unknown = []
        else:
            self.draft.read_region(PLAIN)

    def _read_term(self) -> None:
        s = self.draft.scanner
        start = s.pos
        term = read_attribute(s) if s.at("#") else read_type(s)
        text = s.text[start : s.end]
        if "<" in text:
            self.terms[text] = term

    def _read_token(self) -> None:
        s = self.draft.scanner
        start = s.pos
        token = self.last = s.take(_TOKEN, f"'{self.closers[-1]}'" if self.closers else "an op")[0]
        if token in _CLOSERS:
            self.closers.append(_CLOSERS[token])
        elif token in (")", "]", "}", ">") and (not self.closers or self.closers.pop() != token):
            raise ParseError(f"unbalanced '{token}' in '{self.draft.name}'", start)
