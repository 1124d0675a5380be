"""Makes a launch file of an example, with each buffer just as large as the original needs."""

from __future__ import annotations

from collections.abc import Mapping
from time import thread_time
from typing import Any

import tritonir.interpreter.ops  # noqa: F401
from tritonir.interpreter.machine import Machine
from tritonir.interpreter.runs import RunOptions, sample_programs
from tritonir.ir import FloatType, Function, Module, Operation, PointerType
from tritonir.launches.arguments import Pointer
from tritonir.launches.dtypes import Data, dtype_name, dtype_of
from tritonir.launches.launch import Launch
from tritonir.validation.program import width_of
from tritonir.validation.proofs.examples import Example
from tritonir.validation.proofs.logic.session import OutOfTime

LaunchFile = dict[str, Any]
Span = tuple[int, int]
"""The bytes of a buffer, counted from its pointer."""

_ROOM = 1 << 48
_ALIGNMENT = 16
_MOST_BLOCKS = 300_000
_LONGEST_PATTERN = 64
_ORDINARY_CONTENTS = [1, 0, 2, 3, 5]
_ORDINARY_FLOAT = 0.75


def fitted(
    module: Module, example: Example, sample: int, deadline: float, *, overlap: bool = False
) -> LaunchFile | None:
    """None if the kernel does not end soon. With `overlap`, pointers of one type are equal."""
    kernel, owners = module.kernel, dict[int, int]()
    pointers = [value for value in kernel.arguments if isinstance(value.type, PointerType)]
    for value in pointers:
        alike = (other for other in pointers if overlap and other.type is value.type)
        owners[value.index] = next(alike, value).index
    roomy = _launch_file(kernel, example, owners, dict.fromkeys(owners, (-_ROOM, _ROOM)))
    spans = touched(module, roomy, sample, deadline)
    return None if spans is None else _launch_file(kernel, example, owners, spans)


def touched(
    module: Module, file: LaunchFile, sample: int, deadline: float
) -> dict[int, Span] | None:
    """By argument, from a run of so many programs. None if one of them does not end soon."""
    launch, spans = Launch.from_json(file).bind(module.kernel), dict[int, Span]()
    machine = Machine(module, {op for op in module.walk() if op.name != "tt.print"})
    pointers = {n: each for n, each in enumerate(launch.arguments) if isinstance(each, Pointer)}

    def note(op: Operation, addresses: Data, active: Data) -> None:
        if thread_time() > deadline:
            raise OutOfTime
        addresses, width = addresses[active], width_of(op.operand("ptr") or op.operands[0])
        for index, pointer in pointers.items():
            allocation = machine.memory.allocations[pointer.buffer]
            own = addresses[(allocation.address <= addresses) & (addresses < allocation.end)]
            if len(own):
                low, high = (
                    int(n) - allocation.address - pointer.offset for n in (own.min(), own.max())
                )
                least, most = spans.get(index, (0, 0))
                spans[index] = min(least, low), max(most, high + width)

    machine.on_access = note
    machine.launch(launch, RunOptions(sample_programs(launch.grid, sample)), None, _MOST_BLOCKS)
    return spans if machine.longest <= _MOST_BLOCKS else None


def _launch_file(
    kernel: Function, example: Example, owners: Mapping[int, int], spans: Mapping[int, Span]
) -> LaunchFile:
    entries: list[dict[str, Any]] = []
    for index, value in enumerate(kernel.arguments):
        if isinstance(value.type, FloatType):
            entries.append({"float": _ORDINARY_FLOAT + index})
        elif not isinstance(value.type, PointerType):
            entries.append({"int": example.numbers[index]})
        elif (owner := owners[index]) != index:
            start = entries[owner]["buffer"].get("start", 0)
            entries.append({"buffer": {"view_of": owner, "start": start}})
        else:
            dtype, (low, high) = dtype_of(value.type.pointee), spans.get(index, (0, 0))
            start = (-low + (example.numbers[index] + low) % _ALIGNMENT) // dtype.itemsize
            elements = start + max(-(-high // dtype.itemsize), 1)
            buffer: dict[str, Any] = {"dtype": dtype_name(dtype), "elements": elements}
            buffer |= {"start": start} if start else {}
            if index in example.contents and dtype.kind in "ib":
                pattern = _pattern(example.contents[index], start)[:elements]
                pattern = [n % 2 for n in pattern] if dtype.kind == "b" else pattern
                buffer |= {"values": pattern} if len(set(pattern)) > 1 else {"fill": pattern[0]}
            entries.append({"buffer": buffer})
    return {"grid": list(example.grid), "args": entries}


def _pattern(wanted: Mapping[int, int], start: int) -> list[int]:
    """The shortest list that, repeated, has these values at these places past `start`."""
    wanted = wanted or dict(enumerate(_ORDINARY_CONTENTS))
    for length in range(1, _LONGEST_PATTERN):
        found = {(start + place) % length: value for place, value in wanted.items()}
        if all(found[(start + place) % length] == value for place, value in wanted.items()):
            break
    return [found.get(place, min(wanted.values(), key=abs)) for place in range(length)]
