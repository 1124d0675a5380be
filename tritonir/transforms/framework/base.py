"""What a pass is, and what it may tell its user."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from tritonir.diagnostics import Diagnostic, Finding, TritonIRError, declare_rules
from tritonir.ir import Function, Module, Operation, SourcePosition

if TYPE_CHECKING:
    from tritonir.launches.launch import Launch
    from tritonir.transforms.framework.analyses import Analyses
    from tritonir.transforms.guards.binding import Guard

GUARDS = ("none", "launch", "kernel")
_RECORD_VERSION = 1


class Remark(NamedTuple):
    """What a pass did with one op, or why it did not. It holds no IR, so it outlives the op.

    `status` is `converted`, `left` or `note`. `reason` is a short fixed word for programs,
    `blame` the source name of the value at fault, and `fix` what the user can do.
    """

    pass_name: str
    status: str
    op_name: str
    function: str
    diagnostic: Diagnostic
    position: SourcePosition | None
    reason: str = ""
    blame: str | None = None
    fix: str | None = None

    @property
    def finding(self) -> Finding:
        outcome = self.op_name if self.status == "note" else f"{self.status} {self.op_name}"
        message = ": ".join(filter(None, (outcome, self.diagnostic.message)))
        place = self.diagnostic._replace(message=message, source_line=None)
        return Finding(self.reason, place, self.position, self.fix)

    def as_record(self, triton_version: str) -> dict[str, Any]:
        """A line of `--remarks-output`."""
        return {
            "format_version": _RECORD_VERSION,
            "triton_version": triton_version,
            "pass": self.pass_name,
            "status": self.status,
            "op": self.op_name,
            "function": self.function,
            **self.finding._replace(diagnostic=self.diagnostic).as_record(),
            "reason": self.reason,
            "blame": self.blame,
        }

    def __str__(self) -> str:
        return str(self.finding)


class Weight(NamedTuple):
    """Of a compiled kernel. `is_lightest`: it has no spills, and the chip's highest occupancy.

    `occupancy` is the waves on a SIMD that the registers allow, and `waves` those that fit.
    """

    occupancy: int
    waves: float
    vector_spills: int
    scalar_spills: int
    is_lightest: bool
    converted: int = 0
    """How many accesses, which is for the pass to say."""


class Scales(Protocol):
    def __call__(self, module: Module, *, with_stock_pass: bool) -> Weight | None:
        """Compile a module, perhaps after Triton's own buffer-op pass. None if that fails."""


class PassContext:
    """Shared by the passes of one run.

    `guard` says who checks the conditions that passes put on a launch: the launcher (`launch`), the
    kernel itself (`kernel`), or nobody (`none`), so that they are refused. `launch` is an example
    of the launches to come, for which passes choose conditions that hold. With `scales`, a pass
    can compile what it is about to make.
    """

    def __init__(
        self,
        assumptions: Iterable[str] = (),
        *,
        guard: str = "launch",
        launch: Launch | None = None,
        scales: Scales | None = None,
    ) -> None:
        self.assumptions = tuple(assumptions)
        self.guard = _checked_guard(guard)
        self.launch = launch
        self.scales = scales
        self.earlier_launches: Sequence[Launch] = ()
        """Other examples, which show what changes from launch to launch."""
        self.is_proving = False
        """Whether each rewrite must be proved, so that a pass should take nothing on trust."""
        self.remarks: list[Remark] = []
        self.summaries: list[str] = []
        """Lines that are worth showing even when remarks were not asked for."""
        self.wants_condition = False
        """Whether a pass would have done more with a launcher that checks."""
        self._analyses: dict[Operation, Analyses] = {}
        self._guards: dict[tuple[Operation, str], Guard] = {}

    def analyses(self, function: Function) -> Analyses:
        """The same object each time, until the IR is edited."""
        from tritonir.transforms.framework.analyses import Analyses

        known = self._analyses.get(function.op)
        if known is None or not known.is_current:
            known = self._analyses[function.op] = Analyses(function)
        return known

    def guard_for(self, asked: str) -> str:
        """For a pass with a `guard` option. Only this context knows if the launcher checks."""
        return self.guard if asked == "launch" else _checked_guard(asked)

    def require(self, function: Function, condition: str, *, guard: str = "launch") -> bool:
        """Ask every launch to meet a condition, and say whether it will be checked.

        If so, the analyses know it from now on. Call it before any edit that relies on it.
        `guard` is the pass's own option, if it has one.
        """
        from tritonir.transforms.guards.assume import (
            insert_assumes,
            required_clauses,
            show_multiples,
        )
        from tritonir.transforms.guards.binding import Guard

        clauses = required_clauses(function, condition)
        checker = self.guard_for(guard)
        self.wants_condition |= clauses is not None and checker == "none" and guard == "launch"
        if clauses is None or checker == "none":
            return False
        if (function.op, checker) not in self._guards:
            self._guards[function.op, checker] = Guard(function, checker)
        self._guards[function.op, checker].clauses += clauses
        show_multiples(function, clauses)
        insert_assumes(function, clauses)
        return True

    def bind_conditions(self) -> None:
        """The pass manager calls this after each pass."""
        while self._guards:
            self._guards.popitem()[1].bind()


def _checked_guard(guard: str) -> str:
    if guard not in GUARDS:
        raise TritonIRError(f"guard is none, launch or kernel, not {guard!r}")
    return guard


class Pass(ABC):
    """Subclass as a frozen dataclass: each field is an option.

    A field's `metadata={"help": ...}` reaches `--help`, and a `Literal` type lists its choices.
    `reasons` explains each `reason` that its remarks give, for `--explain`.
    """

    name: ClassVar[str]
    reasons: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "reasons" in vars(cls):
            declare_rules(f"--{getattr(cls, 'name', cls.__name__)}", cls.reasons)

    @abstractmethod
    def run(self, module: Module, context: PassContext) -> None:
        """Change the module in place. Valid IR goes in and must come out."""

    def remark(
        self,
        op: Operation,
        status: str,
        message: str,
        *,
        reason: str = "",
        blame: str | None = None,
        fix: str | None = None,
    ) -> Remark:
        """A remark on `op`, to append to `context.remarks`. Make it before erasing the op."""
        function = next((f for f in (op, *op.ancestors()) if f.name == "tt.func"), None)
        return Remark(
            self.name,
            status,
            op.name,
            function.attr("sym_name") if function else "",
            op.diagnostic(message, severity="remark"),
            op.loc.position if op.loc else None,
            reason,
            blame,
            fix,
        )
