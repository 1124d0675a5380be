"""Ops that leave the order of elements to the layouts, spelled out while those are still there.

`tt.reshape allow_reorder` and `tt.cat` move no data: each thread keeps its registers, and the
result's layout says which elements those now are. Triton's own passes rely on the order that this
gives, as when they split `tl.sum` in a loop into a sum for each thread. In TTIR the same ops may
give any order, so the lift writes the one that the layouts gave as a reshape and a transposition.
"""

from __future__ import annotations

from math import prod

from tritonir.ir import Function, Operation, Type, Value
from tritonir.rewrite import Builder, replace
from tritonir.transforms.lift_to_ttir import tensors
from tritonir.transforms.lift_to_ttir.values import cannot_lift


def fix_element_order(function: Function) -> None:
    for op in filter(_is_ordered_by_layouts, function.walk("tt.reshape", "tt.cat")):
        builder, value = Builder.before(op), op.operands[0]
        registers, threads = _places(value.type)
        if op.name == "tt.cat":
            registers.append(prod(value.type.shape))
        sources = _source_bits(registers + threads, op.result.type)
        if sources is None:
            # Only the kernel's author writes `tt.cat`, and thereby accepts any order.
            if op.name == "tt.cat":
                continue
            raise cannot_lift(op, "the order that its layouts give is not a transposition")
        if op.name == "tt.cat":
            value = tensors.concatenate(builder, value, op.operands[1], 0)
        ordered = _with_bits_moved(builder, value, sources)
        # It keeps its layout, which the next such op may need.
        replace(op, builder.value("tt.reshape", op.result.type, ordered))


def _is_ordered_by_layouts(op: Operation) -> bool:
    return bool(op.result.type.encoding) and (op.name == "tt.cat" or bool(op.attr("allow_reorder")))


def _places(type_: Type) -> tuple[list[int], list[int]]:
    """The row-major index that each bit of a register's number, and of a thread's, stands for."""
    from tritonir.layouts.registry import linear_of

    layout = linear_of(type_)
    registers = [place for place in layout.columns("register") if place]
    return registers, layout.columns("lane", "warp", "block")


def _source_bits(before: list[int], result: Type) -> list[int] | None:
    """For each bit of an index into the result, highest first, that bit of the source's index."""
    registers, threads = _places(result)
    after = registers + threads
    if len(before) != len(after):
        return None
    moves = sorted(set(zip(after, before, strict=True)) - {(0, 0)}, reverse=True)
    bits = [1 << bit for bit in reversed(range(prod(result.shape).bit_length() - 1))]
    sources = [old for _, old in moves]
    is_permutation = [new for new, _ in moves] == sorted(sources, reverse=True) == bits
    return sources if is_permutation else None


def _with_bits_moved(builder: Builder, value: Value, sources: list[int]) -> Value:
    """Bits that stay neighbours make one axis, so that the transposition has a low rank."""
    runs: list[list[int]] = []
    for bit in sources:
        if runs and runs[-1][-1] == 2 * bit:
            runs[-1].append(bit)
        else:
            runs.append([bit])
    if len(runs) < 2:
        return value
    axes = sorted(runs, reverse=True)
    value = tensors.reshape(builder, value, [1 << len(run) for run in axes])
    return tensors.transpose(builder, value, [axes.index(run) for run in runs])
