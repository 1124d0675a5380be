"""Takes one function through the three steps: decide, rewrite, guard."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tritonir.analysis.addresses.accesses import Access, accesses_of
from tritonir.analysis.flow.origins import PointerOrigins
from tritonir.ir import Function, Module, Operation, bit_width
from tritonir.launches.conditions import Condition
from tritonir.launches.polynomials import Polynomial
from tritonir.rewrite import replace
from tritonir.rewrite.dead_code import erase_unneeded
from tritonir.targets.chips import Chip
from tritonir.transforms.addressing.buffer_ops import explain, scheduling, support
from tritonir.transforms.addressing.buffer_ops.decide import Decider
from tritonir.transforms.addressing.buffer_ops.restraints import Restraint
from tritonir.transforms.addressing.buffer_ops.rewrite import build_buffer_op, takes_contiguity
from tritonir.transforms.addressing.buffer_ops.verdicts import Convert, Leave
from tritonir.transforms.addressing.buffer_ops.windows import is_about_storage
from tritonir.transforms.addressing.materialize import Materializer
from tritonir.transforms.guards.binding import Guard

if TYPE_CHECKING:
    from tritonir.analysis.integers.axis_info import AxisAnalysis
    from tritonir.launches.launch import Launch


class Settings(NamedTuple):
    guard: str
    trust: str
    atomics: bool
    chip: Chip
    launch: Launch | None = None
    restraint: Restraint = Restraint()


class Conversion:
    """`build` leaves both the accesses and their buffer ops in place, and `commit` tidies up."""

    def __init__(
        self,
        module: Module,
        function: Function,
        settings: Settings,
        given: Sequence[Polynomial],
        is_kernel: bool,
    ) -> None:
        self._module = module
        self.function = function
        self._settings = settings
        self._given = given
        self.is_kernel = is_kernel
        self._built = Materializer()
        self._buffer_ops: dict[Access, Operation] = {}
        self.verdicts = {access: self._decide(access) for access in accesses_of(function)}
        self._guard: Guard | None = None

    @property
    def knows_launch(self) -> bool:
        return self._settings.launch is not None

    def notes(self) -> list[tuple[Operation, Leave]]:
        return list(explain.overflow_notes(self.verdicts, self.decider)) if self.verdicts else []

    @cached_property
    def decider(self) -> Decider:
        return Decider(self.function, self._settings.trust, self._given, self.is_kernel)

    @cached_property
    def _axes(self) -> AxisAnalysis:
        from tritonir.analysis.integers.axis_info import AxisAnalysis

        # Triton goes by what a callee is passed, whatever its marks say.
        return AxisAnalysis(self.function if self.is_kernel else self._module)

    def _vector_elements(self, op: Operation) -> int:
        from tritonir.analysis.performance.coalescing import global_access

        found = global_access(op, self._axes)
        return found.vector_elements if found else 1

    def _vector_bits(self, op: Operation) -> int:
        pointee = getattr(op.operands[0].type.scalar, "pointee", None)
        return self._vector_elements(op) * ((pointee and bit_width(pointee)) or 0)

    def _decide(self, access: Access) -> Convert | Leave:
        settings, decider = self._settings, self.decider
        buffers = settings.chip.buffers
        assert buffers is not None
        if found := support.obstacle(access, buffers, self._module.version, self._vector_bits):
            return found
        if not decider.ranges.is_reachable(access.op):
            return Leave("unreachable", "it never runs")
        if self._is_through(access, settings.restraint.left):
            return Leave(
                "registers", settings.restraint.why, "use weigh=false to convert it anyway"
            )
        is_guarded = settings.guard != "none" and self.is_kernel
        verdict = self._choose(access, settings.guard if is_guarded else "none")
        if isinstance(verdict, Leave):
            return verdict
        if "atomic" in access.op.name and not settings.atomics:
            why = "atomics are left by default, since contended buffer atomics can be far slower"
            return Leave("atomics-off", why, "use atomics=true", option="atomics=true")
        if verdict.clauses and not is_guarded:
            return explain.needs_guard(verdict.clauses, decider, self.is_kernel)
        return verdict

    @cached_property
    def _origins(self) -> PointerOrigins:
        return PointerOrigins(self.function)

    def _is_through(self, access: Access, arguments: frozenset[int]) -> bool:
        return bool(arguments and arguments & self._origins.arguments(access.pointers))

    def _choose(self, access: Access, guard: str) -> Convert | Leave:
        """The best conversion whose clauses hold for the example launch, if there is one."""
        launch, broken = self._settings.launch, []
        is_flipped = self._is_through(access, self._settings.restraint.flipped)
        for choice in self.decider.choices(access, guard, launch is not None, is_flipped):
            condition = Condition(choice.clauses, self.function)
            failures = condition.failures(launch.arguments, launch.grid) if launch else []
            if not failures:
                return choice
            if self.decider.is_marked(access) or not is_about_storage(choice.clauses):
                broken.append(failures[0])
        if broken:
            return explain.false_of_launch(broken[0])
        return explain.out_of_reach(access, self.decider)

    def _clauses(self) -> list[Polynomial]:
        every = [c for v in self.verdicts.values() if isinstance(v, Convert) for c in v.needs]
        return self.decider.unproved(every) if every else []

    def build(self) -> None:
        self._guard = Guard(self.function, self._settings.guard) if self._clauses() else None
        for access, verdict in self.verdicts.items():
            if isinstance(verdict, Convert):
                base, offsets = self._built.address(verdict.split, access)
                self._buffer_ops[access] = build_buffer_op(
                    access, base, offsets, self._module.version
                )
        at_risk = [access for access in self._buffer_ops if self._may_lose_width(access)]
        vars(self).pop("_axes", None)  # It has not seen the new ops.
        for access in at_risk:
            self._keep_width(access)

    def _may_lose_width(self, access: Access) -> bool:
        """Triton infers as much of the halves of an address as of the whole, but for hints."""
        if support.needs_its_width(access.op):
            return True
        step, offsets = access.pointers.op, self._buffer_ops[access].operand("offsets")
        is_as_written = step and step.operands[1:] == (offsets,) and not step.attributes
        return not is_as_written and self.decider.has_hints

    def _keep_width(self, access: Access) -> None:
        buffer_op = self._buffer_ops[access]
        before, after = self._vector_elements(access.op), self._vector_elements(buffer_op)
        if after >= before:
            return
        if takes_contiguity(buffer_op, self._module.version):
            buffer_op.set_attribute("contiguity", before)
            return
        self._buffer_ops.pop(access).erase()
        why = f"as a buffer op it would move {after} elements at a time instead of {before}"
        self.verdicts[access] = Leave("vector-width", why, "give tl.multiple_of to the scalar part")

    def commit(self) -> None:
        clauses = self._clauses()
        unneeded = list(self._built.created)
        for access, buffer_op in self._buffer_ops.items():
            unneeded += filter(None, (access.pointers, access.op.operand("other")))
            replace(access.op, buffer_op)
        erase_unneeded(unneeded)
        fences = self._settings.restraint.fences
        if fences in ("masked", "all"):
            scheduling.fence(
                op for op in self._buffer_ops.values() if fences == "all" or op.operand("mask")
            )
        elif (
            fences == "wide" and self._settings.chip.mfma_version and self._settings.trust != "all"
        ):
            scheduling.fence_wide_stores(self._module, self.function, self._buffer_ops.values())
        if self._guard:
            self._guard.clauses += clauses
            self._guard.bind()
