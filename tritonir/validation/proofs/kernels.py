"""Sets two kernels side by side on any legal launch, and gathers what a proof of them lacks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from tritonir.analysis.integers.ranges import Ranges
from tritonir.diagnostics import Diagnostic
from tritonir.dialects import access_of
from tritonir.ir import Function, Operation, Value
from tritonir.launches.conditions import GUARD_ATTRIBUTE, Condition, launch_condition
from tritonir.launches.launch import Launch
from tritonir.launches.polynomials import Polynomial
from tritonir.semantics.ranges import Range
from tritonir.validation.proofs.assumptions import of_launches
from tritonir.validation.proofs.invariants import Suggest
from tritonir.validation.proofs.logic.facts import Facts, Solver
from tritonir.validation.proofs.logic.session import OutOfTime
from tritonir.validation.proofs.matching import Matcher
from tritonir.validation.proofs.model.launches import Launches
from tritonir.validation.proofs.model.steps import NotModelled
from tritonir.validation.proofs.model.tracing import Tracer
from tritonir.validation.proofs.obligations import Obligations, Pair, Stopped
from tritonir.validation.proofs.original import Original
from tritonir.validation.proofs.verdicts import Proof

_PROVED_MARKS = ("tt.divisibility", "tt.pointer_range")
_BY_THREAD = ("amdg.cond_barrier", "rocdl.workitem.id.x", "rocdl.s.barrier", "ttg.warp_id")
_NAMING = ("sym_name", "sym_visibility", "arg_attrs", "noinline", GUARD_ATTRIBUTE)


class Attempt:
    """One try at a proof. `vouched` are facts about the launch."""

    def __init__(
        self, before: Function, after: Function, vouched: Sequence[Polynomial], solver: Solver
    ) -> None:
        self.before, self.after = before, after
        self._conditions = [Condition(vouched, before)] if vouched else []
        self._conditions += filter(None, map(launch_condition, (before, after)))
        self.obligations: Obligations | None = None
        self._obstacle: Diagnostic | None = None
        self._is_finished = False
        try:
            with suppress(Stopped):
                self._compare(solver)
        except NotModelled as lack:
            self._obstacle = _at(lack.op, lack.why)
        except (OutOfTime, RecursionError) as error:
            op = (self.obligations and self.obligations.current) or after.op
            why = "the time ran out" if isinstance(error, OutOfTime) else "it is nested too deeply"
            self._obstacle = _at(op, why)

    @property
    def result(self) -> Proof:
        """Proved, or unknown."""
        proof = self.obligations
        if proof is None or proof.gaps or not self._is_finished:
            reason = _explained(proof) if proof and proof.gaps else self._obstacle
            return Proof("unknown", [], self._accesses(), reason)
        texts = [f"the launch meets {condition}" for condition in self._conditions]
        assumed = dict.fromkeys([*texts, *of_launches(self.before), *proof.assumed])
        return Proof("proved", list(assumed), self._accesses())

    @property
    def may_yield_to_effort(self) -> bool:
        return bool(self.obligations and self.obligations.gaps and not self._obstacle)

    def admits(self, launch: Launch) -> bool:
        """Whether a launch that is bound to the original meets the conditions and the facts."""
        return not any(each.failures(launch.arguments, launch.grid) for each in self._conditions)

    def _compare(self, solver: Solver) -> None:
        before, after = self.before, self.after
        if [v.type for v in before.arguments] != [v.type for v in after.arguments]:
            raise NotModelled(after.op, "its arguments are not those of the original")
        launches = Launches(before, (c for each in self._conditions for c in each.clauses))
        proof = self.obligations = Obligations(launches, Facts(solver).given(*launches.facts))
        old = Tracer(before, launches, solver)
        original, proof.original_steps = Original(old.steps, proof, None), old.steps
        for op, why in _differences(before, after):
            raise NotModelled(op, why)
        proof.may_add_barriers = not _everything(after, *_BY_THREAD)
        new = Tracer(after, launches, solver, old).steps
        matcher = Matcher(proof, original, proof.start, _suggestions())
        if matcher.facts.are_contradictory():
            raise NotModelled(after.op, "no launch is legal and meets the condition")
        for mark, test in launches.marks(after):
            if gap := Pair(after.op, None).unless(matcher.facts, test, f"{mark}, perhaps wrongly"):
                proof.fail(gap)
        matcher.match(new)
        self._is_finished = True

    def _accesses(self) -> list[dict[str, Any]]:
        """Where the proof has gaps at accesses alone, the others are right if those are."""
        proof = self.obligations
        gaps = {gap.op: gap.why for gap in proof.gaps} if proof else {}
        is_settled = self._is_finished and all(op and access_of(op) for op in gaps)
        originals = dict(reversed(proof.pairs)) if proof else {}
        return [
            access_record(op, originals.get(op), is_settled and op not in gaps, gaps.get(op))
            for op in _everything(self.after)
            if access_of(op)
        ]


def access_record(
    op: Operation, original: Operation | None, is_proved: bool, why: str | None = None
) -> dict[str, Any]:
    position = op.loc and op.loc.position
    return {
        "op": op.name,
        "line": op.line,
        "source": position._asdict() if position else None,
        "original_line": original and original.line,
        "verdict": "proved" if is_proved else "unknown",
        "why": why,
    }


def _everything(kernel: Function, *names: str) -> list[Operation]:
    """With the ops of the functions that it calls."""
    functions = {each.name: each for each in kernel.op.module.functions} if kernel.op.module else {}
    reached = [kernel]
    for function in reached:
        for name in dict.fromkeys(call.attr("callee") for call in function.walk("tt.call")):
            if name in functions and all(name != each.name for each in reached):
                reached.append(functions[name])
    return [op for function in reached for op in function.walk(*names)]


def _at(op: Operation, why: str, *notes: str) -> Diagnostic:
    position = op.loc and op.loc.position
    origin = [f"from {position}"] if position else []
    return op.diagnostic(f"{op.name}: {why}", *notes, *origin)


def _explained(proof: Obligations) -> Diagnostic:
    def place(op: Operation) -> str:
        found = op.diagnostic("")
        return f"{op.name} at {found.file}:{found.line}"

    gap = proof.gaps[0]
    notes = [f"the original is {place(gap.original)}"] if gap.op and gap.original else []
    notes += [
        f"this may follow from {place(doubt.op)}: {doubt.why}"
        for doubt in proof.doubts[:1]
        if doubt.op and doubt.op is not gap.op
    ]
    return _at(gap.op or gap.original or proof.launches.kernel.op, gap.why, *notes)


def _suggestions() -> Suggest:
    @cache
    def ranges_in(function: Operation) -> Ranges:
        return Ranges(Function(function))

    def suggest(value: Value) -> Range:
        assert value.block and value.block.parent
        home = next(op for op in value.block.parent.ancestors() if op.name == "tt.func")
        return ranges_in(home)[value]

    return suggest


def _differences(old: Function, new: Function) -> Iterator[tuple[Operation, str]]:
    """Outside the bodies."""
    for index in range(len(new.arguments)):
        marks = old.argument_attributes(index)
        for name, value in new.argument_attributes(index).items():
            is_proved = name in _PROVED_MARKS and isinstance(value, int)
            if not is_proved and marks.get(name) != value:
                yield new.op, f"the new mark {name} on `{new.argument_name(index)}` is not modelled"
    for one, other in ((old.op, new.op), (old.op.parent, new.op.parent)):
        theirs, ours = (op.attributes if op else {} for op in (one, other))
        for name in sorted({*theirs, *ours} - {*_NAMING}):
            if theirs.get(name) is not ours.get(name):
                yield other or new.op, f"the attribute {name} is not the same in both"
