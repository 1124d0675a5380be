"""Reads a file: its aliases, regions and blocks. `op_parser` and `repeats` read the ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from tritonir.dialects import is_terminator
from tritonir.ir import Block, Operation, Region
from tritonir.syntax.formats.draft import LABEL, Argument, ReadState
from tritonir.syntax.reader.op_parser import read_operation
from tritonir.syntax.reader.repeats import Repeats
from tritonir.syntax.text.limits import MAX_NESTING
from tritonir.syntax.text.scanner import Alias, ParseError, Scanner, pattern
from tritonir.syntax.text.scope import Labels
from tritonir.syntax.text.source import (
    AliasDefinition,
    BlockSource,
    FileSource,
    Gap,
    RegionStyle,
    escape,
)
from tritonir.syntax.text.term_parser import read_attribute, read_type

T = TypeVar("T")

_ALIAS_NAME = pattern(r"[#!][A-Za-z_][\w$.]*")
_DEFINITION = pattern(r"[#!][\w$]+\s*=")


class Parser(ReadState):
    def __init__(self, file: FileSource) -> None:
        super().__init__(file)
        self._repeats = Repeats(self)

    def read_file(self) -> Block:
        s, file = self.scanner, self.file
        body = Block()
        source = body.source = BlockSource(file, body, 0)
        while True:
            file.gaps.append(self._read_gap())
            if s.pos == len(s.text):
                break
            op = read_operation(self, body, self._repeats)
            file.gap_before[op.source] = len(file.gaps) - 1
        file.gaps[-1].append(s.text[s.end :])
        self._finish_block(body, source)
        for names in (self.scope, self.labels):
            names.check_all_defined()
        self.locations.check_uses()
        return body

    def read_term(self, read: Callable[[Scanner], T]) -> T:
        """A text of alias definitions and then one type or attribute, or else the last alias."""
        s = self.scanner
        value_start = s.pos
        while match := _DEFINITION.match(s.text, s.pos):
            value_start = match.end()
            self._read_alias()
        if s.pos == len(s.text):
            s.advance(value_start)
        term = read(s)
        if s.pos < len(s.text):
            raise s.expected("the end of the text")
        return term

    def _read_gap(self) -> Gap:
        s = self.scanner
        gap: Gap = []
        kept = s.end
        while s.at(("#", "!", "{-#")):
            start = s.pos
            if s.at("{-#"):
                self._skip_metadata()
            elif not self.locations.read_usual_definitions() and (alias := self._read_alias()):
                gap += [s.text[kept:start], alias]
                kept = s.end
        if s.end > kept or gap:
            self.read_trailing_comment()
            gap.append(s.text[kept : s.end])
        return gap

    def _skip_metadata(self) -> None:
        """The `{-# ... #-}` of a crash reproducer."""
        s = self.scanner
        end = s.text.find("#-}", s.pos)
        if end < 0:
            raise ParseError("this '{-#' is never closed", s.pos)
        s.advance(end + len("#-}"))

    def _read_alias(self) -> AliasDefinition | None:
        """None for a location, whose definition stays plain text."""
        s = self.scanner
        start = s.pos
        name = s.take(_ALIAS_NAME, "an alias's name")[0]
        if "." in name:
            raise ParseError("expected an op or an alias, whose name has no dot", start)
        s.expect("=")
        if name[0] == "#" and s.peek_word() == "loc":
            self.locations.read_definition(name[1:], start)
            return None
        if name in s.aliases or (name[0] == "#" and name[1:] in self.locations.texts):
            raise ParseError(f"redefinition of alias '{name}'", start)
        # One level down, nothing is taken from the cache, so size and depth are counted in full.
        s.descend()
        value = read_attribute(s) if name[0] == "#" else read_type(s)
        s.depth -= 1
        s.aliases[name] = Alias(value, s.end - start + s.expansion, s.deepest - 1)
        return AliasDefinition(name, value, s.text[start : s.end])

    def read_region(self, style: RegionStyle, arguments: list[Argument] | None) -> Region:
        s = self.scanner
        opened = s.pos
        s.expect("{")
        if self.depth == MAX_NESTING:
            raise ParseError(f"regions are nested more than {MAX_NESTING} deep", opened)
        region = Region()
        outer_labels, outer_values = self.labels, len(self.scope.defined)
        self.labels, self.depth = Labels(region), self.depth + 1
        if not s.at("^") and (arguments is not None or not s.at("}")):
            entry = region.add_block(Block())
            entry.source = BlockSource(self.file, entry, self.depth)
            self._define_arguments(entry, arguments or [])
            self._read_block_body(entry, opened)
        elif arguments:
            raise ParseError("a region whose arguments are already named has no label", s.pos)
        while s.at("^"):
            self._read_block_body(self._read_label(), opened)
        if region.blocks:
            last = region.blocks[-1]
            last.source.closing = s.text[s.end : s.pos]
            if style.implies_yield and not (last.last and is_terminator(last.last)):
                last.append(Operation("scf.yield"))
        s.expect("}")
        self.labels.check_all_defined()
        self.scope.forget_since(outer_values)
        self.labels, self.depth = outer_labels, self.depth - 1
        return region

    def _define_arguments(self, block: Block, arguments: list[Argument]) -> None:
        for mention, type_, loc in arguments:
            if "#" in mention[1]:
                raise ParseError("an argument's name cannot have a result number", mention.start())
            self.scope.define(mention[1], block.add_argument(type_, loc), mention.start())
        block.changed = False

    def _read_label(self) -> Block:
        s = self.scanner
        lead = s.text[s.end : s.pos]
        label = s.take(LABEL, "a block's name")
        block = self.labels.define(label[1], label.start())
        arguments = self.read_arguments() if s.at("(") else []
        s.expect(":")
        self._define_arguments(block, arguments)
        source = block.source = BlockSource(self.file, block, self.depth)
        pieces, position = [], label.start()
        for mention in (label, *(argument.mention for argument in arguments)):
            pieces.append(escape(s.text[position : mention.start(1)]))
            position = mention.end()
        source.lead, source.label = lead, "{}".join([*pieces, escape(s.text[position : s.end])])
        return block

    def _read_block_body(self, block: Block, opened: int) -> None:
        s = self.scanner
        block.source.trail = self.read_trailing_comment()
        while True:
            self._repeats.read(block)
            if s.at(("}", "^")):
                break
            if s.pos == len(s.text) or s.at("#"):
                line = self.file.first_line + s.text.count("\n", 0, opened)
                error = s.expected("an op or '}'")
                raise ParseError(error.message, error.offset, f"the region opens on line {line}")
            read_operation(self, block, self._repeats)
        self._finish_block(block, block.source)

    def _finish_block(self, block: Block, source: BlockSource) -> None:
        if block.first and "\n" in (lead := block.first.source.lead):
            source.indent = lead.rpartition("\n")[2]
        if self.file.may_have_comments:
            sources = tuple(op.source for op in block)
            if any(each.has_comment for each in sources):
                source.ops = sources
                self.file.commented_blocks.append(source)
