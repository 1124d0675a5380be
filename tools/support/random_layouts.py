"""Seeded random layouts of every kind, each with a shape and an element width."""

import random
from itertools import cycle

from tritonir import layouts
from tritonir.layouts import LayoutError, tiling
from tritonir.layouts.matrix_cores import _wmma_tiles


def random_layouts(seed):
    """An endless stream of (layout, shape, element bits), taking the kinds in turn."""
    rng = random.Random(seed)
    for make in cycle(_MAKERS):
        while True:
            try:
                layout = make(rng)
                shape = _shape_for(layout, rng)
                layout.to_linear(shape)
                break
            except LayoutError:
                continue
        yield layout, shape, _bits_for(layout)


def _shape_for(layout, rng):
    """Each axis from an eighth of the tile to eight times it, within Triton's 2^20 elements."""
    if isinstance(layout, layouts.SharedLinear | layouts.PaddedShared):
        return layout.tile_shape
    shape = [max(1, (size << rng.randint(0, 6)) >> 3) for size in layout.tile_shape]
    while sum(size.bit_length() - 1 for size in shape) > 17:
        shape[shape.index(max(shape))] //= 2
    return tuple(shape)


def _bits_for(layout):
    if isinstance(layout, layouts.NvmmaShared):
        return layout.element_bits
    return 8 if "memory" in layout.kind else 16


def _power(rng, largest):
    return 1 << rng.randrange(largest.bit_length())


def _factors(rng, total, rank):
    counts = [1] * rank
    for _ in range(total.bit_length() - 1):
        counts[rng.randrange(rank)] *= 2
    return tuple(counts)


def _order(rng, rank):
    return tuple(rng.sample(range(rank), rank))


def _steps(rng, name, rank, count, copies=0.15):
    axes = (None if rng.random() < copies else rng.randrange(rank) for _ in range(count))
    return [(name, axis, 2) for axis in axes]


def _cga(rng, rank):
    count = rng.choice((0, 0, 0, 1, 2, 3))
    return tiling.tile(rank, _steps(rng, "block", rank, count, 0.25)).bases.get("block", ())


def _blocked(rng, rank=None):
    rank = rank or rng.randint(1, 4)
    sizes = (_power(rng, 16), rng.choice((32, 64)), _power(rng, 16))
    counts = (_factors(rng, size, rank) for size in sizes)
    return layouts.Blocked(*counts, _order(rng, rank), _cga(rng, rank))


def _nvidia_mma(rng):
    if rng.random() < 0.5:
        shape = (16, max(8, _power(rng, 256)), rng.choice((8, 16, 32)))
        warps = rng.choice(((4, 1), (8, 1), (4, 2), (8, 2), (4, 4)))
        return layouts.NvidiaMma(3, warps, shape, cga=_cga(rng, 2))
    rank = rng.choice((2, 2, 3))
    shape = (1, rng.choice((16, 16, 8)), 8)[-rank:]
    return layouts.NvidiaMma(2, _factors(rng, _power(rng, 16), rank), shape, cga=_cga(rng, rank))


def _amd_mfma(rng):
    rank = rng.choice((2, 2, 3))
    shape = rng.choice(((32, 32), (32, 32), (16, 16), (16, 16), (64, 4), (4, 64)))
    return layouts.AmdMfma(
        rng.randint(1, 4),
        _factors(rng, _power(rng, 16), rank),
        shape,
        shape == (64, 4) or rng.random() < 0.5,
        (1, *_factors(rng, rng.choice((1, 1, 2, 4)), 2))[-rank:],
        64 if shape == (16, 16) and rng.random() < 0.3 else 32,
        _cga(rng, rank),
    )


def _amd_wmma(rng):
    version, rank = rng.randint(1, 3), rng.choice((2, 2, 2, 3))
    tiles = (1, *_factors(rng, rng.choice((1, 1, 2, 4)), 2))[-rank:]
    registers, warps = _wmma_tiles(_factors(rng, 2 * _power(rng, 8), rank), tiles)
    if rank == 2 and rng.random() < 0.15:
        registers, warps = ((2, 0),), ((2, 1), (1, 0))
    shapes = [(16, 16, 32), (16, 16, 64), (32, 16, 128)] if version == 3 else [(16, 16, 16)]
    transposed, shape = rng.random() < 0.5, rng.choice(shapes)
    return layouts.AmdWmma(version, warps, transposed, registers, shape, _cga(rng, rank), rank == 3)


