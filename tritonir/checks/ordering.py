"""Recognises accesses that a lock, a flag or a counter puts in order across programs."""

from __future__ import annotations

from tritonir.checks.subject import Subject
from tritonir.dialects import access_of
from tritonir.ir import Operation
from tritonir.validation.touches import Touch


class Ordering:
    """It goes by the shape of the code, and does not prove that the protocol is right."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._places = {site.op: place for place, site in enumerate(subject.sites)}
        atomics = [touch for touch, _ in subject.touches if touch.access.is_atomic]
        self._releases = [t for t in atomics if t.site.op.attr("sem") in ("release", "acq_rel")]
        self._acquires = [t for t in atomics if t.site.op.attr("sem") in ("acquire", "acq_rel")]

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
