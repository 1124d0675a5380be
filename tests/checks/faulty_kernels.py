"""Kernels with one fault each, which `BUG=False` mends. A comment marks where it is reported."""

import numpy as np
import triton
import triton.language as tl

from tools.planted.cases import BIG, f16, f32, i32

CASES = {}


def case(rule, grid, *args, **constants):
    def register(kernel):
        CASES[kernel.__name__] = rule, kernel, grid, args, constants
        return kernel

    return register


@case("overflow", 2**19 + 256, f16(BIG), 4096)
@triton.jit
def row_times_stride(x, stride, BUG: tl.constexpr):
    row = tl.program_id(0) if BUG else tl.program_id(0).to(tl.int64)
    tl.store(x + row * stride + tl.arange(0, 4096), 1.0)  # here


@case("overflow", 8, f16(BIG), f32(8), 2**20, 2049)
@triton.jit
def carried_offset(x, out, stride, rows, BUG: tl.constexpr):
    at = tl.program_id(0) * 128 + tl.arange(0, 128)
    at = at if BUG else at.to(tl.int64)
    total = tl.zeros([128], tl.float32)
    for _ in range(rows):
        total += tl.load(x + at)
        at += stride  # here
    tl.store(out + tl.program_id(0), tl.sum(total))


@case("overflow", 1, f16(BIG), 2**21 + 2**10)
@triton.jit
def late_in_a_long_loop(x, blocks, BUG: tl.constexpr):
    for block in range(blocks):
        first = block * 1024 if BUG else tl.cast(block, tl.int64) * 1024  # here
        tl.store(x + first + tl.arange(0, 1024), 0.0)


