"""Tensor descriptors that the host makes, and the parameters of a kernel that receive them.

Triton passes one as itself, then its sizes, then its strides. For a chip with no copy engine it
passes the first of those in pieces too: a pointer, sizes, strides and flags.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tritonir.diagnostics import TritonIRError
from tritonir.ir import Function, OtherType, PointerType, Type, i1
from tritonir.launches.arguments import Argument, Descriptor, Pointer
from tritonir.targets import target_of

_BLOCK = re.compile(
    r"!(?:tt\.tensordesc|ttng\.tensordesc_(im2col))<\s*(?:tensor<)?((?:\d+x)+)[us]?(\w+)"
)
_MOST_AXES = 5
_ALIGNMENT = 16


class Block(NamedTuple):
    """What one copy through a descriptor moves. `element` is a name such as `f16`."""

    shape: tuple[int, ...]
    element: str
    is_im2col: bool

    def suits(self, descriptor: Descriptor) -> bool:
        if self.is_im2col or descriptor.pixel_box_lower_corner:
            return self.is_im2col and bool(descriptor.pixel_box_lower_corner)
        return len(self.shape) == len(descriptor.shape)


def block_of(type_: Type) -> Block | None:
    """None unless the type is a descriptor."""
    found = _BLOCK.match(str(type_)) if isinstance(type_, OtherType) else None
    if found is None:
        return None
    return Block(tuple(map(int, found[2].split("x")[:-1])), found[3], bool(found[1]))


def fault_in(pointer: Pointer) -> str | None:
    """What the hardware, and so Triton's `TensorDescriptor`, would refuse."""
    assert pointer.descriptor
    shape, strides, padding, rounds, lower, upper, steps = pointer.descriptor
    if not 1 <= len(shape) <= _MOST_AXES or len(strides) != len(shape):
        return f"a descriptor has 1 to {_MOST_AXES} sizes, and as many strides"
    if not all(0 < size < 2**31 for size in shape):
        return f"a descriptor's sizes must be from 1 to 2^31 - 1, not {list(shape)}"
    if strides[-1] != 1 or not all(0 <= stride < 2**40 for stride in strides):
        return f"a descriptor's strides must be from 0 to 2^40 - 1 and end in 1: {list(strides)}"
    if padding != "zero" and (padding != "nan" or pointer.dtype.kind in "biu"):
        return f'a descriptor\'s padding is "zero", or for floats "nan", not {padding!r:.40}'
    if rounds and pointer.dtype != "float32":
        return "only a descriptor of f32 can round to tf32"
    if lower or upper or steps:
        has_corners = len(lower) == len(upper) == len(shape) - 2 > 0
        if not (has_corners and len(steps) in (0, len(shape)) and all(0 < n <= 8 for n in steps)):
            return (
                "a descriptor for im2col has 3 to 5 sizes, corners for all but the first and the"
                " last, and perhaps an element stride from 1 to 8 for each"
            )
        corners = zip(shape[1:], lower, upper, strict=False)
        if not all(-(2**15) <= min(a, b) <= max(a, b) < 2**15 and a < n + b for n, a, b in corners):
            return "the corners of a descriptor for im2col must fit 16 bits, and enclose a pixel"
    return None


def as_received(arguments: Sequence[Argument], kernel: Function) -> list[Argument]:
    """With each descriptor in pieces, where the kernel takes it so."""
    types = [parameter.type for parameter in kernel.arguments]
    target = kernel.op.module and target_of(kernel.op.module)
    is_for_nvidia = target and target.backend == "cuda"
    received: list[Argument] = []
    for index, argument in enumerate(arguments):
        if not (isinstance(argument, Pointer) and argument.descriptor):
            received.append(argument)
            continue
        numbers = argument.descriptor.numbers
        if tuple(arguments[index + 1 : index + 1 + len(numbers)]) != numbers:
            raise TritonIRError(
                f"argument {index} is a descriptor, so its sizes and strides must follow it:"
                f" {', '.join(map(str, numbers))}"
            )
        steps = [stride * argument.dtype.itemsize for stride in argument.descriptor.strides[:-1]]
        if is_for_nvidia and any(size % _ALIGNMENT for size in (argument.offset, *steps)):
            raise TritonIRError(
                f"argument {index} is a descriptor, so on NVIDIA its start and its outer strides"
                f" must be multiples of {_ALIGNMENT} bytes"
            )
        received += _pieces(argument, argument.descriptor, types[len(received) :])
    return received


def _pieces(pointer: Pointer, descriptor: Descriptor, types: Sequence[Type]) -> Iterator[Argument]:
    after = types[1 + len(descriptor.numbers) :]
    flags = list(takewhile(lambda type_: type_ is i1, after))
    if not (flags and isinstance(types[0], PointerType)):
        yield pointer
        return
    yield pointer._replace(descriptor=None)
    yield from descriptor.numbers
    # Since Triton 3.7 a second flag asks for rounding to tf32.
    yield from (int(descriptor.padding == "nan"), int(descriptor.round_f32_to_tf32))[: len(flags)]
