"""Random launches for a random program, pushed to the edge of what it accepts."""

from random import Random
from typing import NamedTuple

import numpy as np

from tritonir.interpreter import Launch
from tritonir.launches.allocation import Buffer
from tritonir.launches.arguments import Grid, Pointer
from tritonir.launches.conditions import Condition
from tritonir.launches.contents import random_pattern
from tritonir.launches.dtypes import DTYPES

from .expressions import ELEMENT_BYTES, NUM_RECORDS
from .functions import Scalar
from .judge import Outcome
from .programs import Program
from .writer import wrapped

_BUFFER_BYTES = 1 << 56
_LARGEST_MARKED = 2**31 - 1
_LARGEST_GRID = 2**31 - 1
_DRAWS_FOR_FACTS = 8
_ABOUT_TO_WRAP = (-1, -1, -2, -8, -16, -17, -(2**31), 4 - 2**31, 2**31 - 2, 2**31 - 8, 2**31 - 8)


class Inputs(NamedTuple):
    grid: Grid
    programs: list[Grid]
    scalars: list[int]
    indices: list[int]

    def launch(self, program: Program) -> Launch:
        """Each pointer is to the middle of a buffer so large that few addresses miss it."""
        dtype = DTYPES[program.element]
        pointers = [
            Pointer(Buffer("", _BUFFER_BYTES // dtype.itemsize, pattern), _BUFFER_BYTES // 2, dtype)
            for pattern in (random_pattern(dtype, i) for i in range(len(program.pointers)))
        ]
        indices = Buffer("", 64, np.array(self.indices, np.int32))
        sink = Buffer("", 16, np.zeros(1, dtype))
        fixtures = [Pointer(buffer, 0, buffer.dtype) for buffer in (indices, sink)]
        return Launch(self.grid, (*pointers, *fixtures, *self.scalars))


def fits_marks(program: Program, outcome: Outcome) -> bool:
    """Whether some allocation under 2 GiB holds each marked pointer and all it reached."""
    addresses, size = outcome.memory.addresses(), ELEMENT_BYTES[program.element]
    for marked, allocation in zip(
        program.pointers, outcome.memory.allocations.values(), strict=False
    ):
        if marked:
            inside = addresses[(addresses >= allocation.address) & (addresses < allocation.end)]
            reached = [allocation.address + _BUFFER_BYTES // 2, *inside.tolist()]
            if max(reached) + size - min(reached) > _LARGEST_MARKED:
                return False
    return True


def satisfies(
    condition: Condition | None, program: Program, inputs: Inputs, outcome: Outcome | None = None
) -> bool:
    """Each pointer's storage is the least that holds what `outcome` reached, or else is empty.

    So a pointer is a view whenever a run goes below it, and passes any check that it ever could.
    """
    pointers: list[Pointer | int] = [0] * (len(program.pointers) + 2)
    if outcome and condition:
        addresses, launch = outcome.memory.addresses(), inputs.launch(program)
        pairs = zip(launch.arguments, outcome.memory.allocations.values(), strict=False)
        for index, (pointer, allocation) in enumerate(pairs):
            inside = addresses[(addresses >= allocation.address) & (addresses < allocation.end)]
            reached = (inside - allocation.address - pointer.offset).tolist()
            after = max(reached, default=-1) + pointer.dtype.itemsize
            pointers[index] = _view(-min([0, *reached]), max(after, 0), pointer.dtype)
    return condition is None or not condition.failures([*pointers, *inputs.scalars], inputs.grid)


def _view(before: int, after: int, dtype: np.dtype) -> Pointer:
    buffer = Buffer("", (before + after) // dtype.itemsize, np.zeros(1, dtype))
    return Pointer(buffer, before, dtype)


def example_launch(program: Program) -> Launch:
    """For a pass to choose its conditions by. Its pointers are views, or too large for any."""
    random = Random(str(program.scalars))
    launch = InputSource(program._replace(numbers=[]), random).any(0.2).launch(program)
    places = ((0, 64), (64, 64), (64, 2**30), (2**30 + 64, 64), (0, 2**34), (0, 2**34))
    views = [_view(*random.choice(places), DTYPES[program.element]) for _ in program.pointers]
    return Launch(launch.grid, (*views, *launch.arguments[len(views) :]))


def value_of(text: str, program: Program, inputs: Inputs) -> int:
    """Python itself reads the generator's facts, so that a fault in tritonir's reader shows."""
    names: dict[str, object] = {
        "grid": inputs.grid,
        "num_programs": lambda axis: inputs.grid[axis],
        "program_id": lambda axis: inputs.grid[axis] - 1,
    }
    for index, number in enumerate(inputs.scalars):
        position = len(program.pointers) + 2 + index
        names[program.scalars[index].name[1:]] = names[f"arg{position}"] = number
    return eval(text, names)


def meets_facts(program: Program, inputs: Inputs) -> bool:
    return all(value_of(fact, program, inputs) for fact in program.facts)


class InputSource:
    """`witness` is a launch that meets the program's facts, for when no other is found."""

    def __init__(self, program: Program, random: Random, witness: Inputs | None = None) -> None:
        self.program = program
        self.random = random
        self.witness = witness

    def any(self, boldness: float) -> Inputs:
        """`boldness` is how often a number is drawn from near a limit."""
        if self.witness is None:
            return self._drawn(boldness)
        drawn = (self._drawn(boldness) for _ in range(_DRAWS_FOR_FACTS))
        return next((each for each in drawn if meets_facts(self.program, each)), self.witness)

    def _drawn(self, boldness: float) -> Inputs:
        sizes = [self._grid_size(boldness), self._grid_size(boldness / 2), 1]
        scalars = [self._scalar(scalar, boldness) for scalar in self.program.scalars]
        indices = [wrapped(self._number(0.3), "i32") for _ in range(5)]
        return self._inputs(sizes, scalars, indices)

    def at_edge_of(self, condition: Condition | None) -> list[Inputs]:
        """Move one number at a time as far as the condition and the facts let it go.

        Gives the last launch that passes, and the first that fails if there is one.
        """
        starts = (self.any(boldness) for boldness in (0.3, 0.1, 0, 0, 0))
        inputs = next((each for each in starts if self._passes(condition, each)), None)
        if inputs is None:
            return []
        beyond: list[Inputs] = []
        places = [*range(len(inputs.scalars)), "x", "y"]
        text = " ".join([str(condition), *self.program.facts])
        named = [place for place in places if self._is_named(place, text)] or places
        for place in self.random.sample(named, min(len(named), self.random.choice((1, 2, 3)))):
            inputs, *beyond = self._pushed(inputs, place, condition)
        return [self._inputs(list(i.grid), i.scalars, i.indices) for i in (inputs, *beyond)]

    def _passes(self, condition: Condition | None, inputs: Inputs) -> bool:
        return satisfies(condition, self.program, inputs) and meets_facts(self.program, inputs)

    def _is_named(self, place: int | str, condition: str) -> bool:
        name = "grid" if isinstance(place, str) else self.program.scalars[place].name[1:]
        return name in condition or (name == "grid" and "program" in condition)

    def _pushed(
        self, inputs: Inputs, place: int | str, condition: Condition | None
    ) -> list[Inputs]:
        if isinstance(place, str):
            axis = "xy".index(place)
            unit, good, far = 1, inputs.grid[axis], _LARGEST_GRID

            def moved(count: int) -> Inputs:
                return inputs._replace(grid=(*inputs.grid[:axis], count, *inputs.grid[axis + 1 :]))
        else:
            scalar = self.program.scalars[place]
            low, high = _limits(scalar)
            unit, good = scalar.divisor, inputs.scalars[place] // scalar.divisor
            far = -(-low // unit) if self.random.random() < 0.2 else high // unit

            def moved(count: int) -> Inputs:
                scalars = [*inputs.scalars[:place], count * unit, *inputs.scalars[place + 1 :]]
                return inputs._replace(scalars=scalars)

        if self._passes(condition, moved(far)):
            return [moved(far)]
        while abs(far - good) > 1:
            middle = (far + good) // 2
            if self._passes(condition, moved(middle)):
                good = middle
            else:
                far = middle
        return [moved(good), moved(far)]

    def _inputs(self, sizes: list[int], scalars: list[int], indices: list[int]) -> Inputs:
        x, y, z = sizes
        programs = [(x - 1, y - 1, 0)]
        if x * y > 1 and self.random.random() < 0.3:
            programs.insert(0, (self.random.choice((0, abs(self._number(1)) % x)), 0, 0))
        return Inputs((x, y, z), programs, scalars, indices)

    def _grid_size(self, boldness: float) -> int:
        return min(abs(self._number(boldness)) + 1, _LARGEST_GRID)

    def _scalar(self, scalar: Scalar, boldness: float) -> int:
        low, high = _limits(scalar)
        if scalar.name == "%trips":
            return self.random.choice((0, 1, 2, 2, 3, 3, 4))
        number = wrapped(self._number(boldness), scalar.element)
        if scalar.element == "i64" and self.random.random() < boldness / 4:
            number = wrapped(2**64 // self.random.choice((2, 3, 15, 16)) + 1, "i64")
        if scalar.high is not None and self.random.random() < boldness:
            number = high
        number = max(low, min(high, number))
        return int(number / abs(number or 1)) * (abs(number) // scalar.divisor * scalar.divisor)

    def _number(self, boldness: float) -> int:
        choose = self.random.choice
        if self.random.random() >= boldness:
            return choose((0, 1, 1, 2, 3, 5, 16, 17, 48, 100, 1000))
        if self.random.random() < 0.4:
            return choose(_ABOUT_TO_WRAP)
        size, constants = ELEMENT_BYTES[self.program.element], self.program.numbers
        limits = (NUM_RECORDS // size, NUM_RECORDS // size, 2**31, 2**31, 2**32 // size, 2**32)
        limit = choose(constants) if constants and self.random.random() < 0.5 else choose(limits)
        share = choose((1, 1, 1, 1, 1, 2, 3, 4, 15, 16, 16, abs(choose(constants or [1]))))
        return limit // share + choose((-17, -16, -15, -8, -3, -2, -1, -1, 0, 0, 0, 1, 2))


def _limits(scalar: Scalar) -> tuple[int, int]:
    half = 1 << int(scalar.element[1:]) - 1
    return (
        -half if scalar.low is None else scalar.low,
        half - 1 if scalar.high is None else scalar.high,
    )
