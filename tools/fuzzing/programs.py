"""Random modules: a kernel, and the functions that it calls."""

from random import Random
from typing import NamedTuple

from .functions import Function, Scalar
from .paging import PagedFunction
from .writer import LAYOUTS, SIDE

_MODULE = (
    'module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, '
    'ttg.target = "hip:{arch}", "ttg.threads-per-warp" = 64 : i32}} {{'
)


class Program(NamedTuple):
    """The kernel comes first, and takes the `pointers`, `%indices`, `%sink` and the `scalars`.

    `pointers` says of each whether it is marked `tt.pointer_range`. `numbers` are the large
    constants in the text. `facts` are for `--assume`.
    """

    text: str
    element: str
    pointers: list[bool]
    scalars: list[Scalar]
    numbers: list[int]
    facts: tuple[str, ...] = ()


def both_signs(seeds: range) -> list[int]:
    """Every third seed is followed by its negative."""
    return [each for seed in seeds for each in (seed, -seed)[: 1 + (seed > 0 and seed % 3 == 1)]]


def random_program(seed: int) -> Program:
    """One in three has calls. A negative seed gives one that is shaped like a serving kernel."""
    random = Random(seed)
    kernel = (PagedFunction if seed < 0 else Function).kernel(random, seed > 0 and seed % 3 == 2)
    lines = [
        LAYOUTS.format(run=random.choice((1, 1, 4)), rows=SIDE if seed < 0 else 1).rstrip(),
        _MODULE.format(arch=random.choice(("gfx942", "gfx942", "gfx950"))),
        *(line for function in (kernel, *kernel.callees) for line in function.text()),
        "}\n",
    ]
    return Program(
        "\n".join(lines), kernel.element, kernel.pointers, kernel.scalars, kernel.numbers
    )
