"""How much an agreement of two runs shows. One that could not have failed is vacuous."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from tritonir.interpreter.comparison import Written, within, written
from tritonir.interpreter.tolerances import Tolerance
from tritonir.launches.dtypes import Array, bits_of, is_float
from tritonir.launches.memory import Memory

# What a buffer needs one element of, and what is said of it otherwise. The first that fails counts.
_LACKS = {
    "defined": "every element written to {} depends on a choice that the IR leaves open",
    "a number": "every element written to {} is NaN",
    "new": "every element written to {} already held that value",
    "finite": "every element that changed in {} is NaN or infinite",
    "far from before": "the tolerance would also accept {} left as it was",
    "far from zero": "the tolerance would also accept zeros in {}",
}


class Evidence(NamedTuple):
    """`compared` counts elements. `vacuous` says why nothing was shown, if nothing was.

    `doubts` are about single buffers that show nothing, where others do.
    """

    compared: int
    vacuous: str | None
    doubts: list[str]


def evidence_of(
    first: Memory,
    second: Memory,
    tolerance: Tolerance | None,
    written_by: Memory | None,
    excused: Array,
) -> Evidence:
    """The `excused` elements differ, but may."""
    counts: dict[str, Counter[str]] = {}
    for part in written(first, second, written_by):
        own = counts.setdefault(part.allocation.buffer.name, Counter())
        own.update(_tally(part, tolerance, within(excused, part.allocation)))
    lacks = {name: next((k for k in _LACKS if not own[k]), "") for name, own in counts.items()}
    compared = sum(own["defined"] for own in counts.values())
    if all(lacks.values()):
        reasons = "; ".join(_LACKS[lack].format(name) for name, lack in lacks.items())
        return Evidence(compared, reasons or "neither run wrote anything", [])
    # Kernels often clear a lock or a buffer that was clear, and mask a whole tile with infinities.
    doubted = {name: lack for name, lack in lacks.items() if lack not in ("", "new", "finite")}
    return Evidence(compared, None, [_LACKS[lack].format(name) for name, lack in doubted.items()])


def _tally(part: Written, tolerance: Tolerance | None, excused: Array) -> dict[str, int]:
    left = part.left
    defined = ~np.isin(part.allocation.address + part.indices * left.itemsize, excused)
    new = defined & (bits_of(left) != bits_of(part.initial))
    lanes = dict.fromkeys(_LACKS, new) | {"defined": defined, "a number": defined}
    if is_float(left.dtype):
        with np.errstate(invalid="ignore"):
            lanes["a number"], lanes["finite"] = defined & ~np.isnan(left), new & np.isfinite(left)
            has_size = new & (left != 0)
        if tolerance:
            lanes["far from before"] = new & ~part.agree(part.initial, tolerance)
        if tolerance and has_size.any():
            lanes["far from zero"] = has_size & ~part.agree(np.zeros_like(left), tolerance)
    return {name: int(found.sum()) for name, found in lanes.items()}