def _dot_operand(rng):
    make = rng.choice((_nvidia_mma, _amd_mfma, _amd_wmma, lambda r: _blocked(r, r.randint(2, 3))))
    parent = make(rng)
    widths = [0] if isinstance(parent, layouts.Blocked) else [1, 2, 4, 8, 16]
    if isinstance(parent, layouts.AmdWmma):
        widths = [[8, 16], [4, 8, 16], [2, 8, 16]][parent.version - 1]
    return layouts.DotOperand(rng.randrange(2), parent, rng.choice(widths))


def _explicit(rng, counts, copies):
    rank = rng.randint(1, 3)
    steps = [step for name in counts for step in _steps(rng, name, rank, counts[name], copies)]
    inner, blocks = ([step for step in steps if (step[0] == "block") == last] for last in (0, 1))
    rng.shuffle(inner)
    return tiling.tile(rank, inner + blocks)


def _linear(rng):
    counts = {"register": rng.randint(0, 5), "lane": rng.randint(5, 6), "warp": rng.randint(0, 3)}
    return layouts.Linear.of(_explicit(rng, counts | {"block": rng.choice((0, 0, 1, 2))}, 0.15))


def _mixed(rng, vectors, others):
    """The vectors, each with some chance of being XORed with one of `others`."""
    pairs = ((v, rng.choice(others) if others and rng.random() < 0.6 else None) for v in vectors)
    return [tuple(map(int.__xor__, v, other)) if other else v for v, other in pairs]


def _generic_linear(rng):
    plain = _linear(rng)
    warps = _mixed(rng, plain.warps, plain.registers + plain.lanes)
    return layouts.GenericLinear(plain.registers, plain.lanes, warps, plain.blocks)


def _slice(rng):
    parent = rng.choice((_blocked, _nvidia_mma, _amd_mfma, _amd_wmma, _dot_operand, _linear))(rng)
    layout = layouts.Slice(rng.randrange(parent.rank), parent)
    return layouts.Slice(0, layout) if layout.rank > 1 and rng.random() < 0.3 else layout


def _swizzled(rng, family=layouts.SwizzledShared):
    rank = rng.choice((1, 2, 2, 2, 3))
    sizes = _power(rng, 16), _power(rng, 8), _power(rng, 16)
    return family(*sizes, _order(rng, rank), _cga(rng, rank))


def _rotating(rng):
    return _swizzled(rng, layouts.AmdRotatingShared)


def _nvmma(rng):
    rank, bits = rng.choice((2, 2, 3, 4)), rng.choice((8, 8, 16, 32))
    width, transposed = rng.choice((0, 32, 64, 128)), rng.random() < 0.4
    # Unswizzled and transposed beyond rank 2, Triton mixes up the axes and leaves holes.
    transposed &= width > 0 or rank == 2
    fp4 = bits == 8 and width == 128 and rng.random() < 0.5
    return layouts.NvmmaShared(width, transposed, bits, fp4, rank, _cga(rng, rank))


def _offsets(rng):
    return _explicit(rng, {"offset": rng.randint(3, 12), "block": rng.choice((0, 0, 1))}, 0)


def _shared_linear(rng):
    plain = layouts.SharedLinear.of(_offsets(rng))
    offset = [*plain.offset[:3], *_mixed(rng, plain.offset[3:], plain.offset[:3])]
    return layouts.SharedLinear(offset, plain.block, 16 * _power(rng, 8))


def _padded(rng):
    intervals = [
        (16 << i, _power(rng, 16)) for i in sorted(rng.sample(range(6), rng.randint(1, 2)))
    ]
    plain = layouts.SharedLinear.of(_offsets(rng))
    if rng.random() < 0.5:
        return layouts.PaddedShared(intervals, _order(rng, plain.rank), plain.tile_shape)
    return layouts.PaddedShared(intervals, offset=plain.offset, block=plain.block)


def _tensor_memory(rng):
    if rng.random() < 0.25:
        return layouts.TensorMemoryScales(rng.random() < 0.5, _cga(rng, 2))
    cga, stride = _cga(rng, 2), rng.choice((1, 1, 2, 4))
    block = rng.choice((64, 128)), 8 * _power(rng, 32)
    two_ctas, fp4 = cga[:1] == ((1, 0),) and rng.random() < 0.7, stride == 1 and rng.random() < 0.2
    return layouts.TensorMemory(*block, stride, two_ctas, fp4, cga)


_MAKERS = (
    *(_blocked, _slice, _dot_operand, _dot_operand, _amd_mfma, _amd_wmma, _nvidia_mma, _linear),
    *(_generic_linear, _swizzled, _rotating, _nvmma, _padded, _shared_linear, _tensor_memory),
)
