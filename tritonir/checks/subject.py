"""One kernel and launch as the rules see it, and the steps that they share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from tritonir.analysis.performance.coalescing import GlobalAccess, global_accesses
from tritonir.analysis.performance.exchanges import Exchange, exchanges
from tritonir.checks.trial import Trial
from tritonir.checks.wording import listed, user_position
from tritonir.diagnostics import Finding
from tritonir.dialects import access_of
from tritonir.ir import Module, Operation
from tritonir.launches.arguments import Grid, Pointer
from tritonir.launches.launch import Launch
from tritonir.semantics import terms
from tritonir.semantics.terms import Term
from tritonir.targets import target_of
from tritonir.validation.evaluation import Point, value_at
from tritonir.validation.inputs import Inputs, Storage
from tritonir.validation.program import Program
from tritonir.validation.solver import BRIEFLY, SECONDS, Answer, decide, smallest
from tritonir.validation.tables import missing_data, not_followed
from tritonir.validation.touches import Site, Touch, sites, touch_at
from tritonir.validation.unbounded import Unbounded

NO_LAUNCH = "there is no launch"
GAVE_UP = "the solver gave up"
NOT_FOLLOWED = "this kind of access is not followed"
_MOST_DEFEATS = 2


class Outcome(NamedTuple):
    """What a rule made of one op. With no finding and no `doubt`, it is proved right."""

    op: Operation
    finding: Finding | None = None
    doubt: str | None = None


class Compiled(NamedTuple):
    """Figures of a thread's machine code, where a cache holds that beside the IR."""

    registers: int = 0
    spills: int = 0
    shared_bytes: int = 0


Confirm = Callable[[Point], Finding | None]


