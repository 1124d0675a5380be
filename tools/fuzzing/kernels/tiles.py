"""The ways to compute a tile of a given shape from smaller computations.

Each rule gets the writer, the shape, a type that it may ignore, and how deep it may still go. It
gives None where it has nothing for that shape.
"""

from contextlib import contextmanager
from math import prod

from tools.fuzzing.kernels import memory
from tools.fuzzing.kernels.writer import EXACT_UP_TO, INTEGERS, MOST_TRIPS, SMALL, along, room

MOST_ELEMENTS = 4096
_SIZES = (1, 1, 2, 4, 8, 16, 16, 32, 32, 64, 128, 256)
_DTYPES = (*EXACT_UP_TO, *INTEGERS, *["float32"] * 6, "float16", "float16", "int32", "int32")
_RULES = []


def _rule(weight):
    def register(function):
        _RULES.extend([function] * weight)
        return function

    return register


def random_dtype(writer):
    return writer.choose(*_DTYPES)


def random_shape(writer):
    while True:
        shape = tuple(writer.choose(*_SIZES) for _ in range(writer.choose(1, 1, 2, 2, 2, 3)))
        if prod(shape) <= MOST_ELEMENTS:
            return shape


def tile(writer, shape, dtype, depth):
    known = [other for other in writer.visible if other.shape == shape]
    if known and depth < 2 and writer.chance(0.15):
        return writer.cast(writer.choose(*known), dtype)
    while depth > 0:
        working = dtype if writer.chance(0.75) else random_dtype(writer)
        if made := writer.choose(*_RULES)(writer, shape, working, depth - 1):
            return writer.cast(made, dtype)
    return memory.load(writer, shape, dtype)


def _retyped(writer, text, shape, dtype, bound):
    """Triton widens the results of some functions."""
    return writer.define(f"tl.cast({text}, tl.{dtype})", shape, dtype, bound)


def _with_axis(writer, shape, axis):
    sizes = [size for size in _SIZES if size * prod(shape) <= MOST_ELEMENTS]
    size = writer.choose(*sizes, sizes[-1])
    return (*shape[:axis], size, *shape[axis:])


def _summable(dtype, count):
    return dtype if room(dtype) >= SMALL * count else "float32"


