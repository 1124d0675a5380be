"""Three first kernels, on contiguous tensors: vector add, softmax and causal attention."""

from dataclasses import replace

import triton
import triton.language as tl

from testdata.variants import Buffer, Variant


@triton.jit
def vector_add(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    x = tl.load(x_ptr + index, mask=inside)
    y = tl.load(y_ptr + index, mask=inside)
    tl.store(out_ptr + index, x + y, mask=inside)


@triton.jit
def softmax(x_ptr, out_ptr, columns, BLOCK: tl.constexpr):
    """One program per row."""
    start = tl.program_id(0) * columns
    column = tl.arange(0, BLOCK)
    inside = column < columns
    x = tl.load(x_ptr + start + column, mask=inside, other=float("-inf"))
    weights = tl.exp(x - tl.max(x))
    tl.store(out_ptr + start + column, weights / tl.sum(weights), mask=inside)


@triton.jit
def attention(
    q_ptr,
    k_ptr,
    v_ptr,
    out_ptr,
    length,
    scale,
    DIM: tl.constexpr,
    BLOCK_Q: tl.constexpr,
    BLOCK_K: tl.constexpr,
):
    """Causal attention on (heads, length, DIM) tensors, with a running softmax over the keys."""
    head = tl.program_id(1).to(tl.int64) * length * DIM
    first_query = tl.program_id(0) * BLOCK_Q
    queries = first_query + tl.arange(0, BLOCK_Q)
    dims = tl.arange(0, DIM)
    q_offsets = queries[:, None] * DIM + dims[None, :]
    q = tl.load(q_ptr + head + q_offsets, mask=queries[:, None] < length, other=0.0)

    peak = tl.full((BLOCK_Q,), float("-inf"), tl.float32)
    norm = tl.zeros((BLOCK_Q,), tl.float32)
    total = tl.zeros((BLOCK_Q, DIM), tl.float32)
    for first_key in range(0, tl.minimum(first_query + BLOCK_Q, length), BLOCK_K):
        keys = first_key + tl.arange(0, BLOCK_K)
        kv_offsets = keys[:, None] * DIM + dims[None, :]
        k = tl.load(k_ptr + head + kv_offsets, mask=keys[:, None] < length, other=0.0)
        v = tl.load(v_ptr + head + kv_offsets, mask=keys[:, None] < length, other=0.0)

        scores = tl.dot(q, tl.trans(k)) * scale
        scores = tl.where(keys[None, :] <= queries[:, None], scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, axis=1))
        weights = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        norm = norm * decay + tl.sum(weights, axis=1)
        total = tl.dot(weights.to(tl.float16), v, total * decay[:, None])
        peak = new_peak

    out = (total / norm[:, None]).to(tl.float16)
    tl.store(out_ptr + head + q_offsets, out, mask=queries[:, None] < length)


def buffers(names, dtype, elements):
    return {f"{name}_ptr": Buffer(dtype, elements) for name in names.split()}


VECTOR_ADD = Variant(
    "vector_add", vector_add, (5,), {**buffers("x y out", "f32", 5008), "n": 5008, "BLOCK": 1024}
)
VARIANTS = [
    VECTOR_ADD,
    replace(VECTOR_ADD, name="vector_add.large", large=True),
    Variant(
        "vector_add.odd",
        vector_add,
        (10,),
        {**buffers("x y out", "f16", 10001), "n": 10001, "BLOCK": 1024},
        target="cuda:90",
    ),
    Variant(
        "softmax",
        softmax,
        (12,),
        {**buffers("x out", "f32", 12 * 784), "columns": 784, "BLOCK": 1024},
    ),
    Variant(
        "attention",
        attention,
        (3, 2),
        {
            **buffers("q k v out", "f16", 2 * 176 * 64),
            "length": 176,
            "scale": 0.125,
            "DIM": 64,
            "BLOCK_Q": 64,
            "BLOCK_K": 32,
        },
    ),
]
