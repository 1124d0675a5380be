"""Reads terms, which are types and attributes. Either can hold the other, so they share a file."""

from __future__ import annotations

import re
from functools import lru_cache

from tritonir.ir import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    DictAttr,
    FloatType,
    FunctionType,
    IntAttr,
    IntType,
    MemDescType,
    OtherType,
    PointerType,
    StringAttr,
    SymbolAttr,
    TensorType,
    Type,
    TypeAttr,
    UnitAttr,
    f64,
    i1,
    i64,
)
from tritonir.ir.attributes import OtherAttr
from tritonir.ir.types import VectorType
from tritonir.syntax.text import numbers
from tritonir.syntax.text.scanner import (
    EXTENT,
    STRING,
    WORD,
    Alias,
    ParseError,
    Scanner,
    integer_value,
    pattern,
)

Parts = tuple[str | Type | Attribute, ...]

_ATTRIBUTE_NAME = pattern(r"#[A-Za-z_][\w$.]*")
_FLAT_DICTIONARY = pattern(r"\{[^{}]*\}")
# Flat lists of numbers are stepped over, since layouts consist of little else.
_BODY_TOKEN = pattern(rf'\[[\d, ]*\]|->|//.*|{STRING}|tensor<|[#!][A-Za-z_]|[<>(){{}}\[\]"]')
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_KEPT_AS_TEXT = ("affine_map", "affine_set", "dense_resource", "sparse", "strided", "loc")
_TYPE_NAME = pattern(r"!?[A-Za-z_][\w$.]*")
_DIMENSIONS = pattern(r"(?:(?:\d+|\?) *x *)*")
_FLOATS = (
    "f16 bf16 f32 f64 f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3FN f8E4M3FNUZ"
    " f8E4M3B11FNUZ f8E5M2 f8E5M2FNUZ f8E8M0FNU"
)


def read_attribute(s: Scanner) -> Attribute:
    s.descend()
    attribute = _read_by_first_character(s)
    s.depth -= 1
    return attribute


def read_dictionary(s: Scanner) -> dict[str, Attribute]:
    """`{name = value, flag}`. The result is shared, and must not be edited."""
    extent = None if s.depth else _FLAT_DICTIONARY.match(s.text, s.pos)
    if extent:
        known: dict[str, Attribute] | None = s.seen.get(extent[0])
        if known is not None:
            s.advance(extent.end())
            return known
    entries: dict[str, Attribute] = {}
    s.expect("{")
    for _ in s.items("}"):
        start = s.pos
        name = s.string() if s.at('"') else s.take(WORD, "an attribute's name")[0]
        if name in entries or not name:
            raise ParseError(f"duplicate or empty attribute name '{name}'", start)
        entries[name] = read_attribute(s) if s.accept("=") else UnitAttr()
    if extent and extent.end() == s.end:
        s.seen[extent[0]] = entries
    return entries


def _read_by_first_character(s: Scanner) -> Attribute:
    first = s.text[s.pos : s.pos + 1]
    if first == "#":
        return _read_repeated_attribute(s)
    if first == "-" or first.isdigit():
        literal = numbers.read_literal(s)
        default = f64 if "." in literal[0] else i64
        return numbers.typed(literal, read_type(s) if s.accept(":") else default)
    if first == '"':
        return StringAttr(s.string())
    if first == "{":
        return DictAttr(read_dictionary(s))
    if first == "@":
        return _read_symbol(s)
    if s.accept("["):
        return ArrayAttr(tuple(read_attribute(s) for _ in s.items("]")))
    return _read_keyword_attribute(s)


def _read_keyword_attribute(s: Scanner) -> Attribute:
    word = s.peek_word()
    if word in ("true", "false", "unit"):
        s.accept(word)
        return UnitAttr() if word == "unit" else IntAttr(word == "true", i1)
    if word == "dense":
        return numbers.read_dense(s, read_type)
    if word == "array":
        return _read_dense_array(s)
    if word == "distinct":
        s.accept(word)
        return OtherAttr((word, *_read_bracketed(s), *_read_angle_body(s)))
    if word in _KEPT_AS_TEXT:
        s.accept(word)
        parts = (word, *_read_bracketed(s))
        return OtherAttr((*parts, " : ", read_type(s)) if s.accept(":") else parts)
    if not word and not s.at(("!", "(")):
        raise s.expected("an attribute")
    return TypeAttr(read_type(s))


