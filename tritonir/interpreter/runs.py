"""What every device is asked for and gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from statistics import median
from typing import Any, NamedTuple

from tritonir.diagnostics import Diagnostic
from tritonir.interpreter.choices import Choices
from tritonir.launches.launch import Grid
from tritonir.launches.memory import Memory


class Report(NamedTuple):
    """Something that a launch did wrong, at the first program and lane that did it at one op.

    `kind` is `out-of-bounds`, `assume` or `assert`, which are errors; `buffer-range`,
    `trust-range`, `undefined`, `conversion` or `hint`, which are warnings;
    `condition` or `mark`, from the check of the arguments; or `vacuous` or `choice`, from a
    comparison.
    """

    kind: str
    diagnostic: Diagnostic
    program: Grid | None = None
    lane: tuple[int, ...] | None = None

    @property
    def is_error(self) -> bool:
        return self.diagnostic.severity == "error"

    def __str__(self) -> str:
        return str(self.diagnostic)


@dataclass(frozen=True)
class RunOptions:
    """`programs` are the ones to run, by default all; a GPU always runs all.

    `bench` asks for timings. `progress` is told the programs done and their total. `check_hints`
    has the interpreter test hints such as `tl.multiple_of`, which kernels often bend on purpose.
    """

    programs: Sequence[Grid] | None = None
    bench: bool = False
    progress: Callable[[int, int], None] | None = None
    check_hints: bool = False

    def each_program(self, grid: Grid) -> Iterator[Grid]:
        """The ids of the programs to run, x fastest, with progress reported on the way."""
        total = prod(grid) if self.programs is None else len(self.programs)
        chosen = self.programs
        for done in range(total):
            yield _program_at(done, grid) if chosen is None else chosen[done]
            if self.progress:
                self.progress(done + 1, total)


@dataclass
class RunResult:
    """`memory` is as one run left it. `device` says in words what ran the kernel.

    `times` are in seconds, and there if asked for. `counts` is what the emulator executed.
    The interpreter also records its `choices`, and the most blocks that a program went through.
    """

    memory: Memory
    device: str
    reports: list[Report] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    counts: Any = None
    choices: Choices = field(default_factory=Choices, repr=False, compare=False)
    longest_program: int = field(default=0, repr=False, compare=False)

    @property
    def median_time(self) -> float | None:
        return median(self.times) if self.times else None


def sample_programs(grid: Grid, count: int) -> list[Grid]:
    """At most `count` programs: the first, the last, other corners, and a spread between them."""
    total = prod(grid)
    if total <= count:
        return [_program_at(number, grid) for number in range(total)]
    x, y, _ = grid
    corners = [i + x * (j + y * k) for i, j, k in product(*((0, size - 1) for size in grid))]
    chosen = dict.fromkeys([0, total - 1, *corners][: max(2, count // 2)][:count])
    step = 0
    while len(chosen) < count:
        # Multiples of the golden ratio spread evenly and share no period with the grid.
        step += 1
        chosen[(step * 0x9E3779B97F4A7C15 % 2**64) * total >> 64] = None
    return [_program_at(number, grid) for number in sorted(chosen)]


def _program_at(number: int, grid: Grid) -> Grid:
    x, y, _ = grid
    return number % x, number // x % y, number // (x * y)
