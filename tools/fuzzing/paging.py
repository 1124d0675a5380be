"""Programs shaped like serving kernels: block tables, loaded starts, and rows that wrap."""

from random import Random

from .functions import Function
from .writer import SCALAR, SIDE, Value

_QUOTIENTS = (("divsi", "remsi"),) * 4 + (("divui", "remui"), ("shrsi", "andi"), ("shrui", "andi"))
_TABLE_MIDDLE = 32


class PagedFunction(Function):
    def __init__(self, random: Random, name: str, calls_left: int) -> None:
        super().__init__(random, name, calls_left)
        self.along = random.choice(("rows", "rows", "rows", "columns", "vector"))
        self.length = SIDE * SIDE if self.along == "vector" else SIDE

    def write_body(self) -> None:
        kinds = {
            lambda: self.paged(self.scalar()): 4,
            self.paged_loop: 2,
            self.wrapping_rows: 2,
            self.loaded_rows: 1.5,
            self.loaded_start: 1.5,
        }
        self.random.choices(list(kinds), list(kinds.values()))[0]()

    def scalar(self) -> Value:
        return self.pick(
            (2, lambda: self.loaded(SCALAR, "i32")),
            (2, lambda: self.argument("i32")),
            (2, lambda: self.binary("andi", self.argument("i32"), self.constant(0xFFFFF))),
        )

    def run(self, start: Value, step: int = 1) -> Value:
        first = self.binary("muli", start, self.constant(step)) if step > 1 else start
        return self.binary("addi", self.reshaped(first, self.along), self.lane_numbers(self.along))

    def stride(self, element: str) -> Value:
        if self.chance(0.4):
            return self.reshaped(self.argument(element), self.along)
        return self.constant(self.random.choice((1, 5, 64, 4096, 1 << 20)), self.along, element)

    def times_stride(self, rows: Value) -> Value:
        rows = self.resized(rows, "i64") if self.chance(0.85) else rows
        return self.binary("muli", rows, self.stride(rows.element))

    def spread_out(self, value: Value) -> Value:
        """As the access has it. Now and then along the other axis, where no fact carries over."""
        if self.along == "vector":
            return value
        if self.wild():
            value = self.reshaped(value, "columns" if self.along == "rows" else "rows")
        return self.reshaped(value, "tile")

    def tile_at(self, offsets: Value) -> Value:
        offsets = self.spread_out(offsets)
        if self.along != "vector":
            across = self.lane_numbers("columns" if self.along == "rows" else "rows")
            across = self.reshaped(self.resized(across, offsets.element), "tile")
            offsets = self.binary("addi", offsets, across)
        return self.at(offsets)

    def limit_on(self, tokens: Value, start: Value) -> Value:
        """A mask that mostly changes within the tile."""
        near = self.binary("addi", start, self.constant(self.random.randint(-1, self.length)))
        predicate = self.random.choice(("slt",) * 5 + ("sle", "ult", "sge", "sgt", "ne"))
        return self.compare(predicate, tokens, self.reshaped(near, self.along))

    def paged(self, number: Value) -> None:
        length, choose = self.length, self.random.choice
        step = choose((length,) * 6 + (length // 2, length * 2, 1, 3))
        start = self.binary("muli", number, self.constant(step))
        tokens, (divide, remainder) = self.run(start), choose(_QUOTIENTS)
        page = choose((length, length, length * 2, length // 2, length // 2, length * 3))
        if "div" in divide:
            size = self.constant(choose((page,) * 6 + (6, -page)), self.along)
            size = rest = self.factor(self.along, "i32") if self.wild() else size
        else:
            size = self.constant(page.bit_length() - 1, self.along)
            rest = self.constant(page - 1 - self.wild(), self.along)
        index = self.binary(divide, tokens, size)
        mask = self.limit_on(tokens, start) if self.chance(0.45) else None
        entry = self.table_entry(index, mask)
        if self.wild():
            entry = self.binary("divsi", self.constant(1 << 20, self.along), self.moved(entry))
        offsets = self.times_stride(entry)
        within = self.resized(self.binary(remainder, tokens, rest), offsets.element)
        offsets = self.binary(
            "addi", offsets, self.binary("muli", within, self.stride(within.element))
        )
        if self.chance(0.3):
            mask = self.limit_on(tokens, start) if self.chance(0.7) else None
        self.use_tile(self.tile_at(offsets), mask)

    def moved(self, entry: Value) -> Value:
        """Zero in some lane for some small entries."""
        return self.binary("subi", entry, self.lane_numbers(self.along))

    def table_entry(self, index: Value, mask: Value | None) -> Value:
        """Neighbouring pages have different entries, and so do negative ones."""
        if self.chance(0.8):
            index = self.binary("remsi", index, self.constant(_TABLE_MIDDLE - 1, self.along))
        table = self.add_pointer(
            Value("%indices", SCALAR, "!tt.ptr<i32>"), self.constant(_TABLE_MIDDLE)
        )
        pointers = self.add_pointer(self.reshaped(table, self.along), index)
        masking = (
            f", {mask}, {self.constant(self.random.choice((0, 99)), self.along)}" if mask else ""
        )
        entry = self.fresh(self.along, "i32")
        self.line(f"{entry} = tt.load {pointers}{masking} : {pointers.type}")
        return entry

    def use_tile(self, pointers: Value, mask: Value | None) -> None:
        mask = mask and self.spread_out(mask)
        self.accesses += 1
        (self.load if self.chance(0.7) else self.perform)(pointers, mask)
        if self.chance(0.15):
            self.perform(pointers, None)

    def loop(self, start: Value, pointers: Value | None, body) -> None:
        def trip(counter: Value, carried: list[Value]) -> list[Value]:
            body(counter, carried[0])
            step = self.constant(self.random.choice((1, 16)), carried[0].shape)
            return [self.add_pointer(carried[0], step)]

        bounds = (start, self.binary("addi", start, self.trips), self.constant(1))
        self.write_for([pointers or self.base()], bounds, trip)

    def paged_loop(self) -> None:
        start = self.scalar()
        if self.chance(0.5):
            self.paged(start)
        self.loop(start, None, lambda counter, _: self.paged(counter))

    def over_rows(self, rows: Value, mask: Value | None) -> None:
        pointers = self.tile_at(self.times_stride(rows))
        if self.chance(0.3):
            self.use_tile(pointers, mask)
        self.loop(self.constant(0), pointers, lambda _, carried: self.use_tile(carried, mask))

    def wrapping_rows(self) -> None:
        rows = self.run(self.scalar(), self.random.choice((1, 1, self.length)))
        self.over_rows(self.binary("remsi", rows, self.reshaped(self.scalar(), self.along)), None)

    def loaded_rows(self) -> None:
        rows = self.loaded(self.along, "i32")
        self.over_rows(rows, self.limits_on(rows))

    def loaded_start(self) -> None:
        start = self.loaded(SCALAR, "i32")
        rows = self.run(start, self.random.choice((1, 1, 3)))
        mask = self.compare(self.random.choice(("slt", "sge")), rows, self.constant(0, self.along))
        mask = mask if self.chance(0.5) else None
        if self.chance(0.5):
            self.over_rows(rows, mask)
        else:
            self.use_tile(self.tile_at(self.binary("muli", rows, self.stride("i32"))), mask)
