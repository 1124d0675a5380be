"""Gluon kernels that the tests compile themselves, with Triton 3.6 or later."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import blackwell, hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

ROWS = gl.constexpr(gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0]))
COLUMNS = gl.constexpr(gl.BlockedLayout([1, 8], [32, 1], [2, 2], [0, 1]))
PLAIN = gl.constexpr(gl.SwizzledSharedLayout(1, 1, 1, [1, 0]))
WIDE = gl.constexpr(gl.NVMMASharedLayout(128, 16))
load_tile = getattr(tma, "async_load", None) or tma.async_copy_global_to_shared
store_tile = getattr(tma, "async_store", None) or tma.async_copy_shared_to_global


@gluon.jit
def places(rows: gl.constexpr, columns: gl.constexpr, layout: gl.constexpr):
    down = gl.arange(0, rows, gl.SliceLayout(1, layout))[:, None]
    return down * columns + gl.arange(0, columns, gl.SliceLayout(0, layout))[None, :]


@gluon.jit
def fetch(source, ring, ready, empty, steps):
    for i in range(steps):
        mbarrier.wait(empty.index(i % 2), (i // 2 & 1) ^ 1)
        mbarrier.expect(ready.index(i % 2), source.block_type.nbytes)
        load_tile(source, [i * 64, 0], ready.index(i % 2), ring.index(i % 2))


@gluon.jit
def scale(target, factor, ring, ready, empty, steps):
    staged = gl.allocate_shared_memory(gl.float16, [64, 64], target.layout)
    for i in range(steps):
        mbarrier.wait(ready.index(i % 2), i // 2 & 1)
        values = ring.index(i % 2).load(COLUMNS)
        hopper.fence_async_shared()
        mbarrier.arrive(empty.index(i % 2))
        staged.store((values * factor).to(gl.float16))
        hopper.fence_async_shared()
        store_tile(target, [i * 64, 0], staged)
        tma.store_wait(0)


@gluon.jit
def scaled(source, target, numbers):
    """Descriptors from the host, a tuple, and two partitions."""
    ring = gl.allocate_shared_memory(gl.float16, [2, 64, 64], source.layout)
    ready = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    empty = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    for slot in gl.static_range(2):
        mbarrier.init(ready.index(slot), count=1)
        mbarrier.init(empty.index(slot), count=1)
    consumer = target, numbers[0], ring, ready, empty, numbers[1]
    producer = source, ring, ready, empty, numbers[1]
    gl.warp_specialize([(scale, consumer), (fetch, producer)], [1], [40])


def scaled_arguments(device, layout=WIDE.value):
    """The last tile hangs over the edge."""
    x = (torch.arange(300 * 64, device=device) % 500).half().reshape(300, 64)
    tiles = (TensorDescriptor.from_tensor(each, [64, 64], layout) for each in (x, 0 * x))
    return *tiles, (2.0, 5)


@gluon.jit
def staged(x, out, reading: gl.constexpr, shared: gl.constexpr):
    tile = gl.allocate_shared_memory(
        gl.float16, [64, 64], shared, gl.load(x + places(64, 64, reading))
    )
    gl.store(out + places(64, 64, ROWS), gl.convert_layout(tile.load(COLUMNS), ROWS))


@gluon.jit
def borrowed(x, out, layout: gl.constexpr, overwrites: gl.constexpr):
    """Reads a buffer of f16 as half as many i32."""
    tile = gl.allocate_shared_memory(gl.float16, [64, 64], PLAIN)
    tile.store(gl.load(x + places(64, 64, ROWS)))
    words = tile.reinterpret(gl.int32, [64, 32], layout)
    if overwrites:
        words.store(places(64, 32, ROWS))
    gl.store(out + places(64, 32, ROWS), words.load(ROWS))


@gluon.jit
def through_tensor_memory(x, out, waits: gl.constexpr):
    """out = x * x + x, after a copy to tensor memory."""
    held = blackwell.allocate_tensor_memory(
        gl.float32, [128, 32], blackwell.TensorMemoryLayout([128, 32], 1)
    )
    layout: gl.constexpr = held.get_reg_layout()
    values = gl.load(x + places(128, 32, layout))
    tile = gl.allocate_shared_memory(gl.float32, [128, 32], gl.NVMMASharedLayout(128, 32), values)
    landed = mbarrier.allocate_mbarrier()
    mbarrier.init(landed, count=1)
    blackwell.tcgen05_copy(tile, held)
    blackwell.tcgen05_commit(landed)
    if waits:
        mbarrier.wait(landed, 0)
    copy = held.load(layout)
    gl.store(out + places(128, 32, layout), blackwell.fma2(copy, copy, copy))


@gluon.jit
def counted(keys, out):
    layout: gl.constexpr = gl.BlockedLayout([1], [32], [4], [0])
    lanes, zeros = gl.arange(0, 128, layout), gl.zeros([128], gl.int32, layout)
    bins = gl.allocate_shared_memory(gl.int32, [128], gl.SwizzledSharedLayout(1, 1, 1, [0]), zeros)
    bins.atomic_scatter_add(zeros + 1, gl.load(keys + lanes), 0, lanes < 100)
    gl.store(out + lanes, bins.gather(127 - lanes, 0))


@gluon.jit
def padded_fp4(x, out, column):
    """Tensor cores take fp4 beside fp8 only with its bytes padded."""
    padded: gl.constexpr = gl.NVMMASharedLayout(128, 8, fp4_padded=True)
    source = tma.make_tensor_descriptor(x, [16, 192], [256, 1], [16, 64], padded)
    tile = gl.allocate_shared_memory(gl.uint8, [16, 64], padded)
    landed = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(landed, count=1)
    mbarrier.expect(landed, 16 * 64)
    load_tile(source, [0, column], landed, tile)
    mbarrier.wait(landed, 0)
    gl.store(out + places(16, 64, ROWS), tile.load(ROWS))