def _read_symbol(s: Scanner) -> Attribute:
    path = [SymbolAttr(s.symbol())]
    while s.accept("::"):
        path.append(SymbolAttr(s.symbol()))
    return path[0] if len(path) == 1 else OtherAttr(("::".join(map(str, path)),))


def _read_dense_array(s: Scanner) -> Attribute:
    s.accept("array")
    s.expect("<")
    element = read_type(s)
    if not s.at(">"):
        s.expect(":")
    items = [numbers.typed(numbers.read_literal(s), element) for _ in s.items(">")]
    if isinstance(element, IntType):
        return DenseArrayAttr(tuple(int(item.value) for item in items), element)
    listed = ", ".join(item.literal for item in items)
    return OtherAttr((f"array<{element}{': ' if items else ''}{listed}>",))


def _read_repeated_attribute(s: Scanner) -> Attribute:
    """A layout that is written out in each type is read once, and then treated like an alias."""
    extent = EXTENT.match(s.text, s.pos)
    if extent is None or extent[0][-1] != ">":
        return _read_dialect_attribute(s)
    if known := s.inline_layouts.get(extent[0]):
        s.advance(extent.end())
        attribute: Attribute = s.expand(known, extent.start())
        return attribute
    deepest, expansion, s.deepest = s.deepest, s.expansion, s.depth
    attribute = _read_dialect_attribute(s)
    if s.end == extent.end():
        s.inline_layouts[extent[0]] = Alias(attribute, s.expansion - expansion, s.deepest - s.depth)
    s.deepest = max(s.deepest, deepest)
    return attribute


def _read_dialect_attribute(s: Scanner) -> Attribute:
    start = s.pos
    name = s.take(_ATTRIBUTE_NAME, "an attribute")[0]
    if s.text.startswith("<", s.end) or ("." in name and s.at("<")):
        attribute = DialectAttr(name[1:], _read_angle_body(s))
    elif "." in name:
        attribute = DialectAttr(name[1:])
    else:
        aliased: Attribute = s.resolve(name, start)
        return aliased
    s.dialect_terms.setdefault(attribute, start)
    return attribute


def _read_angle_body(s: Scanner) -> Parts:
    if not s.at("<"):
        raise s.expected("'<'")
    return _read_bracketed(s)


def _read_bracketed(s: Scanner) -> Parts:
    """From a bracket to its partner: text, evenly spaced, and the types and attributes in it."""
    if not s.at(tuple(_CLOSERS)):
        raise s.expected("'<'")
    text, opened = s.text, s.pos
    parts: list[str | Type | Attribute] = []
    closers: list[str] = []
    start = position = s.pos
    while match := _BODY_TOKEN.search(text, position):
        token, position = match[0], match.end()
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
            s.reach(s.depth + len(closers))
        elif token[0] in "#!t":
            parts.append(_respaced(text[start : match.start()]))
            s.pos = match.start()
            parts.append(read_attribute(s) if token[0] == "#" else read_type(s))
            start = position = s.end
            continue
        elif (
            len(token) == 1 and not text.startswith(">=", match.start()) and token != closers.pop()
        ):
            raise ParseError(f"unbalanced '{token}'", match.start())
        if not closers:
            s.advance(position)
            return (*parts, _respaced(text[start:position]))
    raise ParseError(f"this '{text[opened]}' is never closed", opened)


@lru_cache(maxsize=1024)
def _respaced(text: str) -> str:
    """Spaced as Triton would, so that layouts which differ only in spacing are one object."""
    pieces: list[str] = []
    space = False
    for token in re.findall(rf"{STRING}|//.*|[\w.]+|[<>=]=|\s+|.", text):
        if token.isspace() or token.startswith("//"):
            space = True
            continue
        last = pieces[-1] if pieces else ""
        if last in (",", "=") or token == "=" or (space and _may_stand_apart(last, token)):
            pieces.append(" ")
        pieces.append(token)
        space = False
    if pieces and (pieces[-1] in (",", "=") or (space and pieces[-1] not in _CLOSERS)):
        pieces.append(" ")
    return "".join(pieces)


def _may_stand_apart(last: str, token: str) -> bool:
    return last not in _CLOSERS and token not in (",", ">", ")", "]", "}")


@lru_cache(maxsize=256)
def _scalar_type(name: str) -> Type | None:
    if match := re.fullmatch(r"([su]?i)([1-9]\d{0,3})", name):
        return IntType(int(match[2]), match[1])
    if name in ("index", "none", "tf32", "f80", "f128"):
        return OtherType(name)
    return FloatType(name) if name in _FLOATS.split() else None


