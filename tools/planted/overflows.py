"""Index arithmetic that wraps."""

import numpy as np
import triton
import triton.language as tl

from tools.planted.cases import BIG, case, f16, f32, i32, i64
from tritonir import Example


@triton.jit
def wide_unless(value, narrow: tl.constexpr):
    return value if narrow else tl.cast(value, tl.int64)


@case("overflow", 16800, f16(16800 * 128256), Example("i64", 16800), f32(16800), 128256, 128256)
@triton.jit
def cross_entropy_rows(logits, labels, losses, stride, vocab, BUG: tl.constexpr):
    row = wide_unless(tl.program_id(0), BUG)
    logits += row * stride  # here
    label = tl.load(labels + row)
    top, total = float("-inf"), 0.0
    for first in range(0, vocab, 4096):
        c = first + tl.arange(0, 4096)
        v = tl.load(logits + c, mask=c < vocab, other=float("-inf")).to(tl.float32)
        new = tl.maximum(top, tl.max(v))
        total = total * tl.exp(top - new) + tl.sum(tl.exp(v - new))
        top = new
    picked = tl.load(logits + label, mask=(label >= 0) & (label < vocab), other=0.0)
    tl.store(losses + row, top + tl.log(total) - picked)


@case("overflow", (4700, 3, 32), f16(600000 * 4096), f32(3 * 32 * 4700), i32(0, 3e5, 59e4, 6e5))
@triton.jit
def packed_sequences(k, out, starts, BUG: tl.constexpr):
    chunk, seq, head = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    bos, eos = tl.load(starts + seq), tl.load(starts + seq + 1)
    t = chunk * 64 + tl.arange(0, 64)
    k += (wide_unless(bos, BUG) * 32 + head) * 128  # here
    tile = tl.load(
        k + t[:, None] * 4096 + tl.arange(0, 128), mask=(t < eos - bos)[:, None], other=0
    )
    tl.store(out + (seq * 32 + head) * 4700 + chunk, tl.sum(tile.to(tl.float32)))


@case("overflow", (2, 2), f16(128 * 64), f16(64 * 40 * 2**20), f32(128 * 128), 64, 40 * 2**20)
@triton.jit
def pointer_step(a, b, c, K, stride_bk, BUG: tl.constexpr):
    m, n = tl.program_id(0) * 64 + tl.arange(0, 64), tl.program_id(1) * 64 + tl.arange(0, 64)
    k, acc = tl.arange(0, 32), tl.zeros([64, 64], tl.float32)
    stride_bk = wide_unless(stride_bk, BUG)
    for first in range(0, K, 32):
        right = tl.load(b + (first + k)[:, None] * stride_bk + n[None, :])  # here
        acc = tl.dot(tl.load(a + m[:, None] * K + first + k[None, :]), right, acc)
    tl.store(c + m[:, None] * 128 + n[None, :], acc)


@case("overflow", 8, f16(2**32 + 2**26), f32(1024), 2**26, 65)
@triton.jit
def step_of_a_carried_pointer(x, out, stride, rows, BUG: tl.constexpr):
    c, r = tl.program_id(0) * 128 + tl.arange(0, 128), tl.arange(0, 32)
    at, total = x + r[:, None].to(tl.int64) * stride + c[None, :], tl.zeros([128], tl.float32)
    for first in range(0, rows, 32):
        total += tl.sum(tl.load(at, mask=(first + r < rows)[:, None], other=0.0), 0)
        at += 32 * wide_unless(stride, BUG)  # here
    tl.store(out + c, total)


@case("overflow", 547 * 547, f16(70000 * 64), f16(70000 * 64), f16(70000**2), 70000, 70000, 70000)
@triton.jit
def grouped_matmul_output(a, b, c, M, N, stride_cm, BUG: tl.constexpr):
    pid, rows, columns = tl.program_id(0), tl.cdiv(M, 128), tl.cdiv(N, 128)
    first = pid // (8 * columns) * 8
    size = min(rows - first, 8)
    m = (first + pid % (8 * columns) % size) * 128 + tl.arange(0, 128)
    n = pid % (8 * columns) // size * 128 + tl.arange(0, 128)
    k = tl.arange(0, 64)
    acc = tl.dot(tl.load(a + (m % M)[:, None] * 64 + k), tl.load(b + (n % N) * 64 + k[:, None]))
    cell = c + stride_cm * wide_unless(m, BUG)[:, None] + n[None, :]  # here
    tl.store(cell, acc.to(tl.float16), mask=(m[:, None] < M) & (n[None, :] < N))


