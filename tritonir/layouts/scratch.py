"""The swizzle that Triton 3.6 to 3.9 build for a change of layout through shared memory.

Everything here is a list of bases. The scratch buffer's are, from the lowest bit of an offset:
those within one vector, those that pick its banks, and those that pick the row of banks.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, product, zip_longest
from typing import NamedTuple

from tritonir.layouts import gf2
from tritonir.layouts.access import Offsets, SharedAccess, matrix_access, vector_access
from tritonir.layouts.banks import WORD_BYTES, bank_rule
from tritonir.layouts.base import MAX_VECTOR_BITS
from tritonir.layouts.linear import LayoutError, LinearLayout, pack
from tritonir.targets import Target

_WORD_BITS = 8 * WORD_BYTES


class Held(NamedTuple):
    """A register layout. A basis is an element's number, with the first axis in the lowest bits."""

    registers: tuple[int, ...]
    lanes: tuple[int, ...]
    warps: tuple[int, ...]

    @classmethod
    def of(cls, linear: LinearLayout) -> Held:
        registers, lanes, warps = (
            tuple(pack(vector[::-1], linear.shape[::-1]) for vector in linear.bases[name])
            for name in ("register", "lane", "warp")
        )
        return cls(tuple(filter(None, registers)), lanes, warps)


class Scratch(NamedTuple):
    """`elements` has the element at each bit of an offset.

    Its last bases may be registers on both sides. Those take turns in the same space, so the store
    and the load are done in `rounds`, with barriers between.
    """

    elements: tuple[int, ...]
    rounds: int
    store: SharedAccess
    load: SharedAccess


class _Form(NamedTuple):
    """A 128-bit instruction: the lane bits that share one run, and those that give addresses."""

    sharing: tuple[int, ...]
    addressing: tuple[int, ...]


_PLAIN = _Form((), (0, 1, 2))
_MATRIX = _Form((0, 1), (2, 3, 4))
_TURNED_MATRIX = _Form((2, 3, 4), (0, 1))


class _Plan(NamedTuple):
    vector: list[int]
    banks: list[int]
    rows: list[int]
    turns: list[int]
    forms: tuple[_Form, _Form] = _PLAIN, _PLAIN


def scratch_for(source: Held, result: Held, bits: int, target: Target) -> Scratch:
    if any(step.bit_count() > 1 for step in chain(*source, *result)):
        raise LayoutError("a basis moves along two axes, which Triton's scratch does not follow")
    builder = _Builder(source, result, bits, target)
    widest = builder.full_width_plans() if target.backend == "cuda" else ()
    best = min(widest, key=lambda each: (each[0], -len(each[1].turns)), default=None)
    plan = best[1] if best else builder.narrow_plan()
    elements = (*plan.vector, *plan.banks, *plan.rows, *plan.turns)
    matrix = gf2.Matrix(elements)

    def access(held: Held, form: _Form, is_store: bool) -> SharedAccess:
        registers, lanes, warps = (tuple(matrix.solve(s) or 0 for s in steps) for steps in held)
        offsets = Offsets(registers, lanes, warps, bits, ())
        one_round = tuple(
            step for step in registers if step >> len(elements) - len(plan.turns) == 0
        )
        offsets = offsets._replace(registers=one_round)
        special = form != _PLAIN and matrix_access(offsets, target, is_store)
        each = special or vector_access(offsets, target, is_store)
        return each.repeated([step for step in registers if step not in one_round])

    store, load = access(source, plan.forms[0], True), access(result, plan.forms[1], False)
    return Scratch(elements, 1 << len(plan.turns), store, load)


