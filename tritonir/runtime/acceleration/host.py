"""What the dispatcher needs from whoever launches a kernel: Triton's JIT, or torch.compile."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tritonir.launches.samples import Sample
from tritonir.semantics.ranges import Range

Call = Sequence[Any]
Config = dict[str, int]
"""Block sizes and `num_warps` in place of the stock kernel's. Empty to keep those."""
Runner = Any


class Unsuited(Exception):
    """The kernel is of a kind that is left alone. This is no failure."""


class Request(NamedTuple):
    """The arguments of `triton.compile`."""

    source: Any
    target: Any
    options: dict[str, Any]


class Argument(NamedTuple):
    """One of the IR's. `place` is an expression in `call`, and `kind` is Triton's type."""

    name: str
    place: str
    kind: str
    is_aligned: bool

    @property
    def is_integer(self) -> bool:
        return self.kind[0] in "iu"


class Host(ABC):
    """`identity` is the same for the same kernel in another process, and `family` for all that are
    compiled from one function. Those with one `budget` are one kernel to their user, and share the
    cap on variants. A launch's grid follows from its integers and `grid_places`.
    """

    name: str
    identity: str
    family: str
    budget: str
    stock: Runner
    arguments: list[Argument]
    grid_places: Sequence[str]
    never_constant: Sequence[str] = ()

    @abstractmethod
    def request(self, config: Config) -> Request: ...

    @abstractmethod
    def ttir(self, config: Config) -> str: ...

    @abstractmethod
    def compile(self, request: Request) -> Any:
        """May be called from any thread."""

    @abstractmethod
    def runner(self, config: Config, kernel: Any) -> Runner: ...

    @abstractmethod
    def launch(self, runner: Runner, call: Call, stream: int) -> None: ...

    @abstractmethod
    def grid(self, runner: Runner, call: Call) -> tuple[int, ...]: ...

    def other_configs(self) -> list[Config]:
        return []

    def grid_for(self, config: Config, call: Call) -> tuple[int, ...]:
        return self.grid(self.stock, call)

    def key_reader(self) -> Callable[[Call], object]:
        """Launches with equal keys are alike to any condition. It runs at each, so is generated."""
        parts = [f"index({place})" for place in self.grid_places]
        for argument in self.arguments:
            if argument.is_integer:
                parts.append(f"index({argument.place})")
            elif argument.kind[0] == "*" and not argument.is_aligned:
                parts.append(f"{argument.place}.data_ptr() & 15")
        return _reader(parts)

    def argument_reader(self) -> Callable[[Call], tuple[Any, ...]]:
        return _reader([argument.place for argument in self.arguments])

    def sample(self, values: Sequence[Any], grid: tuple[int, ...]) -> Sample:
        return Sample(tuple(map(_as_received, self.arguments, values)), grid)


def _reader(parts: list[str]) -> Callable[[Call], tuple[Any, ...]]:
    source = f"lambda call: ({''.join(f'{part}, ' for part in parts)})"
    reader: Callable[[Call], tuple[Any, ...]] = eval(source, {"index": operator.index})
    return reader


def _as_received(argument: Argument, value: Any) -> int:
    if argument.is_integer:
        return Range.constant(int(argument.kind[1:]), operator.index(value)).smin
    return value.data_ptr() & 15 if argument.kind[0] == "*" and not argument.is_aligned else 0


def arguments_of(
    name: str, place: str, kind: Any, path: tuple[int, ...], marks: Mapping[Any, Any]
) -> Iterator[Argument]:
    """Those of one Python parameter: none for a constexpr, and several for a tuple."""
    if isinstance(kind, tuple):
        for n, inner in enumerate(kind):
            yield from arguments_of(f"{name}[{n}]", f"{place}[{n}]", inner, (*path, n), marks)
    elif kind.startswith("tensordesc") or kind == "nvTmaDesc":
        raise Unsuited("it takes a tensor descriptor")
    elif kind != "constexpr":
        is_aligned = any(mark[0] == "tt.divisibility" for mark in marks.get(path, ()))
        yield Argument(name, place, kind, is_aligned)
