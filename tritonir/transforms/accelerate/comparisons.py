"""Replaces comparisons, and so masks, that a condition on the launch settles."""

from __future__ import annotations

from tritonir.analysis.integers.ranges import integer_bits
from tritonir.ir import Operation
from tritonir.launches.polynomials import Polynomial
from tritonir.rewrite import Builder, constant_value, replace
from tritonir.transforms.accelerate.subject import Knowledge, Subject

REASONS = {"settled": "A comparison comes out the same on every lane under the condition."}
_SMALL = 2


def settle_comparisons(subject: Subject) -> None:
    known, settled = subject.analyse(), {}
    for op in subject.function.walk("arith.cmpi"):
        is_ordering = op.attr("predicate") in ("slt", "sle", "sgt", "sge")
        if is_ordering and integer_bits(op.operands[0]) > 1 and not _is_only_assumed(op):
            truth = next((t for t in (True, False) if _settles(subject, known, op, t)), None)
            settled.update({} if truth is None else {op: truth})
    for op, truth in settled.items():
        subject.tell(op, "converted", "settled", f"it is always {str(truth).lower()}")
        replace(op, Builder.before(op).constant(truth, op.result.type))


def drop_true_masks(subject: Subject) -> None:
    for op in subject.function.walk("tt.load", "tt.store", "tt.atomic_rmw"):
        if constant_value(op.operand("mask")):
            for name in filter(op.operand, ("other", "mask")):
                op.remove_operand(op.operand_names.index(name))


def _is_only_assumed(op: Operation) -> bool:
    return all(user.name == "llvm.intr.assume" for user in op.result.users)


def _settles(subject: Subject, known: Knowledge, op: Operation, truth: bool) -> bool:
    predicate = op.attr("predicate")
    smaller, larger = map(known.bounds.of, op.operands[:: 1 if ("l" in predicate) == truth else -1])
    clause = larger.low - smaller.high - int(predicate.endswith("t") == truth)
    if min(sample.evaluate(clause) for sample in subject.plan.samples) < 0:
        return False
    # A tile that ends with its tensor can be worth asking for, but no least size is.
    speaks_of_grid = any(symbol.kind == "last_program" for symbol in clause.inputs())
    is_lasting = _outlasts_sizes(clause) or (speaks_of_grid and not subject.plan.sizes_vary)
    return is_lasting and subject.ask({clause, *smaller.needs, *larger.needs})


def _outlasts_sizes(clause: Polynomial) -> bool:
    """Whether it only says that sizes are not tiny, and that the grid is no larger than they."""
    if clause.constant is not None:
        return True
    grows = any(scale > 0 for product, scale in clause.terms.items() if product)
    for product, scale in clause.terms.items():
        is_grid = len(product) == 1 and product[0].kind == "last_program"
        if scale < (-_SMALL if not product else -1 if is_grid and grows else 0):
            return False
    return True
