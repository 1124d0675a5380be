"""A cache key for passes: it changes with their options and with the code that they run.

It reads the code in memory, not the files, so it is right in a notebook, and for a file that
was edited after its import.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from tritonir.runtime.installed import own_identity
from tritonir.transforms.framework.base import Pass

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range)
# Not behaviour, or not the same from one process to the next.
_CLASS_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__doc__", "__annotations__", "__firstlineno__", "__module__"),
    *("__slotnames__", "_abc_impl", "__dataclass_fields__", "__dataclass_params__", "__repr__"),
}


def fingerprint(passes: Sequence[Pass]) -> str:
    authored = {_package(type(item).__module__) for item in passes} - {"tritonir"}
    described = _Describer(authored).describe(tuple(passes))
    return hashlib.sha256(f"{own_identity()}{described}".encode()).hexdigest()[:32]


def _package(module_name: str | None) -> str:
    return (module_name or "").partition(".")[0]


class _Describer:
    """Follows the user's own functions, classes and data. Libraries count by name and version."""

    def __init__(self, authored: set[str]) -> None:
        self._authored = authored
        self._seen: dict[int, tuple[int, object]] = {}

    def describe(self, value: Any) -> str:
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, tuple):
            return f"({','.join(map(self.describe, value))})"
        if isinstance(value, set | frozenset):
            return f"{{{','.join(sorted(map(self.describe, value)))}}}"
        if id(value) in self._seen:
            return f"#{self._seen[id(value)][0]}"
        self._seen[id(value)] = len(self._seen), value
        return self.describe(tuple(self._parts(value)))

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, FunctionType):
            yield from self._function_parts(value)
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names)
        elif isinstance(value, type):
            yield from self._class_parts(value)
        elif isinstance(value, ModuleType):
            yield self._library(value.__name__) or _without_dunders(vars(value))
        elif isinstance(value, Mapping):
            yield from value.items()
        elif isinstance(value, list):
            yield from value
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, MethodType):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, functools.partial | functools.cached_property):
            yield from (value.func, getattr(value, "args", ()), getattr(value, "keywords", ()))
        elif hasattr(value, "__wrapped__"):  # staticmethod, classmethod, functools.cache
            yield value.__wrapped__
        else:
            yield from self._object_parts(value)

    def _function_parts(self, function: FunctionType) -> Iterator[object]:
        if library := self._library(function.__globals__.get("__name__")):
            # A library's decorator may have wrapped the user's function.
            yield from (library, function.__qualname__, getattr(function, "__wrapped__", None))
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # not assigned yet
                yield None
        for name in _names_in(function.__code__):
            yield function.__globals__.get(name)

    def _class_parts(self, class_: type) -> Iterator[object]:
        yield class_.__qualname__
        if library := self._library(class_.__module__):
            yield library
            return
        yield class_.__bases__
        yield from (item for item in vars(class_).items() if item[0] not in _CLASS_BOOKKEEPING)

    def _object_parts(self, value: Any) -> Iterator[object]:
        yield type(value)
        if dataclasses.is_dataclass(value):
            compared = (field.name for field in dataclasses.fields(value) if field.compare)
            yield from (getattr(value, name, None) for name in compared)
        elif hasattr(value, "__dict__") and not self._library(type(value).__module__):
            yield vars(value)
        else:
            # Where this holds an address, the key is new in each process: slow, never stale.
            yield repr(value)
            yield value.tobytes() if hasattr(value, "tobytes") else None

    def _library(self, module_name: str | None) -> str | None:
        """A name and version for a module that is not the user's own."""
        package = _package(module_name)
        top = sys.modules.get(package)
        folders = Path(getattr(top, "__file__", None) or "").parts
        installed = "site-packages" in folders or "dist-packages" in folders
        outside = installed or package == "tritonir" or package in sys.stdlib_module_names
        if package in self._authored or not outside:
            return None
        return f"{module_name} {getattr(top, '__dict__', {}).get('__version__', '')}"


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _without_dunders(namespace: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in namespace.items() if not name.startswith("__")}
