"""`--print-analysis`: what an analysis knows, as remarks. It is how lit tests see one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from tritonir.analysis.addresses.splits import is_pointer
from tritonir.analysis.integers.ranges import integer_bits
from tritonir.ir import Module, Operation
from tritonir.transforms.framework.analyses import Analyses
from tritonir.transforms.framework.base import Pass, PassContext


@dataclass(frozen=True)
class PrintAnalysis(Pass):
    """Give a remark on each op with what an analysis proves of it; --remarks shows them."""

    name = "print-analysis"
    of: Literal["ranges", "runs", "addresses"] = field(
        default="ranges",
        metadata={"help": "runs are contiguity, divisibility and constancy along each axis"},
    )
    marked: bool = field(
        default=False, metadata={"help": "only ops that have the attribute tritonir.print"}
    )

    def run(self, module: Module, context: PassContext) -> None:
        for function in module.functions:
            known = context.analyses(function)
            for op in function.walk()[1:]:
                if not self.marked or "tritonir.print" in op.attributes:
                    texts = _PRINTERS[self.of](op, known)
                    context.remarks += [self.remark(op, "note", text) for text in texts]


def _ranges(op: Operation, known: Analyses) -> Iterator[str]:
    for value in filter(integer_bits, op.defined_values):
        found = known.range(value)
        multiple = f", a multiple of {found.divisor}" if found.zeros and found.value is None else ""
        yield f"%{value.name} is in {found}{multiple}"


def _runs(op: Operation, known: Analyses) -> Iterator[str]:
    for value in (value for value in op.defined_values if integer_bits(value) or is_pointer(value)):
        columns = ("contiguity", "divisibility", "constancy")
        sizes = (f"{name} {list(getattr(known.runs[value], name))}" for name in columns)
        yield f"%{value.name} has {', '.join(sizes)}"


def _addresses(op: Operation, known: Analyses) -> Iterator[str]:
    if address := known.address(op):
        base = known.function.argument_name(address.base.index) if address.base else "some base"
        yield f"{base} plus a uniform part plus lanes in {address.lanes}"


_PRINTERS: dict[str, Callable[[Operation, Analyses], Iterator[str]]] = {
    "ranges": _ranges,
    "runs": _runs,
    "addresses": _addresses,
}