class _Builder:
    def __init__(self, source: Held, result: Held, bits: int, target: Target) -> None:
        self.source, self.result, self.bits, self.target = source, result, bits, target
        self.steps = sorted(set(filter(None, chain(*source, *result))))
        self.kept = _among(source.registers, result.registers)
        self.longest = gf2.log2(MAX_VECTOR_BITS // bits)

    def full_width_plans(self) -> Iterator[tuple[int, _Plan]]:
        """One for each pair of instructions that can both move 128 bits, with its conflicts."""
        for forms in product(self._forms(90), self._forms(75)):
            sides = list(zip((self.source, self.result), forms, strict=True))
            vector = self._shared_run(*sorted(sides, key=lambda side: len(side[1].sharing)))
            phases = [_phase(held, form, vector) for held, form in sides] if vector else []
            if vector and all(len(phase) == 3 for phase in phases):
                spare = 2 * (_PLAIN not in forms)  # Registers for four matrices at a time.
                plan = self._plan(vector, phases[0], phases[1], spare)._replace(
                    forms=(forms[0], forms[1])
                )
                yield sum(1 << _overlap(phase, plan.rows + plan.turns) for phase in phases), plan

    def _forms(self, first_capability: int) -> list[_Form]:
        has_matrices = (self.target.capability or 0) >= first_capability and self.bits <= 32
        return [_PLAIN, *[_MATRIX, _TURNED_MATRIX][: has_matrices * (1 + (self.bits == 16))]]

    def _shared_run(self, first: tuple[Held, _Form], second: tuple[Held, _Form]) -> list[int]:
        """The 128 bits that suit both sides, or nothing. The second has more lanes in them."""
        (held, form), (other, other_form) = first, second
        length = self.longest - len(other_form.sharing)
        registers = _among(held.registers, other.registers)[:length]
        lanes = [other.lanes[bit] for bit in other_form.sharing]
        split = len(lanes) - len(form.sharing)
        fits = len(registers) == length and all(lanes)
        fits = fits and all(step in held.registers for step in lanes[:split])
        is_aligned = lanes[split:] == [held.lanes[bit] for bit in form.sharing]
        return registers + lanes if fits and is_aligned else []

    def narrow_plan(self) -> _Plan:
        """With plain loads and stores. One side may gain wider vectors from the banks' order."""
        vector, filler = self._vector()
        width = self.bits << len(vector)
        storing, loading = (
            [held.lanes[bit] for bit in self._phase_bits(width, is_store) if bit < len(held.lanes)]
            for held, is_store in ((self.source, True), (self.result, False))
        )
        plan = self._plan(vector, storing, loading)
        if width == MAX_VECTOR_BITS:
            return plan
        sides = self.result, self.source
        wider = filler or max(sides, key=lambda held: len(_among(plan.banks, held.registers)))
        return plan._replace(banks=sorted(plan.banks, key=lambda s: s not in wider.registers))

    def _phase_bits(self, width: int, is_store: bool) -> list[int]:
        return [gf2.log2(step) for step in bank_rule(self.target, width, is_store).together]

    def _vector(self) -> tuple[list[int], Held | None]:
        """Short of a word, it is filled with what cannot collide, to the gain of one side."""
        source, result, vector = self.source, self.result, self.kept[: self.longest]
        if self.bits << len(vector) >= _WORD_BITS:
            return vector, None
        gains = {
            source: _among(source.registers, result.warps),
            result: _among(result.registers, source.warps),
        }
        filler = max((result, source), key=lambda h: (len(gains[h]), -min(gains[h], default=0)))
        warps = (filter(None, held.warps) for held in (source, result))
        others = chain(_among(source.warps, result.warps), *zip_longest(*warps))
        filled = dict.fromkeys(filter(None, chain(vector, gains[filler], others)))
        return list(filled)[: gf2.log2(_WORD_BITS // self.bits)], filler

    def _plan(
        self, vector: list[int], storing: Sequence[int], loading: Sequence[int], spare: int = 0
    ) -> _Plan:
        """Rows come from bases that no phase varies, then from sums of one from each side."""
        row_bits = _WORD_BITS * bank_rule(self.target, _WORD_BITS, False).banks
        rest = [step for step in self.steps if step not in vector]
        count = max(0, len(rest) - gf2.log2(row_bits // (self.bits << len(vector))))
        idle = [step for step in rest if step not in (*storing, *loading)]
        alone = (
            [step for step in rest if step in own and step not in other]
            for own, other in ((storing, loading), (loading, storing))
        )
        fewer, more = sorted(alone, key=len)
        colliding = min(max(0, count - len(idle) - len(fewer)), len(fewer))
        sums = [a ^ b for a, b in zip(fewer, more, strict=False)][colliding:]
        rows = (idle + sums + fewer[:colliding] + more[:colliding])[:count]
        taken = {step & -step for step in rows}
        turns = _among(rows, self.kept)[spare:]
        banks = [step for step in rest if step not in taken]
        return _Plan(vector, banks, [step for step in rows if step not in turns], turns)


def _among(steps: Sequence[int], others: Sequence[int]) -> list[int]:
    return [step for step in steps if step and step in others]


def _phase(held: Held, form: _Form, vector: Sequence[int]) -> list[int]:
    """What tells apart the eight addresses that are served together."""
    registers = [step for step in held.registers if step not in vector]
    return registers[: 3 - len(form.addressing)] + [held.lanes[bit] for bit in form.addressing]


def _overlap(first: Sequence[int], second: Sequence[int]) -> int:
    """The dimension of what both span."""
    ranks = [gf2.Matrix(steps).rank for steps in (first, second, [*first, *second])]
    return ranks[0] + ranks[1] - ranks[2]
