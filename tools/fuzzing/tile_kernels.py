"""Kernels that reduce and store one tile of a row, with the slips that make trimming wrong.

Floats are whole numbers with small sums, so the order of a reduction does not show.
"""

from tools.fuzzing.writing import type_of

_WIDTH = 64
_SLIPS = ("unmasked", "limit", "counter", "backwards", "range", "rows", "gather", "combiner", "i32")
_ON_INTEGERS = ("addi", "maxsi", "minsi", "maxui", "minui")
_ON_FLOATS = ("addf", "maxnumf", "minnumf", "maximumf", "minimumf", "ogt", "olt")


def _reduce(writer, value, kind):
    """Along the row, as integers again."""
    name, shape, _ = value
    scalar = "f32" if kind in _ON_FLOATS else "i32"
    types = [type_of(each, 32).replace("i32", scalar) for each in (shape, shape[:-1])]
    if scalar == "f32":
        name = writer.emit(f"arith.sitofp {name} : {type_of(shape, 32)} to {types[0]}", shape, 32)[
            0
        ]
    body = f"%z = arith.{kind} %x, %y : {scalar}"
    if kind in ("ogt", "olt"):
        body = (
            f"%s = arith.cmpf {kind}, %x, %y : f32\n%t = arith.cmpf une, %x, %x : f32\n"
            "%u = arith.ori %s, %t : i1\n%z = arith.select %u, %x, %y : f32"
        )
    region = f"^bb0(%x: {scalar}, %y: {scalar}):\n{body}\ntt.reduce.return %z : {scalar}"
    text = f'"tt.reduce"({name}) <{{axis = {len(shape) - 1} : i32}}> ({{ {region} }})'
    total = writer.emit(f"{text} : ({types[0]}) -> {types[1]}", shape[:-1], 32)
    if scalar == "f32":
        text = f"arith.fptosi {total[0]} : {types[1]} to {type_of(shape[:-1], 32)}"
        total = writer.emit(text, shape[:-1], 32)
    return _column(writer, total) if total[1] else total


def _column(writer, value):
    name, (size,), bits = value
    types = f"{type_of((size,), bits)} -> {type_of((size, 1), bits)}"
    return writer.emit(f"tt.expand_dims {name} {{axis = 1 : i32}} : {types}", (size, 1), bits)


def _gather(writer, value, lanes):
    """Each lane takes its neighbour's."""
    name, shape, _ = value
    places = writer.like(writer.binary("xori", lanes, writer.constant(1)), shape, 32)[0]
    type_, axis = type_of(shape, 32), len(shape) - 1
    text = f"tt.gather {name}[{places}] {{axis = {axis} : i32}} : ({type_}, {type_}) -> {type_}"
    return writer.emit(text, shape, 32)


def tile(writer):
    random, (n, _, a, b, c) = writer.random, writer.scalars[:5]
    slip = random.choice(_SLIPS) if random.random() < 0.5 else None
    rows = (_WIDTH,) if slip == "rows" else random.choice(((), (1,), (2,)))
    shape, along, row = (*rows, _WIDTH), (1,) * len(rows) + (_WIDTH,), writer.program("y")
    if rows > (1,):
        row = writer.binary("muli", row, writer.constant(rows[0]))
        row = writer.binary("addi", row, writer.lanes((*rows, 1)))
    index, has_loop = writer.lanes(along), random.random() < 0.4
    if has_loop:
        zero, step = writer.constant(0), writer.constant(_WIDTH)
        writer.lines.append(f"scf.for %i = {zero[0]} to {n[0]} step {step[0]} : i32 {{")
        index = writer.binary("addi", ("%i", (), 32), index)
    counter = writer.binary("addi", index, c) if slip == "counter" else index
    counter = writer.like(counter, along, random.choice((32, 32, 64)))
    limit = writer.binary("subi", n, row) if slip == "limit" else random.choice((n, n, n, b))
    mask = writer.like(writer.binary("cmpi slt,", counter, limit), shape, 1)
    if slip == "rows":
        mask = _column(writer, writer.binary("cmpi slt,", writer.lanes(rows), n))
        mask = writer.like(mask, shape, 1)
    elif random.random() < 0.2:
        mask = writer.binary("andi", mask, writer.odd_edge(index))

    def offsets(strides, lanes=index):
        return writer.binary("addi", writer.binary("muli", row, random.choice(strides)), lanes)

    strides = (
        [c] if slip == "i32" else random.choices((a, a, b, c, writer.binary("xori", a, b)), k=2)
    )
    if random.random() < 0.8:  # Odd, and often alike with no clause that says so.
        by = writer.constant(random.choice((2, 4, 8)))
        strides = [writer.binary("muli", stride, by) for stride in strides]
        strides = [writer.binary("addi", stride, writer.constant(1)) for stride in strides]
    source = writer.binary("subi", n, index) if slip == "backwards" else index
    source = writer.binary("addi", source, c) if slip == "i32" else source
    value = writer.like(writer.load(offsets(strides, source), mask), shape, 32)
    if slip == "unmasked" or random.random() < 0.5:
        its_mask = writer.constant(1, shape, 1) if slip == "unmasked" else mask
        value = writer.binary("subi", value, writer.load(offsets(strides), its_mask))
    if slip == "range" or random.random() < 0.5:
        value = writer.binary("addi", value, writer.lanes(along, start=3 * (slip == "range")))
    value = _gather(writer, value, writer.lanes(along)) if slip == "gather" else value
    kind = "xori" if slip == "combiner" else random.choice((*_ON_INTEGERS, *_ON_FLOATS))
    bias = writer.constant(random.choice((0, 100_000, -100_000)))
    total = _reduce(writer, writer.binary("addi", value, bias), kind)
    apart = [writer.binary("addi", stride, writer.constant(1 << 20)) for stride in strides]
    targets = offsets(apart)
    if rows > (1,):  # Lanes that store to one address would race.
        far = writer.binary("muli", writer.lanes((*rows, 1)), writer.constant(1_000_008))
        targets = writer.binary("addi", targets, far)
    writer.store(writer.binary("subi", value, total), targets, mask)
    writer.store(total, row, writer.constant(1, total[1] or (1,), 1))
    writer.lines += ["}"] * has_loop
