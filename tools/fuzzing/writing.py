"""Writes the lines of the random TTIR kernels that test `--accelerate`."""

_OPS = (
    "addi",
    "addi",
    "muli",
    "muli",
    "subi",
    "divsi",
    "divsi",
    "remsi",
    "remsi",
    "minsi",
    "maxsi",
)
_RARE_OPS = ("divui", "remui", "shrsi", "shrui", "shli", "andi", "select", "select", "select")
_PREDICATES = ("slt", "slt", "sge", "sle", "sgt", "eq", "ult")


class Writer:
    """A value is its name, its shape and its width in bits."""

    def __init__(self, random):
        self.random, self.lines, self.outputs = random, [], 0
        self.scalars = [
            ("%n", (), 32),
            ("%m", (), 32),
            ("%a", (), 64),
            ("%b", (), 64),
            ("%c", (), 32),
        ]
        self.tensors = []

    def emit(self, text, shape, bits):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", shape, bits

    def constant(self, number, shape=(), bits=32):
        literal = f"dense<{number}>" if shape else number
        return self.emit(f"arith.constant {literal} : {type_of(shape, bits)}", shape, bits)

    def like(self, value, shape, bits):
        name, own, width = value
        if width != bits:
            cast = "extsi" if width < bits else "trunci"
            text = f"arith.{cast} {name} : {type_of(own, width)} to {type_of(own, bits)}"
            name = self.emit(text, own, bits)[0]
        if own != shape:
            types = f"{type_of(own, bits)} -> {type_of(shape, bits)}"
            name = self.emit(f"tt.{'broadcast' if own else 'splat'} {name} : {types}", shape, bits)[
                0
            ]
        return name, shape, bits

    def binary(self, op, x, y):
        shape = tuple(map(max, x[1], y[1])) if x[1] and y[1] else x[1] or y[1]
        bits = max(x[2], y[2])
        left, right = (self.like(each, shape, bits)[0] for each in (x, y))
        text = f"arith.{op} {left}, {right} : {type_of(shape, bits)}"
        return self.emit(text, shape, 1 if op.startswith("cmpi") else bits)

    def select(self, test, x, y):
        x, y = (self.like(each, test[1], max(x[2], y[2])) for each in (x, y))
        types = f"{type_of(test[1], 1)}, " * bool(test[1]) + type_of(*x[1:])
        return self.emit(f"arith.select {test[0]}, {x[0]}, {y[0]} : {types}", *x[1:])

    def lanes(self, shape, start=0):
        size = max(shape)
        ends = f"start = {start} : i32, end = {start + size} : i32"
        text = f"tt.make_range {{{ends}}} : tensor<{size}xi32>"
        lanes = self.emit(text, (size,), 32)
        if len(shape) == 1:
            return lanes
        types = f"tensor<{size}xi32> -> {type_of(shape, 32)}"
        return self.emit(
            f"tt.expand_dims {lanes[0]} {{axis = {shape.index(1)} : i32}} : {types}", shape, 32
        )

    def program(self, axis):
        return self.emit(f"tt.get_program_id {axis} : i32", (), 32)

    def scalar(self):
        if self.random.random() < 0.35:
            return self.constant(self.random.choice((1, 1, 2, 2, 3, 4, 8, 12, -1, 0, 1 << 20)))
        return self.random.choice(self.scalars)

    def grow(self, pool, count):
        random = self.random
        for _ in range(count):
            op, x = (
                random.choice(_OPS if random.random() < 0.8 else _RARE_OPS),
                random.choice(pool[-4:]),
            )
            y = (
                random.choice(pool)
                if random.random() < (0.7 if op == "addi" else 0.15)
                else self.scalar()
            )
            if op == "select":
                test = self.binary(f"cmpi {random.choice(_PREDICATES)},", x, y)
                pool.append(self.select(test, x, random.choice((y, self.scalar()))))
            else:
                y = self.constant(random.randrange(1, 4)) if "sh" in op else y
                pool.append(self.binary(op, x, y))

    def pointers(self, base, offsets, element):
        shape, one = offsets[1], f"!tt.ptr<{element}>"
        many = f"tensor<{'x'.join(map(str, shape))}x{one}>"
        start = self.emit(f"tt.splat {base} : {one} -> {many}", shape, 64)[0]
        text = f"tt.addptr {start}, {offsets[0]} : {many}, {type_of(*offsets[1:])}"
        return self.emit(text, shape, 64)[0], many

    def load(self, offsets, mask):
        pointers, type_ = self.pointers("%in", self.like(offsets, mask[1], offsets[2]), "i16")
        other = self.constant(self.random.choice((0, 0, 7)), mask[1], 16)
        return self.emit(f"tt.load {pointers}, {mask[0]}, {other[0]} : {type_}", mask[1], 16)

    def store(self, value, offsets, mask):
        base, self.outputs = f"%out{self.outputs}", self.outputs + 1
        pointers, type_ = self.pointers(base, self.like(offsets, mask[1], offsets[2]), "i64")
        self.lines.append(
            f"tt.store {pointers}, {self.like(value, mask[1], 64)[0]}, {mask[0]} : {type_}"
        )

    def tile(self, axis, shape, size):
        start = self.binary("muli", self.program(axis), self.constant(max(shape)))
        index = self.binary("addi", start, self.lanes(shape))
        return index, self.binary("cmpi slt,", index, size)

    def bent(self, counter, op):
        """With a size, in a way that may wrap or turn back."""
        counter = self.binary("muli", counter, self.constant(37)) if op == "remsi" else counter
        return self.binary(op, counter, self.random.choice(self.scalars[1:5:3]))

    def odd_edge(self, index):
        """A second mask, which may look like the edge of a tensor and not be one."""
        random, counter, limit = self.random, index, self.scalar()
        if random.random() < 0.6:
            counter = self.bent(index, random.choice(("addi", "addi", "subi", "remsi", "muli")))
        elif random.random() < 0.4:
            limit = self.binary("subi", limit, self.binary("muli", index, self.constant(8)))
        return self.binary(f"cmpi {random.choice(('sge', 'slt'))},", counter, limit)

    def compute(self, offsets, mask):
        self.grow(self.tensors, self.random.randrange(1, 8))
        self.store(self.tensors[-1], offsets, mask)
        address = self.random.choice([*self.tensors[-3:], offsets])
        self.store(self.load(address, mask), offsets, mask)


def type_of(shape, bits):
    return f"tensor<{'x'.join(map(str, shape))}xi{bits}>" if shape else f"i{bits}"