@_rule(4)
def _binary(writer, shape, dtype, depth):
    thin = tuple(writer.choose(size, size, 1) for size in shape)
    left, right = tile(writer, shape, dtype, depth), tile(writer, thin, dtype, depth // 2)
    left, right = (writer.within(each, room(dtype) ** 0.5) for each in (left, right))
    forms = ["{} + {}", "{} - {}", "{} * {}", "tl.maximum({}, {})", "tl.minimum({}, {})"]
    forms += ["tl.where({0} > {1}, {0} - {1}, {1})"] + ["{} ^ {}"] * (dtype in INTEGERS)
    form = writer.choose(*forms)
    bound = left.bound * right.bound if "*" in form else left.bound + right.bound
    return _retyped(writer, form.format(left, right), shape, dtype, bound)


@_rule(1)
def _huge_scalar(writer, shape, dtype, depth):
    huge = writer.scalar("huge", writer.choose(2**63, 2**64 - 1, 2**63 + 2**40 + 12345))
    value = tile(writer, shape, "uint64", depth)
    forms = ("{0} + {1}", "tl.minimum({0}, {1})", "{1} % ({0} | 1)", "({1} >> 60) * {0}")
    return writer.define(writer.choose(*forms).format(value, huge), shape, "uint64")


@_rule(1)
def _indices(writer, shape, dtype, depth):
    axis = writer.random.randrange(len(shape))
    index = along(f"tl.arange(0, {shape[axis]})", axis, len(shape))
    return writer.define(f"{tile(writer, shape, 'int32', depth)} + {index} * pid", shape, "int32")


def _reduced(writer, shape, dtype, depth, functions=("sum", "sum", "max", "min")):
    if len(shape) > 2:
        return None
    axis = writer.choose(len(shape), writer.random.randint(0, len(shape)))
    whole = _with_axis(writer, shape, axis)
    dtype, function = _summable(dtype, whole[axis]), writer.choose(*functions)
    value = writer.within(tile(writer, whole, dtype, depth), room(dtype) // whole[axis])
    dtype = "int32" if function.startswith("arg") else dtype
    bound = value.bound * (whole[axis] if function == "sum" else 1)
    return _retyped(writer, f"tl.{function}({value}, {axis})", shape, dtype, bound)


_rule(4)(_reduced)


@_rule(1)
def _other_reduction(writer, shape, dtype, depth):
    functions = ("argmax", "argmin", *["xor_sum"] * (dtype in INTEGERS))
    return _reduced(writer, shape, dtype, depth, functions)


@_rule(2)
def _plus_total(writer, shape, dtype, depth):
    """A sum of everything, which is all that an order left open is good for."""
    whole, dtype = random_shape(writer), dtype if dtype in INTEGERS else "float32"
    part = writer.within(tile(writer, whole, dtype, depth), 2**8)
    flat = f"tl.reshape({part}, ({prod(whole)},), can_reorder=True)"
    forms = [part, flat] + [f"tl.cat({flat}, {flat} * 2, can_reorder=True)"] * (prod(whole) >= 512)
    total = f"tl.cast(tl.{writer.choose('sum', 'max')}({writer.choose(*forms)}), tl.{dtype})"
    value = writer.within(tile(writer, shape, dtype, depth // 2), 2**8)
    return writer.define(f"{value} + {total}", shape, dtype, 2**8 + 3 * part.bound * prod(whole))


@_rule(2)
def _scan(writer, shape, dtype, depth):
    axis = writer.random.randrange(len(shape))
    dtype = _summable(dtype, shape[axis])
    value = writer.within(tile(writer, shape, dtype, depth), room(dtype) // shape[axis])
    text = f"tl.cumsum({value}, {axis}, reverse={writer.chance(0.3)})"
    return _retyped(writer, text, shape, dtype, value.bound * shape[axis])


def _dot_operands(writer, shape):
    """Their shapes and type, and the type of their product."""
    if len(shape) < 2 or min(shape[-2:]) < 16 or max(shape) > 128:
        return None
    dtype = writer.choose("float16", "float16", "bfloat16", "float32", "int8")
    inner = writer.choose(32, 64) if dtype == "int8" else writer.choose(16, 32, 64)
    shapes = (*shape[:-1], inner), (*shape[:-2], inner, shape[-1])
    if max(map(prod, shapes)) > 2 * MOST_ELEMENTS:
        return None
    return shapes, dtype, "int32" if dtype == "int8" else "float32"


@_rule(8)
def _dot(writer, shape, dtype, depth):
    if not (plan := _dot_operands(writer, shape)):
        return None
    shapes, dtype, wide = plan
    left, right = (writer.within(tile(writer, each, dtype, depth // 2), 64) for each in shapes)
    bound = left.bound * right.bound * left.shape[-1]
    return writer.define(f"tl.dot({left}, {right})", shape, wide, bound)


@_rule(2)
def _reshape(writer, shape, dtype, depth):
    other = [1] * writer.choose(1, 2, 3)
    for _ in range(prod(shape).bit_length() - 1):
        other[writer.random.randrange(len(other))] *= 2
    value = tile(writer, tuple(other), dtype, depth)
    return writer.define(f"tl.reshape({value}, {shape})", shape, dtype, value.bound)


@_rule(2)
def _permute(writer, shape, dtype, depth):
    if len(shape) < 2:
        return None
    order = tuple(writer.random.sample(range(len(shape)), len(shape)))
    value = tile(writer, tuple(shape[order.index(i)] for i in range(len(shape))), dtype, depth)
    return writer.define(f"tl.permute({value}, {order})", shape, dtype, value.bound)


@_rule(2)
def _join(writer, shape, dtype, depth):
    if shape[-1] < 2:
        return None
    is_pair = shape[-1] == 2 and len(shape) > 1
    half = shape[:-1] if is_pair else (*shape[:-1], shape[-1] // 2)
    first, second = tile(writer, half, dtype, depth), tile(writer, half, dtype, depth // 2)
    text = f"tl.{'join' if is_pair else 'interleave'}({first}, {second})"
    return writer.define(text, shape, dtype, max(first.bound, second.bound))


@_rule(1)
def _split(writer, shape, dtype, depth):
    if len(shape) > 2 or prod(shape) >= MOST_ELEMENTS:
        return None
    pairs = writer.within(tile(writer, (*shape, 2), dtype, depth), room(dtype) // 3)
    even, odd = writer.fresh("even"), writer.fresh("odd")
    writer.line(f"{even}, {odd} = tl.split({pairs})")
    return writer.define(f"{even} + {odd} * 2", shape, dtype, 3 * pairs.bound)


@_rule(2)
def _gather(writer, shape, dtype, depth):
    axis = writer.random.randrange(len(shape))
    whole = _with_axis(writer, (*shape[:axis], *shape[axis + 1 :]), axis)
    value, indices = tile(writer, whole, dtype, depth), tile(writer, shape, "int32", 0)
    text = f"tl.gather({value}, {indices} & {whole[axis] - 1}, {axis})"
    return writer.define(text, shape, dtype, value.bound)


@_rule(1)
def _reorder(writer, shape, dtype, depth):
    if not 1 < shape[-1] <= 32 or prod(shape) > 512:
        return None
    dtype = dtype if dtype in ("int32", "int64") else "float32"
    value = tile(writer, shape, dtype, depth)
    forms = (
        f"tl.flip({value}, {len(shape) - 1})",
        f"tl.sort({value}, descending={writer.chance(0.5)})",
    )
    return writer.define(writer.choose(*forms), shape, dtype, value.bound)


@_rule(1)
def _histogram(writer, shape, dtype, depth):
    if len(shape) > 1 or not 2 <= shape[0] <= 128:
        return None
    value = tile(writer, (writer.choose(64, 256, 1024),), "int32", depth)
    text = f"tl.histogram({value} & {shape[0] - 1}, {shape[0]})"
    return _retyped(writer, text, shape, "int32", SMALL)


@_rule(2)
def _branch(writer, shape, dtype, depth):
    name, bounds = writer.fresh("chosen"), []
    test = writer.choose("pid % 2 == 0", f"pid < {writer.scalar('few', 2)}", "pid > 0")
    for heading in (f"if {test}:", "else:"):
        with writer.block(heading):
            value = tile(writer, shape, dtype, depth // 2)
            writer.line(f"{name} = {value}")
            bounds.append(value.bound)
    return writer.define(name, shape, dtype, max(bounds))


@contextmanager
def _loop(writer):
    """The body of a loop whose counter stays below `MOST_TRIPS`."""
    counter, trips = writer.fresh("i"), writer.scalar("trips", writer.choose(0, 2, 3, 3, 4, 5))
    if writer.chance(0.1):
        writer.line(f"{counter} = pid * 0")
        with writer.block(f"while {counter} < {trips}:", counter):
            yield
            writer.line(f"{counter} += 1")
        return
    stages = writer.choose("", "", "", ", num_stages=2", ", num_stages=3")
    bounds = writer.choose(trips, trips, f"pid % 2, {trips}", f"0, {trips}, 2", "3")
    with writer.block(f"for {counter} in tl.range({bounds}{stages}):", counter):
        yield


@_rule(9)
def _accumulate(writer, shape, dtype, depth):
    if len(writer.counters) > 1:
        return None
    dtype = writer.choose("float32", "float32", dtype if dtype in INTEGERS else "float64")
    total = writer.fresh("total")
    writer.line(f"{total} = tl.full({shape}, {writer.choose(0, 0, 2)}, tl.{dtype})")
    with _loop(writer):
        # Triton splits a reduction straight from a load into one for each thread.
        function = writer.choose("sum", "sum", "max", "min")
        part = writer.chance(0.6) and _reduced(writer, shape, dtype, 0, [function])
        part = writer.within(part or tile(writer, shape, dtype, depth), 2**20)
        update = f"{total} + {part}" if function == "sum" else f"tl.{function}imum({total}, {part})"
        writer.line(f"{total} = {update}")
        if writer.chance(0.15):
            memory.write(writer, tile(writer, shape, dtype, 0))
    return writer.define(total, shape, dtype, 2 + part.bound * MOST_TRIPS)


@_rule(10)
def _matmul(writer, shape, dtype, depth):
    """A loop that Triton pipelines, over pointers that it carries."""
    if writer.counters or not (plan := _dot_operands(writer, shape)):
        return None
    shapes, dtype, wide = plan
    total, names = writer.fresh("total"), [writer.fresh("pointers") for _ in shapes]
    writer.line(f"{total} = tl.zeros({shape}, tl.{wide})")
    steps = []
    for name, each in zip(names, shapes, strict=True):
        pointers, step = memory.load_address(writer, each, dtype)
        writer.line(f"{name} = {pointers}")
        steps.append(f"{name} += {step}")
    with _loop(writer):
        left, right = (
            memory.load_from(writer, name, each, dtype)
            for name, each in zip(names, shapes, strict=True)
        )
        writer.line(f"{total} = tl.dot({left}, {right}, {total}, out_dtype=tl.{wide})")
        for line in steps:
            writer.line(line)
    return writer.define(total, shape, wide, SMALL**2 * shapes[0][-1] * MOST_TRIPS)
