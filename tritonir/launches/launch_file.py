"""Reads launch files: JSON with a grid and one entry for each argument."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import (
    DESCRIPTOR_LISTS,
    Argument,
    Descriptor,
    Grid,
    Pointer,
    as_grid,
)
from tritonir.launches.contents import random_pattern
from tritonir.launches.descriptors import fault_in
from tritonir.launches.dtypes import DTYPES, Array, DType, dtype_name, is_float

FORMAT_VERSION = 1
_MOST_BYTES = 1 << 56
_MOST_TARGETS = 1024
_CONTENT_KEYS = ("fill", "values", "file", "range", "points_to")
_DTYPE_SPELLINGS = {
    **{dtype.name: dtype for dtype in DTYPES.values()},
    **{name.lower(): dtype for name, dtype in DTYPES.items()},
    **{f"fp{bits}": DTYPES[f"f{bits}"] for bits in (16, 32, 64)},
    "fp8e4nv": DTYPES["f8E4M3FN"],
    "fp8e4b8": DTYPES["f8E4M3FNUZ"],
    "fp8e5": DTYPES["f8E5M2"],
    "fp8e5b16": DTYPES["f8E5M2FNUZ"],
}


class _Invalid(Exception):
    """A fault in one entry. The caller adds which."""


def read_json(path: str | os.PathLike[str]) -> Any:
    filename = os.fspath(path)
    try:
        return json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise TritonIRError(Diagnostic(f"cannot read it: {error.strerror}", filename)) from None
    except json.JSONDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1]
        problem = Diagnostic(f"not JSON: {error.msg}", filename, error.lineno, error.colno, line)
        raise TritonIRError(problem) from None
    except (ValueError, RecursionError, _Invalid) as error:
        raise TritonIRError(Diagnostic(f"not a launch file: {error}", filename)) from None


def grid_and_arguments(
    data: Any, filename: str | None
) -> tuple[Grid, tuple[Argument, ...], tuple[str, ...] | None]:
    """Last, if the file goes by name, the name of each argument."""
    folder, where = Path(filename or "").parent, ""
    try:
        if not isinstance(data, dict) or not isinstance(data.get("args"), list | dict):
            raise _Invalid('expected {"grid": [x, y, z], "args": [...]}')
        if data.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise _Invalid(f"this tritonir reads launch files of version {FORMAT_VERSION} only")
        sizes, seed = _required(data, "grid"), _whole(data.get("seed", 0), "seed")
        grid = as_grid(_whole(size, "grid") for size in (sizes if type(sizes) is list else [sizes]))
        is_by_name = isinstance(data["args"], dict)
        entries: list[tuple[str | int, Any]] = []
        entries += _named_entries(data["args"]) if is_by_name else enumerate(data["args"])
        arguments: list[Argument] = []
        earlier: dict[str | int, Argument] = {}
        for index, (key, entry) in enumerate(entries):
            where = f"args[{_shown(key)}]: "
            own = _argument(entry, f"arg{index}", 997 * seed + index, folder, earlier)
            arguments.append(own)
            earlier[key] = own
    except _Invalid as error:
        raise TritonIRError(Diagnostic(f"{where}{error}", filename)) from None
    except TritonIRError as error:
        raise TritonIRError(error.diagnostic._replace(file=filename)) from None
    names = tuple(str(key).partition(".")[0] for key, _ in entries)
    return grid, tuple(arguments), names if is_by_name else None


def _named_entries(entries: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A number may stand bare, a list is a tuple, and None or a string is not in the IR."""
    for name, entry in entries.items():
        if isinstance(entry, list):
            yield from _named_entries({f"{name}.{n}": item for n, item in enumerate(entry)})
        elif isinstance(entry, int | float):
            yield name, {"float" if isinstance(entry, float) else "int": entry}
        elif isinstance(entry, dict):
            yield name, entry


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise _Invalid(f"{_shown(key)} is given twice, with different values")
        found[key] = value
    return found


