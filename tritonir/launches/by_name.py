"""Launch files that go by the names of the kernel's Python parameters."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.ir import FloatType, Function, PointerType, Value, i1
from tritonir.launches.arguments import Argument, Pointer
from tritonir.launches.descriptors import block_of

_TEMPLATE_SIZE = 1024


def _parameters(kernel: Function) -> dict[str, list[Value]]:
    """A tuple or a descriptor is one parameter in Python, and several in the IR."""
    found: dict[str, list[Value]] = {}
    for value in kernel.arguments:
        found.setdefault(kernel.argument_name(value.index).partition(".")[0], []).append(value)
    return found


def in_order(
    names: Sequence[str] | None, arguments: Sequence[Argument], kernel: Function
) -> Sequence[Argument]:
    """Numbers that the kernel has no parameter for are left out, as Triton leaves constexprs."""
    if names is None:
        return arguments
    parameters = _parameters(kernel)
    given: dict[str, list[Argument]] = {}
    for name, argument in zip(names, arguments, strict=True):
        given.setdefault(name, []).append(argument)
    unused = [name for name in given if name not in parameters]
    notes = (f"@{kernel.name} takes: {', '.join(parameters)}",)
    for name in (name for name in parameters if name not in given):
        near = "".join(f"; it has {each!r}" for each in get_close_matches(name, unused, 1))
        raise TritonIRError(Diagnostic(f"the launch has no argument {name!r}{near}", notes=notes))
    for name in unused:
        if any(isinstance(argument, Pointer) for argument in given[name]):
            raise TritonIRError(Diagnostic(f"the kernel has no parameter {name!r}", notes=notes))
    return [each for name, own in parameters.items() for each in _received(given[name], len(own))]


def _received(items: list[Argument], count: int) -> Iterator[Argument]:
    for item in items:
        # Triton makes a constant of each 1 in a tuple.
        if len(items) <= count or not (isinstance(item, int) and item == 1):
            yield item
        if isinstance(item, Pointer) and item.descriptor:
            yield from item.descriptor.numbers


def template(kernel: Function) -> str:
    """A launch file that the kernel accepts, with sizes to be replaced."""
    entries = {name: _entry(values) for name, values in _parameters(kernel).items()}
    lines = ",\n".join(
        f"    {json.dumps(name)}: {json.dumps(each)}" for name, each in entries.items()
    )
    return f'{{\n  "version": 1,\n  "grid": [1, 1, 1],\n  "args": {{\n{lines}\n  }}\n}}\n'


def _entry(values: list[Value]) -> Any:
    type_, block = values[0].type, block_of(values[0].type)
    if block:
        rank = len(block.shape)
        window = {"shape": [64] * rank, "strides": [64**n for n in reversed(range(rank))]}
        return {"buffer": {"dtype": block.element, "elements": 64**rank}, "descriptor": window}
    if len(values) > 1:
        return [_entry([value]) for value in values]
    if isinstance(type_, PointerType):
        return {"buffer": {"dtype": str(type_.pointee), "elements": _TEMPLATE_SIZE}}
    return 1.0 if isinstance(type_, FloatType) else False if type_ is i1 else 16
