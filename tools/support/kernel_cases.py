"""Ragged problems that between them use every feature of the four kernel families.

Sizes that are multiples of 16 let Triton vectorise and pipeline; the others do not.
"""

from contextlib import contextmanager
from functools import partial

import torch

from testdata.batched_matmul import Method
from testdata.calls import Tile
from testdata.problems import batched, conv, gemm, mixed_input

F32, F16, BF16 = torch.float32, torch.float16, torch.bfloat16
E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2

_gemm = partial(gemm, 80, 144, 208)
_mixed = partial(mixed_input, 24, 80, 208)

CASES = {
    "gemm-bf16-f32": partial(_gemm, BF16, F32, "nt", accumulate=True, negate_b=True),
    "gemm-bf16-f32-registers": partial(_gemm, BF16, F32, "nn", a_in_registers=True),
    "gemm-f16-f32-tn": partial(_gemm, F16, F32, "tn", negate_b=True),
    "gemm-f16-f16-tt": partial(_gemm, F16, F16, "tt", accumulate=True),
    "gemm-f16-f16-unaligned": partial(gemm, 67, 131, 75, F16, F16, "tn", a_in_registers=True),
    "gemm-e4m3-f32": partial(_gemm, E4M3, F32),
    "gemm-e4m3-f16-registers": partial(_gemm, E4M3, F16, a_in_registers=True, accumulate=True),
    "gemm-e5m2-f32-registers": partial(_gemm, E5M2, F32, a_in_registers=True, negate_b=True),
    "gemm-e5m2-f16": partial(_gemm, E5M2, F16),
    "gemm-e4m3-e5m2": partial(_gemm, E4M3, F32, b_type=E5M2),
    "gemm-large-tile": partial(gemm, 1040, 144, 256, BF16, F32),
    "gemm-large-tile-tn": partial(gemm, 1040, 144, 208, F16, F32, "tn", accumulate=True),
    "gemm-large-tile-nn": partial(gemm, 1040, 144, 208, BF16, F32, "nn"),
    "conv-3x3": partial(conv, (2, 7, 9, 96), 96, (3, 3), padding=(1, 1), zero_point=7),
    "conv-strided": partial(
        conv, (3, 11, 8, 24), 70, (3, 2), stride=(2, 3), padding=(2, 1), zero_point=15,
        out_zero_point=5, relu=False,
    ),
    "conv-1x1": partial(conv, (1, 9, 9, 160), 32, (1, 1), out_zero_point=3),
    # Powers of two put many outputs exactly half way between two integers.
    "conv-ties": partial(conv, (2, 5, 5, 8), 6, (1, 2), alpha=0.125, beta=0.25, padding=(1, 0)),
    "conv-large-tile": partial(
        conv, (2, 9, 9, 160), 160, (3, 3), padding=(1, 1), zero_point=1, tile=Tile(128, 256, 16, 8)
    ),
    "mixed-int4-bf16": partial(_mixed, BF16, 4, group=64, zero_points=True, alpha=0.5, beta=-2.0),
    "mixed-int4-f16-split-k": partial(
        _mixed, F16, 4, group=32, batches=(2, 2), split_k=3, alpha=1.5, beta=0.5
    ),
    "mixed-int4-e4m3": partial(_mixed, E4M3, 4, batches=(2, 1)),
    "mixed-int4-e5m2-unaligned": partial(mixed_input, 5, 70, 150, E5M2, 4, zero_points=True),
    "mixed-int8-bf16-raster-m": partial(
        mixed_input, 40, 176, 80, BF16, 8, raster="m", swizzle=2, tile=Tile(16, 64, 64)
    ),
    "mixed-int8-f16-raster-n": partial(
        mixed_input, 75, 130, 99, F16, 8, zero_points=True, swizzle=4, tile=Tile(16, 64, 32)
    ),
    "mixed-int8-e4m3": partial(_mixed, E4M3, 8, group=64, zero_points=True, split_k=2),
    "mixed-large-tile": partial(mixed_input, 528, 144, 208, BF16, 4),
    "batched-f32-nn": partial(batched, 70, 67, 45, F32, "nn", batches=(2, 2), bias=True),
    "batched-f32-tt": partial(batched, 80, 48, 80, F32, "tt", batches=(1, 2)),
    "batched-f16-nt": partial(batched, 80, 96, 144, F16, "nt", batches=(3, 1), bias=True),
    "batched-mixed-tn": partial(batched, 33, 70, 50, F32, "tn", batches=(2, 2), mixed=True),
    "batched-large-tile": partial(batched, 144, 272, 208, F16, tile=Tile(128, 256, 64, 8)),
    "batched-gemv-nn": partial(batched, 1, 70, 150, F32, "nn", batches=(2, 1), bias=True),
    "batched-gemv-nt": partial(batched, 1, 10, 1200, F16, "nt", batches=(2, 2)),
    "batched-gemv-mixed": partial(batched, 1, 80, 144, F32, mixed=True),
    "batched-tiny-f32": partial(batched, 3, 5, 7, F32, "tn", batches=(1027, 1027), bias=True),
    "batched-tiny-f16": partial(batched, 16, 16, 16, F16, batches=(21, 1), method=Method.TINY),
    "batched-tiny-mixed": partial(
        batched, 8, 8, 8, F32, "nt", batches=(13, 13), mixed=True, method=Method.TINY
    ),
    "batched-split-k": partial(batched, 20, 35, 4100, F16, "nt", batches=(2, 1), bias=True),
}  # fmt: skip


@contextmanager
def unwritten_memory_poisoned():
    """In this mode torch fills `empty` tensors with NaN, so that no old result can show through."""
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
