"""Programs that race."""

import numpy as np
import triton
import triton.language as tl

from tools.planted.cases import case, f16, f32, i32, i64
from tritonir import Example

POOL = f32(64 * 64)


@case("race", 2, i32(*[n * 7 % 16 for n in range(128)]), i32(*[0] * 16))
@triton.jit
def histogram_by_load_and_store(x, bins, BUG: tl.constexpr):
    cell = bins + tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64))
    if BUG:
        tl.store(cell, tl.load(cell) + 1)  # here
    else:
        tl.atomic_add(cell, 1)


@case("race", (2, 2), POOL, POOL, f32(64 * 64))
@triton.jit
def transpose_in_place(x, y, spare, BUG: tl.constexpr):
    m, n = tl.program_id(0) * 32 + tl.arange(0, 32), tl.program_id(1) * 32 + tl.arange(0, 32)
    tl.store((y if BUG else spare) + n * 64 + m[:, None], tl.load(x + m[:, None] * 64 + n))  # here


@case("race", (8, 32), f16(8 * 32 * 64), f32(8 * 8 * 64), 4)
@triton.jit
def gradient_of_a_shared_head(dq, dk, group, BUG: tl.constexpr):
    t, head, d = tl.program_id(0), tl.program_id(1), tl.arange(0, 64)
    v = tl.load(dq + (t * 32 + head) * 64 + d).to(tl.float32)
    if BUG:
        tl.store(dk + (t * 8 + head // group) * 64 + d, v)  # here
    else:
        tl.atomic_add(dk + (t * 8 + head // group) * 64 + d, v)


@case("race", (8, 4), f16(8 * 5 * 64))
@triton.jit
def every_head_rotates_the_shared_key(qk, BUG: tl.constexpr):
    d, row = tl.arange(0, 32), qk + tl.program_id(0) * 320
    if BUG or tl.program_id(1) == 0:
        a, b = tl.load(row + 256 + d), tl.load(row + 288 + d)
        tl.store(row + 256 + d, a * 0.6 - b * 0.8)  # here
        tl.store(row + 288 + d, a * 0.8 + b * 0.6)  # here


@case("race", 16, f32(16 * 64), f32(16), f32(16 * 64))
@triton.jit
def barrier_across_programs(x, sums, y, BUG: tl.constexpr):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(x + at)))  # here
    tl.debug_barrier()
    total = tl.sum(tl.load(sums + tl.arange(0, 16))) if BUG else tl.load(sums + tl.program_id(0))
    tl.store(y + at, tl.load(x + at) / total)


@case("race", 4096, f32(4096 * 64), np.zeros(1, np.float32))
@triton.jit
def running_maximum(x, top, BUG: tl.constexpr):
    own = tl.max(tl.abs(tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64))))
    if not BUG:
        tl.atomic_max(top, own)
    elif own > tl.load(top):
        tl.store(top, own)  # here


@case("race", 64, f32(64 * 64), i32(0), i32(*[0] * 64))
@triton.jit
def flag_set_to_different_values(x, flag, each, BUG: tl.constexpr):
    is_bad = tl.max(tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64))) > 0.0
    if is_bad:
        tl.store(flag, tl.program_id(0) + 1 if BUG else 1)  # here


@case("race", 16, f32(16), Example("i8", 2), Example("i8", 16))
@triton.jit
def bits_of_one_byte(x, packed, loose, BUG: tl.constexpr):
    i = tl.program_id(0)
    cell = packed + i // 8 if BUG else loose + i
    tl.store(cell, tl.load(cell) | (1 << i % 8).to(tl.int8))  # here


@case("race", 132, f32(1000 * 64), f32(1000 * 64), 1000)
@triton.jit
def persistent_with_the_wrong_step(x, y, tiles, BUG: tl.constexpr):
    for tile in range(tl.program_id(0), tiles, 128 if BUG else tl.num_programs(0)):
        at = tile * 64 + tl.arange(0, 64)
        tl.store(y + at, tl.load(y + at) + tl.load(x + at))  # here


@case("race", (3, 4), f32(300 * 16), f32(300 * 16), i32(0, 70, 200, 300))
@triton.jit
def chunk_into_the_next_sequence(x, y, starts, BUG: tl.constexpr):
    bos, eos = tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)
    t = bos + tl.program_id(1) * 64 + tl.arange(0, 64)
    at = t[:, None] * 16 + tl.arange(0, 16)
    v = tl.cumsum(tl.load(x + at, mask=(t < eos)[:, None], other=0.0), 0)
    tl.store(y + at, v, mask=(t < (300 if BUG else eos))[:, None])  # here


