"""Buffer ops that the target reads, but would compile to something else than they mean."""

from __future__ import annotations

from tritonir.ir import Operation
from tritonir.rewrite import Builder, replace
from tritonir.targets import target_of
from tritonir.transforms.addressing.buffer_ops import fidelity
from tritonir.transforms.migrate.step import Step, rule


def migrate_buffer_accesses(step: Step) -> None:
    """Whatever the source is: a file's spellings seldom tell 3.6 from 3.8."""
    plain = [*_copies_with_other(step), *_uncached_accesses(step), *_shared_results(step)]
    if plain:
        from tritonir.transforms.addressing.lower_buffer_ops import lower_buffer_ops

        lower_buffer_ops(step.module, plain)


def _copies_with_other(step: Step) -> list[Operation]:
    if not fidelity.mishandles_other(step.target):
        return []
    found = []
    for copy in step.module.walk("amdg.buffer_load_to_local"):
        other = copy.operand("other")
        if other is None or copy.operand("mask") is None:
            continue
        if fidelity.is_positive_zero(other):
            _drop_other(copy)
        else:
            step.note(copy, "made a buffer copy a plain one, since this Triton loses its `other`")
            found.append(copy)
    return found


def _drop_other(copy: Operation) -> None:
    """With none, the hardware fills masked slots with zero."""
    names = ("dest", "ptr", "offsets", "mask", "stride")
    operands = {name: copy.operand(name) for name in names}
    replace(copy, Builder.before(copy).op(copy.name, operands, [copy.result.type], copy.attributes))


def _uncached_accesses(step: Step) -> list[Operation]:
    target = target_of(step.module)
    chip = target.chip.buffers if target else None
    if chip is None or not fidelity.drops_cache_modifiers(chip, step.target):
        return []
    accesses = step.module.walk("amdg.buffer_load", "amdg.buffer_store")
    found = [op for op in accesses if op.attr("cache") in fidelity.VOLATILE_MODIFIERS]
    for op in found:
        step.note(op, f"made a buffer op a plain one, to keep its .{op.attr('cache')} on {target}")
    return found


def _shared_results(step: Step) -> list[Operation]:
    atomics = step.module.walk("amdg.buffer_atomic_rmw", "amdg.buffer_atomic_cas")
    found = []
    for op in (op for op in atomics if fidelity.loses_result(op, step.target)):
        if op.name == "amdg.buffer_atomic_rmw":
            step.note(op, "made a buffer atomic a plain one, so that every thread gets its result")
            found.append(op)
        else:  # The plain op is no better there: each of the threads would swap.
            step.note(op, "of the threads that share an element, only one gets this swap's result")
    return found


@rule("amdg.buffer_atomic_rmw", "amdg.buffer_atomic_cas")
def _one_sided_atomic(step: Step, op: Operation) -> None:
    if fidelity.swaps_fence(op, step.target):
        step.note(op, "made a buffer atomic acq_rel, since this Triton swaps acquire and release")
        op.set_attribute("sem", "acq_rel")
