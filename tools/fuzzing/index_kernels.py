"""Random TTIR kernels of the kind that `--accelerate` rewrites: index arithmetic, masks and rows.

Each stores the integers that it computes, and loads through some of them from a vast buffer, so a
wrong number or address shows in memory, exactly.
"""

from functools import partial, reduce
from random import Random

from tools.fuzzing.tile_kernels import tile
from tools.fuzzing.writing import Writer, type_of

SIZES = ("n", "m", "a", "b", "c")
WIDTH = 16


def _flat(writer):
    index, mask = writer.tile("x", (WIDTH,), writer.scalars[0])
    if writer.random.random() < 0.5:
        mask = writer.binary("andi", mask, writer.odd_edge(index))
    writer.tensors += [index, writer.like(index, index[1], 64)]
    writer.compute(index, mask)


def _strided(writer):
    """Rows whose stride is worked out from the sizes, as a pooling layer's is."""
    random, (_, _, a, b, c), lanes = writer.random, writer.scalars[:5], writer.lanes((WIDTH,))
    divided = writer.binary("addi", random.choice((a, c)), writer.constant(random.choice((0, 1))))
    by = random.choice((writer.constant(2), writer.constant(3), writer.constant(4), c))
    stride = writer.binary(random.choice(("divsi", "divsi", "remsi")), divided, by)
    row = writer.program("x")
    terms = [writer.binary("muli", row, stride), lanes]
    if random.random() < 0.5:
        terms += [writer.binary("muli", row, c), writer.binary("muli", row, b)]
    index, mask = writer.tile("x", (WIDTH,), writer.constant(1 << 30))
    writer.store(writer.load(reduce(partial(writer.binary, "addi"), terms), mask), index, mask)
    rest = writer.binary("remsi", random.choice((index, lanes)), writer.scalar())
    factors = [random.choice((rest, index, writer.binary("subi", index, c))), writer.scalar()]
    product = writer.binary("muli", factors[0], random.choice((factors[1], rest)))
    test = writer.binary("cmpi sge,", product, writer.constant(random.choice((0, 1, -1))))
    below = writer.binary("cmpi slt,", rest, writer.binary("subi", c, writer.constant(1)))
    writer.store(writer.select(random.choice((test, test, below)), index, c), index, mask)


def _square(writer):
    columns, wide = writer.tile("x", (1, WIDTH), writer.scalars[0])
    rows, tall = writer.tile("y", (2, 1), writer.scalars[1])
    stride = writer.like(writer.scalars[0], (), 64)
    writer.tensors += [columns, writer.like(rows, rows[1], 64)]
    offsets = writer.binary("addi", writer.binary("muli", rows, stride), columns)
    writer.compute(offsets, writer.binary("andi", wide, tall))


def _row(writer):
    """A loop over a row, which sums, with the slips that make peeling or splitting wrong."""
    random, shape, (n, _, a, b, _) = writer.random, (1, WIDTH), writer.scalars[:5]
    row, lanes, type_ = writer.program("y"), writer.lanes(shape), type_of(shape, 32)
    zero, step, start = writer.constant(0), writer.constant(WIDTH), writer.constant(0, shape)
    source, target = (writer.binary("muli", row, random.choice((a, a, a, b))) for _ in range(2))
    source = zero if random.random() < 0.3 else source
    stop = n if random.random() < 0.75 else writer.binary("addi", n, writer.constant(40))
    bounds = f"%i = {zero[0]} to {stop[0]} step {step[0]}"
    writer.lines.append(
        f"%sum = scf.for {bounds} iter_args(%old = {start[0]}) -> ({type_}) : i32 {{"
    )
    index = writer.binary("addi", ("%i", (), 32), lanes)
    limited = index
    if random.random() < 0.3:
        counter = "%i", (), 32
        parabola = writer.binary(
            "muli", counter, writer.binary("subi", writer.constant(32), counter)
        )
        bend = random.choice(
            (parabola, writer.bent(counter, "muli"), writer.bent(counter, "remsi"))
        )
        limited = writer.binary("addi", bend, lanes)
    mask = writer.binary("cmpi slt,", limited, n)
    if random.random() < 0.25:
        mask = writer.binary("andi", mask, writer.odd_edge(index))
    value = writer.like(writer.load(writer.binary("addi", index, source), mask), shape, 32)
    if random.random() < 0.4:
        value = writer.binary("muli", value, random.choice((index, index, lanes)))
    if random.random() < 0.5:
        writer.store(value, writer.binary("addi", index, target), mask)
    combine, old = random.choice(("addi", "addi", "addi", "maxsi")), ("%old", shape, 32)
    new = writer.binary(combine, old, value)
    new = writer.select(mask, new, old) if random.random() < 0.7 else new
    reduction = combine if random.random() < 0.85 else "minsi"
    writer.lines += [
        f"scf.yield {new[0]} : {type_} }}",
        '%total = "tt.reduce"(%sum) <{axis = 1 : i32}> ({ ^bb0(%x: i32, %y: i32):',
        f"%z = arith.{reduction} %x, %y : i32\n tt.reduce.return %z : i32",
        f"}}) : ({type_}) -> tensor<1xi32>",
    ]
    writer.store(("%total", (1,), 32), row, writer.constant(1, (1,), 1))


