"""What `--buffer-ops` would do with each global access."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tritonir.diagnostics import TritonIRError
from tritonir.dialects import access_of
from tritonir.ir import Module, Operation
from tritonir.targets import Target
from tritonir.transforms.framework.manager import run_passes
from tritonir.view.twin import twin_of


class Verdict(NamedTuple):
    """`status` is converted, left, already (a buffer op), scalar or unknown."""

    status: str
    message: str
    fix: str | None = None


def buffer_op_verdicts(
    module: Module, target: Target | None, accesses: Sequence[Operation]
) -> dict[Operation, Verdict]:
    """One for every access on AMD, and none elsewhere."""
    if not accesses or not target or target.backend != "hip":
        return {}
    decided, problem = {}, "the pass says nothing of it"
    try:
        for remark in run_passes(twin_of(module, target)[0], "buffer-ops").remarks:
            place = remark.diagnostic
            if remark.status != "note":
                decided[place.line, place.column] = Verdict(
                    remark.status, place.message, remark.fix
                )
    except TritonIRError as error:
        problem = error.diagnostic.message
    return {op: decided.get((op.line, op.column)) or _passed_over(op, problem) for op in accesses}


def _passed_over(op: Operation, problem: str) -> Verdict:
    access = access_of(op)
    assert access is not None
    if access.offsets:
        return Verdict("already", "it is a buffer op in this file")
    if not access.address.type.shape:
        return Verdict("scalar", "one address serves the whole wave, so there are no offsets")
    return Verdict("unknown", problem)