@case("overflow", 2049, f16(BIG), 2049, 2**20)
@triton.jit
def size_in_a_mask(x, rows, columns, BUG: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * columns + tl.arange(0, 256)
    size = rows * columns if BUG else tl.cast(rows, tl.int64) * columns  # here
    tl.store(x + at, 0.0, mask=at < size)


@case("overflow", 2, f16(BIG), np.array([5, 2**31 + 7], np.int64))
@triton.jit
def narrowed_index(x, slots, BUG: tl.constexpr):
    slot = tl.load(slots + tl.program_id(0))
    tl.store(x + (slot.to(tl.int32) if BUG else slot), 0.0)  # here


@case("overflow", 2049, f16(BIG), 2**20)
@triton.jit
def widened_too_late(x, stride, BUG: tl.constexpr):
    row = tl.program_id(0)
    start = (row * stride).to(tl.int64) if BUG else row.to(tl.int64) * stride  # here
    tl.store(x + start + tl.arange(0, 64), 0.0)


@triton.jit(noinline=True)
def _clear_row(x, row, stride):
    tl.store(x + row * stride, 0.0)  # here


@case("overflow", 2049, f16(BIG), 2**20)
@triton.jit
def in_a_called_function(x, stride, BUG: tl.constexpr):
    _clear_row(x, tl.program_id(0) if BUG else tl.program_id(0).to(tl.int64), stride)


@case("overflow", 132, f16(BIG), 2**19 + 256)
@triton.jit
def in_a_while_loop(x, tiles, BUG: tl.constexpr):
    tile = tl.program_id(0)
    while tile < tiles:
        first = tile << 12 if BUG else tile.to(tl.int64) << 12  # here
        tl.store(x + first + tl.arange(0, 128), 0.0)
        tile += tl.num_programs(0)


@case("overflow", 2049, f16(BIG), f16(2049), 2**20)
@triton.jit
def hash_beside_an_overflow(x, out, stride, BUG: tl.constexpr):
    row = tl.program_id(0)
    bucket = tl.abs((row * 1103515245 + 12345) % 1021) + (row.to(tl.uint32) * 40503 * 40503) % 7
    start = row * stride if BUG else row.to(tl.int64) * stride  # here
    tl.store(out + row, tl.load(x + start + bucket.to(tl.int32)))


@case("out-of-bounds", 4, f32(1000), 1000)
@triton.jit
def mask_off_by_one(x, n, BUG: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(x + at, 0.0, mask=at <= n if BUG else at < n)  # here


@case("out-of-bounds", 4, f32(1024), f32(1024))
@triton.jit
def halo_before_the_start(x, y, BUG: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    left = tl.load(x + at - 1, mask=at >= (0 if BUG else 1), other=0.0)  # here
    tl.store(y + at, left)


@case("out-of-bounds", 3, f16(64 * 64), i32(3, 63, 64), f16(3 * 64), 64)
@triton.jit
def token_past_the_table(table, tokens, out, rows, BUG: tl.constexpr):
    token, d = tl.load(tokens + tl.program_id(0)), tl.arange(0, 64)
    row = tl.load(table + token * 64 + d, mask=(token < rows) | BUG, other=0.0)  # here
    tl.store(out + tl.program_id(0) * 64 + d, row)


@case("out-of-bounds", 4, f16(100 * 64), f16(128 * 64), 100)
@triton.jit
def descriptor_too_tall(x, y, rows, BUG: tl.constexpr):
    tiles = tl.make_tensor_descriptor(x, [128 if BUG else rows, 64], [64, 1], [32, 64])
    tile = tiles.load([tl.program_id(0) * 32, 0])  # here
    r = tl.program_id(0) * 32 + tl.arange(0, 32)
    tl.store(y + r[:, None] * 64 + tl.arange(0, 64)[None, :], tile)


@case("out-of-bounds", 2, f32(300), i32(0, 100, 300), f32(2))
@triton.jit
def ragged_tail(x, starts, out, BUG: tl.constexpr):
    first, last = tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)
    total = tl.zeros([64], tl.float32)
    for i in range(first, last, 64):
        at = i + tl.arange(0, 64)
        total += tl.load(x + at, mask=(i if BUG else at) < last, other=0.0)  # here
    tl.store(out + tl.program_id(0), tl.sum(total))


@case("out-of-bounds", 2, i32(*[1] * 128), f32(64))
@triton.jit
def compaction_by_prefix_sum(keep, out, BUG: tl.constexpr):
    flags = tl.load(keep + tl.program_id(0) * 64 + tl.arange(0, 64))
    place = tl.cumsum(flags, 0) - (0 if BUG else flags)
    tl.atomic_add(out + place, 1.0, mask=flags != 0)  # here


@case("race", 8, f32(8 * 64), f32(1))
@triton.jit
def sum_without_an_atomic(x, total, BUG: tl.constexpr):
    part = tl.sum(tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64)))
    if BUG:
        tl.store(total, tl.load(total) + part)  # here
    else:
        tl.atomic_add(total, part)


@case("race", 4, f32(4 * 64), i32(2, 0, 2, 1), f32(3 * 64))
@triton.jit
def scatter_with_a_repeat(x, rows, out, BUG: tl.constexpr):
    d = tl.arange(0, 64)
    row, value = tl.load(rows + tl.program_id(0)), tl.load(x + tl.program_id(0) * 64 + d)
    if BUG:
        tl.store(out + row * 64 + d, value)  # here
    else:
        tl.atomic_add(out + row * 64 + d, value)


@case("race", 8, f32(8 * 64), np.zeros(1, np.float32))
@triton.jit
def cleared_in_the_kernel(x, total, BUG: tl.constexpr):
    if BUG and tl.program_id(0) == 0:
        tl.store(total, 0.0)  # here
    tl.atomic_add(total, tl.sum(tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64))))


@case("race", (8, 4), f32(8 * 256), f32(8))
@triton.jit
def statistic_from_every_column_block(x, means, BUG: tl.constexpr):
    row = x + tl.program_id(0) * 256 + (tl.program_id(1) * 64 if BUG else 0)
    tl.store(means + tl.program_id(0), tl.sum(tl.load(row + tl.arange(0, 64))))  # here


