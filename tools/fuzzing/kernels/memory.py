"""Loads, stores and atomics, with the kinds of address and mask that kernels have."""

from math import prod

from tools.fuzzing.kernels.writer import INTEGERS, MOST_TRIPS, along


class _Address:
    """A sum of offsets, with the least and the most that it can be."""

    def __init__(self):
        self.terms, self.low, self.high = [], 0, 0

    def add(self, text, *extremes):
        self.terms.append(text)
        self.low += min(0, *extremes)
        self.high += max(0, *extremes)

    def pointers(self, writer, buffer, dtype):
        writer.reach(buffer, dtype, self.low, self.high)
        offsets = " + ".join(self.terms)
        return f"{buffer} + ({offsets})" if writer.chance(0.4) else f"{buffer} + {offsets}"


def _strides(writer, shape):
    """Rows that do not overlap, in some order of the axes and perhaps with gaps."""
    order = list(reversed(range(len(shape))))
    if writer.chance(0.25):
        writer.random.shuffle(order)
    strides, step = [0] * len(shape), writer.choose(1, 1, 1, 1, 1, 2)
    for axis in order:
        strides[axis] = step
        step = step * shape[axis] + writer.choose(0, 0, 0, 16, 3)
    return strides, step


def _number(writer, value, stem):
    """A literal, or an argument that the kernel may say is not negative."""
    if writer.chance(0.5):
        return str(value)
    name = writer.scalar(stem, value)
    if value > 1 and writer.chance(0.3):
        writer.line(f"tl.assume({name} >= 0)")
    return name


def _lanes(writer, address, shape, strides, may_repeat):
    for axis, (size, stride) in enumerate(zip(shape, strides, strict=True)):
        index = f"tl.arange(0, {size})"
        if may_repeat and writer.chance(0.12):
            limit = writer.scalar("size", writer.random.randint(2, size + 1))
            index = writer.choose(f"(({index} + pid) % {limit})", f"({index} // {limit})")
        elif may_repeat and writer.chance(0.08):
            loaded = load(writer, (size,), "int32")
            index = f"({loaded} & {size})"
        if writer.chance(0.12):
            index = f"tl.cast({index}, tl.int64)"
        stride *= -1 if writer.chance(0.06) else 1
        step = _number(writer, stride, "stride")
        address.add(f"{along(index, axis, len(shape))} * {step}", size * stride)


def _mask(writer, shape):
    tests = [
        f"({along(f'tl.arange(0, {size})', axis, len(shape))} < {_limit(writer, size)})"
        for axis, size in enumerate(shape)
        if writer.chance(0.4)
    ]
    return " & ".join(tests)


def _limit(writer, size):
    limit = writer.scalar("end", writer.choose(size, size - size // 4, max(1, size - 3)))
    return f"{limit} - {writer.counters[-1]}" if writer.counters and writer.chance(0.4) else limit


def load_address(writer, shape, dtype):
    """Pointers into the input of this type, and how far a loop may step them."""
    address, (strides, size) = _Address(), _strides(writer, shape)
    step = writer.choose(size, 16, 64, 1)
    start = writer.choose("pid", "pid", "tl.cast(pid, tl.int64)")
    address.add(f"{start} * {_number(writer, step, 'step')}", writer.programs * step)
    for counter in writer.counters:
        step = writer.choose(size, 32, 128, 5)
        address.add(f"{counter} * {step}", MOST_TRIPS * step)
    if writer.chance(0.06):
        huge = writer.scalar("huge", 2**63 + 48)
        address.add(f"tl.cast({huge} % 256, tl.int64)", 48)
    _lanes(writer, address, shape, strides, may_repeat=True)
    step = writer.choose(size, 64)
    address.high += MOST_TRIPS * step
    return address.pointers(writer, f"{dtype}_in", dtype), step


def load_from(writer, pointers, shape, dtype):
    mask = _mask(writer, shape)
    other = writer.choose(0, 0, 3)
    masking = f", mask={mask}, other={other}" if mask else ""
    return writer.define(f"tl.load({pointers}{masking})", shape, dtype)


def load(writer, shape, dtype):
    return load_from(writer, load_address(writer, shape, dtype)[0], shape, dtype)


def write(writer, tile):
    """Each program and iteration has a place of its own, unless they combine atomically."""
    address, (strides, size) = _Address(), _strides(writer, tile.shape)
    # Lanes may run downwards.
    size = 2 * (size + sum(strides))
    function = "store"
    if tile.dtype in ("int32", "int64", "float32") and writer.chance(0.25):
        is_integer = tile.dtype in INTEGERS
        function = "atomic_xor" if is_integer and writer.chance(0.4) else "atomic_add"
        tile = writer.within(tile, 2**10)
        address.add("pid * 0", 0)
    else:
        address.add(f"pid * {size}", writer.programs * size)
        for depth, counter in enumerate(writer.counters):
            step = size * prod([writer.programs, *[MOST_TRIPS] * depth])
            address.add(f"{counter} * {step}", MOST_TRIPS * step)
    _lanes(writer, address, tile.shape, strides, may_repeat=False)
    pointers = address.pointers(writer, writer.fresh("out"), tile.dtype)
    mask = _mask(writer, tile.shape)
    ordering = ', sem="relaxed"' if function != "store" and writer.chance(0.5) else ""
    writer.line(f"tl.{function}({pointers}, {tile}{f', mask={mask}' if mask else ''}{ordering})")
