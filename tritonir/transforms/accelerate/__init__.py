"""`--accelerate` and its parts: passes that specialise TTIR for launches like a given one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from tritonir.analysis.flow.accumulations import fragile_reductions
from tritonir.analysis.flow.loops import kernel_test
from tritonir.ir import Function, Module, Operation
from tritonir.launches.samples import Sample
from tritonir.transforms.accelerate import (
    alignment,
    comparisons,
    constants,
    division,
    interiors,
    narrowing,
    peeling,
    trimming,
)
from tritonir.transforms.accelerate.fences import fence_stores
from tritonir.transforms.accelerate.subject import Plan, Subject
from tritonir.transforms.addressing.scalar_loads import make_loads_scalar
from tritonir.transforms.framework.base import Pass, PassContext
from tritonir.transforms.lift_to_ttir import LiftToTTIR

Step = Callable[[Subject], None]
_VERSIONING = (peeling.peel_rows, interiors.split_loops, interiors.version_tiles)
_FRAGILE = "Triton may compile a reduction in this kernel wrongly for other layouts"
_RELAYING = {
    "aligned",
    "constant",
    "peeled",
    "trimmed",
    "collected",
    "narrowed",
    "settled",
    "scalar",
}


def _has_layouts(module: Module) -> bool:
    return any(value.type.encoding for op in module.walk() for value in op.results)


@dataclass(frozen=True)
class _Specialising(Pass):
    steps: ClassVar[Sequence[Step]]
    keeps_layouts: ClassVar[bool] = False
    """Whether it gains without new layouts, so that TTGIR stays TTGIR."""
    guard: Literal["launch", "kernel"] = field(
        default="launch",
        metadata={"help": "who checks the condition: the launcher, or the kernel on entry"},
    )

    def run(self, module: Module, context: PassContext) -> None:
        if context.launch is None:
            raise module.kernel.op.error(f"--{self.name} needs a launch: add --for-launch FILE")
        if not self.keeps_layouts and _has_layouts(module):
            why = "this is TTGIR, so it was lifted to TTIR first, and Triton chooses layouts anew"
            context.remarks.append(self.remark(module.kernel.op, "note", why, reason="lifted"))
            context.summaries.append(f"{self.name}: {why}")
            LiftToTTIR().run(module, context)
        launches = (*context.earlier_launches, context.launch)
        samples = [Sample.of(launch, module.kernel) for launch in launches]
        plan = Plan(samples, self._constants(module.kernel, samples), len(set(samples)) > 1)
        self.specialise(module, plan, context)

    def specialise(self, module: Module, plan: Plan, context: PassContext) -> None:
        def tell(op: Operation, status: str, reason: str, message: str) -> None:
            context.remarks.append(self.remark(op, status, message, reason=reason))

        function, first = module.kernel, len(context.remarks)
        if not kernel_test(module)(function):
            raise function.op.error("the kernel calls itself, so its arguments are not a launch's")
        if fragile := fragile_reductions(module):
            tell(fragile[0], "left", "fragile-reduction", _FRAGILE)
            context.summaries.append(f"{self.name}: nothing was changed, since {_FRAGILE}")
            return
        subject = Subject(function, plan, context.guard_for(self.guard), tell)
        for step in self._steps(context):
            told = len(context.remarks)
            step(subject)
            if any(remark.status != "left" for remark in context.remarks[told:]):
                subject.tidy()
        if reasons := {r.reason for r in context.remarks[first:] if r.status != "left"}:
            comparisons.drop_true_masks(subject)
            subject.tidy()
        else:
            context.summaries.append(f"{self.name}: nothing to gain for this launch")
        if reasons & _RELAYING and not _has_layouts(module):
            fence_stores(function)
        subject.finish()

    def _steps(self, context: PassContext) -> Sequence[Step]:
        return self.steps

    def _constants(self, kernel: Function, samples: list[Sample]) -> list[int]:
        return []


@dataclass(frozen=True)
class FoldArguments(_Specialising):
    """Replace the integer arguments that do not change by their values."""

    name = "fold-arguments"
    keeps_layouts = True
    reasons = constants.REASONS
    steps: ClassVar[Sequence[Step]] = (constants.fold_constants,)
    constant: tuple[str, ...] = field(
        default=(),
        metadata={"help": "arguments to fold, or all; else those equal in several --for-launch"},
    )

    def _constants(self, kernel: Function, samples: list[Sample]) -> list[int]:
        names = [kernel.argument_name(index) for index in range(len(kernel.arguments))]
        if unknown := set(self.constant) - {"all", *names}:
            message = f"there is no argument {min(unknown)!r}; there are {', '.join(names)}"
            raise kernel.op.error(message)
        columns = zip(names, *(sample.arguments for sample in samples), strict=True)
        return [
            index
            for index, (name, *values) in enumerate(columns)
            if {"all", name} & {*self.constant} or len(values) > len(set(values)) == 1
        ]


@dataclass(frozen=True)
class Align(_Specialising):
    """Give sizes, strides and pointers their true divisibility, where that widens an access."""

    name = "align"
    reasons = alignment.REASONS
    steps = (alignment.align,)


@dataclass(frozen=True)
class Narrow(_Specialising):
    """Do index arithmetic in 32 bits, and divisions as unsigned."""

    name = "narrow"
    keeps_layouts = True
    reasons = narrowing.REASONS
    steps = (narrowing.narrow,)


@dataclass(frozen=True)
class MultiplyToDivide(_Specialising):
    """Divide unsigned 32-bit tensors by a scalar with a multiply and a shift, after --narrow."""

    name = "multiply-to-divide"
    keeps_layouts = True
    reasons = division.REASONS
    steps = (division.divide_by_multiplying,)


@dataclass(frozen=True)
class Unmask(_Specialising):
    """Drop true masks, peel misaligned rows, and give interior tiles a version with no mask."""

    name = "unmask"
    reasons = comparisons.REASONS | trimming.REASONS | peeling.REASONS | interiors.REASONS
    steps = (comparisons.settle_comparisons, trimming.trim_tiles, *_VERSIONING)


@dataclass(frozen=True)
class Accelerate(FoldArguments):
    """Specialise for launches like --for-launch, by the five passes below and --scalar-loads."""

    name = "accelerate"
    keeps_layouts = False
    reasons: ClassVar = {
        "lifted": "The input had layouts, so it was lifted to TTIR first.",
        "fragile-reduction": "The kernel was left: a loop accumulates a reduction of a float load,"
        " which Triton may compile wrongly for other layouts.",
    }
    versions: bool = field(
        default=True, metadata={"help": "copy code for interior tiles and for misaligned rows"}
    )

    def _steps(self, context: PassContext) -> Sequence[Step]:
        def load_scalars(subject: Subject) -> None:
            context.remarks += make_loads_scalar(subject.function, self, is_kernel=True)

        return (
            *(constants.fold_constants, comparisons.settle_comparisons, load_scalars),
            narrowing.narrow,
            # Trimming comes first, so that no alignment is asked for which it makes needless.
            *(
                (trimming.trim_tiles, alignment.align, *_VERSIONING)
                if self.versions
                else (alignment.align,)
            ),
            division.divide_by_multiplying,
        )