def _argument(
    entry: Any, name: str, seed: int, folder: Path, earlier: Mapping[str | int, Argument]
) -> Argument:
    kinds = [key for key in ("int", "float", "buffer") if isinstance(entry, dict) and key in entry]
    if len(kinds) != 1:
        forms = '{"int": 3}, {"float": 0.5} or {"buffer": {...}}'
        raise _Invalid(f"expected {forms}, found {_shown(entry)}")
    if kinds == ["int"]:
        return _whole(entry["int"], "int")
    if kinds == ["float"]:
        return _real(entry["float"], "float")
    if isinstance(entry["buffer"], dict) and "view_of" in entry["buffer"]:
        buffer, dtype = _viewed(entry["buffer"], earlier)
    else:
        buffer = _buffer(entry["buffer"], name, seed, folder)
        dtype = buffer.dtype
    start, elements = (
        _whole(entry["buffer"].get("start", 0), "start"),
        buffer.size // dtype.itemsize,
    )
    if not 0 <= start <= elements:
        raise _Invalid(f'"start" is {start}, outside the {elements} elements')
    pointer = Pointer(buffer, start * dtype.itemsize, dtype)
    return _with_descriptor(pointer, entry["descriptor"]) if "descriptor" in entry else pointer


def _viewed(
    entry: Mapping[str, Any], earlier: Mapping[str | int, Argument]
) -> tuple[Buffer, DType]:
    key = entry["view_of"]
    other = earlier.get(key) if isinstance(key, str | int) else None
    if not isinstance(other, Pointer):
        raise _Invalid(f'"view_of" must name a buffer that comes earlier, not {_shown(key)}')
    if own := [key for key in ("elements", *_CONTENT_KEYS) if key in entry]:
        raise _Invalid(f'a view has no "{own[0]}" of its own')
    return other.buffer, dtype_spelt(entry["dtype"]) if "dtype" in entry else other.buffer.dtype


def _with_descriptor(pointer: Pointer, entry: Any) -> Pointer:
    def numbers(key: str) -> tuple[int, ...]:
        if not isinstance(entry, dict) or not isinstance(_required(entry, key), list):
            raise _Invalid(f'a descriptor needs a list of "{key}", but is {_shown(entry)}')
        return tuple(_whole(number, key) for number in entry[key])

    lists = {key: numbers(key) for key in ("shape", "strides")}
    if unknown := [key for key in entry if key not in Descriptor._fields]:
        raise _Invalid(f"a descriptor has no key {_shown(unknown[0])}")
    lists |= {key: numbers(key) for key in DESCRIPTOR_LISTS if key in entry}
    if not isinstance(rounds := entry.get("round_f32_to_tf32", False), bool):
        raise _Invalid(f'"round_f32_to_tf32" is true or false, not {_shown(rounds)}')
    descriptor = Descriptor(padding=entry.get("padding", "zero"), round_f32_to_tf32=rounds, **lists)
    pointer = pointer._replace(descriptor=descriptor)
    if fault := fault_in(pointer):
        raise _Invalid(fault)
    return pointer


def _buffer(entry: Any, name: str, seed: int, folder: Path) -> Buffer:
    if not isinstance(entry, dict):
        raise _Invalid(f'expected a buffer\'s "dtype" and "elements", found {_shown(entry)}')
    sources = [key for key in _CONTENT_KEYS if key in entry]
    if len(sources) > 1:
        raise _Invalid(f'"{sources[0]}" and "{sources[1]}" both give the contents: keep one')
    if "file" in entry:
        data = _file_contents(entry, folder)
        if _whole(entry.get("elements", len(data)), "elements") != len(data):
            raise _Invalid(f'"elements" is {entry["elements"]}, but the file holds {len(data)}')
        return Buffer(name, len(data), data)
    dtype = dtype_spelt(_required(entry, "dtype"))
    if "values" in entry:
        return _listed(entry, name, dtype)
    elements = _element_count(entry, dtype)
    if "points_to" in entry:
        if dtype.kind not in "iu" or dtype.itemsize != 8 or elements > _MOST_TARGETS:
            raise _Invalid(f'"points_to" needs "dtype": "i64" and at most {_MOST_TARGETS} elements')
        if isinstance(entry["points_to"], dict) and "points_to" in entry["points_to"]:
            raise _Invalid('"points_to" cannot be nested')
        targets = (
            _buffer(entry["points_to"], f"*{name}[{index}]", seed + 31 * (index + 1), folder)
            for index in range(elements)
        )
        return Buffer(name, elements, np.zeros(1, dtype), tuple(targets))
    if "fill" in entry:
        return Buffer(name, elements, _numbers([entry["fill"]], dtype, "fill"))
    bounds = _bounds(entry["range"], dtype) if "range" in entry else None
    pattern = random_pattern(dtype, seed, bounds)[:elements]
    return Buffer(name, elements, pattern, is_given=bounds is not None)


