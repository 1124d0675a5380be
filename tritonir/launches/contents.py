"""Reproducible contents for the buffers that a launch gives no data for."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from tritonir.launches.dtypes import Array, DType, is_float

# A prime, so that an address that is wrong by a power of two finds another value.
PERIOD = 65521
_SEED_STEP = 40503
_LARGEST_DEFAULT_INTEGER = 127
_SMALLEST_DEFAULT_MAGNITUDE = 1 / 16


def random_pattern(dtype: DType, seed: int, bounds: tuple[float, float] | None = None) -> Array:
    """One period of values within the inclusive bounds.

    With no bounds none is zero: integers lie in 1..127, and floats of either sign in 1/16..1.
    """
    start = seed * _SEED_STEP % PERIOD
    return _random_values(dtype, bounds)[start : start + PERIOD]


@lru_cache(maxsize=32)
def _random_values(dtype: DType, bounds: tuple[float, float] | None) -> Array:
    bits = _random_bits()
    values: Array
    if is_float(dtype):
        low, high = bounds or (_SMALLEST_DEFAULT_MAGNITUDE, 1)
        values = low + (bits >> np.uint64(11)) / 2**53 * (high - low)
        if bounds is None:
            values = np.where(bits & np.uint64(1), values, -values)
    else:
        low, high = map(int, bounds or (1, _LARGEST_DEFAULT_INTEGER))
        count = min(high - low + 1, 2**64 - 1)
        values = bits % np.uint64(count) + np.uint64(low % 2**64)
    values = values.astype(dtype)
    values.flags.writeable = False
    return values


@lru_cache(maxsize=1)
def _random_bits() -> Array:
    """SplitMix64. NumPy does not promise that its own generators stay the same."""
    bits = np.arange(1, 2 * PERIOD + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits
