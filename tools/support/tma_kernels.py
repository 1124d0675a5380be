"""Kernels that copy one tile into shared memory and out again with TMA, in every swizzle."""

from itertools import product

from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma

import tritonir

_load = getattr(tma, "async_load", None) or tma.async_copy_global_to_shared
_store = getattr(tma, "async_store", None) or tma.async_copy_shared_to_global

# The bytes of the swizzle, and of a row of the tile.
_WIDTHS = (0, 16), (0, 32), (0, 64), (0, 256), (32, 32), (32, 128), (64, 64), (128, 128), (128, 256)
_PITCH_BYTES = 1024
CASES = [
    *product(_WIDTHS, [(32, 16), (64, 32)], [False]),
    *product(_WIDTHS, [(32, 16)], [True]),
]


@gluon.jit
def copy_tile(source, result, tile: gl.constexpr, pitch: gl.constexpr, shared: gl.constexpr,
              lanes: gl.constexpr):  # fmt: skip
    incoming = tma.make_tensor_descriptor(source, [64, pitch], [pitch, 1], tile, shared)
    outgoing = tma.make_tensor_descriptor(result, [64, pitch], [pitch, 1], tile, shared)
    buffer = gl.allocate_shared_memory(incoming.dtype, tile, shared)
    landed = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(landed, count=1)
    mbarrier.expect(landed, incoming.block_type.nbytes)
    _load(incoming, [0, 0], landed, buffer)
    mbarrier.wait(landed, 0)
    if lanes is not None:
        buffer.store(buffer.load(lanes) + 1)
        hopper.fence_async_shared()
    _store(outgoing, [0, 0], buffer)
    tma.store_wait(0)


def tma_kernel(index):
    """The TTGIR of `CASES[index]`. In some, the lanes also add 1 to the tile, a row each."""
    (swizzle, row_bytes), (rows, bits), with_lanes = CASES[index]
    tensors = [tritonir.Example(f"i{bits}", 64 * _PITCH_BYTES)] * 2
    module = tritonir.to_ttgir(
        copy_tile,
        "cuda:90",
        *tensors,
        tile=(rows, row_bytes * 8 // bits),
        pitch=_PITCH_BYTES * 8 // bits,
        shared=gl.NVMMASharedLayout(swizzle, bits),
        lanes=gl.BlockedLayout([1, 8], [32, 1], [1, 4], [0, 1]) if with_lanes else None,
    )
    return str(module).replace("@copy_tile", f"@tma_{index}")