def read_type(s: Scanner) -> Type:
    extent = None if s.depth else EXTENT.match(s.text, s.pos)
    if extent:
        known: Type | None = s.seen.get(extent[0])
        if known:
            s.advance(extent.end())
            return known
    s.descend()
    type_ = _read_function_type(s) if s.at("(") else _read_named_type(s)
    s.depth -= 1
    if extent and extent.end() == s.end:
        s.seen[extent[0]] = type_
    return type_


def read_short_type(s: Scanner, name: str) -> Type:
    """A type that may leave out its `name`, as `<f16>` does for `!tt.ptr<f16>`."""
    if not s.at("<"):
        return read_type(s)
    s.descend()
    type_ = _read_type_body(s, name)
    s.depth -= 1
    return type_


def read_types(s: Scanner) -> list[Type]:
    types = [read_type(s)]
    while s.accept(","):
        types.append(read_type(s))
    return types


def read_result_types(s: Scanner) -> list[Type]:
    """What follows `->`: one type, or any number in parentheses."""
    return [read_type(s) for _ in s.items(")")] if s.accept("(") else [read_type(s)]


def read_signature(s: Scanner) -> tuple[list[Type], list[Type]]:
    s.expect("(")
    inputs = [read_type(s) for _ in s.items(")")]
    s.expect("->")
    return inputs, read_result_types(s)


def _read_function_type(s: Scanner) -> FunctionType:
    inputs, results = read_signature(s)
    return FunctionType(tuple(inputs), tuple(results))


def _read_named_type(s: Scanner) -> Type:
    start = s.pos
    name = s.take(_TYPE_NAME, "a type")[0]
    if name[0] != "!":
        if name in ("tensor", "vector", "memref", "complex", "tuple"):
            return _read_type_body(s, name)
        if scalar := _scalar_type(name):
            return scalar
        raise ParseError(f"expected a type, found '{name[:40]}'", start)
    if s.text.startswith("<", s.end) or name in ("!tt.ptr", "!ttg.memdesc"):
        return _read_type_body(s, name)
    if "." in name:
        return OtherType(name)
    aliased: Type = s.resolve(name, start)
    return aliased


def _read_type_body(s: Scanner, name: str) -> Type:
    start = s.pos
    read = _BODIES.get(name)
    if read is None:
        other = OtherType(name, _read_angle_body(s))
        s.dialect_terms.setdefault(other, start)
        return other
    s.expect("<")
    type_ = read(s)
    s.expect(">")
    return type_


def _read_shape(s: Scanner) -> tuple[int, ...]:
    match = s.take(_DIMENSIONS, "a shape")
    sizes = match[0].replace(" ", "").split("x")[:-1]
    return tuple(-1 if size == "?" else integer_value(size, match.start()) for size in sizes)


def _read_element(s: Scanner) -> Type:
    start, element = s.pos, read_type(s)
    if isinstance(element, TensorType | MemDescType | FunctionType):
        raise ParseError("this type cannot be an element", start)
    return element


def _read_tensor(s: Scanner) -> Type:
    shape, element = _read_shape(s), _read_element(s)
    return TensorType(shape, element, read_attribute(s) if s.accept(",") else None)


def _read_vector(s: Scanner) -> Type:
    return VectorType(_read_shape(s), _read_element(s))


def _read_pointer(s: Scanner) -> Type:
    start, pointee = s.pos, read_type(s)
    space: int | str = 1
    if s.accept(","):
        space = f'"{s.string()}"' if s.at('"') else s.integer()
    pointer = PointerType(pointee, 1 if space == '"global"' else space)
    if space != 1 or pointee.shape:
        s.dialect_terms.setdefault(pointer, start)
    return pointer


def _read_memdesc(s: Scanner) -> Type:
    shape, element = _read_shape(s), _read_element(s)
    attributes: list[Attribute] = []
    for _ in ("layout", "memory space"):
        s.expect(",")
        attributes.append(read_attribute(s))
    mutable, allocated = False, None
    if s.accept(","):
        mutable = s.accept_word("mutable")
        if not mutable or s.accept(","):
            allocated = (*_read_shape(s), s.integer())
    layout, space = attributes
    return MemDescType(
        shape, element, layout, space, mutable, None if allocated == shape else allocated
    )


_BODIES = {
    "tensor": _read_tensor,
    "vector": _read_vector,
    "!tt.ptr": _read_pointer,
    "!ttg.memdesc": _read_memdesc,
}
