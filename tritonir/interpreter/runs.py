"""What every device is asked for and gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from statistics import median
from typing import Any, NamedTuple

from tritonir.diagnostics import Diagnostic, Finding, declare_rules
from tritonir.interpreter.choices import Choices
from tritonir.interpreter.synchronisation.reports import RULES as SYNCHRONISATION_RULES
from tritonir.launches.arguments import Grid
from tritonir.launches.memory import Memory

declare_rules(
    "tritonir-run",
    {
        "out-of-bounds": "Error. A lane that its mask lets through is outside every buffer.",
        "assume": "Error. The condition of a `tl.assume` or `--assume` is false.",
        "assert": "Error. The condition of an assertion is false.",
        "condition": "Error. The launch fails the condition that a pass recorded on the kernel.",
        "mark": """An argument breaks its `tt.divisibility` or `tt.pointer_range` mark. It is an
            error, except on the CPU, which does not rely on marks.""",
        "buffer-range": "A lane of a buffer op that its mask lets through is out of range.",
        "trust-range": "The launch breaks what `--buffer-ops` assumes under `trust=range`.",
        "undefined": """A division by zero, too long a shift, a gather outside its tensor, or an
            overflow of a loop counter or of an op marked `nsw` or `nuw`.""",
        "conversion": "Triton's code for gfx942 converts this float wrongly.",
        "hint": """With `--check-hints`: a `tl.multiple_of`, `tl.max_contiguous` or
            `tl.max_constancy`, or a buffer op's `contiguity`, is false.""",
        **SYNCHRONISATION_RULES,
        "vacuous": "A comparison, or its part for one buffer, could not have failed.",
        "choice": "A compared result depends on something that the IR leaves to the compiler.",
    },
)


class Report(NamedTuple):
    """Something that a launch did wrong, at the first program and lane that did it at one op.

    `kind` is the name of its rule.
    """

    kind: str
    diagnostic: Diagnostic
    program: Grid | None = None
    lane: tuple[int, ...] | None = None

    @property
    def is_error(self) -> bool:
        return self.diagnostic.severity == "error"

    @property
    def finding(self) -> Finding:
        return Finding(self.kind, self.diagnostic)

    def __str__(self) -> str:
        return str(self.finding)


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
