"""Reads numbers, alone and in `dense<...>`."""

from __future__ import annotations

import re
from collections.abc import Callable

from tritonir.ir import DenseAttr, FloatAttr, FloatType, IntAttr, IntType, Type, i1, i64
from tritonir.ir.types import INDEX, TensorType, VectorType
from tritonir.syntax.text.scanner import ParseError, Scanner, integer_value, pattern

_LITERAL = pattern(r"-?(?:0x[0-9A-Fa-f]+|\d+(?:\.\d*(?:[eE][-+]?\d+)?)?)|(?:true|false)\b")


def read_literal(s: Scanner) -> re.Match[str]:
    return s.take(_LITERAL, "a number")


def typed(literal: re.Match[str], type_: Type) -> IntAttr | FloatAttr:
    text, offset = literal[0], literal.start()
    if text in ("true", "false"):
        if type_ is i1:
            return IntAttr(text == "true", i1)
    elif isinstance(type_, FloatType):
        if "." in text or (text.startswith("0x") and not int(text, 16) >> type_.bits):
            return FloatAttr(text, type_)
    elif "." not in text and (isinstance(type_, IntType) or type_ is INDEX):
        return typed_integer(integer_value(text, offset), type_, offset)
    notes = ["write a float with a dot, as in 1.0"] if isinstance(type_, FloatType) else []
    raise ParseError(f"{text[:40]} is not a value of type {type_}", offset, *notes)


def typed_integer(value: int, type_: Type, offset: int) -> IntAttr:
    """A signless integer is held as signed, so that 255 and -1 are the same i8."""
    like = type_ if isinstance(type_, IntType) else i64
    half = 1 << (like.bits - 1)
    low, high = (0 if like.prefix == "ui" else -half), (half if like.prefix == "si" else 2 * half)
    if not low <= value < high:
        raise ParseError(f"this integer does not fit in {type_}", offset)
    return IntAttr(value - 2 * half if value >= half and like.prefix == "i" else value, type_)


def read_dense(s: Scanner, read_type: Callable[[Scanner], Type]) -> DenseAttr:
    start = s.pos
    s.expect_word("dense")
    s.expect("<")
    literals: list[re.Match[str]] = []
    packed = s.string() if s.at('"') else None
    shape = () if packed is not None or s.at(">") else _read_nested(s, literals)
    s.expect(">")
    s.expect(":")
    type_ = read_type(s)
    if not isinstance(type_, TensorType | VectorType):
        raise ParseError(f"a dense constant needs a tensor type, not {type_}", start)
    if packed is not None:
        items = _unpack(packed, type_.scalar, start)
    else:
        items = [typed(literal, type_.scalar) for literal in literals]
    if shape not in ((), type_.shape) or len(items) not in (1, type_.element_count):
        raise ParseError(f"the elements do not have the shape {list(type_.shape)}", start)
    return DenseAttr(tuple(items[:1] if len(set(items)) == 1 else items), type_)


def _read_nested(s: Scanner, literals: list[re.Match[str]]) -> tuple[int, ...]:
    """Adds the numbers of one element or one nested list, and gives its shape."""
    start = s.pos
    if not s.accept("["):
        literals.append(read_literal(s))
        return ()
    s.descend()
    shapes = [_read_nested(s, literals) for _ in s.items("]")]
    s.depth -= 1
    if len(set(shapes)) > 1:
        raise ParseError("the rows of this list differ in shape", start)
    return (len(shapes), *(shapes[0] if shapes else ()))


def _unpack(digits: str, element: Type, offset: int) -> list[IntAttr | FloatAttr]:
    """MLIR prints a long list as the hexadecimal digits of its little-endian bytes."""
    size = (element.bits + 7) // 8 if isinstance(element, IntType | FloatType) else 0
    if not size or not re.fullmatch(r"0x[0-9A-Fa-f]*", digits) or (len(digits) - 2) % (2 * size):
        raise ParseError(f"expected the hexadecimal bytes of {element} elements", offset)
    data = bytes.fromhex(digits[2:])
    words = [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]
    if isinstance(element, FloatType):
        mask = (1 << element.bits) - 1
        return [FloatAttr(f"0x{word & mask:0{2 * size}X}", element) for word in words]
    return [typed_integer(word, element, offset) for word in words]