@case("race", 3000, f16(3000 * 64), f16(4096 * 64), i64(*range(1, 2999), 0, 0))
@triton.jit
def padding_shares_slot_zero(k, cache, slots, BUG: tl.constexpr):
    slot, d = tl.load(slots + tl.program_id(0)), tl.arange(0, 64)
    if BUG or slot > 0:
        tl.store(cache + slot * 64 + d, tl.load(k + tl.program_id(0) * 64 + d))  # here


@case("race", 32, f32(32 * 64), f32(4 * 64), i32(*[0] * 64), 4)
@triton.jit
def lock_of_another_row(x, partial, locks, groups, BUG: tl.constexpr):
    row, d = tl.program_id(0), tl.arange(0, 64)
    lock = locks + (row if BUG else row % groups)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    cell = partial + row % groups * 64 + d
    tl.store(cell, tl.load(cell) + tl.load(x + row * 64 + d))  # here
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@case("race", 32, f32(32 * 64), f32(4 * 64), i32(*[0] * 8), 4)
@triton.jit
def count_read_before_the_lock(x, partial, locks, groups, BUG: tl.constexpr):
    row, d = tl.program_id(0), tl.arange(0, 64)
    lock, cell = locks + row % groups, partial + row % groups * 64 + d
    v = tl.load(x + row * 64 + d)
    if BUG:
        v += tl.load(cell)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    if not BUG:
        if tl.load(lock + groups) == 0:
            tl.atomic_xchg(lock + groups, 1)
        else:
            v += tl.load(cell)
    tl.store(cell, v)  # here
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@case("race", 8, f32(8 * 64), f32(8), i32(*[0] * 8))
@triton.jit
def flag_raised_before_the_data(x, prefix, ready, BUG: tl.constexpr):
    block = tl.program_id(0)
    total = tl.sum(tl.load(x + block * 64 + tl.arange(0, 64)))
    if block > 0:
        while tl.atomic_add(ready + block - 1, 0, sem="acquire") == 0:
            pass
        total += tl.load(prefix + block - 1)
    if BUG:
        tl.atomic_xchg(ready + block, 1, sem="release")
    tl.store(prefix + block, total)  # here
    if not BUG:
        tl.atomic_xchg(ready + block, 1, sem="release")


@case("race", 8, f32(8 * 64), f32(8), f32(1), i32(0))
@triton.jit
def counted_before_the_store(x, parts, total, done, BUG: tl.constexpr):
    part = tl.sum(tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64)))
    if BUG:
        arrived = tl.atomic_add(done, 1)
    tl.store(parts + tl.program_id(0), part)  # here
    if not BUG:
        arrived = tl.atomic_add(done, 1)
    if arrived == tl.num_programs(0) - 1:
        tl.store(total, tl.sum(tl.load(parts + tl.arange(0, 8))))


@case("race", 2048, f32(2048 * 64), f32(2048), f32(1), i32(0))
@triton.jit
def last_id_taken_for_last_to_finish(x, parts, total, done, BUG: tl.constexpr):
    part = tl.sum(tl.load(x + tl.program_id(0) * 64 + tl.arange(0, 64)))
    tl.store(parts + tl.program_id(0), part)  # here
    arrived = tl.atomic_add(done, 1)
    if (tl.program_id(0) if BUG else arrived) == tl.num_programs(0) - 1:
        tl.store(total, tl.sum(tl.load(parts + tl.arange(0, 2048))))


@case("race", (2, 4), f16(64 * 256), f16(256 * 128), np.zeros(64 * 128, np.float32), 256)
@triton.jit
def first_split_stores_and_the_rest_add(a, b, c, K, BUG: tl.constexpr):
    m, n = tl.arange(0, 64), tl.program_id(0) * 64 + tl.arange(0, 64)
    k = tl.program_id(1) * 64 + tl.arange(0, 64)
    acc = tl.dot(tl.load(a + m[:, None] * K + k), tl.load(b + k[:, None] * 128 + n))
    if BUG and tl.program_id(1) == 0:
        tl.store(c + m[:, None] * 128 + n, acc)  # here
    else:
        tl.atomic_add(c + m[:, None] * 128 + n, acc)


