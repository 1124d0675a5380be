"""`--buffer-ops`: pointer loads, stores and atomics become AMD buffer ops, where that is exact."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from tritonir.analysis.addresses.accesses import Access, accesses_of
from tritonir.analysis.flow.loops import kernel_test
from tritonir.ir import Function, Module
from tritonir.launches.conditions import Condition
from tritonir.launches.polynomials import Polynomial
from tritonir.targets import target_of
from tritonir.targets.chips import Chip
from tritonir.transforms.addressing.buffer_ops.conversion import Conversion, Settings
from tritonir.transforms.addressing.buffer_ops.restraints import Restraint
from tritonir.transforms.addressing.buffer_ops.restructuring import Restructuring
from tritonir.transforms.addressing.buffer_ops.rewrite import drops_eviction
from tritonir.transforms.addressing.buffer_ops.verdicts import REASONS, Convert, Leave
from tritonir.transforms.addressing.scalar_loads import make_loads_scalar
from tritonir.transforms.framework.base import Pass, PassContext, Remark

__all__ = ["BufferOps"]

_HELPED_BY_A_GUARD = ("needs-guard", "offset-range")
_ERASED_ASSUMES = (
    "all that is left of this kernel's tl.assume lines is `llvm.intr.assume %true`:"
    " Triton folds them away before the final TTGIR"
)


@dataclass(frozen=True)
class BufferOps(Pass):
    """Turn accesses through tensors of pointers into AMD buffer ops, where that is exact."""

    name = "buffer-ops"
    reasons = REASONS

    guard: Literal["none", "launch", "kernel"] = field(
        default="none",
        metadata={
            "help": "an access that is safe only for some launches is left (none), or converted"
            " under a condition that the launcher (launch) or the kernel (kernel) checks"
        },
    )
    trust: Literal["none", "range", "all"] = field(
        default="range",
        metadata={
            "help": "from a pointer marked tt.pointer_range, believe only what is proved (none),"
            " that offsets do not overflow (range), or that any offset fits (all)"
        },
    )
    atomics: bool = field(default=False, metadata={"help": "convert atomics too"})
    versions: bool = field(
        default=True,
        metadata={
            "help": "with a guard, let a test in the kernel choose between two copies of a loop"
        },
    )
    weigh: bool = field(
        default=True,
        metadata={
            "help": "with guard=launch, compile the kernel, and convert it otherwise if it spills"
            " more or has a lower occupancy than with Triton's own pass"
        },
    )

    def __post_init__(self) -> None:
        if self.guard not in ("none", "launch", "kernel"):
            raise ValueError(f"guard is none, launch or kernel, not {self.guard!r}")
        if self.trust not in ("none", "range", "all"):
            raise ValueError(f"trust is none, range or all, not {self.trust!r}")

    def run(self, module: Module, context: PassContext) -> None:
        restraint, note = self._weighed(module, context)
        self._run_within(restraint, module, context)
        if note:
            context.remarks.append(self.remark(module.kernel.op, "note", note, reason="registers"))
            context.summaries.append(f"buffer-ops: {note}")

    def _weighed(self, module: Module, context: PassContext) -> tuple[Restraint, str | None]:
        if not (self.weigh and context.scales and self.guard == context.guard == "launch"):
            return Restraint(), None
        if sum(function.is_public for function in module.functions) != 1 or not has_rules_for(
            module
        ):
            return Restraint(), None
        from tritonir.transforms.addressing.buffer_ops.weighing import weigh

        def convert(copy: Module, restraint: Restraint) -> int:
            trial = PassContext(context.assumptions, launch=context.launch)
            self._run_within(restraint, copy, trial)
            return sum(remark.status == "converted" for remark in trial.remarks)

        return weigh(module, convert, context.scales)

    def _run_within(self, restraint: Restraint, module: Module, context: PassContext) -> None:
        given = {}
        if context.assumptions:
            from tritonir.transforms.guards.assume import assumed_clauses

            given = assumed_clauses(module, context.assumptions)
        is_kernel = kernel_test(module)
        verdicts: list[Convert | Leave] = []
        scalar_count = 0
        for function in module.functions:
            chip = _chip_of(function)
            if isinstance(chip, Leave):
                decided = dict.fromkeys(accesses_of(function), chip)
                context.remarks += [
                    self._remark_on(access, chip, function, module) for access in decided
                ]
                verdicts += decided.values()
                continue
            facts = given.get(function.op, ())
            edits = self._decide(
                module, function, chip, facts, is_kernel(function), context, restraint
            )
            verdicts += self._convert(edits, module, context)
            scalar_count += len(edits.gone)
        if (self.guard, context.guard) == ("launch", "none"):
            context.wants_condition |= any(v.reason in _HELPED_BY_A_GUARD for v in verdicts)
        if summary := _summary(verdicts, scalar_count):
            context.summaries.append(summary)

    def _decide(
        self,
        module: Module,
        function: Function,
        chip: Chip,
        facts: Sequence[Polynomial],
        is_kernel: bool,
        context: PassContext,
        restraint: Restraint,
    ) -> Restructuring:
        # What the assumption of trust=range would give, a launcher can check. No proof grants it.
        is_wary = self.guard == "launch" or context.is_proving
        trust = "none" if is_wary and self.trust == "range" else self.trust
        # A guard is about the launch, whose arguments a callee does not see.
        launch = context.launch.bind(function) if context.launch and is_kernel else None
        settings = Settings(
            context.guard_for(self.guard),
            trust,
            self.atomics,
            chip,
            launch,
            restraint if is_kernel else Restraint(),
        )
        is_ttgir = all(access.pointers.type.encoding for access in accesses_of(function))
        scalars = make_loads_scalar(function, self, is_kernel=is_kernel) if is_ttgir else []
        edits = Restructuring(
            partial(Conversion, module, function, settings, facts, is_kernel), self
        )
        edits.gone += scalars
        if self.guard != "none" and self.versions and restraint.versions:
            edits.version_loops()
        return edits

    def _convert(
        self, edits: Restructuring, module: Module, context: PassContext
    ) -> list[Convert | Leave]:
        """Gives one remark for each access of the input, in its order."""
        conversion, function = edits.conversion, edits.conversion.function
        notes = conversion.notes()
        conversion.build()
        verdicts = {a: v for a, v in conversion.verdicts.items() if a.op not in edits.silent}
        remarks = [
            self._remark_on(access, verdict, function, module, edits.tested.get(access.op))
            for access, verdict in verdicts.items()
        ]
        if edits.gone:
            remarks = sorted(remarks + edits.gone, key=lambda remark: remark.diagnostic.line)
        context.remarks += remarks
        context.remarks += dict.fromkeys(
            self.remark(op, "note", it.why, reason=it.reason, blame=it.blame, fix=it.fix)
            for op, it in notes
        )
        self._note_erased_assumes(function, list(verdicts.values()), context)
        conversion.commit()
        return list(verdicts.values())

    def _remark_on(
        self,
        access: Access,
        verdict: Convert | Leave,
        function: Function,
        module: Module,
        how: str | None = None,
    ) -> Remark:
        op = access.op
        if isinstance(verdict, Leave):
            return self.remark(
                op, "left", verdict.why, reason=verdict.reason, blame=verdict.blame, fix=verdict.fix
            )
        grounds, reason = verdict.grounds, verdict.reason
        if verdict.clauses:
            grounds, reason = (
                f"{grounds}, under the guard {Condition(verdict.clauses, function)}",
                "guarded",
            )
        grounds += f", {how}" if how else ""
        if drops_eviction(op, module.version):
            grounds += f" (the hint {op.attr('evict')}, which AMD ignores, is dropped)"
        return self.remark(op, "converted", grounds, reason=reason)

    def _note_erased_assumes(
        self, function: Function, verdicts: list[Convert | Leave], context: PassContext
    ) -> None:
        if not any(verdict.reason in _HELPED_BY_A_GUARD for verdict in verdicts):
            return
        assumes = function.walk("llvm.intr.assume")
        tests = [assume.operands[0].op for assume in assumes]
        if assumes and all(test and test.name == "arith.constant" for test in tests):
            fix = "give the facts again with --assume, or take the IR from tritonir.to_ttgir"
            context.remarks.append(
                self.remark(assumes[0], "note", _ERASED_ASSUMES, reason="erased-assumes", fix=fix)
            )


def has_rules_for(module: Module) -> bool:
    """Whether the pass can convert anything on this module's chip."""
    return not isinstance(_chip_of(module.kernel), Leave)


def _chip_of(function: Function) -> Chip | Leave:
    owner = next((op for op in function.op.ancestors() if "ttg.target" in op.attributes), None)
    target = target_of(owner) if owner else None
    if target is None:
        fix = 'give it TTGIR for an AMD GPU, with ttg.target = "hip:gfx942" or the like'
        return Leave("target", "the module names no known target", fix)
    if target.backend != "hip":
        return Leave("target", f"the module is for {target}, and buffer ops are AMD's")
    if target.chip.buffers is None:
        return Leave("target", f"the rules for buffer ops on {target} are not known here")
    return target.chip


def _summary(verdicts: list[Convert | Leave], scalar_count: int) -> str | None:
    left = [v for v in verdicts if isinstance(v, Leave) and v.reason != "fallback"]
    if not left:
        return None
    options = Counter(verdict.option for verdict in left if verdict.option)
    hints = [f"{option} would convert {count} more" for option, count in options.most_common()]
    if all(verdict.reason == "target" for verdict in left):
        hints = [left[0].why]
    return "; ".join(
        [
            f"buffer-ops: left {len(left)} of {len(verdicts) + scalar_count} accesses",
            *hints,
            "--remarks says why",
        ]
    )
