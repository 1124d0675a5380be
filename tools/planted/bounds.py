"""Accesses outside their tensors."""

import numpy as np
import triton
import triton.language as tl

from tools.planted.cases import case, f16, f32, i32, i64
from tritonir import Example


@case("out-of-bounds", (4, 2), f32(100 * 70), f32(100 * 70), 100, 70)
@triton.jit
def mask_of_the_wrong_shape(x, y, M, N, BUG: tl.constexpr):
    m, n = tl.program_id(0) * 32 + tl.arange(0, 32), tl.program_id(1) * 64 + tl.arange(0, 64)
    inside = (m[:, None] < M) & (n[None, :] < N)
    either = (m[:, None] < M) | (n[None, :] < N)
    v = tl.load(x + m[:, None] * N + n[None, :], mask=either if BUG else inside, other=0)  # here
    tl.store(y + n[None, :] * M + m[:, None], v, mask=inside)


@case("out-of-bounds", 3, f16(64 * 16 * 64), i32(*range(9)), i32(20, 33, 48), f32(3))
@triton.jit
def block_table_read_one_too_far(cache, table, lengths, out, BUG: tl.constexpr):
    seq = tl.program_id(0)
    length, total = tl.load(lengths + seq), 0.0
    for p in range(length // 16 + 1 if BUG else tl.cdiv(length, 16)):
        page = tl.load(table + seq * 3 + p)  # here
        t = tl.arange(0, 16)
        at = (page * 16 + t)[:, None] * 64 + tl.arange(0, 64)
        total += tl.sum(tl.load(cache + at, (p * 16 + t < length)[:, None], 0.0).to(tl.float32))
    tl.store(out + seq, total)


@case("out-of-bounds", 4, f32(4 * 1000), i64(5, -100, 999, 3), f32(4))
@triton.jit
def ignored_label(logits, labels, loss, BUG: tl.constexpr):
    row = 3 - tl.program_id(0)
    label = tl.load(labels + row)
    picked = tl.load(logits + row * 10 + label, mask=BUG | (label != -100), other=0.0)  # here
    tl.store(loss + row, tl.where(label == -100, 0.0, -picked))


@case("out-of-bounds", 8, f32(8 * 4096), f32(8), 4096, num_stages=3)
@triton.jit
def prefetch_past_the_end(x, out, n, BUG: tl.constexpr):
    at = x + tl.program_id(0) * n + tl.arange(0, 64)
    v, total = tl.load(at), tl.zeros([64], tl.float32)
    for first in range(0, n, 64):
        at += 64
        total += v
        v = tl.load(at, mask=BUG | (first + 64 < n), other=0.0)  # here
    tl.store(out + tl.program_id(0), tl.sum(total))


@case("out-of-bounds", (16, 8), f16(16 * 8 * 96), f32(16 * 8), 96)
@triton.jit
def head_size_is_no_power_of_two(q, norms, D, BUG: tl.constexpr):
    d, row = tl.arange(0, 128), tl.program_id(0) * 8 + tl.program_id(1)
    v = tl.load(q + row * D + d, mask=BUG | (d < D), other=0.0).to(tl.float32)  # here
    tl.store(norms + row, tl.sum(tl.where(d < D, v * v, 0.0)))


@case("out-of-bounds", 2, i32(*range(256)), i32(*[0] * 16), 256, 16)
@triton.jit
def top_bin_of_a_histogram(x, bins, n, count, BUG: tl.constexpr):
    v = tl.load(x + tl.program_id(0) * 128 + tl.arange(0, 128))
    which = v * count // (n - 1)
    tl.atomic_add(bins + (which if BUG else tl.minimum(which, count - 1)), 1)  # here


@case("out-of-bounds", 2, np.linspace(0, 1, 256, dtype=np.float32), i32(*[0] * 16), 16)
@triton.jit
def bin_from_a_float(x, bins, count, BUG: tl.constexpr):
    which = (tl.load(x + tl.program_id(0) * 128 + tl.arange(0, 128)) * count).to(tl.int32)
    tl.atomic_add(bins + (which if BUG else tl.minimum(which, count - 1)), 1)  # here


@case("out-of-bounds", 4000, f32(4000 * 100), f32(4000 * 233), 100, 233)
@triton.jit
def upsampling_by_a_float_scale(x, y, narrow, wide, BUG: tl.constexpr):
    c, row = tl.arange(0, 256), tl.program_id(0)
    left = (c * ((narrow - 1) / (wide - 1))).to(tl.int32)
    right = left + 1 if BUG else tl.minimum(left + 1, narrow - 1)
    v = tl.load(x + row * narrow + right, mask=c < wide)  # here
    tl.store(y + row * wide + c, v, mask=c < wide)


@case("out-of-bounds", 3, i32(*range(0, 2000, 2)), i32(5, 1999, 70), i32(0, 0, 0), 1000)
@triton.jit
def binary_search_past_the_end(edges, keys, out, n, BUG: tl.constexpr):
    key, low, high = tl.load(keys + tl.program_id(0)), 0, n + (1 if BUG else 0)
    while low < high:
        middle = (low + high) // 2
        if tl.load(edges + middle) < key:  # here
            low = middle + 1
        else:
            high = middle
    tl.store(out + tl.program_id(0), low)


@case("out-of-bounds", (3, 2), f16(129 * 64), f16(192 * 128), i32(*range(130), *[130] * 62), 129)
@triton.jit
def padding_token_of_an_expert(a, c, sorted_ids, valid, BUG: tl.constexpr):
    slot, k = tl.program_id(0) * 64 + tl.arange(0, 64), tl.arange(0, 64)
    token = tl.load(sorted_ids + slot)
    is_real = token <= valid if BUG else token < valid
    v = tl.load(a + token[:, None] * 64 + k, mask=is_real[:, None], other=0.0)  # here
    tl.store(c + slot[:, None] * 128 + tl.program_id(1) * 64 + k, v)


@case("out-of-bounds", 5, f32(64), f32(5 * 16), 64)
@triton.jit
def remainder_of_a_negative(ring, out, size, BUG: tl.constexpr):
    i = tl.program_id(0) * 16 + tl.arange(0, 16)
    tl.store(out + i, tl.load(ring + (i - 3 + (0 if BUG else size)) % size))  # here


@case("out-of-bounds", 4, f16(128 * 48), f16(128 * 64), 48)
@triton.jit
def descriptor_store_with_the_wrong_stride(y, x, width, BUG: tl.constexpr):
    r = tl.program_id(0) * 32 + tl.arange(0, 32)
    tiles = tl.make_tensor_descriptor(y, [128, width], [64 if BUG else width, 1], [32, 64])
    tiles.store([tl.program_id(0) * 32, 0], tl.load(x + r[:, None] * 64 + tl.arange(0, 64)))  # here


@case(
    "out-of-bounds", (2, 3), f16(3 * 100 * 64), f16(64 * 64), f32(3 * 128 * 64), 100, num_stages=3
)
@triton.jit
def descriptor_in_a_pipelined_loop(a, b, c, M, BUG: tl.constexpr):
    rows = tl.cdiv(M, 64) * 64 if BUG else M
    left = tl.make_tensor_descriptor(a + tl.program_id(1) * M * 64, [rows, 64], [64, 1], [64, 16])
    right = tl.make_tensor_descriptor(b, [64, 64], [64, 1], [16, 64])
    acc = tl.zeros([64, 64], tl.float32)
    for k in range(0, M // 25 * 16, 16):
        acc = tl.dot(left.load([tl.program_id(0) * 64, k]), right.load([k, 0]), acc)  # here
    r = tl.program_id(1) * 128 + tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(c + r[:, None] * 64 + tl.arange(0, 64), acc)


@case("out-of-bounds", 8, np.linspace(0, 1, 800, dtype=np.float32), f32(100), f32(8), 100)
@triton.jit
def argmax_of_padding(x, names, out, n, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    v = tl.load(x + tl.program_id(0) * n + c, mask=c < n, other=9.0 if BUG else float("-inf"))
    tl.store(out + tl.program_id(0), tl.load(names + tl.argmax(v, 0)))  # here


@case("out-of-bounds", 50000, f32(2**20), f32(50000 * 8), i32(*range(8, 400001, 8)), 400000)
@triton.jit
def last_of_many_rows(x, out, ends, n, BUG: tl.constexpr):
    row = tl.program_id(0)
    end = tl.load(ends + row + 1, mask=BUG | (row + 1 < tl.num_programs(0)), other=n)  # here
    tl.store(out + row * 8 + tl.arange(0, 8), tl.load(x + end + tl.arange(0, 8)))


@case("out-of-bounds", 8, f32(512), f32(500), i32(0), 500)
@triton.jit
def appended_past_the_capacity(x, queue, tail, room, BUG: tl.constexpr):
    i = tl.arange(0, 64)
    at = tl.atomic_add(tail, 64) + i
    tl.store(queue + at, tl.load(x + tl.program_id(0) * 64 + i), mask=BUG | (at < room))  # here


@case("out-of-bounds", 1000, f32(1000 * 64), f32(999 * 64 + 32), i32(*[0] * 1000))
@triton.jit
def cursor_that_the_kernel_advances(x, cache, lengths, BUG: tl.constexpr):
    seq, d = tl.program_id(0), tl.arange(0, 32)
    length = tl.load(lengths + seq)
    tl.store(cache + seq * 64 + (length + BUG) * 32 + d, tl.load(x + seq * 64 + d))  # here
    tl.store(lengths + seq, length + 1)


@case("out-of-bounds", (8, 3), f16(256 * 130), f32(8 * 2), f16(256 * 192), 130)
@triton.jit
def scale_for_a_partial_group(w, scales, out, N, BUG: tl.constexpr):
    m, n = tl.program_id(0) * 32 + tl.arange(0, 32), tl.program_id(1) * 64 + tl.arange(0, 64)
    groups = N // 64
    group = n // 64 if BUG else tl.minimum(n // 64, groups - 1)
    scale = tl.load(scales + tl.program_id(0) * groups + group, mask=n < N, other=1.0)  # here
    v = tl.load(w + m[:, None] * N + n, mask=n[None, :] < N, other=0.0)
    tl.store(out + m[:, None] * 192 + n, v * scale)


@case("out-of-bounds", 4, Example("i8", 1001), i32(*[0] * 4), 1001)
@triton.jit
def bytes_read_as_words(x, out, size, BUG: tl.constexpr):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    words = x.to(tl.pointer_type(tl.int32))
    v = tl.load(words + i, mask=i < (tl.cdiv(size, 4) if BUG else size // 4), other=0)  # here
    tl.store(out + tl.program_id(0), tl.sum(v))


@case("unsound-buffer-op", 4096, f32(4096 * 2**18), f32(4096 * 256), 2**18)
@triton.jit
def load_past_two_gibibytes(x, y, pitch, BUG: tl.constexpr):
    tl.assume(pitch > 0)
    c = tl.arange(0, 256)
    v = tl.load(x + (tl.program_id(0).to(tl.int64) * pitch + c))  # here
    tl.store(y + tl.program_id(0) * 256 + c, v)


@case("unsound-buffer-op", 4, Example("f32", 2048, start=1024), f32(1024), -1)
@triton.jit
def view_read_backwards(x, y, step, BUG: tl.constexpr):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + i, tl.load(x + i * step))  # here