def _element_count(entry: Mapping[str, Any], dtype: DType) -> int:
    elements = _whole(_required(entry, "elements"), "elements")
    if not 0 <= elements * dtype.itemsize <= _MOST_BYTES:
        raise _Invalid(f'"elements" must be at least 0 and fit in 2^56 bytes, not {elements}')
    return elements


def _listed(entry: Mapping[str, Any], name: str, dtype: DType) -> Buffer:
    values = entry["values"]
    if not isinstance(values, list) or not values:
        raise _Invalid(f'"values" must be a list of numbers, not {_shown(values)}')
    elements = _element_count({"elements": len(values), **entry}, dtype)
    if len(values) > elements:
        raise _Invalid(f'there are {len(values)} "values" for {elements} elements')
    return Buffer(name, elements, _numbers(values, dtype, "values"))


def _bounds(given: Any, dtype: DType) -> tuple[float, float]:
    if isinstance(given, list) and len(given) == 2:
        low, high = _numbers(given, dtype, "range").tolist()
        if isfinite(high - low) and low <= high:
            return low, high
    raise _Invalid(f'"range" must be [lowest, highest], not {_shown(given)}')


def _file_contents(entry: Mapping[str, Any], folder: Path) -> Array:
    name = entry["file"]
    try:
        if not stat.S_ISREG((folder / name).stat().st_mode):  # Opening a pipe would wait for ever.
            raise _Invalid(f"{_shown(name)} is not an ordinary file")
        data = np.load(folder / name, mmap_mode="r", allow_pickle=False)
    except OSError as error:
        raise _Invalid(f"cannot read {_shown(name)}: {error.strerror}") from None
    except (ValueError, EOFError, TypeError):
        data = None
    if not isinstance(data, np.ndarray):
        raise _Invalid(f"{_shown(name)} is not an .npy file of numbers")
    # The kernel's strides describe the array as it lay in memory when it was saved.
    flat = np.asarray(data).ravel(order="K")
    if flat.dtype.kind == "V" and "dtype" not in entry:
        raise _Invalid(f'{_shown(name)} does not record its element type: add "dtype"')
    dtype = dtype_spelt(entry.get("dtype", flat.dtype.name))
    if flat.dtype == dtype or (flat.dtype.kind == "V" and flat.itemsize == dtype.itemsize):
        return flat.view(dtype)
    if flat.dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            converted = flat.astype(dtype)
        if (is_float(dtype) and flat.dtype.kind == "f") or np.array_equal(converted, flat):
            return converted
    raise _Invalid(f"{_shown(name)} holds {flat.dtype} values that {dtype_name(dtype)} cannot")


def dtype_spelt(name: Any) -> DType:
    spelling = str(name).strip().lower().removeprefix("torch.")
    if spelling not in _DTYPE_SPELLINGS:
        raise _Invalid(f'unknown "dtype" {_shown(name)}; use one of {", ".join(DTYPES)}')
    return _DTYPE_SPELLINGS[spelling]


def _numbers(items: list[Any], dtype: DType, key: str) -> Array:
    if is_float(dtype):
        with np.errstate(all="ignore"):
            return np.array([_real(item, key) for item in items]).astype(dtype)
    numbers = [_whole(item, key) for item in items]
    bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    for number in numbers:
        if not -(2 ** (bits - 1)) <= number < 2**bits:
            raise _Invalid(f'"{key}" has {number}, which does not fit {dtype_name(dtype)}')
    return np.array([number % 2**64 for number in numbers], np.uint64).astype(dtype)


def _required(entry: Mapping[str, Any], key: str) -> Any:
    if key not in entry:
        near = get_close_matches(key, list(entry), 1)
        raise _Invalid(f'"{key}" is missing' + (f"; there is {_shown(near[0])}" if near else ""))
    return entry[key]


def _whole(value: Any, key: str) -> int:
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise _Invalid(f'"{key}" must be a whole number, not {_shown(value)}')


def _real(value: Any, key: str) -> float:
    """JSON has no infinity, so "inf", "-inf" and "nan" are read from strings."""
    is_special = isinstance(value, str) and value.lower().lstrip("+-") in ("inf", "infinity", "nan")
    try:
        if is_special or isinstance(value, int | float):
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise _Invalid(f'"{key}" must be a number, not {_shown(value)}')


def _shown(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 60 else text[:57] + "..."
