"""The instructions with which Triton moves a tensor between registers and shared memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from tritonir.layouts import gf2
from tritonir.layouts.banks import BankRule, Phase, bank_rule, consecutive, lane_groups, run_phase
from tritonir.layouts.base import MAX_VECTOR_BITS, DistributedLayout, Padding, SharedLayout, padded
from tritonir.layouts.linear import LayoutError, LinearLayout, Shape, format_shape, pack
from tritonir.targets import Target, parse_target

_MATRIX_ROW_BITS = 128
# Padding is not linear, so each instruction is counted on its own, up to this many.
_MAX_PADDED_INSTRUCTIONS = 1 << 10


@dataclass(frozen=True)
class SharedAccess:
    """One load or store of a tensor, as a warp runs it.

    `lanes`, `repeats` and `warps` are bases, in elements before padding: of the address that each
    lane gives, of the instructions that a warp runs, and of the warps.
    """

    instruction: str
    is_store: bool
    vector_bits: int
    """What each lane receives or sends."""
    run_bits: int
    """What lies at each address: the vector, or a matrix row."""
    element_bits: int
    rule: BankRule
    lanes: tuple[int, ...]
    repeats: tuple[int, ...]
    warps: tuple[int, ...]
    padding: Padding = ()

    @property
    def instructions(self) -> int:
        """Per warp."""
        return 1 << len(self.repeats)

    @property
    def assumed(self) -> bool:
        """Whether the lane groups are a guess."""
        return self.rule.assumed

    @property
    def misaligned(self) -> bool:
        """Whether padding shifts vectors off their alignment. Triton emits them all the same."""
        return any(pad * self.element_bits % self.run_bits for _, pad in self.padding)

    @property
    def ways(self) -> int:
        """The most distinct words that one phase asks of one bank. 1 is free of conflicts."""
        return self._counts[0]

    @property
    def cycles(self) -> int:
        """Passes through the banks per warp, over all instructions: NVIDIA's wavefronts."""
        return self._counts[1]

    @property
    def ideal_cycles(self) -> int:
        """The cycles that the same instructions would take without conflicts."""
        return self.instructions * len(self._groups)

    def repeated(self, steps: Sequence[int]) -> SharedAccess:
        """With further instructions, at these bases."""
        return replace(self, repeats=(*self.repeats, *steps))

    def offsets(self, instruction: int = 0, warp: int = 0) -> list[int]:
        """Each lane's first element, as an offset before padding."""
        first = gf2.combine(self.repeats, instruction) ^ gf2.combine(self.warps, warp)
        return [first ^ offset for offset in gf2.span(self.lanes)]

    def addresses(self, instruction: int = 0, warp: int = 0) -> list[int]:
        """Each lane's address, in bytes from the start of the buffer."""
        offsets = self.offsets(instruction, warp)
        return [padded(offset, self.padding) * self.element_bits // 8 for offset in offsets]

    def phases(self, instruction: int = 0, warp: int = 0) -> list[Phase]:
        """One instruction of one warp, phase by phase, with the lanes that collide."""
        return self._run(self._groups, instruction, warp)

    @property
    def worst_phase(self) -> Phase:
        return max(self.phases(*self._counts[2]), key=lambda phase: phase.ways)

    @property
    def _groups(self) -> list[tuple[int, ...]]:
        return lane_groups(self.rule.together, 1 << len(self.lanes))

    def _run(self, groups: list[tuple[int, ...]], instruction: int, warp: int) -> list[Phase]:
        addresses, size = self.addresses(instruction, warp), max(1, self.run_bits // 8)
        return [run_phase(lanes, addresses, size, self.rule.banks) for lanes in groups]

    @cached_property
    def _counts(self) -> tuple[int, int, tuple[int, int]]:
        """The ways, the cycles, and an (instruction, warp) that is as bad as any."""
        if not self.padding:
            # Any other phase is the first one XORed with a constant, and collides alike.
            ways = self._run(self._groups[:1], 0, 0)[0].ways
            return ways, ways * self.ideal_cycles, (0, 0)
        count = min(self.instructions << len(self.warps), _MAX_PADDED_INSTRUCTIONS)
        places = [divmod(index, self.instructions)[::-1] for index in range(count)]
        runs = {place: [phase.ways for phase in self.phases(*place)] for place in places}
        worst = max(runs, key=lambda place: max(runs[place]))
        total = sum(map(sum, runs.values())) * self.instructions
        return max(runs[worst]), -(-total // count), worst


class Offsets(NamedTuple):
    """Where the bases of a register layout lie in a buffer, in elements before padding."""

    registers: tuple[int, ...]
    lanes: tuple[int, ...]
    warps: tuple[int, ...]
    element_bits: int
    padding: Padding

    def starts_with(self, run: Sequence[int]) -> bool:
        """Whether `run` is 1, 2, 4, ..., and every other basis keeps such runs aligned."""
        size = 1 << len(run)
        misaligned = [step for step in (*self.registers, *self.lanes, *self.warps) if step % size]
        in_one_interval = all(size <= interval for interval, _ in self.padding)
        return in_one_interval and list(run) == sorted(misaligned) == gf2.powers_below(size)

    def access(
        self,
        instruction: str,
        is_store: bool,
        used: Sequence[int],
        rule: BankRule,
        addresses: Sequence[int],
        run_bits: int | None = None,
    ) -> SharedAccess:
        """The access whose every instruction moves the registers spanned by `used`."""
        bits = self.element_bits << len(used)
        repeats = tuple(step for step in self.registers if step not in used)
        return SharedAccess(
            instruction,
            is_store,
            bits,
            run_bits or bits,
            self.element_bits,
            rule,
            tuple(addresses),
            repeats,
            self.warps,
            self.padding,
        )


@lru_cache(maxsize=1024)
def _offset_columns(buffer: LinearLayout) -> list[int]:
    """The offset of each bit of a row-major index into the buffer."""
    by_axis = list(buffer.pseudoinvert().bases.values())
    return [vector[0] for vectors in reversed(by_axis) for vector in vectors]


def locate(held: LinearLayout, buffer: LinearLayout, bits: int, padding: Padding) -> Offsets:
    sizes = zip(held.shape, buffer.shape, strict=False)
    if len(held.shape) != len(buffer.shape) or any(part > whole for part, whole in sizes):
        shapes = f"{format_shape(held.shape)} does not fit a buffer of {format_shape(buffer.shape)}"
        raise LayoutError(f"a tensor of {shapes}")
    columns = _offset_columns(buffer)
    registers, lanes, warps = (
        tuple(gf2.combine(columns, pack(vector, buffer.shape)) for vector in held.bases[name])
        for name in ("register", "lane", "warp")
    )
    return Offsets(tuple(filter(None, registers)), lanes, warps, bits, padding)


def shared_access(
    registers: DistributedLayout,
    shared: SharedLayout,
    shape: Sequence[int],
    element_bits: int,
    target: Target | str,
    *,
    store: bool = False,
    buffer_shape: Shape | None = None,
) -> SharedAccess:
    """A `local_load`, or a `local_store`. Give `buffer_shape` if the tensor is a slice of it."""
    if element_bits not in (4, 8, 16, 32, 64):
        raise LayoutError(f"an element has 4, 8, 16, 32 or 64 bits, not {element_bits}")
    target = parse_target(target) if isinstance(target, str) else target
    held, buffer = registers.to_linear(shape), shared.to_linear(buffer_shape or shape)
    # RDNA has 32 lanes by default, but can run 64.
    if held.inputs["lane"] > (target.warp_size if target.backend == "cuda" else 64):
        raise LayoutError(f"{held.inputs['lane']} lanes are more than a warp of {target} has")
    offsets = locate(held, buffer, element_bits, shared.padding)
    special = matrix_access if target.backend == "cuda" else _transposing_read
    return special(offsets, target, store) or vector_access(offsets, target, store)


def vector_access(
    offsets: Offsets, target: Target, is_store: bool, limit_bits: int | None = None
) -> SharedAccess:
    """Plain loads or stores. Under a limit, or with padding, registers keep their order."""
    keeps_order = limit_bits is not None or bool(offsets.padding)
    registers = list(offsets.registers) if keeps_order else sorted(offsets.registers)
    longest = gf2.log2(max(1, (limit_bits or MAX_VECTOR_BITS) // offsets.element_bits))
    runs = (registers[:length] for length in range(longest, 0, -1))
    run = next(filter(offsets.starts_with, runs), [])
    bits = offsets.element_bits << len(run)
    rule = bank_rule(target, bits, is_store)
    if target.backend == "cuda" and bits > 32 and not is_store and 0 in offsets.lanes[:2]:
        # Neighbours that read the same address share a slot, so a phase holds twice the lanes.
        rule = consecutive(2 << len(rule.together))
    return offsets.access(_vector_name(target, bits, is_store), is_store, run, rule, offsets.lanes)


def _vector_name(target: Target, bits: int, is_store: bool) -> str:
    if target.backend == "cuda":
        return f"{'st' if is_store else 'ld'}.shared.b{bits}"
    verbs = ("read", "write") if target.warp_size == 64 else ("load", "store")
    return f"ds_{verbs[is_store]}_{'b' if is_store or bits >= 32 else 'u'}{bits}"


def matrix_access(offsets: Offsets, target: Target, is_store: bool) -> SharedAccess | None:
    """`ldmatrix` or `stmatrix`: 8 lanes at a time each name one 16-byte row of a matrix."""
    bits, lanes = offsets.element_bits, offsets.lanes
    capability = target.capability or 0
    if capability < (90 if is_store else 75) or len(lanes) != 5 or offsets.padding or bits > 32:
        return None
    word = sorted(offsets.registers)[: gf2.log2(32 // bits)]
    if 1 << len(word) == 32 // bits and offsets.starts_with([*word, *lanes[:2]]):
        return _matrices(offsets, is_store, "", word, lanes[2:])
    if bits == 16 and offsets.registers and offsets.starts_with(lanes[2:]):
        pair = offsets.registers[0]
        return _matrices(offsets, is_store, ".trans", [pair], (pair, *lanes[:2]))
    if bits == 8 and capability >= 100 and 8 in offsets.registers:
        rows = [step for step in offsets.registers if step != 8][: 1 if is_store else 2]
        if len(rows) == (1 if is_store else 2) and offsets.starts_with([*lanes[2:], 8]):
            return _matrices(offsets, is_store, ".trans.b8", [8, *rows], (*rows, *lanes[:2]))
    return None


def _matrices(
    offsets: Offsets, is_store: bool, suffix: str, one: list[int], rows: Sequence[int]
) -> SharedAccess:
    """`one` spans a lane's registers in one matrix, and `rows` the addresses of its rows."""
    room = gf2.log2(MAX_VECTOR_BITS // offsets.element_bits) - len(one)
    more = [step for step in offsets.registers if step not in one][:room]
    name = f"{'st' if is_store else 'ld'}matrix.x{1 << len(more)}{suffix}"
    return offsets.access(
        name, is_store, one + more, consecutive(8), (*rows, *more), _MATRIX_ROW_BITS
    )


def _transposing_read(offsets: Offsets, target: Target, is_store: bool) -> SharedAccess | None:
    """AMD's transposing reads: each lane names a run, which is dealt out to several lanes."""
    form = target.chip.transposing.get(offsets.element_bits)
    if form is None or is_store:
        return None
    length = gf2.log2(form.bits // offsets.element_bits)
    used, lanes = offsets.registers[:length], offsets.lanes[length:]
    if len(used) < length or not offsets.starts_with(offsets.lanes[:length]):
        return None
    first = (*used[: form.registers], *lanes[: form.lanes])
    addresses = (*first, *used[form.registers :], *lanes[form.lanes :])
    rule = bank_rule(target, form.bits, is_store)._replace(assumed=True)
    return offsets.access(form.instruction, is_store, used, rule, addresses)


def renamed(access: SharedAccess, instruction: str) -> SharedAccess:
    """Another instruction, assumed to meet the banks as this one does."""
    return replace(access, instruction=instruction, rule=access.rule._replace(assumed=True))
