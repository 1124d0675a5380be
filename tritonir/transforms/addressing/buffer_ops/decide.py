"""Chooses a base and offsets for each access, or finds why there are none. It edits nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from tritonir.analysis.addresses.accesses import Access, moved_into, offset_span, shifted
from tritonir.analysis.addresses.splits import Split, element_bytes, is_pointer
from tritonir.analysis.addresses.splitting import Addresses, Base
from tritonir.analysis.addresses.terms import Span, Uniform
from tritonir.analysis.flow.loops import is_in_loop
from tritonir.analysis.integers.facts import HINTS
from tritonir.analysis.integers.ranges import Ranges, RangesGiven
from tritonir.analysis.launch.bounds import Clauses
from tritonir.analysis.launch.launch_bounds import LaunchBounds
from tritonir.ir import Function, Value
from tritonir.launches.conditions import unproved
from tritonir.launches.polynomials import POINTER_KINDS, Interval, Polynomial, Symbol, any_launch
from tritonir.transforms.addressing.buffer_ops.trust import (
    LARGEST_FORWARD_STEP,
    MarkedPointers,
    NaturalOffsets,
)
from tritonir.transforms.addressing.buffer_ops.verdicts import Convert
from tritonir.transforms.addressing.buffer_ops.windows import (
    BUFFER_BYTES,
    arguments_at,
    starts_near,
    windows,
)

_MASKED_SEARCH_BUDGET = 200
_BOUNDED_BY_MARK = "its offsets are not negative, and tt.pointer_range bounds them"
_IN_STORAGE = "one descriptor covers the whole storage of its argument"
_ON_FAITH = "trust=all takes any offset from a marked argument to fit"
_TRUSTED = (
    "tt.pointer_range is trusted for its offsets, which are not negative unless they overflow"
)


def last_offset(access: Access) -> int:
    """The highest element that a buffer op reaches."""
    return BUFFER_BYTES // (element_bytes(access.pointers.type) or 1) - 1


class Decider:
    """For one function. `given` are clauses that the user vouches for.

    `is_kernel` says that every program enters it once, with the arguments of the launch.
    """

    def __init__(
        self, function: Function, trust: str, given: Sequence[Polynomial], is_kernel: bool
    ) -> None:
        self.ranges = ranges = Ranges(function, is_kernel=is_kernel)
        self._trust = trust
        self._given = given if is_kernel else ()
        self._is_kernel = is_kernel
        self._own = Addresses(ranges, Base.OWN)
        self._rebased = Addresses(ranges, Base.REBASED)
        self._from_argument = Addresses(ranges, Base.ARGUMENT)
        self._marked = MarkedPointers(ranges)
        self._natural = NaturalOffsets(ranges.everywhere, None)
        self.bounds = LaunchBounds(ranges.everywhere)
        self._guarded = Addresses(ranges, Base.REBASED, self.bounds)
        self._natural_if_guarded = NaturalOffsets(ranges.everywhere, self.bounds)

    def choices(
        self, access: Access, guard: str, knows_launch: bool, is_flipped: bool
    ) -> Iterator[Convert]:
        """The ways to convert an access, best first. `guard` says who could check their clauses.

        `is_flipped` reverses the preference between a shared descriptor and one of its own.
        """
        by_storage = self._in_storage(access) if guard == "launch" else iter(())
        # With no launch to go by, an argument is taken to start its storage, and to be small only
        # if it is marked.
        by_storage = by_storage if knows_launch else islice(by_storage, self.is_marked(access))
        found = self.unconditional(access)
        has_own_base = not (
            found and found.split.uniform and self._is_argument(found.split.uniform)
        )
        shares = self._is_worth_a_clause(access, knows_launch)
        if self._trust != "all" and has_own_base and shares != is_flipped:
            yield from by_storage
        if is_flipped and shares and (own := self._with_own_base(access, guard)):
            yield own
        if found:
            yield found
        if self.is_marked(access):
            yield from by_storage
        if found := self.conditional(access, guard != "none"):
            yield found
        if guard == "launch" and (found := self._above_storage_start(_Case(access, self.ranges))):
            yield found
        yield from by_storage

    def _with_own_base(self, access: Access, guard: str) -> Convert | None:
        return self._rebased_fit(_Case(access, self.ranges)) or self.conditional(
            access, guard != "none"
        )

    def _is_worth_a_clause(self, access: Access, knows_launch: bool) -> bool:
        """To share a descriptor. Outside a loop that is too little for an address that may step
        back, which is likely to be into a view."""
        if self.has_hints or not self.is_marked(access):
            return False
        return knows_launch or is_in_loop(access.op) or self._marked.only_steps_on(access.pointers)

    def _is_argument(self, base: Uniform) -> bool:
        return not base.merge and base.value in self.ranges.function.arguments

    def _above_storage_start(self, case: _Case) -> Convert | None:
        """Splits `argument + (u + lanes)`, an i32 sum that may wrap, in a tensor of any size.

        With 0 <= lanes <= last < 2^30, a sum that wraps is below -2^30 elements of two bytes or
        more. That is outside a storage which starts less than 2 GiB below the argument.
        """
        base, near = self._own[case.access.pointers].uniform, self._moved(case, self._guarded)
        found = near and self._rebased_given_bounds(case, near, is_natural=True)
        if not (found and base and base.value):
            return None
        needs = (*found.needs, starts_near(base.value))
        return found._replace(needs=needs, clauses=tuple(self.unproved(needs)))

    def _in_storage(self, access: Access) -> Iterator[Convert]:
        split, size = self._from_argument[access.pointers], element_bytes(access.pointers.type)
        arguments = split.uniform and arguments_at(split.uniform, self.ranges.function)
        if not (arguments and size and self._marked.counts_elements(split.lanes)):
            return
        if not self._marked.stays_in_storage(access.pointers):
            return
        for shift, clauses in windows(arguments, size > 1 and self.is_marked(access)):
            if split.lanes or not shift:
                moved = shifted(split, -shift // size, access) if shift else split
                yield Convert(moved, "guarded", _IN_STORAGE, tuple(clauses), tuple(clauses))

    def unconditional(self, access: Access) -> Convert | None:
        case = _Case(access, self.ranges)
        if self._trust == "all" and self._shares_well(access) and (found := self._on_faith(case)):
            return found
        own = self._own[access.pointers]
        # One i32 tensor is the kernel's own offsets. A sum of several, or a tensor that a loop
        # carries, is better rebased: the lanes then stay the same and only a scalar moves.
        if _single_offsets(own) or own.lanes is None:
            found = self._as_written(case, own) or self._rebased_fit(case)
        else:
            found = self._rebased_fit(case) or self._as_written(case, own)
        if found is None and (near := self._near_argument(case, self._rebased)):
            found = self._rebased_fit(case, near) if _stays_near(case, near) else None
        return found or self._on_faith(case)

    def conditional(self, access: Access, is_guarded: bool) -> Convert | None:
        """A conversion under clauses, which may turn out to be none.

        A user who has to vouch for the clauses is asked for the least; a guard can check more.
        """
        case = _Case(access, self.ranges)
        if is_guarded and not _single_offsets(self._own[access.pointers]):
            found = self._rebased_given_bounds(case) or self._trusted_given_signs(case)
        else:
            found = self._trusted_given_signs(case) or self._rebased_given_bounds(case)
        if found is None and (near := self._near_argument(case, self._guarded)):
            found = self._rebased_given_bounds(case, near)
        if found is None:
            return None
        return found._replace(clauses=tuple(self.unproved(found.needs)))

    def unproved(self, clauses: Sequence[Polynomial]) -> list[Polynomial]:
        return unproved(clauses, self.limits, self._given)

    def limits(self, symbol: Symbol) -> Interval:
        if symbol.kind in POINTER_KINDS:
            return any_launch(symbol)
        # What a callee assumes of its program id says nothing of the programs that skip it.
        is_known = self._is_kernel or symbol.kind == "argument"
        return self.bounds.limits(symbol) if is_known else any_launch(symbol)

    @cached_property
    def has_hints(self) -> bool:
        """Whether Triton is told something of a tensor or pointer that its parts may not show."""
        hinted = (
            op for op in self.ranges.function.walk() if not op.attributes.keys().isdisjoint(HINTS)
        )
        return any(value.type.shape or is_pointer(value) for op in hinted for value in op.results)

    def split_of(self, access: Access) -> Split:
        """The furthest that the address could be taken apart."""
        return self._guarded[access.pointers]

    def is_marked(self, access: Access) -> bool:
        base = self._own[access.pointers].uniform
        return base is not None and self._marked.covers(base)

    def fits_by_storage(self, access: Access) -> bool:
        """Whether guard=launch would convert it for that reason."""
        return self._is_kernel and self.is_marked(access) and any(self._in_storage(access))

    def converts_on_faith(self, access: Access) -> bool:
        """Whether trust=all would convert it."""
        split = self._from_argument[access.pointers]
        is_marked = split.uniform is not None and self._marked.covers(split.uniform)
        return is_marked and self._marked.counts_elements(split.lanes)

    def _shares_well(self, access: Access) -> bool:
        """Each base costs a descriptor of four scalar registers, and in a loop one on every trip.

        Counted from their argument, accesses share one. Outside a loop that saves too little to
        give up a proof for an address that visibly steps back.
        """
        if self.has_hints:
            return False
        return is_in_loop(access.op) or self._marked.never_steps_back(access.pointers)

    def _as_written(self, case: _Case, own: Split) -> Convert | None:
        if own.uniform is None:
            return None
        low, high = case.span(own)
        if low >= 0 and high <= case.last:
            return Convert(own, "proved", f"its offsets are in [{low}, {high}]")
        if not self._marked.covers(own.uniform) or not case.spares_last_byte(high):
            return None
        if (
            low >= 0
            and high <= LARGEST_FORWARD_STEP
            and self._marked.is_at_or_above_argument(own.uniform)
        ):
            return Convert(own, "pointer-range", _BOUNDED_BY_MARK)
        if self._trust != "none" and self._natural_needs(case, own, guarded=False) is not None:
            return Convert(own, "trusted-range", _TRUSTED)
        return None

    def _natural_needs(self, case: _Case, own: Split, guarded: bool) -> Clauses | None:
        everywhere = self._natural_if_guarded if guarded else self._natural
        needs = everywhere.needs(own.lanes)
        if needs is None and case.active.is_tighter:
            masked = NaturalOffsets(
                case.active, self.bounds.given(case.active) if guarded else None
            )
            needs = masked.needs(own.lanes, case.access.axes, _MASKED_SEARCH_BUDGET)
        return needs

    def _near_argument(self, case: _Case, addresses: Addresses) -> Split | None:
        """A split of `argument + offsets` that is exact if its lanes are within a buffer's size.

        An active lane is within 2 GiB of a marked argument, which is under 2^30 elements of two
        bytes or more. A sum of a scalar and such lanes that had wrapped would be further away.
        """
        is_covered = self._trust != "none" and self.is_marked(case.access)
        return self._moved(case, addresses) if is_covered else None

    def _moved(self, case: _Case, addresses: Addresses) -> Split | None:
        """`argument + offsets`, with the scalar part of the offsets moved as if no sum wrapped."""
        own = self._own[case.access.pointers]
        base, offsets = own.uniform, _single_offsets(own)
        if not (base and offsets and self._is_argument(base)) or case.has_byte_elements:
            return None
        split = addresses[offsets]
        if split.uniform is None:
            return None
        moved = Uniform("tt.addptr", base.type, (base, split.uniform), case.access.op)
        return Split(moved, split.lanes, split.needs)

    def _rebased_fit(self, case: _Case, split: Split | None = None) -> Convert | None:
        split = split or self._rebased[case.access.pointers]
        if split.obstacle:
            return None
        low, high = span = case.span(split)
        fitting = moved_into(split, span, (0, case.last), case.access)
        grounds = f"with the uniform part in the base, its offsets are in [{low}, {high}]"
        return fitting and Convert(fitting, "rebased", grounds)

    def _on_faith(self, case: _Case) -> Convert | None:
        if self._trust != "all" or not self.converts_on_faith(case.access):
            return None
        return Convert(self._from_argument[case.access.pointers], "trusted-all", _ON_FAITH)

    def _trusted_given_signs(self, case: _Case) -> Convert | None:
        own = self._own[case.access.pointers]
        if self._trust == "none" or not self.is_marked(case.access):
            return None
        if not case.spares_last_byte(case.span(own)[1]):
            return None
        needs = self._natural_needs(case, own, guarded=True)
        return None if needs is None else Convert(own, "trusted-range", _TRUSTED, tuple(needs))

    def _rebased_given_bounds(
        self, case: _Case, split: Split | None = None, *, is_natural: bool = False
    ) -> Convert | None:
        split = split or self._guarded[case.access.pointers]
        if split.obstacle:
            return None
        grounds = "with the uniform part in the base, its offsets fit"
        # Offsets of either sign get half of the buffer's range each.
        middle = (case.last + 1) // 32 * 16
        for shift in (0,) if is_natural else (0, middle):
            for bounds, axes in (
                (self.bounds, None),
                (self.bounds.given(case.active), case.access.axes),
            ):
                offsets = bounds.of_lanes(split.lanes, axes)
                needs = offsets and offsets.within(-shift, case.last - shift)
                if needs is not None:
                    moved = shifted(split, -shift, case.access) if shift else split
                    return Convert(moved, "rebased", grounds, (*needs, *split.needs))
        return None


def _stays_near(case: _Case, split: Split) -> bool:
    low, high = case.span(split)
    return -case.last <= low and high <= case.last


def _single_offsets(split: Split) -> Value | None:
    lanes = split.lanes
    is_single = lanes and lanes.kind == "value" and lanes.value and lanes.value.type is lanes.type
    return lanes.value if lanes and is_single else None


class _Case:
    """One access, with what its mask and branches say worked out only if it is needed."""

    def __init__(self, access: Access, ranges: Ranges) -> None:
        self.access = access
        self.last = last_offset(access)
        self.has_byte_elements = element_bytes(access.pointers.type) == 1
        self._ranges = ranges

    @cached_property
    def active(self) -> RangesGiven:
        return self.access.on_active_lanes(self._ranges)

    def span(self, split: Split) -> Span:
        low, high = offset_span(split, None, self.access)
        if low >= 0 and high <= self.last:
            return low, high
        return offset_span(split, self.active, self.access)

    def spares_last_byte(self, high: float) -> bool:
        """`tt.pointer_range` admits one byte more than a buffer holds; only bytes reach it."""
        return not self.has_byte_elements or high <= self.last
