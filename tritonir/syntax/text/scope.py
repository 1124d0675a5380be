"""Which value and block each name stands for while a file is read."""

from __future__ import annotations

from tritonir.dialects.type_rules import equivalent
from tritonir.ir import UNKNOWN, Block, Region, Type, Value
from tritonir.syntax.text.scanner import ParseError


class Scope:
    """A name is visible from its definition to the end of its region, and may be used before.

    The results of `%x:2` are named `x#0` and `x#1`.
    """

    def __init__(self) -> None:
        self.values: dict[str, Value] = {}
        self.defined: list[str] = []
        self.pending: dict[str, tuple[Value, int]] = {}

    def find(self, name: str) -> Value | None:
        return self.values.get(name) or self.values.get(_other_spelling(name))

    def use(self, name: str, expected: Type, offset: int) -> Value:
        value = self.values.get(name) or self.find(name) or self._stand_in(name, offset)
        if value.type is not expected:
            _settle_type(value, expected, name, offset)
        return value

    def _stand_in(self, name: str, offset: int) -> Value:
        if self.find(name.partition("#")[0]):
            raise ParseError(f"'%{name}' refers to a result that does not exist", offset)
        key = name.removesuffix("#0")
        if key not in self.pending:
            self.pending[key] = Block([UNKNOWN]).arguments[0], offset
            self.pending[key][0].name = name
        return self.pending[key][0]

    def define(self, name: str, value: Value, offset: int) -> None:
        if self.find(name):
            raise ParseError(f"redefinition of '%{name.partition('#')[0]}'", offset)
        value.name = name
        self.values[name] = value
        self.defined.append(name)
        if self.pending and (waiting := self.pending.pop(name.removesuffix("#0"), None)):
            _take_over(waiting[0], value, name, waiting[1])

    def forget_since(self, count: int) -> None:
        for name in self.defined[count:]:
            del self.values[name]
        del self.defined[count:]

    def check_all_defined(self, since: int = 0) -> None:
        for name, (_, offset) in self.pending.items():
            if offset >= since:
                raise ParseError(f"use of undefined value '%{name}'", offset)


def _other_spelling(name: str) -> str:
    return name[:-2] if name.endswith("#0") else name + "#0"


def _settle_type(value: Value, expected: Type, name: str, offset: int) -> None:
    if value.type is UNKNOWN:
        # The first typed use is all that tells the type of an opaque op's result.
        value.type = expected
    elif expected is not UNKNOWN and not equivalent(value.type, expected):
        notes = f"it has type {value.type}", f"this use needs {expected}"
        raise ParseError(f"'%{name}' is used with another type than it has", offset, *notes)


def _take_over(stand_in: Value, value: Value, name: str, offset: int) -> None:
    _settle_type(value, stand_in.type, name, offset)
    stand_in.type = value.type
    stand_in.replace_uses_with(value)


class Labels:
    """The blocks of one region by name."""

    def __init__(self, region: Region) -> None:
        self._region = region
        self._blocks: dict[str, Block] = {}
        self._undefined: dict[str, int] = {}

    def use(self, name: str, offset: int) -> Block:
        if name not in self._blocks:
            self._blocks[name] = Block(name=name)
            self._undefined[name] = offset
        return self._blocks[name]

    def define(self, name: str, offset: int) -> Block:
        block = self.use(name, offset)
        if self._undefined.pop(name, None) is None:
            raise ParseError(f"redefinition of block '^{name}'", offset)
        return self._region.add_block(block)

    def check_all_defined(self) -> None:
        for name, offset in self._undefined.items():
            raise ParseError(f"use of undefined block '^{name}'", offset)
