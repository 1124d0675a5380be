"""Variants of a recorded launch whose addresses lie gigabytes from the pointer arguments."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tritonir.interpreter import Launch
from tritonir.launches.arguments import Pointer

_LARGEST_I32 = 2**31 - 16
_FEW_ROWS = 32
_STRIDE = r"(?i).*stride.*|s_\w+|\w+_(bs|hs)"
_LOADED_INDICES = r"\w*(indices|loc|mapping|ids|src2dst)(_ptr|_tensor)?"


def widened(launch: Launch, size: int, *, centred: bool) -> Launch:
    """Each buffer grown to `size` bytes. `centred` leaves room for offsets that wrap below it."""

    def grown(pointer: Pointer) -> Pointer:
        buffer = pointer.buffer
        if buffer.targets:
            targets = [replace(target, elements=size) for target in buffer.targets]
            return pointer._replace(buffer=replace(buffer, targets=tuple(targets)))
        # A whole number of periods, so that the contents at the pointer stay as they were.
        period = 16 * buffer.pattern.nbytes
        offset = size // 2 // period * period if centred else 0
        return Pointer(
            replace(buffer, elements=size // buffer.dtype.itemsize), offset, buffer.dtype
        )

    arguments = [grown(arg) if isinstance(arg, Pointer) else arg for arg in launch.arguments]
    return replace(launch, arguments=tuple(arguments))


def shortened(launch: Launch, names: list[str]) -> tuple[Launch, int]:
    """A lone program that walks all rows gets few, to run in good time. Also gives the ratio."""
    rows = [index for index, name in enumerate(names) if name in ("n_rows", "rows_per_program")]
    if launch.grid != (1, 1, 1) or not rows:
        return launch, 1
    arguments = [_FEW_ROWS if i in rows else arg for i, arg in enumerate(launch.arguments)]
    return replace(launch, arguments=tuple(arguments)), launch.arguments[rows[0]] // _FEW_ROWS


def _with_scaled(launch: Launch, indices: list[int], factor: int) -> Launch:
    arguments = list(launch.arguments)
    for index in indices:
        arguments[index] = min(arguments[index] * factor, _LARGEST_I32)
    return replace(launch, arguments=tuple(arguments))


def _integers(launch: Launch, names: list[str], *, strides: bool) -> list[int]:
    return [
        index
        for index, (name, argument) in enumerate(zip(names, launch.arguments, strict=True))
        if type(argument) is int and argument > 1 and bool(re.fullmatch(_STRIDE, name)) == strides
    ]


def with_scaled_strides(launch: Launch, names: list[str], factor: int) -> Iterator[Launch]:
    if strides := _integers(launch, names, strides=True):
        yield _with_scaled(launch, strides, factor)


def with_scaled_grid(launch: Launch, names: list[str], factor: int) -> Iterator[Launch]:
    """Guesses, since nothing says which argument is the size that a grid axis covers."""
    sizes = _integers(launch, names, strides=False)
    for scaled in dict.fromkeys([(), *((index,) for index in sizes[:6]), tuple(sizes)]):
        for axis in (axis for axis in range(3) if launch.grid[axis] > 1 or axis == 0):
            grid = list(launch.grid)
            grid[axis] = min(grid[axis] * factor, _LARGEST_I32)
            yield replace(_with_scaled(launch, list(scaled), factor), grid=tuple(grid))


def with_scaled_indices(launch: Launch, names: list[str], factor: int) -> Iterator[Launch]:
    arguments = list(launch.arguments)
    for index, (name, argument) in enumerate(zip(names, arguments, strict=True)):
        is_table = isinstance(argument, Pointer) and argument.dtype.kind == "i"
        if is_table and re.fullmatch(_LOADED_INDICES, name) and name != "chunk_indices":
            pattern = argument.buffer.pattern * argument.dtype.type(min(factor, _LARGEST_I32))
            arguments[index] = argument._replace(buffer=replace(argument.buffer, pattern=pattern))
    if any(new is not old for new, old in zip(arguments, launch.arguments, strict=True)):
        yield replace(launch, arguments=tuple(arguments))


SCALINGS = {
    "strides": with_scaled_strides,
    "grid": with_scaled_grid,
    "indices": with_scaled_indices,
}
