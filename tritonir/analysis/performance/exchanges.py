"""What it costs threads to exchange data, in a layout conversion or a reduction.

The IR shows no buffer for these, so the accesses are those that Triton's lowering will make.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from math import prod
from typing import NamedTuple

from tritonir.ir import Module, Operation, Type, Version, bit_width
from tritonir.layouts import LayoutError, SharedAccess, gf2
from tritonir.layouts.access import Offsets, vector_access
from tritonir.layouts.registry import linear_of
from tritonir.layouts.scratch import Held, Scratch, scratch_for
from tritonir.targets import Target

__all__ = ["Exchange", "Step", "exchange_of", "exchanges"]

_ACROSS_CTAS = "it moves data between CTAs"
_FIRST_SWIZZLED = (3, 6)
_FIRST_REDUCING_BY_CONVERSION = (3, 8)


class Step(NamedTuple):
    """An access to scratch memory, and how many warps make it."""

    label: str
    access: SharedAccess
    warps: int


class Exchange(NamedTuple):
    """Counts are for a warp that takes every step. Where `note` is set, it says why there are none.

    A shuffle moves 32 bits of each lane, and takes a cycle of shared memory's pipeline.
    `scratch` is the buffer of a conversion.
    """

    op: Operation
    steps: tuple[Step, ...] = ()
    shuffles: int = 0
    barriers: int = 0
    scratch: Scratch | None = None
    note: str = ""

    @property
    def cycles(self) -> int:
        return self.shuffles + sum(step.access.cycles for step in self.steps)

    @property
    def ideal_cycles(self) -> int:
        return self.shuffles + sum(step.access.ideal_cycles for step in self.steps)

    @property
    def ways(self) -> int:
        return max((step.access.ways for step in self.steps), default=1)

    @property
    def is_through_memory(self) -> bool:
        return bool(self.steps or self.barriers)

    def then(self, other: Exchange) -> Exchange:
        barriers = self.barriers + other.barriers + bool(self.steps and other.steps)
        return Exchange(self.op, self.steps + other.steps, self.shuffles + other.shuffles, barriers)


def exchanges(module: Module, target: Target) -> list[Exchange]:
    ops = module.walk("ttg.convert_layout", "tt.reduce")
    return [exchange_of(op, target, module.version) for op in ops if op.operands[0].type.encoding]


def exchange_of(op: Operation, target: Target, version: Version) -> Exchange:
    try:
        if op.name == "tt.reduce":
            found = _Reduction(op, target).exchange(version)
        else:
            source, result = op.operands[0].type, op.result.type
            if linear_of(source).bases["block"] != linear_of(result).bases["block"]:
                return Exchange(op, barriers=1, note=_ACROSS_CTAS)
            found = _conversion(op, _held(source), _held(result), _bits(source), target)
    except LayoutError as error:
        return Exchange(op, note=error.diagnostic.message)
    if target.backend == "cuda" and version >= _FIRST_SWIZZLED:
        return found
    return found._replace(steps=tuple(map(_assumed, found.steps)))


def _assumed(step: Step) -> Step:
    return step._replace(access=replace(step.access, rule=step.access.rule._replace(assumed=True)))


def _held(type_: Type) -> Held:
    linear = linear_of(type_)
    if "lane" not in linear.inputs:
        raise LayoutError("the tensor has no register layout")
    return Held.of(linear)


def _bits(type_: Type) -> int:
    return max(8, bit_width(type_) or 8)


def _conversion(op: Operation, source: Held, result: Held, bits: int, target: Target) -> Exchange:
    if len(source.lanes) != len(result.lanes) or len(source.warps) != len(result.warps):
        raise LayoutError("the layouts have different numbers of threads")
    if source.warps == result.warps:
        if source.lanes == result.lanes:
            return Exchange(op)
        if (shuffles := _shuffles(source, result, bits)) is not None:
            return Exchange(op, shuffles=shuffles)
    return _through_scratch(op, source, result, bits, target)


def _through_scratch(
    op: Operation, source: Held, result: Held, bits: int, target: Target
) -> Exchange:
    scratch, warps = scratch_for(source, result, bits, target), 1 << len(source.warps)
    steps = Step("store", scratch.store, warps), Step("load", scratch.load, warps)
    barriers = 0 if source.warps == result.warps and all(source.warps) else 2 * scratch.rounds - 1
    return Exchange(op, steps, barriers=barriers, scratch=scratch)


def _shuffles(source: Held, result: Held, bits: int) -> int | None:
    """None if two or more registers trade places with lanes, for which Triton uses memory."""
    trades = max(
        len(set(one.registers).intersection(other.lanes))
        for one, other in ((source, result), (result, source))
    )
    if trades > 1:
        return None
    registers = max(len(source.registers), len(result.registers))
    packed = min(gf2.log2(max(1, 32 // bits)), registers - trades)
    words = max(1, bits // 32) << registers - packed
    moved = sum(old != new for old, new in zip(source.lanes, result.lanes, strict=True))
    return words // 2 if trades == moved == 1 else words


def _without_copies(held: Held) -> Held:
    """Idle lanes below a busy one keep their places, since those decide the phases."""
    count = max((bit + 1 for bit, step in enumerate(held.lanes) if step), default=0)
    return Held(held.registers, held.lanes[:count], tuple(filter(None, held.warps)))


class _Reduction:
    """Threads reduce their own registers, then lanes by shuffles, then warps through memory."""

    def __init__(self, op: Operation, target: Target) -> None:
        self.op, self.target, type_ = op, target, op.operands[0].type
        self.shape, self.axis, self.held = type_.shape, op.attr("axis"), _held(type_)
        self.mask = (self.shape[self.axis] - 1) * prod(self.shape[: self.axis])
        self.widths = [_bits(operand.type) for operand in op.operands]
        if any(vector[self.axis] for vector in linear_of(type_).bases["block"]):
            raise LayoutError(_ACROSS_CTAS)
        if any(step.bit_count() > 1 for step in chain(*self.held)):
            raise LayoutError("a basis moves along two axes")

    def exchange(self, version: Version) -> Exchange:
        registers = tuple(step for step in self.held.registers if not step & self.mask)
        held, total = self._within_warps(self.held._replace(registers=registers))
        if not self._along(held.warps):
            return total
        by_conversion = version >= _FIRST_REDUCING_BY_CONVERSION
        for part in self._by_conversion(held) if by_conversion else [self._by_table(held)]:
            total = total.then(part)
        return total

    def _along(self, steps: Sequence[int]) -> list[int]:
        return [bit for bit, step in enumerate(steps) if step & self.mask]

    def _within_warps(self, held: Held) -> tuple[Held, Exchange]:
        count = self._shuffles(len(self._along(held.lanes))) << len(held.registers)
        lanes = tuple(step & ~self.mask for step in held.lanes)
        return held._replace(lanes=lanes), Exchange(self.op, shuffles=count)

    def _shuffles(self, levels: int) -> int:
        return levels * sum(max(1, bits // 32) for bits in self.widths)

    def _by_conversion(self, held: Held) -> Iterator[Exchange]:
        """Warps trade places with lanes: with idle ones if there are enough, or else twice."""
        wanted = held._replace(warps=tuple(step & ~self.mask for step in held.warps))
        while warp_bits := self._along(held.warps):
            idle = [bit for bit, step in enumerate(held.lanes) if not step]
            lanes, warps = list(held.lanes), list(held.warps)
            lane_bits = idle if len(idle) >= len(warp_bits) else range(len(lanes))
            for lane, warp in zip(lane_bits, warp_bits, strict=False):
                lanes[lane], warps[warp] = warps[warp], lanes[lane]
            gathered = Held(held.registers, tuple(lanes), tuple(warps))
            yield self._moved("partial results", held, gathered)
            held, shuffles = self._within_warps(gathered)
            yield shuffles
        if held != wanted:
            yield self._moved("results", held, wanted)

    def _moved(self, what: str, source: Held, result: Held) -> Exchange:
        """Every operand goes at once, between the same barriers."""
        parts = [_through_scratch(self.op, source, result, n, self.target) for n in self.widths]
        steps = (step._replace(label=f"{step.label} {what}") for p in parts for step in p.steps)
        return Exchange(self.op, tuple(steps), barriers=parts[0].barriers)

    def _by_table(self, held: Held) -> Exchange:
        """A table with a row for each result and a column for each warp, which is summed up."""
        along, warp_bits = self._along(held.warps), len(held.warps)
        rows = [step for step in gf2.powers_below(prod(self.shape)) if not step & self.mask]
        place = {step: 1 << len(along) + bit for bit, step in enumerate(rows)}
        registers, lanes, warps = (tuple(place.get(s, 0) for s in steps) for steps in held)
        columns = iter(gf2.powers_below(1 << len(along)))
        writers = tuple(next(columns) if bit in along else s for bit, s in enumerate(warps))
        # Consecutive threads take consecutive cells, and the first of each row keeps its result.
        cells = gf2.powers_below(1 << len(rows) + len(along))
        padded = (*cells, *[0] * (len(lanes) + warp_bits))
        threads = len(lanes) + warp_bits
        summing = Held(tuple(cells[threads:]), padded[: len(lanes)], padded[len(lanes) : threads])
        keeping = summing._replace(lanes=tuple(s if s >> len(along) else 0 for s in summing.lanes))
        plan = (
            ("store partial results", Held(registers, lanes, writers), True),
            ("load partial results", summing, False),
            ("store results", keeping, True),
            ("load results", Held(registers, lanes, warps), False),
        )
        steps = []
        for label, bases, is_store in plan:
            # Until the last step, threads with nothing of their own stay idle.
            busy = bases if label == plan[-1][0] else _without_copies(bases)
            for bits in self.widths:
                access = vector_access(Offsets(*busy, bits, ()), self.target, is_store, bits)
                steps.append(Step(label, access, 1 << len(busy.warps)))
        shuffles = self._shuffles(len(along)) << len(summing.registers)
        return Exchange(self.op, tuple(steps), shuffles, barriers=2)
