"""What a pass can ask about a function. Every answer is proved, and holds for any legal launch."""

from __future__ import annotations

from functools import cached_property

from tritonir.analysis.addresses.accesses import Access, offset_span, pointer_access
from tritonir.analysis.addresses.splits import Split
from tritonir.analysis.addresses.splitting import Addresses, Base
from tritonir.analysis.flow.origins import PointerOrigins
from tritonir.analysis.integers.ranges import Ranges, integer_bits
from tritonir.analysis.integers.runs import Runs
from tritonir.ir import Function, Operation, Value
from tritonir.ir.core import Edits
from tritonir.ir.dominance import Dominance
from tritonir.semantics.ranges import Range, signed_limits
from tritonir.transforms.addressing.materialize import Materializer


class Address:
    """The pointers of an access as `base + uniform + lanes`, counted in elements.

    `base` is the argument that they point into, or None if there may be several. The uniform part
    is the same on all lanes. `lanes` bounds the rest where the mask is true.
    """

    def __init__(self, access: Access, split: Split, base: Value | None, lanes: Range) -> None:
        self.base, self.lanes = base, lanes
        self._access, self._split = access, split

    def build(self) -> tuple[Value, Value]:
        """Insert the ops for `base + uniform`, a scalar pointer, and for `lanes`, an i32 tensor."""
        return Materializer().address(self._split, self._access)


class Analyses:
    """Each analysis runs when first asked. Its answers are about the IR as it was then."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._age = Edits.count
        self._dominance = Dominance()

    @property
    def is_current(self) -> bool:
        return self._age == Edits.count

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges(self.function)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.ranges)

    @cached_property
    def origins(self) -> PointerOrigins:
        return PointerOrigins(self.function)

    def range(self, value: Value, at: Operation | None = None) -> Range:
        """Of every element of an integer. `at` adds what is known whenever that op runs."""
        if not integer_bits(value):
            raise TypeError(f"a value of type {value.type} has no range")
        return self.ranges.at(at).of(value) if at else self.ranges[value]

    def is_uniform(self, value: Value) -> bool:
        """Whether all elements of an integer or a pointer are equal."""
        return self.runs.is_uniform(value)

    def constancy(self, value: Value, axis: int = -1) -> int:
        """Cut the axis into runs of this length, and the elements of each run are equal."""
        return self.runs[value].constancy[axis]

    def contiguity(self, value: Value, axis: int = -1) -> int:
        """Cut the axis into runs of this length, and each counts up by one."""
        return self.runs[value].contiguity[axis]

    def divisibility(self, value: Value, axis: int = -1) -> int:
        """What divides the first element of each contiguous run; for pointers, in bytes."""
        return self.runs[value].divisibility[axis]

    def dominates(self, first: Value | Operation, user: Operation) -> bool:
        """Whether a value is always made, or an op has always finished, before `user` starts."""
        return self._dominance.dominates(first, user)

    def address(self, op: Operation) -> Address | None:
        """None unless `op` goes through a tensor of pointers whose lanes part fits an i32."""
        access = pointer_access(op)
        if access is None or not self.ranges.is_reachable(op):
            return None
        split = self._addresses[access.pointers]
        if split.obstacle:
            return None
        low, high = offset_span(split, access.on_active_lanes(self.ranges), access)
        if not signed_limits(32)[0] <= low <= high <= signed_limits(32)[1]:
            return None
        first, *others = self.origins.arguments(access.pointers) or [None]
        base = None if first is None or others else self.function.arguments[first]
        return Address(access, split, base, Range(32, int(low), int(high)))

    @cached_property
    def _addresses(self) -> Addresses:
        return Addresses(self.ranges, Base.REBASED)
