"""Compiles a conversion beside Triton's own, and looks for another if it costs registers.

Nothing short of LLVM predicts them: one scheduling barrier can move the count by a quarter.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tritonir import syntax
from tritonir.analysis.addresses.accesses import accesses_of
from tritonir.analysis.flow.origins import PointerOrigins
from tritonir.ir import Function, Module
from tritonir.transforms.addressing.buffer_ops.restraints import Restraint
from tritonir.transforms.framework.base import Scales, Weight

_MOST_COMPILATIONS = 20
_MOST_ALONE = 3
# With fewer, summed over its accesses, no kernel of the corpus is short of registers.
_FEWEST_ELEMENTS_PER_THREAD = 16

Convert = Callable[[Module, Restraint], int]
"""Converts a module, and says how many accesses it converted."""


class Setback(NamedTuple):
    """Against Triton's own pass, the gravest first.

    `spills` counts the scalar ones too, which only go to a register's lane.
    `occupancy` alone costs nothing, since then shared memory limits the waves.
    """

    waves: float
    vector_spills: int
    spills: int
    occupancy: int

    @property
    def is_felt(self) -> bool:
        return bool(self.waves or self.vector_spills or self.spills)


class Weighed(NamedTuple):
    """`note` says how the kernel is still worse than with Triton's pass, if it is."""

    restraint: Restraint = Restraint()
    note: str | None = None


def weigh(module: Module, convert: Convert, scales: Scales) -> Weighed:
    """Changes one thing at a time, and keeps each change that helps. The module is not edited."""
    if _elements_per_thread(module) < _FEWEST_ELEMENTS_PER_THREAD:
        return Weighed()
    text, compiled = str(module), dict[str, Weight | None]()

    def attempt(restraint: Restraint, fewest_converted: int) -> Weight | None:
        copy = syntax.parse(text, filename=module.filename, version=module.version)
        count = convert(copy, restraint)
        if count < fewest_converted:
            return None
        if (converted := str(copy)) not in compiled:
            compiled[converted] = scales(copy, with_stock_pass=False)
        weight = compiled[converted]
        return weight and weight._replace(converted=count)

    best, first = Restraint(), attempt(Restraint(), 0)
    if first is None or first.is_lightest:
        return Weighed()
    stock, weight = scales(module, with_stock_pass=True), first
    if stock is None:
        return Weighed()
    for change in _changes(module.kernel):
        now = _setback(weight, stock)
        if not (now.is_felt or now.occupancy) or len(compiled) >= _MOST_COMPILATIONS:
            break
        trial = attempt(change(best), 0 if now.is_felt else weight.converted)
        if trial and _is_better(trial, weight, stock):
            best, weight = change(best), trial
    why = f"with every access converted, the kernel has {_compared(first, stock)}"
    note = f"the kernel has {_compared(weight, stock)}, and no conversion that was tried mends that"
    return Weighed(best._replace(why=why), note if _setback(weight, stock).is_felt else None)


def _is_better(trial: Weight, present: Weight, stock: Weight) -> bool:
    """Waves are not bought with spills. Scalar spills are not traded for vector ones, and cost an
    access only if that ends them.
    """
    new, old = _setback(trial, stock), _setback(present, stock)
    if new[:2] != old[:2]:
        return new < old and (new.spills <= old.spills or new.waves == old.waves)
    keeps_gains = trial.vector_spills <= present.vector_spills
    return new < old and keeps_gains and (trial.converted >= present.converted or not new.is_felt)


def _changes(kernel: Function) -> Iterator[Callable[[Restraint], Restraint]]:
    """Those that keep every conversion come first."""
    origins = PointerOrigins(kernel)
    used = [i for access in accesses_of(kernel) for i in origins.arguments(access.pointers)]
    arguments = sorted(set(used), key=lambda index: (-used.count(index), index))
    every = frozenset(arguments)
    yield lambda old: old._replace(fences="masked")
    yield lambda old: old._replace(flipped=every)
    yield lambda old: old._replace(flipped=every, fences="masked")
    yield lambda old: old._replace(fences="all")
    yield lambda old: old._replace(fences="none")
    yield lambda old: old._replace(versions=False)
    yield lambda old: old._replace(versions=False, fences="masked")
    yield from (partial(_flipping, index) for index in arguments[:_MOST_ALONE])
    # Triton converts little of a large tensor, so those go first, the least used before the rest.
    large = [i for i in arguments if "tt.pointer_range" not in kernel.argument_attributes(i)]
    for group in (large[::-1], [i for i in reversed(arguments) if i not in large]):
        half = len(group) // 2
        parts = [[index] for index in group[:_MOST_ALONE]] + [group[:half], group[half:], group]
        yield from (partial(_leaving, frozenset(part)) for part in parts)


def _flipping(index: int, old: Restraint) -> Restraint:
    return old._replace(flipped=old.flipped ^ {index})


def _leaving(arguments: frozenset[int], old: Restraint) -> Restraint:
    return old._replace(left=old.left | arguments)


def _setback(ours: Weight, stock: Weight) -> Setback:
    return Setback(
        max(0, stock.waves - ours.waves),
        max(0, ours.vector_spills - stock.vector_spills),
        max(0, ours.scalar_spills + ours.vector_spills - stock.scalar_spills - stock.vector_spills),
        max(0, stock.occupancy - ours.occupancy),
    )


def _compared(ours: Weight, stock: Weight) -> str:
    lost = _setback(ours, stock)
    figures = [
        (lost.waves, f"an occupancy of {ours.waves:g}", f"{stock.waves:g}"),
        (lost.vector_spills, f"{ours.vector_spills} vector spills", stock.vector_spills),
        (
            lost.spills and ours.scalar_spills > stock.scalar_spills,
            f"{ours.scalar_spills} scalar spills",
            stock.scalar_spills,
        ),
    ]
    return " and ".join(f"{has} (Triton's pass: {its})" for is_lost, has, its in figures if is_lost)


def _elements_per_thread(module: Module) -> int:
    threads = module.attr("ttg.num-warps", 1) * module.attr("ttg.threads-per-warp", 64)
    accesses = (access for function in module.functions for access in accesses_of(function))
    return sum(-(-access.pointers.type.element_count // threads) for access in accesses)
