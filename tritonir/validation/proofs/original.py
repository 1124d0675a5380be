"""One body of the original kernel, and how far through it the rewrite has got."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from tritonir.semantics import terms
from tritonir.semantics.terms import FALSE, ZERO, Term
from tritonir.validation.proofs.assumptions import ZERO_LANES
from tritonir.validation.proofs.logic import algebra
from tritonir.validation.proofs.logic.facts import Facts
from tritonir.validation.proofs.model.steps import (
    Action,
    Carried,
    Claim,
    Contents,
    Grounds,
    Load,
    Loop,
    Order,
    Step,
    order_of,
)
from tritonir.validation.proofs.obligations import Obligations


class Original:
    """`events` are the steps whose order counts. Each is `done` under some test so far."""

    def __init__(self, steps: Sequence[Step], proof: Obligations, outer: Original | None) -> None:
        self.steps, self._proof, self.outer = steps, proof, outer
        self.events = [s for s in steps if isinstance(s, Loop) or order_of(s) >= Order.LOCAL]
        self.done: dict[Step, Term] = defaultdict(lambda: FALSE)
        self.begun: dict[Step, Term] = defaultdict(lambda: FALSE)
        self.trips_done: dict[Step, Term] = defaultdict(lambda: ZERO)
        self.contents: dict[Load, Term] = {}
        self._define_values()

    @property
    def facts(self) -> list[Term]:
        read, legal = self._proof.read, (c for c in self._claims if c.grounds is Grounds.LEGAL)
        return [algebra.implies(read(claim.guard), read(claim.test)) for claim in legal]

    @property
    def claims(self) -> list[Claim]:
        return [*self._claims, *(self.outer.claims if self.outer else ())]

    @property
    def _claims(self) -> Iterator[Claim]:
        return (step for step in self.steps if isinstance(step, Claim))

    def is_behind(self, event: Step, facts: Facts) -> bool:
        """Whether it is done, or does not run."""
        return facts.imply(self.done[event] | ~self._proof.read(event.guard), thoroughly=False)

    def pending(self, facts: Facts) -> Iterator[Step]:
        return (event for event in self.events if not self.is_behind(event, facts))

    def window(self, facts: Facts, barrier: Order) -> list[Step]:
        """The steps that see memory as it is now, where only steps like `barrier` change it."""
        stops = {event for event in self.events if order_of(event) >= barrier}
        found: list[Step] = []
        is_past = False
        for step in self.steps:
            if step in stops:
                if not facts.imply(~self.begun[step], thoroughly=False):
                    found = []
                is_past = is_past or not self.is_behind(step, facts)
            elif not is_past:
                found.append(step)
        return found

    def is_first_write(self, copy: Action) -> bool:
        """Whether a copy fills shared memory that holds nothing yet, and so nothing to keep."""
        if copy.skips is FALSE:
            return False
        target = copy.operands[0]
        whole, index = _slot(target)
        for step in reversed(self.steps[: self.steps.index(copy)]):
            if isinstance(step, Loop):
                return False
            if not isinstance(step, Action):
                continue
            if step.op.name == "ttg.local_alloc" and step.results[0].element is whole:
                return not step.operands
            for operand in (operand for operand in step.operands if whole in operand.leaves):
                other, place = _slot(operand)
                if other is not whole or None in (index, place) or index == place:
                    return False
        return False

    def free_actions(self) -> list[Action]:
        own = [s for s in self.steps if isinstance(s, Action) and s.order is Order.FREE]
        return own + (self.outer.free_actions() if self.outer else [])

    def _define_values(self) -> None:
        """Equal reads with no write between them give equal values."""
        read = self._proof.read
        moments: dict[Order, object] = dict.fromkeys(Order, tuple(self.steps[:1]))
        earlier: dict[Hashable, Action] = {}
        for step in self.steps:
            order = order_of(step)
            if order >= Order.LOCAL:
                moments[Order.READS] = step
            if order is Order.WRITES:
                moments[Order.WRITES] = step
            if isinstance(step, Loop):
                for symbol, form in (*filter(None, [step.start]), *step.forms.items()):
                    read.define(symbol, read(form))
                for carried in step.carried:
                    read.define_by(carried.symbol, partial(_on_a_trip, carried))
            elif isinstance(step, Load):
                self._define_load(step, moments[Order.WRITES])
            elif isinstance(step, Action) and order <= Order.READS:
                key = step.signature, moments[order], *map(read, step.operands)
                if (first := earlier.setdefault(key, step)) is not step:
                    for symbol, same in zip(step.results, first.results, strict=True):
                        read.define(symbol, same.element)

    def _define_load(self, load: Load, moment: object) -> None:
        read = self._proof.read
        if load.undefined:  # Kernels rely on it.
            self._proof.assumed[ZERO_LANES] = None
            read.define(load.undefined, ZERO)
        address = read(load.reach.address)
        origins = frozenset(s.argument for _, s in self._proof.launches.origins(address) if s)
        memory = Contents(moment, load.op.result.type.scalar, origins)
        self.contents[load] = found = terms.unknown(memory, [address], *load.result.limits)
        read.define(
            load.result, algebra.choose(read(load.reach.is_active), found, read(load.other))
        )


def _on_a_trip(carried: Carried, at: Sequence[Term]) -> Term:
    return carried.at(at[0], at[1:])


def _slot(memory: Term) -> tuple[Term, int | None]:
    """The allocation, and which of its slots this is, if that is a constant."""
    signature = memory.data[0] if isinstance(memory.data, tuple) else None
    if isinstance(signature, tuple) and signature[0] == "ttg.memdesc_index":
        return memory.parts[0], memory.parts[1].value
    return memory, None
