"""A kernel's text as it is written, with its arguments and the bounds that keep floats exact."""

import random
from contextlib import contextmanager
from math import prod
from typing import NamedTuple

import ml_dtypes
import numpy as np

# The largest whole number up to which each float type has them all, at most that of float32.
EXACT_UP_TO = {"bfloat16": 2**8, "float16": 2**11, "float32": 2**24, "float64": 2**24}
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint32", "uint64")
SMALL = 4
"""No float that is loaded, or that was cut down to size, is larger."""
MOST_TRIPS = 5


class Tile(NamedTuple):
    """A variable. A float's elements are whole numbers up to `bound`; integers may wrap."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    bound: int = SMALL

    def __str__(self):
        return self.name


class Buffer(NamedTuple):
    """The kernel gets `storage[start:]`."""

    storage: np.ndarray
    start: int


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.grid = (self.random.choice((1, 2, 3)), self.random.choice((1, 1, 2)))
        self.lines, self.scalars, self.visible, self.counters = [], {}, [], []
        self._extents, self._dtypes = {}, {}
        self._seed, self._depth, self._names = seed, 1, 0
        self.line(f"pid = tl.program_id(0) + {self.grid[0]} * tl.program_id(1)")

    @property
    def programs(self):
        return prod(self.grid)

    def chance(self, probability):
        return self.random.random() < probability

    def choose(self, *options):
        return self.random.choice(options)

    def line(self, text):
        self.lines.append("    " * self._depth + text)

    def fresh(self, stem):
        self._names += 1
        return f"{stem}{self._names}"

    def define(self, text, shape, dtype, bound=SMALL):
        tile = Tile(self.fresh("v"), tuple(shape), dtype, bound)
        self.line(f"{tile} = {text}")
        self.visible.append(tile)
        return tile

    @contextmanager
    def block(self, heading, counter=None):
        self.line(heading)
        outer = self.visible, self.counters
        self.visible, self.counters = [*self.visible], [*self.counters, *filter(None, [counter])]
        self._depth += 1
        yield
        self._depth -= 1
        self.visible, self.counters = outer

    def scalar(self, stem, value):
        """A new argument. Triton makes a constant of one that equals 1."""
        name = self.fresh(stem)
        self.scalars[name] = value
        return name

    def reach(self, name, dtype, lowest, highest):
        """Make the buffer of this name hold these offsets."""
        low, high = self._extents.get(name, (0, 0))
        self._extents[name], self._dtypes[name] = (min(low, lowest), max(high, highest)), dtype

    def buffers(self):
        generator, made = np.random.default_rng(self._seed), {}
        for name, (low, high) in self._extents.items():
            start, kind = -(low // 16 * 16), self._dtypes[name]
            dtype = np.dtype(ml_dtypes.bfloat16 if kind == "bfloat16" else kind)
            size = start + high + 1
            if kind in INTEGERS:
                values = np.frombuffer(generator.bytes(size * dtype.itemsize), dtype).copy()
            else:
                values = generator.integers(-SMALL, SMALL + 1, size).astype(np.float32)
            made[name] = Buffer(values.astype(dtype), start)
        return made

    def cast(self, tile, dtype):
        """The tile in another type, cut down to small numbers where that could not hold it."""
        if tile.dtype == dtype:
            return tile
        if dtype in INTEGERS and tile.dtype not in INTEGERS:
            tile = self.define(f"tl.cast({tile}, tl.int32)", tile.shape, "int32")
        elif dtype not in INTEGERS and (tile.dtype in INTEGERS or tile.bound > EXACT_UP_TO[dtype]):
            return self._cut_down(tile, dtype)
        return self.define(f"tl.cast({tile}, tl.{dtype})", tile.shape, dtype, tile.bound)

    def within(self, tile, bound):
        is_too_large = tile.dtype not in INTEGERS and tile.bound > bound
        return self._cut_down(tile, tile.dtype) if is_too_large else tile

    def _cut_down(self, tile, dtype):
        text = f"tl.cast((tl.cast({tile}, tl.int32) & 7) - 3, tl.{dtype})"
        return self.define(text, tile.shape, dtype)


def room(dtype):
    return EXACT_UP_TO.get(dtype, 2**64)


def along(text, axis, rank):
    """A tensor of rank 1, laid along one axis of a larger rank."""
    return f"{text}[{', '.join(':' if i == axis else 'None' for i in range(rank))}]"
