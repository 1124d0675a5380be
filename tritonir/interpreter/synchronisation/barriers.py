"""An mbarrier: a phase ends once all its arrivals, and all the bytes it expects, have come."""

from __future__ import annotations

from dataclasses import dataclass, field

from tritonir.interpreter.synchronisation.clocks import Clock, Moment
from tritonir.ir import Operation


@dataclass
class Phase:
    """`clock` is what its end proves to be over. `waits` must be over before it ends."""

    clock: Clock = field(default_factory=Clock)
    causes: list[Moment] = field(default_factory=list)
    waits: list[tuple[Operation, Moment]] = field(default_factory=list)


class Barrier:
    def __init__(self, name: str, count: int) -> None:
        self.name = name
        self.ended: list[Phase] = []
        self.phase = Phase()
        self._count = self._arrivals = count
        self._bytes = 0

    @property
    def next_end(self) -> Moment:
        return Moment(self, len(self.ended) + 1)

    def signal(self, cause: Moment, arrivals: int, expected_bytes: int) -> list[Operation]:
        """Bytes that have come count as negative. Gives the waits that the barrier can overtake."""
        phase = self.phase
        phase.causes.append(cause)
        phase.clock.learn(cause)
        self._arrivals -= arrivals
        self._bytes += expected_bytes
        if self._arrivals or self._bytes:
            return []
        phase.clock.learn(self.next_end)
        self.ended.append(phase)
        self.phase, self._arrivals = Phase(Clock(phase.clock)), self._count
        return [op for op, moment in phase.waits if not phase.clock.knows(moment)]

    def phases_known(self, clock: Clock) -> int:
        """How many must have ended, whatever the schedule, for one who knows this much."""
        known = len(self.ended)
        while not (
            clock.knows(Moment(self, known)) or all(map(clock.knows, self.ended[known - 1].causes))
        ):
            known -= 1
        return known

    def lack(self) -> str:
        """What keeps the phase under way from ending."""
        arrivals, size, faults = self._arrivals, self._bytes, []
        if arrivals > 0:
            faults.append(f"lacks {arrivals} of {self._count} arrival{'s' * (self._count != 1)}")
        if arrivals < 0:
            faults.append(f"has had {self._count - arrivals} arrivals for a count of {self._count}")
        if size > 0:
            faults.append(f"lacks {size} of the bytes that it was told to expect")
        if size < 0:
            faults.append(f"got {-size} bytes that it was not told to expect")
        return f"phase {len(self.ended)} of {self.name}, which {' and '.join(faults)}"
