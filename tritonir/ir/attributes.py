"""Attributes. `str()` gives the text with no aliases, and `.value` the plain Python value."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from functools import cached_property
from math import isfinite
from typing import Any, Self

from tritonir.ir.interned import Attribute
from tritonir.ir.types import FloatType, IntType, Type, i1, i32, i64


class IntAttr(Attribute):
    """An integer, held as written. One of type i1 prints as `true` or `false`."""

    _fields = ("value", "type")
    value: int
    type: Type

    def __new__(cls, value: int, type: Type = i32) -> Self:
        return cls._intern(int(value) & 1 if type is i1 else int(value), type)

    @property
    def literal(self) -> str:
        return ("false", "true")[self.value] if self.type is i1 else str(self.value)

    def __str__(self) -> str:
        return self.literal if self.type is i1 else f"{self.value} : {self.type}"


class FloatAttr(Attribute):
    """A float, held as its literal so that -0.0 and a NaN's bits survive."""

    _fields = ("literal", "type")
    literal: str
    type: FloatType

    def __new__(cls, literal: str, type: FloatType) -> Self:
        return cls._intern(literal, type)

    @classmethod
    def of(cls, value: float, type: FloatType) -> Self:
        if isfinite(value):
            short = f"{value:.6e}"
            return cls(short if float(short) == value else f"{value:.17e}", type)
        if type.name not in _STRUCT_CODES:
            raise ValueError(f"write {value} in {type} as a hexadecimal literal")
        code, padding = _STRUCT_CODES[type.name]
        digits = struct.pack(code, value).hex().upper()
        return cls("0x" + digits[: len(digits) - padding // 4], type)

    @property
    def bits(self) -> int | None:
        """The bit pattern, where the literal is one."""
        return int(self.literal, 16) if self.literal.startswith("0x") else None

    @cached_property
    def value(self) -> float:
        if self.bits is None:
            return float(self.literal)
        if self.type.name in _STRUCT_CODES:
            code, padding = _STRUCT_CODES[self.type.name]
            raw = (self.bits << padding).to_bytes(struct.calcsize(code))
            return float(struct.unpack(code, raw)[0])
        import ml_dtypes
        import numpy

        exponent = self.type.name.partition("E")[2].lower()
        dtype = getattr(ml_dtypes, f"float{self.type.bits}_e{exponent}")
        return float(numpy.uint8(self.bits).view(dtype))

    def __str__(self) -> str:
        return f"{self.literal} : {self.type}"


# How `struct` reads each type, and how many low bits it needs added.
_STRUCT_CODES = {"f16": (">e", 0), "bf16": (">f", 16), "f32": (">f", 0), "f64": (">d", 0)}


def quoted(text: str) -> str:
    """A string literal, escaped as MLIR escapes it."""
    data = text.encode("utf-8", "surrogateescape")
    body = "".join(
        "\\\\" if byte == 92 else chr(byte) if 32 <= byte < 127 and byte != 34 else f"\\{byte:02X}"
        for byte in data
    )
    return f'"{body}"'


def unquoted(literal: str) -> str:
    """The text of a string literal."""
    if "\\" not in literal:
        return literal[1:-1]

    def unescape(match: re.Match[bytes]) -> bytes:
        code = match[1]
        if len(code) == 2:
            return bytes([int(code, 16)])
        return {b"n": b"\n", b"t": b"\t"}.get(code, code)

    data = literal[1:-1].encode("utf-8", "surrogateescape")
    return re.sub(rb"\\([0-9A-Fa-f]{2}|.)", unescape, data).decode("utf-8", "surrogateescape")


class StringAttr(Attribute):
    _fields = ("value",)
    value: str

    def __new__(cls, value: str) -> Self:
        return cls._intern(value)

    def __str__(self) -> str:
        return quoted(self.value)


class KeywordAttr(Attribute):
    """A case of an enum, such as `slt`, `acq_rel` or `cg`."""

    _fields = ("value",)
    value: str

    def __new__(cls, value: str) -> Self:
        return cls._intern(value)

    def __str__(self) -> str:
        return self.value


class SymbolAttr(Attribute):
    _fields = ("value",)
    value: str

    def __new__(cls, value: str) -> Self:
        return cls._intern(value)

    def __str__(self) -> str:
        return "@" + bare_or_quoted(self.value)


def bare_or_quoted(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w$.]*", name, re.ASCII) else quoted(name)


class UnitAttr(Attribute):
    value = True

    def __new__(cls) -> Self:
        return cls._intern()

    def __str__(self) -> str:
        return "unit"


class TypeAttr(Attribute):
    _fields = ("value",)
    value: Type

    def __new__(cls, value: Type) -> Self:
        return cls._intern(value)

    def __str__(self) -> str:
        return str(self.value)


class ArrayAttr(Attribute):
    _fields = ("items",)
    items: tuple[Attribute, ...]

    def __new__(cls, items: tuple[Attribute, ...]) -> Self:
        return cls._intern(tuple(items))

    @cached_property
    def value(self) -> tuple[Any, ...]:
        return tuple(item.value for item in self.items)

    def __str__(self) -> str:
        return f"[{', '.join(map(_untyped_if_i64, self.items))}]"


def _untyped_if_i64(item: Attribute) -> str:
    return item.literal if isinstance(item, IntAttr) and item.type is i64 else str(item)


class DenseArrayAttr(Attribute):
    """`array<i32: 1, 0>`."""

    _fields = ("value", "type")
    value: tuple[int, ...]
    type: Type

    def __new__(cls, value: tuple[int, ...], type: Type = i32) -> Self:
        return cls._intern(tuple(map(int, value)), type)

    def __str__(self) -> str:
        items = ", ".join(IntAttr(item, self.type).literal for item in self.value)
        return f"array<{self.type}: {items}>" if items else f"array<{self.type}>"


class DenseAttr(Attribute):
    """A tensor constant: one item if all elements are equal, else all in row-major order."""

    _fields = ("items", "type")
    items: tuple[IntAttr | FloatAttr, ...]
    type: Type

    def __new__(cls, items: tuple[IntAttr | FloatAttr, ...], type: Type) -> Self:
        return cls._intern(tuple(items), type)

    @property
    def splat(self) -> IntAttr | FloatAttr | None:
        return self.items[0] if len(self.items) == 1 else None

    @cached_property
    def value(self) -> tuple[int | float, ...]:
        return tuple(item.value for item in self.items)

    def __str__(self) -> str:
        rows = [item.literal for item in self.items]
        if len(rows) > 1:
            for size in reversed(self.type.shape):
                rows = [f"[{', '.join(rows[i : i + size])}]" for i in range(0, len(rows), size)]
        return f"dense<{''.join(rows)}> : {self.type}"


class DictAttr(Attribute):
    _fields = ("items",)
    items: tuple[tuple[str, Attribute], ...]

    def __new__(cls, items: Mapping[str, Attribute] | tuple[tuple[str, Attribute], ...]) -> Self:
        return cls._intern(tuple(dict(items).items()))

    @cached_property
    def value(self) -> Mapping[str, Any]:
        return {name: item.value for name, item in self.items}

    def __str__(self) -> str:
        entries = (
            bare_or_quoted(name) + ("" if isinstance(item, UnitAttr) else f" = {item}")
            for name, item in self.items
        )
        return f"{{{', '.join(entries)}}}"


class DialectAttr(Attribute):
    """`#dialect.name<...>`, such as a layout.

    `parts` is the text after the name, angle brackets included, with nested attributes and types
    as objects. Dialects invent their own syntax, so the text is the truth and `params` a view.
    """

    _fields = ("name", "parts")
    name: str
    parts: tuple[str | Type | Attribute, ...]

    def __new__(cls, name: str, parts: tuple[str | Type | Attribute, ...] = ()) -> Self:
        merged: list[str | Type | Attribute] = []
        for part in parts:
            if isinstance(part, str) and merged and isinstance(merged[-1], str):
                merged[-1] += part
            elif part != "":
                merged.append(part)
        return cls._intern(name, tuple(merged))

    @classmethod
    def of(cls, name: str, params: Mapping[str, Any]) -> Self:
        """`#name<{key = value, ...}>`, from values such as those of `params`."""
        return cls(name, ("<", *_param_parts(params), ">"))

    @cached_property
    def value(self) -> Self:
        return self

    @cached_property
    def params(self) -> Mapping[str, Any]:
        """Each `key = value`, as int, bool, str, tuple, dict, Type or Attribute."""
        tokens: list[Any] = []
        for part in self.parts:
            tokens += re.findall(_PARAM_TOKEN, part) if isinstance(part, str) else [part]
        tokens.reverse()
        return _read_params(tokens, closer=None)

    def __str__(self) -> str:
        return f"#{self.name}{''.join(map(str, self.parts))}"


class OtherAttr(Attribute):
    """A builtin attribute with no class of its own, such as an affine map, held as its text."""

    _fields = ("parts",)
    parts: tuple[str | Type | Attribute, ...]

    def __new__(cls, parts: tuple[str | Type | Attribute, ...]) -> Self:
        return cls._intern(tuple(parts))

    @cached_property
    def value(self) -> Self:
        return self

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


_PARAM_TOKEN = r'"(?:[^"\\]|\\.)*"|-?[\w.]+|\S'


def _read_params(tokens: list[Any], closer: str | None) -> dict[str, Any]:
    params = {}
    while tokens and (token := tokens.pop()) != closer:
        if len(tokens) > 1 and tokens[-1] == "=":
            tokens.pop()
            params[token] = _read_param(tokens)
    return params


def _read_param(tokens: list[Any]) -> Any:
    token = tokens.pop()
    if token == "{":
        return _read_params(tokens, closer="}")
    if token == "[":
        items = []
        while tokens and tokens[-1] != "]":
            if (item := _read_param(tokens)) != ",":
                items.append(item)
        del tokens[-1:]
        return tuple(items)
    if isinstance(token, str) and re.fullmatch(r"-?[0-9]{1,40}", token):
        return int(token)
    return {"true": True, "false": False}.get(token, token)


def _param_parts(value: Any) -> list[str | Type | Attribute]:
    if isinstance(value, Mapping):
        entries = [[f"{key} = ", *_param_parts(item)] for key, item in value.items()]
        brackets = "{}"
    elif isinstance(value, tuple | list):
        entries, brackets = [_param_parts(item) for item in value], "[]"
    elif isinstance(value, int):
        return [str(value).lower()]
    else:
        return [value]
    joined = [part for entry in entries for part in (", ", *entry)]
    return [brackets[0], *joined[1:], brackets[1]]


def number_attribute(value: float, type_: Type) -> IntAttr | FloatAttr | DenseAttr:
    """`value` as a constant of a scalar type, or in every element of a tensor type."""
    scalar = type_.scalar
    item: IntAttr | FloatAttr
    if isinstance(scalar, FloatType):
        item = FloatAttr.of(value, scalar)
    elif isinstance(scalar, IntType):
        half = 1 << (scalar.bits - 1)
        item = IntAttr((int(value) + half) % (2 * half) - half, scalar)
    else:
        raise ValueError(f"{type_} has no numeric constants")
    return item if scalar is type_ else DenseAttr((item,), type_)


def as_attribute(value: Attribute | int | str) -> Attribute:
    """For brevity in passes: a bool is an i1, an int an i32, and a str an enum keyword."""
    if isinstance(value, Attribute):
        return value
    if isinstance(value, str):
        return KeywordAttr(value)
    return IntAttr(value, i1 if isinstance(value, bool) else i32)
