"""Lets the fast path reuse an op that differs in its shapes and layouts, even from another file.

A *frame* is a tensor or memory descriptor type apart from its element: `tensor<64x_, #blocked>`.
An *outline* is an op's text without its values and frames: `arith.addi _, _ : tensor<_xi32>`.
It has no alias left in it, so it means the same in every file. Each type of the op is either fixed
or one of the frames around a fixed element, so new frames are enough to give the new types.
"""

from __future__ import annotations

import re
from itertools import combinations
from typing import Any

from tritonir.dialects.type_rules import equivalent
from tritonir.ir import ASYNC_TOKEN, FloatType, IntType, PointerType, Type, i1
from tritonir.ir.types import INDEX
from tritonir.syntax.formats.draft import Draft
from tritonir.syntax.text.scanner import ParseError, Scanner, pattern
from tritonir.syntax.text.source import Outline, Template
from tritonir.syntax.text.term_parser import read_type

_FRAME = pattern(
    r"(tensor<|!ttg\.memdesc<)((?:\d+x)+)(\w+|!tt\.ptr<\w+>)"
    r"((?:, [^<>]*(?:<[^<>]*(?:<[^<>]*>[^<>]*)*>[^<>]*)*)?>)"
)
_PIECES_PER_FRAME = 5
_FILE_DEPENDENT = r"#|!(?!tt\.ptr<\w+>|ttg\.async\.token)|tensor\b|dense(?!<[-\w])"
MAX_LINE = 4096
_MAX_OUTLINES = 8192

Key = tuple[str | int, ...]

_known: dict[Key, Outline] = {}


class Outlines:
    """The view of the known outlines from one file, whose aliases give its frames a meaning."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._frames: dict[tuple[str, str, str], Type] = {}
        self._filled: dict[tuple[Type, Type], Type] = {}

    def find(self, bare: str, offset: int) -> tuple[Outline, list[Type]] | None:
        """For an op's text without its values: its outline, and its operand and result types."""
        key, frames = self._split(bare, offset)
        outline = _known.get(key)
        if outline is None:
            return None
        types = []
        for number, element in outline.recipes:
            if number >= 0:
                pair = frames[number], element
                element = self._filled.get(pair) or self._fill(pair)
            types.append(element)
        return outline, types

    def learn(self, bare: str, draft: Draft, model: Template, places: list[int]) -> None:
        key, frames = self._split(bare, draft.start)
        if (
            not key
            or key in _known
            or re.search(_FILE_DEPENDENT, _FRAME.sub("", bare))
            or _has_framed_attribute(model)
        ):
            return
        pairs = combinations(frames, 2)
        if any(left.shape == right.shape and equivalent(left, right) for left, right in pairs):
            return
        recipes = []
        for type_ in (*model.operand_types, *model.result_types):
            if _is_plain(type_):
                recipes.append((-1, type_))
            elif (frame := type_.with_element(i1)) in frames:
                recipes.append((frames.index(frame), type_.scalar))
            else:
                return
        if len(_known) >= _MAX_OUTLINES:
            _known.clear()
        model.outline = _known[key] = Outline(
            model, places, recipes, (draft.versions, draft.likely_versions)
        )

    def _fill(self, pair: tuple[Type, Type]) -> Type:
        filled = self._filled[pair] = pair[0].with_element(pair[1])
        return filled

    def _split(self, bare: str, offset: int) -> tuple[Key, list[Type]]:
        """The key says which frames are the same. It is empty if one of them cannot be read."""
        if "<" not in bare:
            return (bare,), []
        pieces: list[Any] = _FRAME.split(bare)
        # What looks like a type in a comment or a string must not be read as one.
        if "//" in bare or bare.rfind('"') > len(pieces[0]):
            return (), []
        frames: list[Type] = []
        for index in range(1, len(pieces), _PIECES_PER_FRAME):
            kind, shape, element, rest = pieces[index : index + 4]
            frame = self._frames.get((kind, shape, rest))
            if frame is None:
                frame = self._read_frame(kind + shape + element + rest, offset)
                if frame is None:
                    return (), []
                self._frames[kind, shape, rest] = frame
            if frame not in frames:
                frames.append(frame)
            pieces[index + 1] = pieces[index + 3] = frames.index(frame)
        return tuple(pieces), frames

    def _read_frame(self, text: str, offset: int) -> Type | None:
        s = self._scanner
        before = s.pos, s.end
        start = s.pos = s.text.find(text, offset, offset + 2 * MAX_LINE)
        try:
            frame = read_type(s).with_element(i1) if start >= 0 else None
            return frame if s.end == start + len(text) else None
        except ParseError:
            s.depth = 0
            return None
        finally:
            s.pos, s.end = before


def _is_plain(type_: Type) -> bool:
    """Whether it has no frame, not even inside, as a descriptor or a block pointer has."""
    inner = type_.pointee if isinstance(type_, PointerType) and type_.address_space == 1 else type_
    return isinstance(inner, IntType | FloatType) or inner in (INDEX, ASYNC_TOKEN)


def _has_framed_attribute(model: Template) -> bool:
    own = "value" if model.name == "arith.constant" else None
    texts = (str(item) for name, item in model.attributes.items() if name != own)
    return any("tensor<" in text or "memdesc<" in text for text in texts)
