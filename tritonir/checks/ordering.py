"""Recognises accesses that a lock, a flag or a counter puts in order across programs."""

from __future__ import annotations

import re

import numpy as np

from tritonir.checks.subject import Subject
from tritonir.dialects import access_of
from tritonir.ir import Operation
from tritonir.launches.dtypes import Array
from tritonir.validation.touches import Touch

_RELEASING = ("release", "acq_rel")
_ACQUIRING = ("acquire", "acq_rel")
_FENCE = re.compile(r"fence|membar|acquire|release|acq_rel|buffer_inv|buffer_wbl2")


class Ordering:
    """It goes by the shape of the code, and does not prove that the protocol is right."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._places = {site.op: place for place, site in enumerate(subject.sites)}
        atomics = [touch for touch, _ in subject.touches if touch.access.is_atomic]
        self._releases = [t for t in atomics if t.site.op.attr("sem") in _RELEASING]
        self._acquires = [t for t in atomics if t.site.op.attr("sem") in _ACQUIRING]
        assembly = subject.module.walk("tt.elementwise_inline_asm")
        self.has_assembly = any(_FENCE.search(op.attr("asm_string")) for op in assembly)
        """Whether inline assembly, which is not followed, may order anything."""

    def orders(self, first: Operation, second: Operation) -> bool:
        """Whether a release follows `first`, and `second` waits for an acquire of that memory."""
        place = self._places
        return any(
            self._share_a_buffer(release, acquire) and self._waits_for(second, acquire.site.op)
            for release in self._releases
            for acquire in self._acquires
            if place[first] <= place[release.site.op] and place[acquire.site.op] < place[second]
        )

    def _share_a_buffer(self, one: Touch, other: Touch) -> bool:
        storages_of = self._subject.inputs.storages_of
        return any(storage in storages_of(other.address) for storage in storages_of(one.address))

    def _waits_for(self, op: Operation, acquire: Operation) -> bool:
        slicer, access, place = self._subject.program.slicer, access_of(op), self._places
        masks = [access.mask] if access and access.mask else []
        spins = [loop for loop in place if loop.name == "scf.while" and place[loop] < place[op]]
        tests = [loop.regions[0].blocks[-1].terminator.operands[0] for loop in spins]
        if acquire.name == "tt.atomic_poll" or acquire in slicer.parts([*masks, *tests], [op]):
            return True
        # An acquire whose result is not used is a fence, after a wait on a relaxed read.
        waits = (each for each in slicer.parts(tests, ()) if isinstance(each, Operation))
        return any(access_of(each) and place[each] < place[acquire] for each in waits)


class Clocks:
    """Which accesses of one run come before which, by its releases and acquires.

    A program's clock has, for each program, the latest time of it that is known to be past. An
    acquire also covers the relaxed reads before it, and a release the relaxed writes after it.
    """

    def __init__(self, programs: int, has_spins: bool) -> None:
        self._has_spins, self._released = has_spins, dict[int, Array]()
        self._nothing = np.zeros(programs, np.int64)
        self._stamps: list[Array] = []
        self._program = -1

    def stamp(self, program: int, op: Operation, addresses: Array) -> int:
        """Notes an access, and gives the number of its time. Programs run one after another."""
        if program != self._program:
            self._program, self._seen, self._fence = program, self._nothing, self._nothing
            self._advance(self._nothing)
        is_atomic = "sem" in op.attributes and op.attr("scope") != "cta"
        if not (is_atomic or op.attr("isVolatile")):
            return len(self._stamps) - 1
        places, access = set(addresses.tolist()), access_of(op)
        assert access is not None
        for place in places & self._released.keys() if access.reads else ():
            self._seen = np.maximum(self._seen, self._released[place])
        # An acquire that nothing waits for orders this run only by luck.
        is_awaited = self._has_spins or any(result.is_used for result in op.results)
        if op.attr("sem") in _ACQUIRING and is_awaited:
            self._advance(np.maximum(self._stamps[-1], self._seen))
        own = len(self._stamps) - 1
        if op.attr("sem") in _RELEASING:
            self._fence = self._stamps[-1]
            self._advance(self._fence)
        for place in places if access.writes else ():
            self._released[place] = np.maximum(self._released.get(place, 0), self._fence)
        return own

    def are_ordered(self, ours: tuple[Array, Array], theirs: tuple[Array, Array]) -> Array:
        """Each has the programs and the times of some accesses."""
        (p, s), (q, t), clocks = ours, theirs, np.stack(self._stamps)
        ordered: Array = (clocks[t, p] >= clocks[s, p]) | (clocks[s, q] >= clocks[t, q])
        return ordered

    def _advance(self, clock: Array) -> None:
        self._stamps.append(clock.copy())
        self._stamps[-1][self._program] += 1
