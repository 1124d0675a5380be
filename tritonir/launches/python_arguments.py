"""From the tuples and descriptors of a call in Python to the arguments of a `tt.func`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tritonir.launches.arguments import DESCRIPTOR_LISTS, Descriptor


def descriptor_of(argument: Any) -> Descriptor | None:
    """Triton and Gluon have several `TensorDescriptor` classes, with the same fields."""
    if not hasattr(argument, "block_shape"):
        return None
    lists = {
        name: tuple(map(int, getattr(argument, name, None) or ())) for name in DESCRIPTOR_LISTS
    }
    rounds = bool(getattr(argument, "round_f32_to_tf32", False))
    return Descriptor(padding=argument.padding, round_f32_to_tf32=rounds, **lists)


def unpacked(arguments: Sequence[Any]) -> Sequence[Any]:
    """With each tuple replaced by those of its elements that Triton keeps in the IR."""
    if not any(isinstance(argument, tuple) for argument in arguments):
        return arguments
    return [
        kept
        for argument in arguments
        for kept in (_elements(argument) if isinstance(argument, tuple) else [argument])
    ]


def _elements(items: tuple[Any, ...]) -> Iterator[Any]:
    for item in items:
        is_constant = item is None or isinstance(item, str) or type(item).__name__ == "constexpr"
        if isinstance(item, tuple):
            yield from _elements(item)
        elif not (is_constant or (type(item) is int and item == 1)):
            yield item


def flattened(arguments: Sequence[Any]) -> Iterator[Any]:
    """Tuples are unpacked, and each descriptor is followed by its sizes and strides."""
    for argument in unpacked(arguments):
        yield argument
        if descriptor := descriptor_of(argument):
            yield from descriptor.numbers
