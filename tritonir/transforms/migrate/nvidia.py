"""The rules for NVIDIA's ops, several of which kept their spelling and changed their meaning."""

from __future__ import annotations

from tritonir.ir import DialectAttr, Operation, PointerType, UnitAttr, Value, i1, i32
from tritonir.rewrite import Builder, constant_value
from tritonir.syntax import parse_type
from tritonir.transforms.migrate.step import Step, rule

_MMA = ("ttng.tc_gen5_mma", "ttng.tc_gen5_mma_scaled")
_BARRIER = (
    "!ttg.memdesc<1xi64, #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>,"
    " #ttg.shared_memory, mutable>"
)


@rule(
    *("ttng.async_tma_copy_global_to_local", "ttng.async_tma_copy_local_to_global"),
    *("ttng.async_tma_gather", "ttng.async_tma_scatter"),
)
def _tma_copy(step: Step, op: Operation) -> None:
    takes_pointer = isinstance(op.operands[0].type, PointerType)
    if takes_pointer != (step.target == (3, 3)):
        kind = "a raw pointer" if takes_pointer else "a descriptor"
        raise step.refusal(op, f"on {kind}", "3.4 replaced the experimental TMA of 3.3")
    if (step.rises_to((3, 7)) or step.falls_below((3, 7))) and starts_within_padded_fp4(op):
        reason = "from 3.7 its last coordinate counts bytes; before, it counted halves of them"
        raise step.refusal(op, "of padded fp4", reason)


def starts_within_padded_fp4(copy: Operation) -> bool:
    """Whether a TMA copy's last coordinate means one thing up to Triton 3.6, and another after."""
    coordinates = copy.operand_group("coord") or copy.operand_group("y_offset")
    is_padded = any("fp4Padded = true" in str(value.type) for value in copy.operands)
    return is_padded and constant_value(coordinates[-1]) != 0


@rule("ttng.async_tma_store_wait")
def _store_wait(step: Step, op: Operation) -> None:
    # Up to 3.7 it waited only until shared memory had been read.
    if step.rises_to((3, 8)):
        op.set_attribute("read_only", UnitAttr())
    elif step.target < (3, 8) and op.attr("read_only"):
        op.remove_attribute("read_only")
    elif step.falls_below((3, 8)):
        step.note(
            op, f"'{op.name}' now waits only until its source is read, not until it is stored"
        )


@rule("ttng.tmem_subslice")
def _tmem_subslice(step: Step, op: Operation) -> None:
    old, new = ("N", "offset") if step.target >= (3, 9) else ("offset", "N")
    op.set_attributes({new if key == old else key: item for key, item in op.attributes.items()})


@rule(*_MMA)
def _tensor_core_mma(step: Step, op: Operation) -> None:
    """Up to 3.4 it was asynchronous if it had a barrier, and else waited for while lowering."""
    if barrier := op.operand("barrier"):
        if step.target > (3, 3):
            op.remove_operand(op.operand_names.index("barrier"))
            _signal(op, barrier)
    elif step.rises_to((3, 5)) and not op.operand("barriers"):
        _wait_for(step, op)
    elif step.target == (3, 3) and op.operand("barriers"):
        _to_single_barrier(step, op)
    has_barrier = op.operand("barrier") or op.operand("barriers")
    if step.target >= (3, 5):
        if has_barrier:
            op.set_attribute("is_async", UnitAttr())
    elif has_barrier:
        op.remove_attribute("is_async")


def _signal(mma: Operation, barrier: Value) -> None:
    always = Builder.before(mma).constant(1, i1)
    mma.set_operands(
        (*mma.operands, barrier, always), (*mma.operand_names, "barriers", "barrier_preds")
    )


def _wait_for(step: Step, mma: Operation) -> None:
    if _in_cluster(step):
        raise step.refusal(mma, "without a barrier, in a cluster of CTAs,")
    before, after = Builder.before(mma), Builder.after(mma)
    barrier = before.value("ttg.local_alloc", parse_type(_BARRIER))
    before.op("ttng.init_barrier", {"alloc": barrier}, attributes={"count": 1})
    _signal(mma, barrier)
    phase = after.constant(0, i32)
    after.op("ttng.wait_barrier", {"alloc": barrier, "phase": phase, "pred": mma.operand("pred")})
    after.op("ttng.inval_barrier", {"alloc": barrier})


def _to_single_barrier(step: Step, mma: Operation) -> None:
    barrier, *others = mma.operand_group("barriers")
    if others or not constant_value(mma.operand("barrier_preds")):
        raise step.refusal(mma, "with several barriers, or one under a condition,")
    mma.set_operands((*mma.operands[:-2], barrier), (*mma.operand_names[:-2], "barrier"))


@rule("ttng.init_barrier")
def _cluster_barrier(step: Step, op: Operation) -> None:
    layout = op.operands[0].type.encoding
    spread = layout.params.get("CGALayout", ()) if isinstance(layout, DialectAttr) else ()
    may_be_old = min(step.possible) < (3, 7) and not any(map(any, spread))
    if _in_cluster(step) and may_be_old != (step.target < (3, 7)):
        reason = "from 3.7 a barrier's layout says which CTAs share it; before, each had its own"
        raise step.refusal(op, "in a cluster of CTAs", reason)


def _in_cluster(step: Step) -> bool:
    return bool(step.module.attr("ttg.num-ctas", 1) != 1)


@rule("builtin.module")
def _module(step: Step, op: Operation) -> None:
    # 3.9 expects this to be recorded by now; earlier versions work it out while lowering.
    if step.rises_to((3, 9)) and any(mma.attr("two_ctas") for mma in op.walk(*_MMA)):
        op.set_attribute("ttng.two-ctas", True)
    elif step.target < (3, 6) and op.attr("ttng.two-ctas") == 0:
        op.remove_attribute("ttng.two-ctas")