@case("overflow", (256, 20 * 64), f16(20 * 2**27), f16(20 * 2**27), 64, 2**27, 2**21)
@triton.jit
def batch_and_head(q, o, H, stride_z, stride_h, BUG: tl.constexpr):
    z, h = tl.program_id(1) // H, tl.program_id(1) % H
    base = wide_unless(z, BUG) * stride_z + h.to(tl.int64) * stride_h  # here
    at = (tl.program_id(0) * 64 + tl.arange(0, 64))[:, None] * 128 + tl.arange(0, 128)
    tl.store(o + base + at, tl.load(q + base + at) * 2)


@case("overflow", 4, f16(2**31 + 2**12), f16(4 * 4096), i32(7, 524288, 11, 3))
@triton.jit
def only_the_sum_wraps(table, out, ids, BUG: tl.constexpr):
    token, d = wide_unless(tl.load(ids + tl.program_id(0)), BUG), tl.arange(0, 4096)
    at = token * 4095 + token + d  # here
    tl.store(out + tl.program_id(0) * 4096 + d, tl.load(table + at))


@case("overflow", 304, Example("i8", 2**31 - 16), 2**31 - 16)
@triton.jit
def counter_steps_past_the_limit(x, n, BUG: tl.constexpr):
    first = wide_unless(tl.program_id(0), BUG) * 8192
    while first < n:  # here
        at = first + tl.arange(0, 8192)
        tl.store(x + at, 0, mask=at < n)
        first += tl.num_programs(0) * 8192  # here


@case("overflow", 132, f16(2**31 - 512), 2**31 - 512)
@triton.jit
def rounding_up_wraps(x, n, BUG: tl.constexpr):
    blocks = tl.cdiv(wide_unless(n, BUG), 1024)  # here
    for block in range(tl.program_id(0), blocks, tl.num_programs(0)):
        at = block.to(tl.int64) * 1024 + tl.arange(0, 1024)
        tl.store(x + at, 0.0, mask=at < n)


@case("overflow", 2**21 + 2**10, f16(BIG), 2**21 + 2**10, 1024)
@triton.jit
def early_return_on_a_product(x, rows, width, BUG: tl.constexpr):
    first = tl.program_id(0).to(tl.int64) * 1024
    if first >= wide_unless(rows, BUG) * width:  # here
        return
    tl.store(x + first + tl.arange(0, 1024), 1.0)


@case("overflow", 3, f16(2**33), f16(3 * 128), i32(5, 40000, 9), 2**17)
@triton.jit
def unsigned_page(cache, out, pages, stride, BUG: tl.constexpr):
    page, d = tl.load(pages + tl.program_id(0)), tl.arange(0, 128)
    at = wide_unless(page, BUG) * stride + d.to(tl.uint32)  # here
    tl.store(out + tl.program_id(0) * 128 + d, tl.load(cache + at))


@case("overflow", 3, f32(2**17), f32(3), np.array([5, 300, 9], np.int16), np.int16([128]))
@triton.jit
def sixteen_bit_index(x, out, rows, width, BUG: tl.constexpr):
    row = tl.load(rows + tl.program_id(0))
    at = wide_unless(row, BUG) * tl.load(width)  # here
    tl.store(out + tl.program_id(0), tl.load(x + at))


@case("overflow", (1, 64), f16(64 * 2**26), f32(64), i32(*[2**14] * 64))
@triton.jit
def offsets_from_a_prefix_sum(x, out, sizes, BUG: tl.constexpr):
    e = tl.arange(0, 64)
    before = tl.sum(tl.where(e < tl.program_id(1), tl.load(sizes + e), 0))
    v = tl.load(x + wide_unless(before, BUG) * 4096 + tl.arange(0, 4096))  # here
    tl.store(out + tl.program_id(1), tl.sum(v.to(tl.float32)))


