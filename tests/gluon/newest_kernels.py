"""Kernels for what Blackwell, gfx950 and Triton 3.9 brought."""

import triton
import triton.language as tl
from gluon.live_kernels import ROWS, places
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.amd import cdna4
from triton.experimental.gluon.language.nvidia import blackwell
from triton.experimental.gluon.language.nvidia.blackwell import clc
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma


@gluon.jit
def takes_over(done_by, waits: gl.constexpr):
    """Notes which program did each program's work."""
    response = gl.allocate_shared_memory(gl.int64, [2], gl.SwizzledSharedLayout(1, 1, 1, [0]))
    answered = mbarrier.allocate_mbarrier()
    mbarrier.init(answered, count=1)
    x, y, has_work, phase = gl.program_id(0), gl.program_id(1), gl.to_tensor(True), 0
    me = x + y * gl.num_programs(0)
    while has_work:
        mbarrier.expect(answered, 16)
        clc.try_cancel(response, answered)
        gl.store(done_by + x + y * gl.num_programs(0), me)
        if waits:
            mbarrier.wait(answered, phase)
        phase ^= 1
        answer = clc.load_result(response)
        x, y, has_work = answer.program_id(0), answer.program_id(1), answer.is_canceled()


@gluon.jit
def one_tap(image, out, start, tap_y: gl.constexpr, tap_x: gl.constexpr):
    tile = gl.allocate_shared_memory(image.dtype, image.block_shape, image.layout)
    landed = mbarrier.allocate_mbarrier()
    mbarrier.init(landed, count=1)
    mbarrier.expect(landed, image.block_type.nbytes)
    tma.async_load_im2col(image, [0, start[0], start[1], 0], [tap_y, tap_x], landed, tile)
    mbarrier.wait(landed, 0)
    gl.store(out + places(32, 64, ROWS), tile.load(ROWS))


@gluon.jit
def row_maxima(x, out):
    held = blackwell.allocate_tensor_memory(
        gl.float32, [128, 32], blackwell.TensorMemoryLayout([128, 32], 1)
    )
    layout: gl.constexpr = held.get_reg_layout()
    held.store(gl.load(x + places(128, 32, layout)))
    _, largest = held.load_max(layout, abs=True)
    gl.store(out + gl.arange(0, 128, largest.type.layout), largest)


@gluon.jit
def quantised(x, scales, out, format_: gl.constexpr):
    layout: gl.constexpr = gl.BlockedLayout([1, 32], [32, 2], [4, 1], [1, 0])
    values = gl.load(x + places(128, 64, layout))
    each: gl.constexpr = gl.BlockedLayout([1, 1], [32, 2], [4, 1], [1, 0])
    small = cdna4.scaled_downcast(values, gl.load(scales + places(128, 2, each)), format_)
    gl.store(out + places(128, small.shape[1], small.type.layout), small)


@gluon.jit
def repacked(x, out):
    """From fp4 with two rows in a byte to fp4 with two columns in one."""
    plain: gl.constexpr = gl.BlockedLayout([1, 16], [8, 8], [4, 1], [1, 0])
    by_columns: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [0, 1])
    tile = gl.allocate_shared_memory(
        gl.uint8, [32, 128], by_columns, gl.load(x + places(32, 128, plain))
    )
    parent: gl.constexpr = gl.amd.AMDMFMALayout(4, [16, 16, 128], True, [2, 2])
    operand = cdna4.load_shared_fp4_repacked(tile, gl.DotOperandLayout(0, parent, 16))
    gl.store(out + places(64, 64, plain), gl.convert_layout(operand, plain))


@triton.jit
def scales_at(scales, step):
    """They lie as the tensor core wants them."""
    block = scales.load([0, 0, step, 0, 0]).reshape(1, 1, 32, 4, 4)
    return block.trans(0, 3, 2, 1, 4).reshape(128, 4)


@triton.jit
def block_scaled(a, a_scales, b, b_scales, out, steps, specialised: tl.constexpr):
    total = tl.zeros((128, 128), tl.float32)
    for step in tl.range(steps, warp_specialize=specialised):
        left, right = a.load([0, step * 128]), b.load([0, step * 128]).T
        left_scales, right_scales = scales_at(a_scales, step), scales_at(b_scales, step)
        total = tl.dot_scaled(left, left_scales, "e4m3", right, right_scales, "e4m3", total)
    out.store([0, 0], total)


@triton.jit
def copied(source, target):
    at = [tl.program_id(0) * 16, 0]
    target.store(at, source.load(at))
