"""`prove`: a proof that a rewrite is right, or a launch that shows it wrong."""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib.metadata import version
from math import isfinite
from pathlib import Path
from time import thread_time

from tritonir.analysis.flow.loops import kernel_test
from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.dialects import access_of
from tritonir.ir import Function, Module, TensorType
from tritonir.launches.polynomials import Polynomial
from tritonir.runtime.cache import remembered
from tritonir.transforms.guards.assume import assumed_clauses
from tritonir.validation.proofs.verdicts import Proof

SECONDS = 60.0
# The solver's effort, and the shares of the time by which a proof and a counterexample are due.
_STAGES = ((1, 0.8, 0.9), (8, 0.9, 1.0))


def prove(
    before: Module, after: Module, *, assume: Iterable[str] = (), timeout: float = SECONDS
) -> Proof:
    """Whether `after` does what `before` does, on every legal launch that meets its condition.

    The result is true only if that is proved. `assume` has facts about the launch, as `--assume`
    does. `timeout` is in seconds of CPU time. Neither module is changed.
    """
    if not (isfinite(timeout) and timeout > 0):
        raise TritonIRError(f"a timeout is a number of seconds above 0, not {timeout!r}")
    facts = [assume] if isinstance(assume, str) else list(assume)
    texts = [(str(m), m.filename, m.version, [op.line for op in m.walk()]) for m in (before, after)]
    key = repr(("proof", version("z3-solver"), texts, facts, timeout))
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tritonir")
    folder = os.environ.get("TRITONIR_CACHE") or home
    return Proof.from_json(
        remembered(folder, key, lambda: decide(before, after, facts, timeout).to_json())
    )


def decide(before: Module, after: Module, facts: list[str], timeout: float) -> Proof:
    """As `prove`, with no cache."""
    from tritonir.validation.proofs.kernels import access_record

    start, vouched = thread_time(), assumed_clauses(before, facts)
    pairs = _pairs(before, after)
    if pairs is None:
        reason = Diagnostic("its public functions are not those of the original", after.filename)
        return Proof("unknown", [], [], reason)
    if str(before) == str(after):
        accesses = zip(*(filter(access_of, m.walk()) for m in (after, before)), strict=True)
        return Proof("proved", [], [access_record(new, old, True) for new, old in accesses])
    total = Proof("proved", [], [])
    for old, new in pairs:
        found = _decide_kernel(old, new, vouched.get(old.op, []), start, timeout)
        if not found:
            return found
        total.assumptions.extend(a for a in found.assumptions if a not in total.assumptions)
        total.accesses.extend(found.accesses)
    return total


def _decide_kernel(
    old: Function, new: Function, vouched: list[Polynomial], start: float, timeout: float
) -> Proof:
    """If it stays unknown, the first try has the best reason: the others ran out of time."""
    from tritonir.runtime.proving.refuting import refuted
    from tritonir.validation.proofs.kernels import Attempt
    from tritonir.validation.proofs.logic.facts import Solver

    results = []
    for effort, proving, refuting in _STAGES:
        attempt = Attempt(old, new, vouched, Solver(start + timeout * proving, effort))
        results.append(attempt.result or refuted(attempt, start + timeout * refuting))
        if results[-1].verdict != "unknown":
            return results[-1]
        if not attempt.may_yield_to_effort:
            break
    return results[0]


def _can_be_launched(function: Function) -> bool:
    """A helper that takes tensors is proved where it is called."""
    if not (function.is_public and function.body.blocks):
        return False
    is_helper = any(isinstance(value.type, TensorType) for value in function.arguments)
    return not is_helper or kernel_test(function.op.module)(function)


def _pairs(before: Module, after: Module) -> list[tuple[Function, Function]] | None:
    """A module's only kernel may have been renamed."""
    old, new = (
        sorted((f for f in module.functions if _can_be_launched(f)), key=lambda f: f.name)
        or [module.kernel]
        for module in (before, after)
    )
    is_paired = len(old) == len(new) == 1 or [f.name for f in old] == [f.name for f in new]
    return list(zip(old, new, strict=True)) if is_paired else None
