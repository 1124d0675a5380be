"""What `tools.bench.kernels` times: large problems, and the ways in which PyTorch solves them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch.nn.functional import conv2d

from testdata import mixed_input_gemm, problems

F32, F16, BF16 = torch.float32, torch.float16, torch.bfloat16
E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2
CUBE = (4096, 4096, 4096)


@dataclass(frozen=True)
class Workload:
    """`baselines(**problem.inputs)` gives PyTorch's candidates by name; the fastest counts."""

    build: Callable[..., problems.Problem]
    baselines: Callable[..., dict[str, Callable]]
    multiply_adds: int


def scaled_matmul(a, b, out_type):
    one = torch.ones((), device=a.device)
    return lambda: torch._scaled_mm(a, b, one, one, out_dtype=out_type, use_fast_accum=True)


def with_f16_accumulation(a, b):
    torch.backends.cuda.matmul.allow_fp16_accumulation = True
    try:
        return a @ b
    finally:
        torch.backends.cuda.matmul.allow_fp16_accumulation = False


def gemm_baselines(a, b, c):
    if a.dtype == E5M2:  # cuBLAS has no product of two e5m2 operands.
        return {"scaled matmul, A in e4m3": scaled_matmul(a.float().to(E4M3), b, c.dtype)}
    if a.dtype == E4M3:
        return {"scaled matmul": scaled_matmul(a, b, c.dtype)}
    if c.dtype == F32:
        return {"cuBLAS": lambda: torch.mm(a, b, out_dtype=F32)}
    return {"cuBLAS": lambda: a @ b, "cuBLAS, f16 sums": lambda: with_f16_accumulation(a, b)}


def conv_baselines(x, w, bias, convolution):
    """PyTorch has no integer convolution on a GPU."""
    torch.backends.cudnn.benchmark = True
    x, w = (torch.from_numpy(array).cuda().half().permute(0, 3, 1, 2) for array in (x, w))
    geometry = {"stride": convolution.stride, "padding": convolution.padding}
    return {"cuDNN in f16, no epilogue": lambda: conv2d(x, w, **geometry)}


def mixed_input_baselines(x, q, scales, zeros, weights):
    scheme = {"group": weights.group, "activation": x.dtype}
    w = torch.from_numpy(mixed_input_gemm.dequantize(q, scales, zeros, **scheme)[0])
    x, w = x[0], w.cuda().T.contiguous().to(x.dtype).T
    if x.itemsize == 1:
        return {"scaled matmul, weights already fp8": scaled_matmul(x, w, F16)}
    found = {"cuBLAS, weights already 16-bit": lambda: x @ w}
    if (weights.bits, x.dtype) == (4, BF16):
        found["int4 matmul"] = int4_matmul(x, q[0], scales[0], zeros, weights.group)
    return found


def int4_matmul(x, q, scales, zeros, group):
    unsigned = (torch.from_numpy(q).cuda().T + 8).to(torch.uint8).contiguous()
    packed = torch._convert_weight_to_int4pack(unsigned[:, 0::2] << 4 | unsigned[:, 1::2], 8)
    offsets = -scales * (0 if zeros is None else zeros[0])
    pairs = torch.stack([torch.from_numpy(t).to("cuda", BF16) for t in (scales, offsets)], dim=-1)
    return lambda: torch._weight_int4pack_mm(x, packed, group, pairs)


def batched_baselines(a, b, bias):
    if bias is None:
        return {"cuBLAS": lambda: torch.matmul(a, b)}
    return {"cuBLAS": lambda: torch.baddbmm(bias, a, b), "cuBLAS, add": lambda: (a @ b).add_(bias)}


def mixed_precision_baselines(a, b, bias):
    return {"casts to f16, cuBLAS": lambda: torch.bmm(a.half(), b.half(), out_dtype=F32)}


def matrix_workload(build, baselines, shape, *args, **options):
    m, n, k = shape
    work = m * n * k * max(options.get("batches", (1, 1)))
    return Workload(partial(build, m, n, k, *args, **options), baselines, work)


def conv_workload(images, side, channels, filters, stride):
    geometry = {"stride": (stride, stride), "padding": (1, 1), "zero_point": 7}
    build = partial(problems.conv, (images, side, side, channels), filters, (3, 3), **geometry)
    return Workload(build, conv_baselines, images * (side // stride) ** 2 * filters * 9 * channels)


gemm = partial(matrix_workload, problems.gemm, gemm_baselines, CUBE)
mixed_input = partial(matrix_workload, problems.mixed_input, mixed_input_baselines)
batched = partial(matrix_workload, problems.batched, batched_baselines)

WORKLOADS = {
    "GEMM bf16 to f32, 4096³": gemm(BF16, F32),
    "GEMM bf16 to f32, A in registers, 4096³": gemm(BF16, F32, a_in_registers=True),
    "GEMM f16 to f32, A transposed, 4096³": gemm(F16, F32, "tn"),
    "GEMM f16 to f16, 4096³": gemm(F16, F16),
    "GEMM e4m3 to f32, 4096³": gemm(E4M3, F32),
    "GEMM e5m2 to f16, 4096³": gemm(E5M2, F16),
    "conv 3x3, 64x28x28x256 to 256": conv_workload(64, 28, 256, 256, 1),
    "conv 3x3 stride 2, 64x56x56x128 to 128": conv_workload(64, 56, 128, 128, 2),
    "mixed int4, bf16, zero points, 4096³": mixed_input(CUBE, BF16, 4, zero_points=True),
    "mixed int8, f16, 4096³": mixed_input(CUBE, F16, 8),
    "mixed int4, e4m3, 4096³": mixed_input(CUBE, E4M3, 4),
    "mixed int4, bf16, split-K, 16x8192x8192": mixed_input((16, 8192, 8192), BF16, 4, split_k=4),
    "batched f16, 4096³": batched(CUBE, F16),
    "batched f32, 4096³": batched(CUBE, F32),
    "batched mixed precision, 4096³": matrix_workload(
        problems.batched, mixed_precision_baselines, CUBE, F32, mixed=True
    ),
    "batched f16, bias, 64 of 512³": batched((512,) * 3, F16, "nt", batches=(64, 64), bias=True),
    "batched f16, unaligned, 64 of 501³": batched((501,) * 3, F16, batches=(64, 64)),
    "batched GEMV f16, 1x8192x8192": batched((1, 8192, 8192), F16, "nt"),
    "batched tiny f32, 65536 of 8³": batched((8, 8, 8), F32, batches=(65536, 65536)),
    "batched split-K f16, 64x64x262144": batched((64, 64, 262144), F16),
}
