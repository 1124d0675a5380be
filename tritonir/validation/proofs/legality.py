"""Proves that a launch is legal in all its programs, where they are too many to run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tritonir.ir import IntType
from tritonir.launches.arguments import Pointer
from tritonir.launches.launch import Launch
from tritonir.launches.storage import bytes_after, bytes_before
from tritonir.semantics.terms import FALSE, TRUE, Term, at_most, equal, in_order
from tritonir.validation.proofs.logic.algebra import implies
from tritonir.validation.proofs.logic.facts import Facts, Solver
from tritonir.validation.proofs.model.steps import (
    Action,
    Claim,
    Contents,
    Grounds,
    Load,
    Loop,
    Step,
)
from tritonir.validation.proofs.obligations import Obligations


def is_legal_throughout(proof: Obligations, launch: Launch, deadline: float) -> bool:
    """The launch must be bound to the original."""
    launches = proof.launches
    demands = list(_demands(proof, proof.original_steps, TRUE))
    known = [equal(last, size - 1) for last, size in zip(launches.last, launch.grid, strict=True)]
    for index, given in enumerate(launch.arguments):
        if storage := launches.storage(index):
            known += [
                equal(storage.before, bytes_before(given)),
                equal(storage.after, bytes_after(given)),
            ]
        elif isinstance(given, int):
            known.append(equal(launches.arguments[index], given))
    for read in in_order(*demands):
        if isinstance(read.data, Contents) and isinstance(read.data.type, IntType):
            sources = [launch.arguments[index] for index in read.data.origins]
            if len(sources) == 1 and isinstance(source := sources[0], Pointer):
                least, most = int(source.buffer.pattern.min()), int(source.buffer.pattern.max())
                known.append(at_most(least, read) & at_most(read, most))
    facts = Facts(Solver(deadline)).given(*launches.facts, *known)
    return all(map(facts.imply, demands))


def _demands(proof: Obligations, steps: Sequence[Step], outer: Term) -> Iterator[Term]:
    read = proof.read
    for step in steps:
        runs = outer & read(step.guard)
        if isinstance(step, Loop):
            goes_on = read(step.goes_on) if step.op.name == "scf.for" else TRUE
            yield from _demands(proof, step.body, runs & goes_on)
        elif isinstance(step, Claim) and step.grounds is not Grounds.HINT:
            yield implies(runs, read(step.test))
        elif isinstance(step, Action) and step.op.name == "tt.assert":
            yield implies(runs, read(step.operands[0]))
        elif isinstance(step, Load | Action) and (reach := step.reach):
            address = read(reach.address)
            for case, storage in proof.launches.origins(address):
                inside = storage.holds(address, reach.width) if storage else FALSE
                yield implies(runs & case & read(reach.is_active), inside)
