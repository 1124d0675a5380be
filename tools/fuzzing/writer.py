"""Writes TTGIR as text, and keeps track of the values in scope."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

# Tiles are square, so that a fact about rows can be mistaken for one about columns.
SIDE = 4
SCALAR = ""
SHAPES = {
    "vector": (f"{SIDE * SIDE}", "#line"),
    "rows": (f"{SIDE}", "#ttg.slice<{dim = 1, parent = #tile}>"),
    "columns": (f"{SIDE}", "#ttg.slice<{dim = 0, parent = #tile}>"),
    "tall": (f"{SIDE}x1", "#tile"),
    "wide": (f"1x{SIDE}", "#tile"),
    "tile": (f"{SIDE}x{SIDE}", "#tile"),
    "transposed": (f"{SIDE}x{SIDE}", "#transposed"),
}
LAYOUTS = """\
#line = #ttg.blocked<{{sizePerThread = [{run}], threadsPerWarp = [64], warpsPerCTA = [1], \
order = [0]}}>
#tile = #ttg.blocked<{{sizePerThread = [{rows}, {run}], threadsPerWarp = [16, 4], \
warpsPerCTA = [1, 1], order = [1, 0]}}>
#transposed = #ttg.blocked<{{sizePerThread = [{run}, {rows}], threadsPerWarp = [4, 16], \
warpsPerCTA = [1, 1], order = [0, 1]}}>
#shared = #ttg.swizzled_shared<{{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}}>
#smem = #ttg.shared_memory
"""


class Value(NamedTuple):
    """`parts` are the integers that it was computed from, which are worth putting bounds on."""

    name: str
    shape: str
    element: str
    parts: tuple["Value", ...] = ()

    def __str__(self) -> str:
        return self.name

    @property
    def type(self) -> str:
        return type_text(self.shape, self.element)

    @property
    def is_pointer(self) -> bool:
        return self.element.startswith("!")

    @property
    def is_integer(self) -> bool:
        return self.element in ("i32", "i64")


def type_text(shape: str, element: str) -> str:
    if shape == SCALAR:
        return element
    sizes, layout = SHAPES[shape]
    return f"tensor<{sizes}x{element}, {layout}>"


def names(values: list[Value]) -> str:
    return ", ".join(value.name for value in values)


def types(values: list[Value]) -> str:
    return ", ".join(value.type for value in values)


def wrapped(number: int, element: str) -> int:
    half = 1 << int(element[1:]) - 1
    return (number + half) % (2 * half) - half


class Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.in_scope: list[Value] = []
        self.numbers: list[int] = []
        self._count = 0
        self._depth = 2

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)

    def fresh(self, shape: str, element: str, parts: tuple[Value, ...] = ()) -> Value:
        self._count += 1
        return Value(f"%v{self._count}", shape, element, parts)

    def emit(self, text: str, shape: str, element: str, *sources: Value) -> Value:
        """`text` is the op up to its last type, which is the result's."""
        parts = [part for source in sources for part in (*source.parts, source) if part.is_integer]
        value = self.fresh(shape, element, tuple(parts[-8:]))
        self.line(f"{value} = {text} {value.type}")
        self.in_scope.append(value)
        return value

    @contextmanager
    def scope(self, *arguments: Value, indent: int = 1) -> Iterator[None]:
        outer = self.in_scope
        self.in_scope = [*outer, *arguments]
        self._depth += indent
        yield
        self._depth -= indent
        self.in_scope = outer

    def constant(self, number: int, shape: str = SCALAR, element: str = "i32") -> Value:
        number = wrapped(number, element)
        if abs(number) > 64:
            self.numbers.append(number)
        return self.literal(str(number), shape, element)

    def literal(self, text: str, shape: str, element: str) -> Value:
        value = self.fresh(shape, element)
        self.line(f"{value} = arith.constant {f'dense<{text}>' if shape else text} : {value.type}")
        return value

    def binary(self, op: str, left: Value, right: Value, attributes: str = "") -> Value:
        return self.emit(
            f"arith.{op} {left}, {right}{attributes} :", left.shape, left.element, left, right
        )

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        result = self.fresh(left.shape, "i1")
        self.line(f"{result} = arith.cmpi {predicate}, {left}, {right} : {left.type}")
        return result

    def select(self, condition: Value, left: Value, right: Value) -> Value:
        condition_type = f" {condition.type}," if condition.shape else ""
        text = f"arith.select {condition}, {left}, {right} :{condition_type}"
        return self.emit(text, left.shape, left.element, left, right)

    def cast(self, op: str, value: Value, element: str) -> Value:
        arrow = "to" if op.startswith("arith") else "->"
        return self.emit(f"{op} {value} : {value.type} {arrow}", value.shape, element, value)

    def view(self, op: str, value: Value, shape: str, attributes: str = "") -> Value:
        return self.emit(f"{op} {value}{attributes} : {value.type} ->", shape, value.element, value)

    def add_pointer(self, pointer: Value, offset: Value) -> Value:
        parts = (*pointer.parts, *offset.parts, offset)[-8:]
        result = self.fresh(pointer.shape, pointer.element, parts)
        self.line(f"{result} = tt.addptr {pointer}, {offset} : {pointer.type}, {offset.type}")
        self.in_scope.append(result)
        return result

    def transpose(self, tile: Value) -> Value:
        with self.scope(indent=0):
            flipped = self.view("tt.trans", tile, "transposed", " {order = array<i32: 1, 0>}")
        text = f"ttg.convert_layout {flipped} : {flipped.type} ->"
        return self.emit(text, "tile", tile.element, tile)

    def reshaped(self, value: Value, shape: str) -> Value | None:
        """The value spread over a shape by the usual views, or None if it has too many elements."""
        if value.shape == shape:
            return value
        if value.shape == SCALAR:
            return self.view("tt.splat", value, shape)
        route = _ROUTES.get((value.shape, shape))
        for op, step, attributes in route or ():
            value = self.view(op, value, step, attributes)
        return value if route else None


_TO_TALL = ("tt.expand_dims", "tall", " {axis = 1 : i32}")
_TO_WIDE = ("tt.expand_dims", "wide", " {axis = 0 : i32}")
_TO_TILE = ("tt.broadcast", "tile", "")
_TO_VECTOR = ("tt.reshape", "vector", "")
_ROUTES = {
    ("rows", "tall"): [_TO_TALL],
    ("columns", "wide"): [_TO_WIDE],
    ("rows", "columns"): [("ttg.convert_layout", "columns", "")],
    ("columns", "rows"): [("ttg.convert_layout", "rows", "")],
    ("rows", "tile"): [_TO_TALL, _TO_TILE],
    ("columns", "tile"): [_TO_WIDE, _TO_TILE],
    ("tall", "tile"): [_TO_TILE],
    ("wide", "tile"): [_TO_TILE],
    ("vector", "tile"): [("tt.reshape", "tile", "")],
    ("tile", "vector"): [_TO_VECTOR],
    ("rows", "vector"): [_TO_TALL, _TO_TILE, _TO_VECTOR],
    ("columns", "vector"): [_TO_WIDE, _TO_TILE, _TO_VECTOR],
    ("tall", "vector"): [_TO_TILE, _TO_VECTOR],
    ("wide", "vector"): [_TO_TILE, _TO_VECTOR],
}


def can_reshape(value: Value, shape: str) -> bool:
    return value.shape in (shape, SCALAR) or (value.shape, shape) in _ROUTES
