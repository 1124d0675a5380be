"""What a pass is, and what it may tell its user."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from tritonir.diagnostics import Diagnostic
from tritonir.ir import Module, Operation, SourcePosition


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

    def __str__(self) -> str:
        from tritonir.transforms.remarks import as_diagnostic

        return str(as_diagnostic(self))


class PassContext:
    """Shared by the passes of one run."""

    def __init__(self, assumptions: Iterable[str] = ()) -> None:
        self.assumptions = tuple(assumptions)
        self.remarks: list[Remark] = []
        self.summaries: list[str] = []
        """Lines that are worth showing even when remarks were not asked for."""


class Pass(ABC):
    """Subclass as a frozen dataclass: each field is an option.

    A field's `metadata={"help": ...}` reaches `--help`, and a `Literal` type lists its choices.
    """

    name: ClassVar[str]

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
