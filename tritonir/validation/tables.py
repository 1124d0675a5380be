"""What the leaves of a term stand for: a buffer's contents, or a value that is not followed."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tritonir.ir import Value
from tritonir.launches.dtypes import Array
from tritonir.semantics.terms import Term


@dataclass(frozen=True, eq=False)
class Table:
    """Element i of a buffer starts as `pattern[i % len(pattern)]`.

    Unless `is_given`, the pattern was made up. If `is_written`, the kernel may change it.
    """

    name: str
    pattern: Array
    is_given: bool
    is_written: bool

    @property
    def is_known(self) -> bool:
        return self.is_given and not self.is_written

    def between(self, low: int, high: int) -> Array:
        """The elements at these indices, or the whole pattern if that is shorter."""
        if high - low >= len(self.pattern):
            return self.pattern
        start = low % len(self.pattern)
        return self.pattern.take(np.arange(start, start + high - low + 1), mode="wrap")


class Opaque(NamedTuple):
    """The function of an unknown. `what` names it for the user, and it stands for `value`."""

    identity: Hashable
    what: str
    value: Value | None = None


def missing_data(*roots: Term) -> list[str]:
    """The buffers whose contents these terms need and the launch does not give."""
    reads = (leaf.data for root in roots for leaf in root.leaves if leaf.kind == "read")
    return sorted({table.name for table in reads if not table.is_given})


def not_followed(*roots: Term) -> list[str]:
    """What makes these terms allow more than the kernel can do."""
    leaves = {leaf for root in roots for leaf in root.leaves}
    changed = (leaf.data.name for leaf in leaves if leaf.kind == "read" and leaf.data.is_written)
    opaque = {leaf.data.what for leaf in leaves if leaf.kind == "unknown"}
    return sorted(opaque | {f"`{name}`, which the kernel writes" for name in changed})