def _copied_row(writer):
    """A loop that would be split or peeled, but for one slip."""
    random, shape, (n, _, a, b, c) = writer.random, (1, WIDTH), writer.scalars[:5]
    slip, zero = random.choice(("wraps", "turns", "overruns", "masked")), writer.constant(0)
    stride = writer.binary("xori", a, b) if slip == "masked" else a
    start = (
        zero if slip in ("wraps", "turns") else writer.binary("muli", writer.program("y"), stride)
    )
    target = start
    if slip == "masked" and random.random() < 0.5:  # Rows that start alike if c - a is even.
        row, four, one = writer.program("y"), writer.constant(4), writer.constant(1)
        strides = (writer.binary("addi", writer.binary("muli", v, four), one) for v in (a, c))
        start, target = (writer.binary("muli", row, each) for each in strides)
    stop = writer.binary("addi", n, writer.constant(40)) if slip == "overruns" else n
    lanes, step, counter = writer.lanes(shape), writer.constant(WIDTH), ("%i", (), 32)
    writer.lines.append(f"scf.for %i = {zero[0]} to {stop[0]} step {step[0]} : i32 {{")
    limited = index = writer.binary("addi", counter, lanes)
    if slip in ("wraps", "turns"):
        bend = writer.binary("muli", counter, c if slip == "wraps" else writer.constant(5))
        bend = writer.binary("andi", bend, writer.constant(127)) if slip == "turns" else bend
        limited = writer.binary("addi", bend, lanes)
    mask, offsets = writer.binary("cmpi slt,", limited, n), writer.binary("addi", index, start)
    targets = writer.binary("addi", index, target)
    value = writer.binary("addi", writer.load(offsets, mask), writer.load(targets, mask))
    writer.store(value, targets, mask)
    writer.lines.append("}")


def random_kernel(seed):
    """Its text, and whether its grid's first axis has a program for each tile of `n`."""
    writer = Writer(Random(seed))
    body = writer.random.choice((_flat, _flat, _square, _strided, _row, _row))
    body = _copied_row if seed % 32 == 31 else body
    body = tile if seed % 32 in (6, 14, 18, 26) else body
    is_tiled = body not in (_row, _copied_row, tile)
    if is_tiled:
        writer.grow(writer.scalars, writer.random.randrange(3))
    body(writer)
    marked = " {tt.divisibility = 16 : i32}"
    source = f"%in: !tt.ptr<i16>{marked if not is_tiled or seed % 3 else ''}"
    outputs = f"%out0: !tt.ptr<i64>{marked}, %out1: !tt.ptr<i64>{marked}"
    header = f"{source}, {outputs}, %n: i32, %m: i32, %a: i64, %b: i64, %c: i32"
    lines = "\n".join(writer.lines)
    return f"tt.func public @kernel({header}) {{\n{lines}\ntt.return }}", is_tiled
