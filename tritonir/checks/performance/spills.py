"""Values that did not fit in registers."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.checks.performance.costs import runs_of
from tritonir.checks.subject import Outcome, Subject
from tritonir.checks.wording import counted

RULE = "spills"
EXPLANATION = """The machine code keeps registers in memory. It is read from a cache's or a
recording's own code. On NVIDIA it is the size of the stack, as in Triton's `n_spills`."""
_CYCLES = 16


def check(subject: Subject) -> Iterator[Outcome]:
    registers, spills, _ = subject.compiled
    if not spills:
        return
    op, bodies = (
        subject.kernel.op,
        (loop.regions[0].entry for loop in subject.module.walk("scf.for")),
    )
    runs = max((runs_of(subject, body.terminator) for body in bodies), default=1)
    message = (
        f"this kernel spills {counted(spills, 'register')}, beside the {registers} that it uses"
    )
    fix = "use smaller blocks, more warps or fewer stages"
    witness, cost = {"spills": spills, "registers": registers}, spills * runs * _CYCLES
    yield Outcome(
        op, subject.finding(RULE, op, "note", message, fix=fix, witness=witness, cost=cost)
    )