@case("race", 6, f32(6 * 128), f32(7 * 100), 100)
@triton.jit
def tail_into_the_next_row(x, y, width, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    value = tl.load(x + tl.program_id(0) * 128 + c)
    tl.store(y + tl.program_id(0) * width + c, value, mask=(c < width) | BUG)  # here


@case("race", 8, f32(8 * 64), f32(64), i32(0))
@triton.jit
def lock_released_early(x, total, lock, BUG: tl.constexpr):
    d = tl.arange(0, 64)
    part = tl.load(x + tl.program_id(0) * 64 + d)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    part += tl.load(total + d)
    if BUG:
        tl.atomic_xchg(lock, 0)
    tl.store(total + d, part)  # here
    tl.debug_barrier()
    if not BUG:
        tl.atomic_xchg(lock, 0)


@case("race", 8, f32(8 * 64), f32(8), f32(1), i32(0))
@triton.jit
def last_program_with_a_relaxed_counter(x, parts, total, done, BUG: tl.constexpr):
    part = tl.sum(tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64)))
    tl.store(parts + tl.program_id(0), part)  # here
    if tl.atomic_add(done, 1, sem="relaxed" if BUG else "acq_rel") == 7:
        tl.store(total, tl.sum(tl.load(parts + tl.arange(0, 8))))
        tl.store(done, 0)


@case("race", 8, f32(8), f32(8), i32(0))
@triton.jit
def tickets(x, out, counter, BUG: tl.constexpr):
    ticket = tl.atomic_add(counter, 1, sem="relaxed")
    tl.store(out + (ticket // 2 if BUG else ticket), tl.load(x + tl.program_id(0)))  # here


SHARED = f32(1025)


@case("race", 4, SHARED, SHARED)
@triton.jit
def shift_between_aliases(x, y, BUG: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, tl.load(x + at + (1 if BUG else 0)) * 2)  # here


@case("undefined-lane", 1, f16(64 * 200), f16(200 * 64), f32(64 * 64), 200, num_stages=2)
@triton.jit
def tail_of_a_dot(a, b, c, K, BUG: tl.constexpr):
    i, total = tl.arange(0, 64), tl.zeros([64, 64], tl.float32)
    for k in range(0, K, 64):
        left = tl.load(a + i[:, None] * K + k + i[None, :], mask=k + i[None, :] < K, other=0.0)
        rows = b + (k + i[:, None]) * 64 + i[None, :]
        right = tl.load(rows, mask=k + i[:, None] < K, other=None if BUG else 0.0)  # here
        total = tl.dot(left, right, total)
    tl.store(c + i[:, None] * 64 + i[None, :], total)


@case("undefined-lane", 2, f32(2 * 300), f32(2), 300)
@triton.jit
def sum_of_a_ragged_row(x, out, width, BUG: tl.constexpr):
    total = tl.zeros([128], tl.float32)
    for first in range(0, width, 128):
        c = first + tl.arange(0, 128)
        value = tl.load(x + tl.program_id(0) * width + c, mask=c < width)  # here
        total += value if BUG else tl.where(c < width, value, 0.0)
    tl.store(out + tl.program_id(0), tl.sum(total))


@case("undefined-lane", 1, f32(8), i32(3, 1, 2), f32(3), 3)
@triton.jit
def undefined_index(x, picks, out, n, BUG: tl.constexpr):
    i = tl.arange(0, 4)
    pick = tl.load(picks + i, mask=i < n)  # here
    value = tl.load(x + pick, mask=None if BUG else (i < n) & (pick >= 0))
    tl.store(out + i, value, mask=i < n)


@case("false-assumption", 4, f32(1024), 100)
@triton.jit
def rows_are_not_aligned(x, stride, BUG: tl.constexpr):
    start = tl.program_id(0) * stride  # here
    tl.store(x + tl.multiple_of(start, 16 if BUG else 4) + tl.arange(0, 64), 0.0)


@case("false-assumption", 4, f32(4))
@triton.jit
def first_program_forgotten(x, BUG: tl.constexpr):
    tl.assume(tl.program_id(0) >= (1 if BUG else 0))  # here
    tl.store(x + tl.program_id(0), 0.0)
