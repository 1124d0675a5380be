"""Splits assembly text into instructions."""

from __future__ import annotations

import re
from typing import NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_STATEMENT = re.compile(r"(?:@(!?[\w$%]+)\s+)?([a-z]\w*(?:\.[\w:]+)*)(.*)", re.DOTALL)
_OPERAND = re.compile(r"\{[^}]*\}|[^,\s][^,]*")
_TYPE = re.compile(r"(?:[bus](?:8|16|32|64)|b?f(?:16|32|64)|tf32|u?e\dm\d|pred)(?:x\d)?")


class UnknownAssembly(Exception):
    """The message names the part of the text that has no meaning here."""


class Instruction(NamedTuple):
    """For `@p cvt.rn.f16.f32 d, a`: the guard `p`, the flag `rn` and the types `f16` and `f32`."""

    text: str
    guard: str | None
    name: str
    flags: frozenset[str]
    types: tuple[str, ...]
    operands: tuple[str, ...]


def read(assembly: str) -> list[Instruction]:
    """Declarations and scopes are dropped, since a register is known by its name."""
    plain = re.sub(r"\$\{(\d+)\}", r"$\1", _COMMENT.sub(" ", assembly))
    statements = (" ".join(part.split()).lstrip("{} ") for part in plain.split(";"))
    return [_instruction(text) for text in statements if text and not text.startswith(".reg")]


def _instruction(text: str) -> Instruction:
    found = _STATEMENT.fullmatch(text)
    if found is None:
        raise UnknownAssembly(text)
    name, *suffixes = found[2].split(".")
    types = tuple(suffix for suffix in suffixes if _TYPE.fullmatch(suffix))
    operands = tuple(operand.replace(" ", "") for operand in _OPERAND.findall(found[3]))
    return Instruction(text, found[1], name, frozenset(suffixes) - set(types), types, operands)
