"""Types. `str()` gives the text with no aliases."""

from __future__ import annotations

from math import prod
from typing import Self

from tritonir.ir.interned import Attribute, Interned

POINTER_BITS = 64


class Type(Interned):
    """Any type. A scalar has no shape and no encoding, and is its own element."""

    shape: tuple[int, ...] = ()
    encoding: Attribute | None = None

    @property
    def scalar(self) -> Type:
        """The element type of a tensor or memory descriptor, else the type itself."""
        return self

    @property
    def element_count(self) -> int:
        return prod(self.shape)

    def with_element(self, element: Type) -> Type:
        """The same shape and layout around another element."""
        return element


class IntType(Type):
    _fields = ("bits", "prefix")
    bits: int
    prefix: str

    def __new__(cls, bits: int, prefix: str = "i") -> Self:
        return cls._intern(bits, prefix)

    def __str__(self) -> str:
        return f"{self.prefix}{self.bits}"


class FloatType(Type):
    """Named as MLIR names it: `f16`, `bf16`, `f8E4M3FN`."""

    _fields = ("name",)
    name: str

    def __new__(cls, name: str) -> Self:
        return cls._intern(name)

    @property
    def bits(self) -> int:
        return int(self.name.lstrip("btf").partition("E")[0])

    def __str__(self) -> str:
        return self.name


class PointerType(Type):
    _fields = ("pointee", "address_space")
    pointee: Type
    address_space: int | str
    bits = POINTER_BITS

    def __new__(cls, pointee: Type, address_space: int | str = 1) -> Self:
        return cls._intern(pointee, address_space)

    def __str__(self) -> str:
        space = "" if self.address_space == 1 else f", {self.address_space}"
        return f"!tt.ptr<{self.pointee}{space}>"


def _dimensions(shape: tuple[int, ...]) -> str:
    return "".join(f"{size}x" if size >= 0 else "?x" for size in shape)


class TensorType(Type):
    _fields = ("shape", "element", "encoding")
    element: Type

    def __new__(
        cls, shape: tuple[int, ...], element: Type, encoding: Attribute | None = None
    ) -> Self:
        return cls._intern(tuple(shape), element, encoding)

    @property
    def scalar(self) -> Type:
        return self.element

    def with_element(self, element: Type) -> TensorType:
        return TensorType(self.shape, element, self.encoding)

    def __str__(self) -> str:
        encoding = f", {self.encoding}" if self.encoding else ""
        return f"tensor<{_dimensions(self.shape)}{self.element}{encoding}>"


class VectorType(Type):
    """MLIR's `vector`, which Triton uses only in attributes and in lowered code."""

    _fields = ("shape", "element")
    element: Type

    def __new__(cls, shape: tuple[int, ...], element: Type) -> Self:
        return cls._intern(tuple(shape), element)

    @property
    def scalar(self) -> Type:
        return self.element

    def with_element(self, element: Type) -> VectorType:
        return VectorType(self.shape, element)

    def __str__(self) -> str:
        return f"vector<{_dimensions(self.shape)}{self.element}>"


class MemDescType(Type):
    """A buffer in shared or tensor memory. `alloc_shape` is None unless the text gives one."""

    _fields = ("shape", "element", "encoding", "memory_space", "mutable", "alloc_shape")
    element: Type
    memory_space: Attribute | None
    mutable: bool
    alloc_shape: tuple[int, ...] | None

    def __new__(
        cls,
        shape: tuple[int, ...],
        element: Type,
        encoding: Attribute | None,
        memory_space: Attribute | None,
        mutable: bool = False,
        alloc_shape: tuple[int, ...] | None = None,
    ) -> Self:
        return cls._intern(tuple(shape), element, encoding, memory_space, mutable, alloc_shape)

    @property
    def scalar(self) -> Type:
        return self.element

    def with_element(self, element: Type) -> MemDescType:
        return MemDescType(
            self.shape, element, self.encoding, self.memory_space, self.mutable, self.alloc_shape
        )

    def __str__(self) -> str:
        parts = (
            f"{_dimensions(self.shape)}{self.element}",
            self.encoding,
            self.memory_space,
            self.mutable and "mutable",
            self.alloc_shape and _dimensions(self.alloc_shape)[:-1],
        )
        return f"!ttg.memdesc<{', '.join(str(part) for part in parts if part)}>"


class FunctionType(Type):
    _fields = ("inputs", "results")
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def __new__(cls, inputs: tuple[Type, ...], results: tuple[Type, ...]) -> Self:
        return cls._intern(tuple(inputs), tuple(results))

    def __str__(self) -> str:
        results = ", ".join(map(str, self.results))
        if len(self.results) != 1 or isinstance(self.results[0], FunctionType):
            results = f"({results})"
        return f"({', '.join(map(str, self.inputs))}) -> {results}"


class OtherType(Type):
    """A type with no class of its own, such as `index` or `!ttg.async.token`.

    `parts` is the text after the name, with nested types and attributes as objects.
    """

    _fields = ("name", "parts")
    name: str
    parts: tuple[str | Type | Attribute, ...]

    def __new__(cls, name: str, parts: tuple[str | Type | Attribute, ...] = ()) -> Self:
        return cls._intern(name, tuple(parts))

    def __str__(self) -> str:
        return self.name + "".join(map(str, self.parts))


i1, i8, i16, i32, i64 = (IntType(bits) for bits in (1, 8, 16, 32, 64))
f16, bf16, f32, f64 = (FloatType(name) for name in ("f16", "bf16", "f32", "f64"))
INDEX = OtherType("index")
ASYNC_TOKEN = OtherType("!ttg.async.token")
UNKNOWN = OtherType("<unknown>")
"""The type of an opaque op's result."""


def bit_width(type_: Type) -> int | None:
    """Bits of a number or pointer, or of a tensor's element."""
    scalar = type_.scalar
    return scalar.bits if isinstance(scalar, IntType | FloatType | PointerType) else None