class Subject:
    def __init__(self, module: Module, launch: Launch | None, compiled: Compiled) -> None:
        self.module, self.kernel, self.compiled = module, module.kernel, compiled
        self.launch = launch and launch.bind(self.kernel)
        self._defeats = 0

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.kernel, self.launch)

    @cached_property
    def program(self) -> Program:
        return Program(self.module, self.inputs)

    @cached_property
    def unbounded(self) -> Unbounded:
        return Unbounded(self.program)

    @cached_property
    def sites(self) -> list[Site]:
        return list(sites(self.program, self.unbounded))

    def sites_of(self, op: Operation) -> list[Site]:
        """One for each call of its function."""
        return [site for site in self.sites if site.op is op]

    @cached_property
    def touches(self) -> list[tuple[Touch, Touch]]:
        """Each access as it is, and as it would be if nothing wrapped."""
        accesses = (site for site in self.sites if access_of(site.op))
        both = ((touch_at(self.program, s), touch_at(self.unbounded, s)) for s in accesses)
        return [(actual, meant) for actual, meant in both if actual and meant]

    @cached_property
    def trial(self) -> Trial:
        return Trial(self.unbounded, [actual for actual, _ in self.touches])

    @cached_property
    def global_accesses(self) -> list[GlobalAccess]:
        return global_accesses(self.module)

    @cached_property
    def exchanges(self) -> list[Exchange]:
        target = target_of(self.module)
        return exchanges(self.module, target) if target else []

    def is_marked_small(self, touch: Touch) -> bool:
        """Whether this variant was compiled for a tensor under 2 GiB there."""
        indices, marks = (
            self.inputs.origins.arguments(touch.access.address),
            self.kernel.argument_attributes,
        )
        return bool(indices) and all(marks(n).get("tt.pointer_range") == 32 for n in indices)

    def unfollowed(self) -> Iterator[Outcome]:
        known = {touch.site.op for touch, _ in self.touches}
        others = (op for op, _ in self.sites if access_of(op) and op not in known)
        return (Outcome(op, doubt=NOT_FOLLOWED) for op in others)

    def finding(
        self, rule: str, op: Operation, severity: str, message: str, *notes: str, **rest: Any
    ) -> Finding:
        diagnostic = op.diagnostic(message, *notes, severity=severity)
        position, name = user_position(op), self.kernel.name
        return Finding(rule, diagnostic, position, function=name, op=op.name, **rest)

    def program_at(self, point: Point, program: Program | None = None) -> Grid:
        x, y, z = (value_at(each, point) for each in (program or self.program).ids)
        return x, y, z

    def trips_at(self, point: Point, site: Site) -> dict[Operation, int]:
        return {loop: value_at(trip, point) for loop, trip in site.trips.items()}

    def order(self, site: Site, program: Program | None = None) -> list[Term]:
        """What to make small, for the first program and trip that go wrong."""
        (x, y, z), (wide, high, _) = (program or self.program).ids, self.inputs.grid
        return [x + (y + z * high) * wide, *site.trips.values()]

    def storage_at(self, address: Term, point: Point) -> Storage | None:
        """The buffer that an address is meant for, or else the nearest."""
        return self.nearest_storage(address, value_at(address, point))

    def nearest_storage(self, address: Term, place: int) -> Storage | None:
        candidates = self.inputs.storages_of(address)
        return min(candidates, key=lambda each: _distance(each, place), default=None)

    def decide(self, question: Term, *, as_launched: bool = False) -> Answer:
        """The solver gets less time in a kernel that has already beaten it."""
        seconds = SECONDS if self._defeats < _MOST_DEFEATS else SECONDS / 8
        answer = decide(question, as_launched=as_launched, seconds=seconds)
        self._defeats += answer == Answer()
        return answer

    def decide_briefly(self, question: Term) -> Answer:
        """For a kernel with no launch, of which a cache has thousands."""
        answer = decide(question, seconds=BRIEFLY if self._defeats < _MOST_DEFEATS else 0)
        self._defeats += answer == Answer()
        return answer

    def examine(
        self,
        rule: str,
        op: Operation,
        question: Term,
        confirm: Confirm,
        goals: Sequence[Term],
        touches: Sequence[Touch] = (),
    ) -> Outcome:
        """For a launch. A point that makes `question` true is a finding once it is confirmed.

        None is, if the addresses of `touches` come from contents that the launch leaves open.
        """
        answer = self.decide(question)
        if answer.is_never:
            return Outcome(op)
        missing, loose = missing_data(question), not_followed(question)
        placing = self._made_up_behind(touches)
        point = answer.point
        is_guessed = any(t.kind == "read" and not t.data.is_known for t in question.leaves)
        if is_guessed:
            point = None if placing else self.decide(question, as_launched=True).point
        if point is not None and not placing:
            first = smallest(question, point, goals, as_launched=True)
            for each in [first] if first is point or not loose else [first, point]:
                if _holds_whatever_the_data(question, each) and (finding := confirm(each)):
                    return Outcome(op, finding)
        if names := placing or missing:
            return self._resting_on_data(rule, op, names, answer.point is not None and not loose)
        if answer.point is None:
            return Outcome(op, doubt=GAVE_UP)
        doubt = f"it depends on {loose[0]}" if loose else "the interpreter did not confirm it"
        return Outcome(op, doubt=doubt)

    def _made_up_behind(self, touches: Sequence[Touch]) -> list[str]:
        assert self.launch is not None
        places = [v for t in touches for v in (t.access.address, t.access.offsets) if v]
        parts = self.program.slicer.parts(places, ())
        loads = filter(None, (access_of(part) for part in parts if isinstance(part, Operation)))
        indices = {n for load in loads for n in self.inputs.origins.arguments(load.address)}
        given = [self.launch.arguments[index] for index in indices]
        made_up = {a.buffer.name for a in given if isinstance(a, Pointer) and not a.buffer.is_given}
        return sorted(made_up.union(missing_data(*(touch.address for touch in touches))))

    def _resting_on_data(
        self, rule: str, op: Operation, names: list[str], is_possible: bool
    ) -> Outcome:
        doubt = f"the launch does not give the contents of {listed(names)}"
        if not is_possible:
            return Outcome(op, doubt=doubt)
        message = f"some contents of {listed(names)} make this go wrong, and the launch gives none"
        fix = 'give them as "values" or a "range" in the launch file, or record a real launch'
        finding = self.finding(rule, op, "warning", message, fix=fix, witness={"needs": names})
        return Outcome(op, finding, doubt)


def _distance(storage: Storage, address: int) -> int:
    found = storage.allocation
    return max(found.address - address, address - found.end) if found else 0


def _holds_whatever_the_data(question: Term, point: Point) -> bool:
    """Tried on a second set of contents, since a made-up length may be far too long."""
    reads = [leaf for leaf in question.leaves if leaf.kind == "read" and not leaf.data.is_given]
    return not reads or bool(value_at(question, {**point, **dict.fromkeys(reads, 0)}))


def is_unwrapped(actual: Touch, meant: Touch) -> Term:
    """The lane is active, and no overflow is behind that or its address."""
    return actual.is_active & meant.is_active & terms.equal(actual.address, meant.address)


def element_in(storage: Storage, address: int) -> int:
    """Counted from the start of the buffer, in its own type."""
    assert storage.allocation is not None
    return (address - storage.allocation.address) // storage.allocation.dtype.itemsize


def where(program: Grid, lane: Sequence[int], trips: Mapping[Operation, int] = {}) -> str:
    lanes = f", lane {list(lane)}" if lane else ""
    loops = f", loop trip {', '.join(map(str, trips.values()))}" if trips else ""
    return f"in program {program}{loops}{lanes}"
