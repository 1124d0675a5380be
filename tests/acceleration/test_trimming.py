"""Rows of odd length as people write them, at each length where trimming could slip."""

import json

import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import tritonir
from tritonir.runtime.acceleration.host import Request
from tritonir.runtime.acceleration.sources import make_ttir

pytestmark = pytest.mark.filterwarnings("ignore::tritonir.ComparisonWarning")
LENGTHS = (-(2**31), 0, 1, 7, 9, 101, 112, 113, 121, 127, 128, 133)


@triton.jit
def two_masks(xs, ys, z, lanes, n):
    x, y = tl.load(xs, lanes < n, 1.0), tl.load(ys, lanes < n - 5, 2.0)
    tl.store(xs, x * 2, lanes < n)
    tl.store(ys, y + tl.max(x), lanes < n - 5)
    tl.store(z, tl.sum(y))


@triton.jit
def shifted_in_place(xs, ys, z, lanes, n):
    tl.store(xs, tl.load(xs + 1, lanes < n, 0.0), lanes < n)


@triton.jit
def reduced_to_an_address_and_a_mask(xs, ys, z, lanes, n):
    x = tl.load(xs, lanes < n, 0.0)
    top = tl.max(x).to(tl.int32)
    tl.store(ys + top % 3, x, (lanes < n) & (lanes < top * 13))


@triton.jit
def masked_lanes_count(xs, ys, z, lanes, n):
    x = tl.load(xs, lanes < n, lanes.to(tl.float16))
    tl.store(ys, x + lanes, lanes < n)
    tl.store(z, tl.sum(tl.where(lanes < n, 1.0, 100.0) + x))


@triton.jit
def nothing_but_nans(xs, ys, z, lanes, n):
    x = tl.load(xs, lanes < n, 0.0)
    tl.store(ys, x, lanes < n)
    tl.store(z, tl.max(x * float("nan")))


@triton.jit
def looked_up(xs, ys, z, lanes, n):
    places = tl.load(xs, lanes < n, 0.0).to(tl.int32)
    tl.store(ys, tl.load(z + places, lanes < n, 5.0), (lanes < n) & (places > 3))


@triton.jit
def loaded_limit(xs, ys, z, lanes, n):
    inside = lanes < (tl.load(z).to(tl.int64) - 3) * n
    x = tl.load(xs, inside, 0.0)
    tl.store(ys, x - tl.max(x), inside)


@triton.jit
def dropped_out(xs, ys, z, lanes, n):
    x = tl.load(xs, lanes < n, 0.0)
    tl.store(ys, tl.where(tl.rand(3, lanes) > 0.5, x, 0.0), lanes < n)


@triton.jit
def widened_mask(xs, ys, z, lanes, n):
    tl.store(ys, tl.load(xs, (lanes < n) | (lanes == 127), 0.0), lanes < n)


@triton.jit
def stored_outside(xs, ys, z, lanes, n):
    tl.store(ys, tl.load(xs, lanes < n, 3.0), lanes >= n)


@triton.jit
def scanned(xs, ys, z, lanes, n):
    tl.store(ys, tl.cumsum(tl.load(xs, lanes < n, 3.0), 0), lanes < n)


@triton.jit
def place_of_the_largest(xs, ys, z, lanes, n):
    tl.store(z, tl.argmax(tl.load(xs, lanes < n, 3.0), 0).to(tl.float32))


@triton.jit
def rows(x, y, z, stride, n, BODY: tl.constexpr):
    row, lanes = tl.program_id(0), tl.arange(0, 128)
    BODY(x + row * stride + lanes, y + row * stride + lanes, z + row, lanes, n)


TRIMMED = (
    *(two_masks, shifted_in_place, reduced_to_an_address_and_a_mask, masked_lanes_count),
    *(nothing_but_nans, looked_up, loaded_limit, dropped_out),
)
LEFT = widened_mask, stored_outside, scanned, place_of_the_largest


def ttir_of(body):
    types = "*fp16", "*fp16", "*fp32", "i32", "i32", "constexpr"
    kinds = dict(zip(rows.arg_names, types, strict=True))
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(3)}
    source = ASTSource(rows, kinds, {"BODY": body}, aligned)
    return make_ttir(Request(source, GPUTarget("cuda", 90, 32), {}))


@pytest.mark.parametrize("body", [*TRIMMED, *LEFT], ids=lambda body: body.__name__)
def test_each_length_and_start_leaves_the_same_memory(body, tmp_path):
    def launch(n):
        """Small whole numbers, so that the order of a sum does not show."""
        values = [[(i * i + i // 3 + shift) % 9 for i in range(101)] for shift in range(3)]
        buffers = [
            {"buffer": {"dtype": dtype, "elements": 1200, "values": each}}
            for dtype, each in zip(("f16", "f16", "f32"), values, strict=True)
        ]
        path = tmp_path / "launch.json"
        path.write_text(json.dumps({"grid": [8], "args": [*buffers, {"int": 141}, {"int": n}]}))
        return tritonir.Launch.load(path)

    before, after = map(tritonir.parse, [ttir_of(body)] * 2)
    context = tritonir.run_passes(after, "accelerate", tritonir.PassContext(launch=launch(101)))
    is_trimmed = any(remark.reason == "trimmed" for remark in context.remarks)
    assert is_trimmed == any(body is each for each in TRIMMED)
    assert not tritonir.launch_condition(after.kernel)
    for n in LENGTHS:
        assert not tritonir.compare(before, after, launch(n)).difference, n
