"""Masked lanes with no `other`, and promises that are false."""

import triton
import triton.language as tl

from tools.planted.cases import case, f16, f32, i32


@case("undefined-lane", 8, f32(8 * 100), f32(8 * 100), 100)
@triton.jit
def variance_of_padding(x, y, n, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    v = tl.load(x + tl.program_id(0) * n + c, mask=c < n)  # here
    centred = v - tl.sum(tl.where(c < n, v, 0.0)) / n
    centred = centred if BUG else tl.where(c < n, centred, 0.0)
    scale = tl.rsqrt(tl.sum(centred * centred) / n + 1e-5)
    tl.store(y + tl.program_id(0) * n + c, centred * scale, mask=c < n)


@case("undefined-lane", 4, f32(4 * 100), i32(0, 0, 0, 0), 100)
@triton.jit
def argmin_of_padding(x, out, n, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    v = tl.load(x + tl.program_id(0) * n + c, c < n, None if BUG else float("inf"))  # here
    tl.store(out + tl.program_id(0), tl.argmin(v, 0))


@case("undefined-lane", 4, f32(1000), f32(1), 1000)
@triton.jit
def cancelled_by_a_zero(x, total, n, BUG: tl.constexpr):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    v = tl.load(x + i, mask=i < n)  # here
    tl.atomic_add(total, tl.sum(v * (i < n) if BUG else tl.where(i < n, v, 0.0)))


@case("undefined-lane", 2, *(f16(200 * 64) for _ in range(3)), f32(128 * 64), 200, num_stages=3)
@triton.jit
def values_of_masked_keys(q, k, v, o, S, BUG: tl.constexpr):
    m, d = tl.program_id(0) * 64 + tl.arange(0, 64), tl.arange(0, 64)
    query, acc = tl.load(q + m[:, None] * 64 + d), tl.zeros([64, 64], tl.float32)
    for first in range(0, S, 64):
        n = first + tl.arange(0, 64)
        keys = tl.load(k + n * 64 + d[:, None], mask=n[None, :] < S)
        p = tl.exp(tl.where(n[None, :] < S, tl.dot(query, keys), float("-inf")))
        values = tl.load(v + n[:, None] * 64 + d, n[:, None] < S, None if BUG else 0.0)  # here
        acc = tl.dot(p.to(tl.float16), values, acc)
    tl.store(o + m[:, None] * 64 + d, acc)


@case("undefined-lane", 4, f32(1000), f32(1024), 1000)
@triton.jit
def stored_under_a_wider_mask(x, padded, n, BUG: tl.constexpr):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(padded + i, tl.load(x + i, mask=i < n, other=None if BUG else 0.0))  # here


@case("undefined-lane", 2, f32(200), f32(200), 100)
@triton.jit
def scan_from_the_padded_end(x, y, n, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    v = tl.load(x + tl.program_id(0) * n + c, mask=c < n)  # here
    tl.store(y + tl.program_id(0) * n + c, tl.cumsum(v, 0, reverse=BUG), mask=c < n)


@case("undefined-lane", 1, f32(64), i32(3, 9, 4), f32(64), 3)
@triton.jit
def scatter_through_undefined_slots(x, slots, out, n, BUG: tl.constexpr):
    i = tl.arange(0, 4)
    slot = tl.load(slots + i, mask=i < n, other=None if BUG else -1)  # here
    tl.store(out + slot, tl.load(x + i), mask=slot >= 0)


@case("undefined-lane", 4, f32(4 * 64), f32(4 * 64), f32(4 * 64))
@triton.jit
def first_chunk_has_no_state(x, states, y, BUG: tl.constexpr):
    at, chunk = tl.program_id(0) * 64 + tl.arange(0, 64), tl.program_id(0)
    before = tl.load(states + at - 64, mask=chunk > 0, other=None if BUG else 0.0)  # here
    tl.store(y + at, tl.load(x + at) + before)


@case("undefined-lane", 3, i32(4, 8), f32(64), f32(3))
@triton.jit
def undefined_loop_bound(ends, x, out, BUG: tl.constexpr):
    row, total = tl.program_id(0), 0.0
    first = tl.load(ends + row - 1, mask=row > 0, other=None if BUG else 0)  # here
    for i in range(first, first + 4):
        total += tl.load(x + i)
    tl.store(out + row, total)


@case("undefined-lane", 2, f32(200), f32(2 * 8), 100)
@triton.jit
def sorted_with_its_padding(x, top, n, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    v = tl.load(x + tl.program_id(0) * n + c, c < n, None if BUG else float("-inf"))  # here
    tl.store(top + tl.program_id(0) * 8 + c, tl.sort(v, descending=True), mask=c < 8)


@case("undefined-lane", 2, i32(*[n % 16 for n in range(200)]), i32(*[0] * 32), 100)
@triton.jit
def histogram_of_padding(x, counts, n, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    v = tl.load(x + tl.program_id(0) * n + c, mask=c < n)  # here
    found = tl.histogram(v, 16, mask=None if BUG else c < n)
    tl.store(counts + tl.program_id(0) * 16 + tl.arange(0, 16), found)


@case("undefined-lane", 3, f32(3 * 100000), f32(3), 100000)
@triton.jit
def maximum_at_the_end_of_a_long_row(x, out, n, BUG: tl.constexpr):
    top = tl.full([64], float("-inf"), tl.float32)
    for first in range(0, n, 64):
        c = first + tl.arange(0, 64)
        v = tl.load(x + tl.program_id(0) * n + c, mask=c < n)  # here
        top = tl.maximum(top, v) if BUG else tl.where(c < n, tl.maximum(top, v), top)
    tl.store(out + tl.program_id(0), tl.max(top))


@case("undefined-lane", 2, i32(*[1] * 200), i32(0, 0), 100)
@triton.jit
def all_of_a_padded_row(flags, out, n, BUG: tl.constexpr):
    c = tl.arange(0, 128)
    v = tl.load(flags + tl.program_id(0) * n + c, mask=c < n) != 0  # here
    tl.store(out + tl.program_id(0), tl.min((v if BUG else v | (c >= n)).to(tl.int32)))


@case("false-assumption", 3, f32(512), f32(3), i32(0, 64, 100))
@triton.jit
def loaded_start_is_not_aligned(x, out, starts, BUG: tl.constexpr):
    first = tl.multiple_of(tl.load(starts + tl.program_id(0)), 8 if BUG else 4)  # here
    tl.store(out + tl.program_id(0), tl.sum(tl.load(x + first + tl.arange(0, 64))))


@case("false-assumption", 4, f32(1000), f32(1024), 250)
@triton.jit
def wrapped_rows_are_not_contiguous(x, y, n, BUG: tl.constexpr):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    at = tl.max_contiguous(i % n, 64 if BUG else 2)  # here
    tl.store(y + i, tl.load(x + at))


@case("false-assumption", 4, f32(64), f32(256), 0)
@triton.jit
def stride_of_a_broadcast(x, y, stride, BUG: tl.constexpr):
    tl.assume(stride > 0 if BUG else stride >= 0)  # here
    d = tl.arange(0, 64)
    tl.store(y + tl.program_id(0) * 64 + d, tl.load(x + tl.program_id(0) * stride + d))
