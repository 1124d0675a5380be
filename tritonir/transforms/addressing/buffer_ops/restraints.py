"""What a conversion may do otherwise, or give up, when it costs registers."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Restraint(NamedTuple):
    """Each is as safe as the default. Sets hold the positions of pointer arguments.

    Accesses through `left` stay plain. Those through `flipped` share a descriptor if they would
    have had their own, and the reverse. `fences` says which buffer ops get a scheduling barrier.
    `why` is for the remarks on what is left.
    """

    left: frozenset[int] = frozenset()
    flipped: frozenset[int] = frozenset()
    fences: Literal["wide", "none", "masked", "all"] = "wide"
    versions: bool = True
    why: str = ""
