"""A few registers too many for one more program to fit on a compute unit."""

from __future__ import annotations

from collections.abc import Iterator

from tritonir.checks.subject import Outcome, Subject
from tritonir.targets import target_of

RULE = "occupancy"
EXPLANATION = """With at most 8 registers fewer, one more program would fit on each compute unit,
where 4 or fewer fit now and shared memory has room. It is read from a cache's or a recording's own
code, for NVIDIA and for CDNA 2 to 4."""
_STEP = 8
_SCHEDULERS = 4
_REGISTERS_PER_LANE = 512
_FEW_PROGRAMS = 4
_CYCLES = 1000


def check(subject: Subject) -> Iterator[Outcome]:
    target, (registers, spills, shared) = target_of(subject.module), subject.compiled
    if not (target and registers and target.family in ("nvidia", "cdna2", "cdna3", "cdna4")):
        return
    warps = subject.module.attr("ttg.total-num-warps") or subject.module.attr("ttg.num-warps", 4)
    fewer = (registers - 1) // _STEP * _STEP
    now, then = _programs(fewer + _STEP, warps), _programs(max(fewer, _STEP), warps)
    if spills or then == now or now > _FEW_PROGRAMS or then * shared > target.shared_memory_bytes:
        return
    message = f"with {fewer} registers instead of {registers}, {then} programs would fit on a unit"
    message += f" instead of {now}"
    waves = _REGISTERS_PER_LANE // fewer
    fix = f"try `maxnreg={fewer}`" if target.backend == "cuda" else f"try `waves_per_eu={waves}`"
    op, witness = subject.kernel.op, {"registers": registers, "step": fewer}
    cost = _CYCLES * (then - now) / then
    yield Outcome(
        op, subject.finding(RULE, op, "note", message, fix=fix, witness=witness, cost=cost)
    )


def _programs(registers: int, warps: int) -> int:
    return _REGISTERS_PER_LANE // registers * _SCHEDULERS // warps