@case("overflow", 8, f16(48 * 2**26), f32(48 * 8), i32(*range(2**14 - 48, 2**14)), 48)
@triton.jit
def running_total_of_groups(x, out, sizes, groups, BUG: tl.constexpr):
    start = wide_unless(0, BUG)
    for g in range(groups):
        v = tl.load(x + start + tl.program_id(0) * 256 + tl.arange(0, 256))
        tl.store(out + g * 8 + tl.program_id(0), tl.sum(v.to(tl.float32)))
        start += tl.load(sizes + g) * 4096  # here


@case("overflow", 2**21 + 2**10, f16(BIG), f16(BIG), 46352, 46340)
@triton.jit
def transposed_coordinates(x, y, rows, columns, BUG: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * 1024 + tl.arange(0, 1024)
    r, c = (i // columns).to(tl.int32), (i % columns).to(tl.int32)
    v = tl.load(x + i, mask=r < rows)
    tl.store(y + wide_unless(c, BUG) * rows + r, v, mask=r < rows)  # here


@case("overflow", 4100, f32(2**31 + 2**23), f32(4100), 2**19 + 128)
@triton.jit
def atomic_into_a_wide_row(grad, x, stride, BUG: tl.constexpr):
    row = wide_unless(tl.program_id(0), BUG)
    tl.atomic_add(grad + row * stride + 2**19 + tl.arange(0, 128), tl.load(x + row))  # here


@case("overflow", (2200, 1), f16(2200 * (2**20 + 1)), f32(2200))
@triton.jit
def odd_constant_stride(x, out, BUG: tl.constexpr):
    row = wide_unless(tl.program_id(0), BUG)
    tl.store(out + row, tl.sum(tl.load(x + row * 1048577 + tl.arange(0, 64))))  # here


@case("overflow", 2200, f16(4400 * 2**19), f32(2200), 2**19)
@triton.jit
def partner_by_xor(x, out, stride, BUG: tl.constexpr):
    partner = wide_unless((2 * tl.program_id(0)) ^ 1, BUG)
    v = tl.load(x + partner * stride + tl.arange(0, 64))  # here
    tl.store(out + tl.program_id(0), tl.sum(v))


@case("overflow", 2100, Example("i8", 2100 * 2**19), f32(2100), 2**20)
@triton.jit
def packed_nibbles(w, out, width, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    element = wide_unless(tl.program_id(0), BUG) * width + c  # here
    v = (tl.load(w + (element >> 1)) >> (c % 2 * 4)) & 15
    tl.store(out + tl.program_id(0), tl.sum(v.to(tl.float32)))


@case("overflow", 600, f32(600 * 2**20), f32(600), 2**20)
@triton.jit
def byte_offset(x, out, stride, BUG: tl.constexpr):
    address = x.to(tl.int64) + wide_unless(tl.program_id(0), BUG) * stride * 4  # here
    tl.store(out + tl.program_id(0), tl.load(address.to(tl.pointer_type(tl.float32))))


@case("overflow", 132, f16(40 * 2**26), f32(2**15 * 40), 2**15 * 40, 2**15, 2**26, num_stages=3)
@triton.jit
def persistent_tiles(x, out, tiles, per_batch, pitch, BUG: tl.constexpr):
    for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), flatten=True):
        plane = x + wide_unless(tile // per_batch, BUG) * pitch  # here
        total = tl.zeros([256], tl.float32)
        for k in range(0, pitch // per_batch, 256):
            total += tl.load(plane + tile % per_batch * 2048 + k + tl.arange(0, 256))
        tl.store(out + tile, tl.sum(total))


@case("overflow", 16, f16(33000 * 2**16), f16(16 * 64), 33000, 2**16)
@triton.jit
def scan_from_the_end(x, out, T, stride, BUG: tl.constexpr):
    d = tl.program_id(0) * 64 + tl.arange(0, 64)
    at = x + (wide_unless(T, BUG) - 1) * stride + d  # here
    state = tl.zeros([64], tl.float32)
    for _ in range(T):
        state = state * 0.5 + tl.load(at)
        at -= stride
    tl.store(out + d, state)


@case("overflow", 4, f16(2**33), f16(4 * 128), i32(3, 70000, 9, 2), 2**16)
@triton.jit
def all_the_way_round(cache, out, pages, stride, BUG: tl.constexpr):
    at = wide_unless(tl.load(pages + tl.program_id(0)), BUG) * stride + tl.arange(0, 128)  # here
    v = tl.load(cache + at, mask=at >= 0, other=0.0)
    tl.store(out + tl.program_id(0) * 128 + tl.arange(0, 128), v)


@case("overflow", 40, f16(40 * 2**26), f32(40), 2**13, 2**13)
@triton.jit
def row_of_a_descriptor(x, out, rows, width, BUG: tl.constexpr):
    first = wide_unless(tl.program_id(0), BUG) * rows * width // width  # here
    tiles = tl.make_tensor_descriptor(x, [40 * rows, width], [width, 1], [32, 64])
    tl.store(out + tl.program_id(0), tl.sum(tiles.load([first.to(tl.int32), 0]).to(tl.float32)))


@case("overflow", (1024, 40), f16(40 * 2**26), f16(40 * 2**26), 2**16, 1024)
@triton.jit
def clamped_after_wrapping(x, y, T, D, BUG: tl.constexpr):
    t = wide_unless(tl.program_id(1), BUG) * T + tl.program_id(0) * 64 + tl.arange(0, 64)
    before = tl.maximum((t - 1) * D, 0)  # here
    tl.store(y + t.to(tl.int64) * D, tl.load(x + before))


@case("overflow", 610352, f16(2500001792), 2500000000)
@triton.jit
def mended_by_going_unsigned(x, n, BUG: tl.constexpr):
    block = tl.program_id(0) if BUG else tl.program_id(0).to(tl.uint32)
    i = block * 4096 + tl.arange(0, 4096)  # here
    tl.store(x + i, 0.0, mask=i < n)


@case("overflow", 3, f16(BIG), f16(3), i64(7 << 32 | 5, 2048, 2**32 - 1), 2**20)
@triton.jit
def row_unpacked_from_a_key(x, out, keys, stride, BUG: tl.constexpr):
    row = tl.load(keys + tl.program_id(0)).to(tl.int32)
    v = tl.load(x + wide_unless(row, BUG) * stride, mask=row >= 0, other=0.0)  # here
    tl.store(out + tl.program_id(0), v)


@case("overflow", 2049, f16(BIG), f16(2049 * 64), 2**20, 1234567)
@triton.jit
def random_columns(x, out, stride, seed, BUG: tl.constexpr):
    row, i = tl.program_id(0), tl.arange(0, 64)
    column = (tl.randint(seed, row * 64 + i).to(tl.uint32) % 1000).to(tl.int32)
    is_kept = tl.rand(seed + 1, row * 64 + i) > 0.1
    v = tl.load(x + wide_unless(row, BUG) * stride + column, mask=is_kept, other=0.0)  # here
    tl.store(out + row * 64 + i, v)


@case("overflow", 64, f16(BIG), f16(64), i32(*range(50000, 50512)), 2**20, 8)
@triton.jit
def rolling_hash_of_tokens(table, out, tokens, stride, length, BUG: tl.constexpr):
    h = 0
    for t in range(length):
        h = h * 31 + tl.load(tokens + tl.program_id(0) * length + t)
    row = 2048 - (h % 7 + 7) % 7
    tl.store(out + tl.program_id(0), tl.load(table + wide_unless(row, BUG) * stride))  # here


@case("overflow", 64, f16(BIG), f16(64), i32(*range(50000, 50256)), 2**20, 100003, 7)
@triton.jit
def hash_with_a_given_multiplier(table, out, tokens, stride, factor, size, BUG: tl.constexpr):
    h = 0
    for t in tl.static_range(4):
        h = h * factor + tl.load(tokens + tl.program_id(0) * 4 + t)
    row = 2048 - (h & 0x7FFFFFFF) % size
    tl.store(out + tl.program_id(0), tl.load(table + wide_unless(row, BUG) * stride))  # here


@case("overflow", 8, f16(512 * 64), f32(8), 512, 2**31 - 1)
@triton.jit
def window_of_no_limit(k, out, T, window, BUG: tl.constexpr):
    first, total = tl.program_id(0) * 64, 0.0
    last = tl.minimum(wide_unless(first, BUG) + window, T)  # here
    for t in range(first, last):
        total += tl.sum(tl.load(k + t * 64 + tl.arange(0, 64)).to(tl.float32))
    tl.store(out + tl.program_id(0), total)


@case("overflow", 3 * 2**20, f16(3 * 2**30), f16(3 * 2**30), 3 * 2**30, 3072, 2**20)
@triton.jit
def flat_index_taken_apart(x, y, count, inner, pitch, BUG: tl.constexpr):
    start = wide_unless(tl.program_id(0), BUG) * 1024  # here
    i = start + tl.arange(0, 1024)
    v = tl.load(x + i % inner * pitch + i // inner, mask=i < count)  # here
    tl.store(y + i, v, mask=i < count)


@case("overflow", (4, 2, 40), f16(40 * 2**26), f16(256 * 64), f32(40 * 256 * 256), 2**26, 1024)
@triton.jit
def batched_descriptor_matmul(a, b, c, pitch, K, BUG: tl.constexpr):
    batch, m, n = tl.program_id(2), tl.program_id(0) * 64, tl.program_id(1) * 128
    a += wide_unless(batch, BUG) * pitch  # here
    left = tl.make_tensor_descriptor(a, [256, K], [K, 1], [64, 64])
    right = tl.make_tensor_descriptor(b, [256, 64], [64, 1], [128, 64])
    out = tl.make_tensor_descriptor(c + batch * 65536, [256, 256], [256, 1], [64, 128])
    acc = tl.zeros([64, 128], tl.float32)
    for k in range(0, K, 64):
        acc = tl.dot(left.load([m, k]), right.load([n, 0]).T, acc)
    out.store([m, n], acc)


@case("overflow", 132, f16(2**20 * 2304), f16(2304 * 128), f16(2**27), 2**20, 2304, num_stages=3)
@triton.jit
def flattened_persistent_matmul(a, b, c, M, K, BUG: tl.constexpr):
    k, n = tl.arange(0, 64), tl.arange(0, 128)
    for tile in tl.range(tl.program_id(0), tl.cdiv(M, 128), 132, flatten=True):
        m, acc = tile * 128 + tl.arange(0, 128), tl.zeros([128, 128], tl.float32)
        for first in range(0, K, 64):
            left = tl.load(a + wide_unless(m, BUG)[:, None] * K + first + k)  # here
            acc = tl.dot(left, tl.load(b + (first + k)[:, None] * 128 + n), acc)
        tl.store(c + m[:, None] * 128 + n, acc.to(tl.float16))


@case("overflow", 4, f16(BIG), f16(BIG), i64(1, 7, 2048, 9, 30, 2, 4, 5), 2**20)
@triton.jit
def chosen_tensor_and_narrowed_block(keys, values, pairs, size, BUG: tl.constexpr):
    cache = tl.where(tl.program_id(0) % 2 == 0, keys, values)
    source = wide_unless(tl.load(pairs + 2 * tl.program_id(0)).to(tl.int32), BUG)
    target = tl.load(pairs + 2 * tl.program_id(0) + 1)
    for first in range(0, size, 1024):
        i = first + tl.arange(0, 1024)
        tl.store(cache + target * size + i, tl.load(cache + source * size + i))  # here


@case("overflow", 32, f16(1200000 * 2048), f32(32 * 64), 1200000, 2048)
@triton.jit
def offset_carried_for_a_million_trips(x, out, rows, stride, BUG: tl.constexpr):
    d = tl.program_id(0) * 64 + tl.arange(0, 64)
    at, total = wide_unless(d, BUG), tl.zeros([64], tl.float32)
    for _ in range(rows):
        total += tl.load(x + at)
        at += stride  # here
    tl.store(out + d, total)