@case("race", (4, 8), f32(4 * 8 * 64), i32(0, 1, 2, 3), f32(4 * 8 * 8 * 64), i32(*[0] * 4))
@triton.jit
def length_advanced_by_one_head(k, lengths, cache, after, BUG: tl.constexpr):
    seq, head, d = tl.program_id(0), tl.program_id(1), tl.arange(0, 64)
    length = tl.load(lengths + seq)
    row = tl.load(k + (seq * 8 + head) * 64 + d)
    tl.store(cache + ((seq * 8 + head) * 8 + length) * 64 + d, row)
    if head == 0:
        tl.store((lengths if BUG else after) + seq, length + 1)  # here


@case("race", 3, f32(8 * 64), i32(0, 1, 2), i32(1, 5, 6), i32(4, 5, 6))
@triton.jit
def chain_of_block_copies(cache, sources, chained, free, BUG: tl.constexpr):
    i, d = tl.program_id(0), tl.arange(0, 64)
    target = tl.load((chained if BUG else free) + i)
    tl.store(cache + target * 64 + d, tl.load(cache + tl.load(sources + i) * 64 + d))  # here


@case("race", 16, f32(16 * 64), f32(16 * 64), f32(16 * 64))
@triton.jit
def scratch_shared_by_all_programs(x, scratch, y, BUG: tl.constexpr):
    d = tl.arange(0, 64)
    own = scratch if BUG else scratch + tl.program_id(0) * 64
    tl.store(own + d, tl.load(x + tl.program_id(0) * 64 + d))  # here
    tl.debug_barrier()
    tl.store(y + tl.program_id(0) * 64 + d, tl.load(own + 63 - d))


@case("race", 4, f16(128 * 64), f16(128 * 64))
@triton.jit
def descriptor_tiles_that_overlap(x, y, BUG: tl.constexpr):
    r = tl.program_id(0) * 32 + tl.arange(0, 32)
    tiles = tl.make_tensor_descriptor(y, [128, 64], [64, 1], [32, 64])
    v = tl.load(x + r[:, None] * 64 + tl.arange(0, 64))
    tiles.store([tl.program_id(0) * (1 if BUG else 32), 0], v)  # here


@case("race", 64, f32(4096), f32(4096), i32(0), 4096)
@triton.jit
def queue_tail_without_an_atomic(x, queue, tail, room, BUG: tl.constexpr):
    i = tl.arange(0, 64)
    if BUG:
        first = tl.load(tail)
        tl.store(tail, first + 64)  # here
    else:
        first = tl.atomic_add(tail, 64)
    tl.store(queue + first + i, tl.load(x + tl.program_id(0) * 64 + i))  # here


@case("race", (8, 4), f32(8 * 64), f32(8), f32(8 * 4))
@triton.jit
def state_scaled_by_every_block(x, state, out, BUG: tl.constexpr):
    row = tl.program_id(0)
    v = tl.sum(tl.load(x + row * 64 + tl.arange(0, 64)))
    v += tl.load(state + row) * 0.9 if BUG else 0.0
    tl.store(state + row, v)  # here
    tl.store(out + row * 4 + tl.program_id(1), v)


@case("race", (8, 4), f32(8 * 64), f32(8), f32(8 * 4))
@triton.jit
def same_value_read_back(x, norms, out, BUG: tl.constexpr):
    row = tl.program_id(0)
    if not BUG or tl.program_id(1) == 0:
        tl.store(norms + row, tl.sum(tl.load(x + row * 64 + tl.arange(0, 64))))  # here
    tl.debug_barrier()
    tl.store(out + row * 4 + tl.program_id(1), tl.load(norms + row))


@case("race", 4, f16(200 * 64), f16(64 * 64), f32(200 * 64), 200)
@triton.jit
def last_tile_moved_back_to_fit(a, b, c, M, BUG: tl.constexpr):
    m, i = tl.minimum(tl.program_id(0) * 64, M - 64) + tl.arange(0, 64), tl.arange(0, 64)
    acc = tl.dot(tl.load(a + m[:, None] * 64 + i), tl.load(b + i[:, None] * 64 + i))
    cell = c + m[:, None] * 64 + i
    tl.store(cell, acc + tl.load(cell) if BUG else acc)  # here


