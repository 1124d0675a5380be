"""What a format reads with: the state of the file so far, and a draft of the op being read."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from tritonir.dialects.table import ALL_VERSIONS, Versions
from tritonir.ir import Attribute, Block, Location, Operation, Region, Type, Value
from tritonir.syntax.text.location_parser import LocationParser
from tritonir.syntax.text.scanner import NAME, TRIVIA, VALUE, ParseError, Scanner, pattern
from tritonir.syntax.text.scope import Labels, Scope
from tritonir.syntax.text.source import FileSource, RegionStyle
from tritonir.syntax.text.term_parser import read_type
from tritonir.syntax.text.versions import Evidence

Mention = re.Match[str]
"""A `%name` or `^name` in the text. Group 1 is the name."""

_TRAILING_COMMENT = pattern(r"[ \t]*//.*")
LABEL = pattern(rf"\^({NAME})")
_RESULT = rf"%{NAME}(?:\s*:\s*\d+)?"
RESULTS = pattern(rf"{_RESULT}(?:{TRIVIA},{TRIVIA}{_RESULT})*{TRIVIA}=")
"""What stands before the name of an op that has results."""


class Argument(NamedTuple):
    mention: Mention
    type: Type
    loc: Location | None = None


class ReadState(ABC):
    """What is known of a file so far, which reading any op needs. The parser adds regions."""

    def __init__(self, file: FileSource) -> None:
        self.file = file
        self.scanner = Scanner(file.text)
        self.locations = LocationParser(self.scanner)
        self.scope = Scope()
        self.labels = Labels(Region())
        self.evidence = Evidence()
        self.numbered_modifiers: dict[Operation, Mapping[str, Attribute]] = {}
        # Where each op name that has no row first stands.
        self.unknown_names: dict[str, int] = {}
        self.depth = 0
        self._line, self._line_start, self._counted = file.first_line, 0, 0
        file.locations = self.locations.texts

    @abstractmethod
    def read_region(self, style: RegionStyle, arguments: list[Argument] | None) -> Region: ...

    def line_at(self, offset: int) -> int:
        """Offsets must not go back, so that each character is counted once."""
        text = self.scanner.text
        if count := text.count("\n", self._counted, offset):
            self._line += count
            self._line_start = text.rfind("\n", self._counted, offset) + 1
        self._counted = offset
        return self._line

    def column_at(self, offset: int) -> int:
        """After `line_at` for the same offset."""
        return offset - self._line_start + 1

    def read_arguments(self) -> list[Argument]:
        """`(%name: type loc(...), ...)`."""
        s = self.scanner
        arguments = []
        s.expect("(")
        for _ in s.items(")"):
            mention = s.take(VALUE, "an argument's name")
            s.expect(":")
            arguments.append(Argument(mention, read_type(s), self.locations.read_optional()))
        return arguments

    def read_trailing_comment(self) -> str:
        s = self.scanner
        match = _TRAILING_COMMENT.match(s.text, s.end)
        if match is None:
            return ""
        s.end = match.end()
        return match[0]


class Draft:
    """`uses` and `types` go by group while a format is read. `operands` is the final list."""

    # What only some ways of writing an op set.
    opaque_terms: dict[str, Type | Attribute] | None = None
    numbered_modifiers: Mapping[str, Attribute] | None = None
    properties: frozenset[str] = frozenset()
    stated_operand_types: list[Type] | None = None
    stated_result_types: list[Type] | None = None

    def __init__(self, parser: ReadState, name: str, start: int) -> None:
        self.parser = parser
        self.scanner = parser.scanner
        self.name = name
        self.start = start
        self.uses: dict[str, list[Mention]] = {}
        self.types: dict[str, list[Type]] = {}
        self.operands: list[tuple[str, Mention, Type]] = []
        self.result_types: list[Type] = []
        self.attributes: Mapping[str, Attribute] = {}
        self.successors: list[tuple[Mention, Block]] = []
        self.regions: list[Region] = []
        self.region_spans: list[tuple[int, int, int, RegionStyle]] = []
        self.arguments: list[tuple[Mention, Value]] = []
        self.versions: Versions = ALL_VERSIONS
        self.likely_versions: Versions = ALL_VERSIONS

    def at_value(self) -> bool:
        """Whether an operand comes next, as opposed to the results of the next op."""
        s = self.scanner
        return s.at("%") and not RESULTS.match(s.text, s.pos)

    def read_value(self) -> Mention:
        return self.scanner.take(VALUE, "a value")

    def read_values(self) -> list[Mention]:
        """One or more, stopping before a comma that no value follows."""
        s = self.scanner
        mentions = [self.read_value()]
        while s.at(","):
            before = s.end
            s.accept(",")
            if not s.at("%"):
                s.advance(before)
                break
            mentions.append(self.read_value())
        return mentions

    def read_types_of(self, mentions: list[Mention]) -> list[Type]:
        types = []
        for index in range(len(mentions)):
            if index:
                self.scanner.expect(",")
            types.append(read_type(self.scanner))
        return types

    def read_successor(self) -> Block:
        mention = self.scanner.take(LABEL, "a block's name")
        block = self.parser.labels.use(mention[1], mention.start())
        self.successors.append((mention, block))
        return block

    def read_region(self, style: RegionStyle, arguments: list[Argument] | None = None) -> Region:
        """`arguments` is None where the region's own text decides whether it has a block."""
        start = self.scanner.pos
        region = self.parser.read_region(style, arguments)
        if region.blocks:
            self.region_spans.append((start, self.scanner.end, len(self.regions), style))
        if arguments:
            mentions = (argument.mention for argument in arguments)
            self.arguments += zip(mentions, region.entry.arguments, strict=True)
        self.regions.append(region)
        return region

    def add_attributes(self, attributes: Mapping[str, Attribute]) -> None:
        if repeated := self.attributes.keys() & attributes.keys():
            raise self.error(f"has the attribute '{min(repeated)}' twice")
        self.attributes = {**self.attributes, **attributes}

    def error(self, message: str) -> ParseError:
        return ParseError(f"'{self.name}' {message}", self.start)
