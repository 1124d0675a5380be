"""Chooses, at each launch, among the variants of a kernel whose conditions differ."""

from __future__ import annotations

import functools
import operator
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from tritonir.launches.conditions import Condition, address_of
from tritonir.launches.storage import STORAGE_FIGURES, UNKNOWN_BYTES, bytes_after, bytes_before

Runner = TypeVar("Runner")
Call = Sequence[Any]
Record = dict[str, Any]

_REMEMBERED_LAUNCHES = 256
# After these, a launch that none admits runs code that asks nothing.
_MOST_VARIANTS = 8
_INPUT = r"\b(?:(bytes_before|bytes_after)_)?([ag])(\d+)\b"


def check_source(condition: Condition, argument_count: int) -> str:
    """The condition in Python, on `a0`, `a1`... for the IR's arguments and `g0`... for the grid."""
    arguments = [f"a{index}" for index in range(argument_count)]
    return condition.python_source(arguments, [f"g{axis}" for axis in range(3)])


class Places(NamedTuple):
    """Expressions in `call`, for the IR's arguments with Triton's types, and for the grid."""

    arguments: list[tuple[str, str]]
    grid: list[str]

    def read(self, call: Call, **names: Any) -> Any:
        """The call as a `Launch`, whose buffers have their sizes and no contents."""
        from tritonir.launches.arguments import as_grid
        from tritonir.launches.launch import Launch

        def value_at(place: str) -> Any:
            return eval(place, {"call": call, **names})

        arguments = (_described(value_at(place), kind) for place, kind in self.arguments)
        return Launch(as_grid(map(operator.index, map(value_at, self.grid))), tuple(arguments))


def leaves(place: str, kind: Any) -> Iterator[tuple[str, str]]:
    """The IR's arguments for one Python parameter: none for a constexpr, several for a tuple."""
    if isinstance(kind, tuple):
        for position, inner in enumerate(kind):
            yield from leaves(f"{place}[{position}]", inner)
    elif kind != "constexpr":
        yield place, kind


class Chooser(Generic[Runner]):
    """`choose(call)` gives the runner for a launch, and whether it converts less than the first.

    A launch that fails some clauses gets a variant that is compiled for it, which later launches
    that fail the same clauses try too. `compile_for(launch)` gives its runner and record, and
    `compile_for(None)` those of code that has no condition.
    """

    def __init__(
        self,
        places: Places,
        first: tuple[Runner, Record],
        compile_for: Callable[[Any], tuple[Runner, Record]],
        **names: Any,
    ) -> None:
        self._places, self._names, self._compile_for = places, names, compile_for
        self._converted = _converted(first[1])
        self._count, self._lock = 0, threading.Lock()
        self.choose = self._checking(*first)

    @functools.cached_property
    def _plain(self) -> Callable[[Call], tuple[Runner, bool]]:
        choice = self._compile_for(None)[0], True
        return lambda _: choice

    def _checking(self, runner: Runner, record: Record) -> Callable[[Call], tuple[Runner, bool]]:
        """Generated code that remembers its answers, since this runs at every launch."""
        choice = runner, _converted(record) < self._converted
        if record["condition"] is None:
            return lambda _: choice
        if len(self._places.arguments) != record["arguments"]:
            return lambda call: self._plain(call)
        failures, others = self._failures(record["check"]), dict[tuple[int, ...], Any]()

        def choose(call: Call) -> tuple[Runner, bool]:
            failed = failures(call)
            if not failed:
                return choice
            if failed not in others:
                with self._lock:
                    others[failed] = others.get(failed) or self._variant_for(call)
            found: tuple[Runner, bool] = others[failed](call)
            return found

        return choose

    def _variant_for(self, call: Call) -> Callable[[Call], tuple[Runner, bool]]:
        if self._count >= _MOST_VARIANTS:
            return self._plain
        self._count += 1
        runner, record = self._compile_for(self._places.read(call, **self._names))
        # A pass of the user's may ask the same of any launch.
        is_refused = record["condition"] is not None and self._failures(record["check"])(call)
        return self._plain if is_refused else self._checking(runner, record)

    def _failures(self, check: str) -> Callable[[Call], tuple[int, ...]]:
        inputs = {match[0]: self._input(*match.groups()) for match in re.finditer(_INPUT, check)}
        clauses = eval(f"lambda {', '.join(inputs)}: ({check.replace(' and ', ', ')},)", {})
        widths = [bits for _, bits in inputs.values()]

        @functools.lru_cache(_REMEMBERED_LAUNCHES)
        def failed(*values: int) -> tuple[int, ...]:
            truths = clauses(*map(_as_received, values, widths))
            return tuple(place for place, is_true in enumerate(truths) if not is_true)

        namespace = {"failed": failed, "index": operator.index, "address": address_of}
        source = f"lambda call: failed({', '.join(text for text, _ in inputs.values())})"
        found: Callable[[Call], tuple[int, ...]] = eval(
            source, namespace | STORAGE_FIGURES | self._names
        )
        return found

    def _input(self, figure: str | None, letter: str, number: str) -> tuple[str, int]:
        """How to read one of a condition's inputs, and its width."""
        if letter == "g":
            return f"index({self._places.grid[int(number)]})", 32
        place, kind = self._places.arguments[int(number)]
        if kind.startswith("*"):
            return f"{figure or 'address'}({place})", 64
        return f"index({place})", int(kind[1:])


def _converted(record: Record) -> int:
    """JSON has made a list of each remark, with its status second."""
    return sum(remark[1] == "converted" for remark in record["remarks"])


def _as_received(value: int, bits: int) -> int:
    """The IR sees an integer cut to its width and signed, whatever Python passed."""
    half = 1 << bits - 1
    return value & 1 if bits == 1 else (value + half) % (2 * half) - half


def _described(value: Any, kind: str) -> Any:
    import numpy as np

    from tritonir.launches.allocation import Buffer
    from tritonir.launches.arguments import Pointer

    if not kind.startswith("*"):
        return _as_received(operator.index(value), int(kind[1:])) if kind[0] in "iu" else 0.0
    size = max(int(re.findall(r"\d+", kind)[0]) // 8, 1)
    dtype = np.dtype(f"f{size}" if "fp" in kind and size > 2 else f"i{size}")
    before, after = (min(each(value), UNKNOWN_BYTES // 4) for each in (bytes_before, bytes_after))
    return Pointer(Buffer("", before + after, np.zeros(1, np.uint8)), before, dtype)