@case("race", 8, f32(8 * 64), f32(64), i32(0))
@triton.jit
def lock_that_holds_in_one_block_only(x, total, lock, BUG: tl.constexpr):
    d = tl.arange(0, 64)
    scope: tl.constexpr = "cta" if BUG else "gpu"
    while tl.atomic_cas(lock, 0, 1, sem="acquire", scope=scope) == 1:
        pass
    tl.store(total + d, tl.load(total + d) + tl.load(x + tl.program_id(0) * 64 + d))  # here
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0, sem="release", scope=scope)


@case("race", (2, 4), f32(8 * 64), f32(2 * 64), i32(0, 0))
@triton.jit
def splits_that_take_turns(x, total, turn, BUG: tl.constexpr):
    tile, split, d = tl.program_id(0), tl.program_id(1), tl.arange(0, 64)
    v = tl.load(x + (tile * 4 + split) * 64 + d)
    while tl.atomic_add(turn + tile, 0, sem="relaxed" if BUG else "acquire") != split:
        pass
    if split > 0:
        v += tl.load(total + tile * 64 + d)
    tl.store(total + tile * 64 + d, v)  # here
    tl.debug_barrier()
    tl.atomic_xchg(turn + tile, (split + 1) % 4, sem="release")


@case("race", 4, f32(4 * 64), f32(4), f32(4 * 64), i32(0))
@triton.jit
def barrier_of_the_whole_grid(x, sums, y, arrived, BUG: tl.constexpr):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(x + at)))  # here
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") < (1 if BUG else 4):
        pass
    tl.store(y + at, tl.load(x + at) / tl.sum(tl.load(sums + tl.arange(0, 4))))


@triton.jit(noinline=True)
def _take(lock):
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass


@case("race", 8, f32(8 * 4), f32(1), i32(0))
@triton.jit
def lock_taken_in_a_function(x, total, lock, BUG: tl.constexpr):
    for i in range(4):
        if not BUG:
            _take(lock)
        tl.store(total, tl.load(total) + tl.load(x + tl.program_id(0) * 4 + i))  # here
        tl.atomic_xchg(lock, 0)


@case("race", (64, 8), f32(64 * 8 * 64), f32(64 * 8), f32(64), i32(*[0] * 64))
@triton.jit
def counter_shared_by_two_rows(x, parts, out, done, BUG: tl.constexpr):
    row, split = tl.program_id(0), tl.program_id(1)
    part = tl.sum(tl.load(x + (row * 8 + split) * 64 + tl.arange(0, 64)))
    tl.store(parts + row * 8 + split, part)  # here
    counter = done + (row // 2 if BUG else row)
    if tl.atomic_add(counter, 1) == 7:
        tl.store(out + row, tl.sum(tl.load(parts + row * 8 + tl.arange(0, 8))))
        tl.store(counter, 0)  # here


@case(
    "race",
    6,
    f32(6 * 64),
    Example("f32", 4 * 64),
    np.zeros(6 * 64, np.float32),
    i32(3, 1, 0, 3, 2, 1),
)
@triton.jit
def embedding_gradient(grad, table, each, tokens, BUG: tl.constexpr):
    i, d = tl.program_id(0), tl.arange(0, 64)
    cell = table + tl.load(tokens + i) * 64 + d if BUG else each + i * 64 + d
    tl.store(cell, tl.load(cell) + tl.load(grad + i * 64 + d))  # here


@case("race", 2**16, f32(2**16), f32(2**16), i32(*range(2**16)), 2**16)
@triton.jit
def scan_of_blocks_in_place(x, y, order, n, BUG: tl.constexpr):
    i = tl.load(order + tl.program_id(0))
    before = tl.load((y if BUG else x) + i - 1, mask=i == n - 1, other=0.0)
    tl.store(y + i, tl.load(x + i) + before)  # here


@case("race", 16, Example("i32", 16 * 64), i32(*[0] * 16 * 64), i32(0))
@triton.jit
def step_count_raised_by_the_first(x, y, step, BUG: tl.constexpr):
    at, now = tl.program_id(0) * 64 + tl.arange(0, 64), tl.load(step)
    tl.store(y + at, tl.load(x + at) + now)
    tl.store(step, now + 1, mask=BUG & (tl.program_id(0) == 0))  # here
