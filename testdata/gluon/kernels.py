"""Gluon kernels that between them use each kind of wait. Written for Triton 3.9."""

# ruff: noqa: RUF005 (Gluon has no starred expressions)
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.amd.cdna5 import mbarrier as amd_barrier
from triton.experimental.gluon.language.amd.cdna5 import tdm
from triton.experimental.gluon.language.nvidia import blackwell, hopper
from triton.experimental.gluon.language.nvidia.ampere import async_copy
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma

from testdata.variants import Buffer, Variant

TILE = gl.constexpr(64)
PLAIN = gl.constexpr(gl.SwizzledSharedLayout(1, 1, 1, [0]))
PLAIN_TILE = gl.constexpr(gl.SwizzledSharedLayout(1, 1, 1, [1, 0]))
SWIZZLED = gl.constexpr(gl.NVMMASharedLayout(128, 16))


@gluon.jit
def produce(x, ring, ready, empty, tiles):
    lanes = gl.arange(0, 256, gl.BlockedLayout([4], [32], [1], [0]))
    for i in range(tiles):
        values = gl.load(x + (gl.program_id(0) * tiles + i) * 256 + lanes)
        mbarrier.wait(empty.index(i % 2), (i // 2 & 1) ^ 1)
        ring.index(i % 2).store(values)
        mbarrier.arrive(ready.index(i % 2))


@gluon.jit
def consume(out, ring, ready, empty, tiles):
    layout: gl.constexpr = gl.BlockedLayout([2], [32], [4], [0])
    for i in range(tiles):
        mbarrier.wait(ready.index(i % 2), i // 2 & 1)
        values = ring.index(i % 2).load(layout)
        mbarrier.arrive(empty.index(i % 2))
        gl.store(out + (gl.program_id(0) * tiles + i) * 256 + gl.arange(0, 256, layout), 2 * values)


@gluon.jit
def two_barriers():
    barriers = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    for slot in gl.static_range(2):
        mbarrier.init(barriers.index(slot), count=1)
    return barriers


@gluon.jit
def ring(x, out, tiles):
    """out = 2 * x, through two slots that one partition fills and another empties."""
    ring = gl.allocate_shared_memory(gl.float32, [2, 256], PLAIN)
    ready = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    empty = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    for slot in gl.static_range(2):
        mbarrier.init(ready.index(slot), count=1)
        mbarrier.init(empty.index(slot), count=1)
    shared = ring, ready, empty, tiles
    gl.warp_specialize([(consume, (out,) + shared), (produce, (x,) + shared)], [1], [40])


@gluon.jit
def prefetched(x, out, tiles):
    """The sum of the rows of x, each copied while the one before is read."""
    layout: gl.constexpr = gl.BlockedLayout([4], [32], [4], [0])
    lanes = gl.arange(0, 512, layout)
    rows = gl.allocate_shared_memory(gl.float32, [2, 512], PLAIN)
    async_copy.async_load(rows.index(0), x + lanes)
    async_copy.commit_group()
    total = gl.zeros([512], gl.float32, layout)
    for i in range(tiles - 1):
        async_copy.async_load(rows.index((i + 1) % 2), x + (i + 1) * 512 + lanes)
        async_copy.commit_group()
        async_copy.wait_group(1)
        total += rows.index(i % 2).load(layout)
    async_copy.wait_group(0)
    gl.store(out + lanes, total + rows.index((tiles - 1) % 2).load(layout))


@gluon.jit
def load_tiles(a, b, a_ring, b_ring, ready, empty, tiles, steps):
    for i in range(tiles * steps):
        slot, k = i % 2, i % steps * TILE
        mbarrier.wait(empty.index(slot), (i // 2 & 1) ^ 1)
        mbarrier.expect(ready.index(slot), 2 * a.block_type.nbytes)
        tma.async_load(a, [i // steps * TILE, k], ready.index(slot), a_ring.index(slot))
        tma.async_load(b, [k, 0], ready.index(slot), b_ring.index(slot))


@gluon.jit
def multiply_tiles(c, a_ring, b_ring, ready, empty, tiles, steps):
    layout: gl.constexpr = gl.NVMMADistributedLayout([3, 0], [4, 1], [16, 64, 16])
    staged = gl.allocate_shared_memory(gl.float16, [TILE, TILE], SWIZZLED)
    for tile in range(tiles):
        total = gl.zeros([TILE, TILE], gl.float32, layout)
        for i in range(tile * steps, (tile + 1) * steps):
            mbarrier.wait(ready.index(i % 2), i // 2 & 1)
            left, right = a_ring.index(i % 2), b_ring.index(i % 2)
            running = hopper.warpgroup_mma(left, right, total, is_async=True)
            total = hopper.warpgroup_mma_wait(0, [running])
            mbarrier.arrive(empty.index(i % 2))
        tma.store_wait(0)
        staged.store(total.to(gl.float16))
        hopper.fence_async_shared()
        tma.async_store(c, [tile * TILE, 0], staged)
    tma.store_wait(0)


@gluon.jit
def hopper_matmul(a_ptr, b_ptr, c_ptr, M, K):
    """c = a @ b, for 64 columns. One program goes down all the rows."""
    a = tma.make_tensor_descriptor(a_ptr, [M, K], [K, 1], [TILE, TILE], SWIZZLED)
    b = tma.make_tensor_descriptor(b_ptr, [K, TILE], [TILE, 1], [TILE, TILE], SWIZZLED)
    c = tma.make_tensor_descriptor(c_ptr, [M, TILE], [TILE, 1], [TILE, TILE], SWIZZLED)
    a_ring = gl.allocate_shared_memory(gl.float16, [2, TILE, TILE], SWIZZLED)
    b_ring = gl.allocate_shared_memory(gl.float16, [2, TILE, TILE], SWIZZLED)
    ready = two_barriers()
    empty = two_barriers()
    shared = a_ring, b_ring, ready, empty, gl.cdiv(M, TILE), gl.cdiv(K, TILE)
    gl.warp_specialize([(multiply_tiles, (c,) + shared), (load_tiles, (a, b) + shared)], [1], [40])


@gluon.jit
def paired_matmul(a_ptr, b_ptr, c_ptr, K):
    """c = a @ b, of 256 x 128, by two CTAs that share one instruction."""
    by_rows: gl.constexpr = gl.NVMMASharedLayout(128, 16, cga_layout=[[1, 0]])
    by_columns: gl.constexpr = gl.NVMMASharedLayout(128, 16, cga_layout=[[0, 1]])
    a = tma.make_tensor_descriptor(a_ptr, [256, K], [K, 1], [256, TILE], by_rows)
    b = tma.make_tensor_descriptor(b_ptr, [K, 128], [128, 1], [TILE, 128], by_columns)
    left = gl.allocate_shared_memory(gl.float16, [256, TILE], by_rows)
    right = gl.allocate_shared_memory(gl.float16, [TILE, 128], by_columns)
    held: gl.constexpr = blackwell.TensorMemoryLayout([128, 128], 1, [[1, 0]], two_ctas=True)
    total = blackwell.allocate_tensor_memory(gl.float32, [256, 128], held)
    landed, used = mbarrier.allocate_mbarrier(two_ctas=True), mbarrier.allocate_mbarrier()
    mbarrier.init(landed, count=1)
    mbarrier.init(used, count=1)
    for i in range(gl.cdiv(K, TILE)):
        mbarrier.expect(landed, a.nbytes_per_cta + b.nbytes_per_cta)
        tma.async_load(a, [0, i * TILE], landed, left)
        tma.async_load(b, [i * TILE, 0], landed, right)
        mbarrier.wait(landed, i & 1)
        blackwell.tcgen05_mma(left, right, total, use_acc=i > 0, multicast=True, mbarriers=[used])
        mbarrier.wait(used, i & 1)
    layout: gl.constexpr = total.get_reg_layout()
    rows = gl.arange(0, 256, gl.SliceLayout(1, layout))[:, None]
    columns = gl.arange(0, 128, gl.SliceLayout(0, layout))[None, :]
    gl.store(c_ptr + rows * 128 + columns, total.load(layout))


@gluon.jit
def halves(x_ptr, out_ptr, M):
    """out = 2 * x. Each CTA of two copies half of a tile's rows, and counts its own bytes."""
    split: gl.constexpr = gl.NVMMASharedLayout(128, 16, cga_layout=[[1, 0]])
    layout: gl.constexpr = gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0], cga_layout=[[1, 0]])
    x = tma.make_tensor_descriptor(x_ptr, [M, TILE], [TILE, 1], [TILE, TILE], split)
    tile = gl.allocate_shared_memory(gl.float16, [TILE, TILE], split)
    landed = mbarrier.allocate_mbarrier()
    mbarrier.init(landed, count=1)
    row = gl.program_id(0) * TILE
    mbarrier.expect(landed, x.nbytes_per_cta)
    tma.async_load(x, [row, 0], landed, tile)
    mbarrier.wait(landed, 0)
    rows = row + gl.arange(0, TILE, gl.SliceLayout(1, layout))[:, None]
    columns = gl.arange(0, TILE, gl.SliceLayout(0, layout))[None, :]
    gl.store(out_ptr + rows * TILE + columns, 2 * tile.load(layout), rows < M)


@gluon.jit
def move_in(x, tiles, ready, empty, steps):
    for i in range(steps):
        amd_barrier.wait(empty.index(i % 2), (i // 2 & 1) ^ 1)
        tdm.async_load(x, [0, i * TILE], tiles.index(i % 2), mbarrier=ready.index(i % 2))


@gluon.jit
def move_out(out, tiles, ready, empty, steps):
    layout: gl.constexpr = gl.BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0])
    staged = gl.allocate_shared_memory(gl.float16, [32, TILE], PLAIN_TILE)
    for i in range(steps):
        amd_barrier.wait(ready.index(i % 2), i // 2 & 1)
        values = tiles.index(i % 2).load(layout)
        amd_barrier.arrive(empty.index(i % 2))
        staged.store(values + values)
        tdm.async_store(out, [0, i * TILE], staged)
        tdm.async_wait(0)


@gluon.jit
def tdm_ring(x_ptr, out_ptr, M, N):
    """out = 2 * x, for up to 32 rows. A copy arrives once a warp, and `arrive` once a thread."""
    x = tdm.make_tensor_descriptor(x_ptr, (M, N), (N, 1), (32, TILE), PLAIN_TILE)
    out = tdm.make_tensor_descriptor(out_ptr, (M, N), (N, 1), (32, TILE), PLAIN_TILE)
    tiles = gl.allocate_shared_memory(gl.float16, [2, 32, TILE], PLAIN_TILE)
    ready = gl.allocate_shared_memory(gl.int64, [2, 1], amd_barrier.MBarrierLayout())
    empty = gl.allocate_shared_memory(gl.int64, [2, 1], amd_barrier.MBarrierLayout())
    for slot in gl.static_range(2):
        amd_barrier.init(ready.index(slot), count=4)
        amd_barrier.init(empty.index(slot), count=4 * 32)
    shared = tiles, ready, empty, gl.cdiv(N, TILE)
    gl.warp_specialize([(move_out, (out,) + shared), (move_in, (x,) + shared)], [4])


def _variant(kernel, target, programs, **args):
    return Variant(kernel.__name__, kernel, (programs,), args, target)


def _halves(**sizes):
    return {name: Buffer("f16", size) for name, size in sizes.items()}


VARIANTS = [
    _variant(ring, "cuda:90", 2, x=Buffer("f32", 2560), out=Buffer("f32", 2560), tiles=5),
    _variant(prefetched, "cuda:90", 1, x=Buffer("f32", 2560), out=Buffer("f32", 512), tiles=5),
    _variant(
        *(hopper_matmul, "cuda:90", 1),
        **_halves(a_ptr=160 * 176, b_ptr=176 * 64, c_ptr=160 * 64) | {"M": 160, "K": 176},
    ),
    _variant(
        *(paired_matmul, "cuda:100", 1),
        **_halves(a_ptr=256 * 176, b_ptr=176 * 128) | {"c_ptr": Buffer("f32", 256 * 128)},
        K=176,
        num_ctas=2,
    ),
    _variant(halves, "cuda:90", 2, **_halves(x_ptr=7168, out_ptr=7168), M=112, num_ctas=2),
    _variant(tdm_ring, "gfx1250", 1, **_halves(x_ptr=7296, out_ptr=7296), M=24, N=304),
]
