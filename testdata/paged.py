"""The ways in which serving kernels reach a tensor of over 2 GiB, each at its smallest."""

import triton
import triton.language as tl


@triton.jit
def paged_sum(
    out_ptr,
    cache_ptr,
    table_ptr,
    starts_ptr,
    lengths_ptr,
    table_stride,
    page_stride,
    token_stride,
    PAGE: tl.constexpr,
    TILE: tl.constexpr,
    HEAD: tl.constexpr,
    START: tl.constexpr = "zero",
    MASK_TABLE: tl.constexpr = False,
    INDEX: tl.constexpr = tl.int64,
):
    """Adds up each sequence's vectors in a paged cache, whose pages its row of the table names.

    START says what `starts_ptr` holds: nothing (`zero`), the first `tile`, or the first `token`.
    """
    sequence = tl.program_id(0)
    length = tl.load(lengths_ptr + sequence)
    start = 0 if START == "zero" else tl.load(starts_ptr + sequence)
    dims = tl.arange(0, HEAD)
    table_ptr += sequence * table_stride
    total = tl.zeros((TILE, HEAD), tl.float32)
    stop, step = (length, TILE) if START == "token" else (tl.cdiv(length, TILE), 1)
    for place in range(start, stop, step):
        tokens = (place if START == "token" else place * TILE) + tl.arange(0, TILE)
        is_real = tokens < length
        if MASK_TABLE:
            page = tl.load(table_ptr + tokens // PAGE, mask=is_real, other=0)
        else:
            page = tl.load(table_ptr + tokens // PAGE)
        rows = page.to(INDEX) * page_stride + (tokens % PAGE) * token_stride
        total += tl.load(cache_ptr + rows[:, None] + dims[None, :], mask=is_real[:, None], other=0)
    tl.store(out_ptr + sequence * HEAD + dims, tl.sum(total, 0))


@triton.jit
def row_sums(out_ptr, x_ptr, ids_ptr, M, K, stride, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    """ROWS says how a tile finds its rows: they `wrap` at M, or follow a loaded `start`, or are
    loaded `ids`, of which those from M on are padding."""
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    if ROWS == "wrap":
        rows = places % M
    elif ROWS == "start":
        rows = tl.load(ids_ptr + tl.program_id(0)) + tl.arange(0, BLOCK)
    else:
        rows = tl.load(ids_ptr + places)
    pointers = x_ptr + rows.to(tl.int64)[:, None] * stride + tl.arange(0, 64)[None, :]
    total = tl.zeros((BLOCK, 64), tl.float32)
    for _ in range(0, K, 64):
        total += tl.load(pointers, mask=rows[:, None] < M, other=0)
        pointers += 64
    tl.store(out_ptr + places, tl.sum(total, 1))
