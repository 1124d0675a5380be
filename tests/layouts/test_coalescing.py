import pytest

import tritonir
from tritonir.analysis.integers.axis_info import AxisAnalysis
from tritonir.analysis.performance.coalescing import global_accesses

KERNEL = """
#b = #ttg.blocked<{{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}}>
!ints = tensor<128xi32, #b>
!pointers = tensor<128x!tt.ptr<f32>, #b>
module attributes {{"ttg.num-warps" = 1 : i32, ttg.target = "cuda:90"}} {{
  tt.func public @f(%p: !tt.ptr<f32> {{tt.divisibility = 16 : i32}}, %any: i32,
                    %round: i32 {{tt.divisibility = 16 : i32}}) {{
    %i = tt.make_range {{end = 128 : i32, start = 0 : i32}} : !ints
    %two = arith.constant dense<2> : !ints
    %zero = arith.constant dense<0> : !ints
    %a = tt.splat %any : i32 -> !ints
    %r = tt.splat %round : i32 -> !ints
    %offset = arith.{offset} : !ints
    %mask = arith.cmpi slt, %i, {limit} : !ints
    %base = tt.splat %p : !tt.ptr<f32> -> !pointers
    %at = tt.addptr %base, %offset : !pointers, !ints
    %x = tt.load %at, %mask : !pointers
    tt.return
  }}
}}
"""


@pytest.mark.parametrize(
    ("offset", "limit", "bits", "lines", "at_most", "reason"),
    [
        ("addi %i, %r", "%r", 128, 4, False, None),
        ("addi %i, %a", "%r", 32, 4, False, "aligned to 4 B"),
        ("addi %i, %zero", "%a", 32, 4, False, "mask"),
        ("addi %i, %zero", "%two", 64, 4, False, "mask"),
        ("muli %i, %two", "%r", 32, 8, False, "contiguous for 1"),
        ("divsi %i, %two", "%r", 32, 2, False, "contiguous for 1"),
        ("muli %i, %r", "%r", 32, 32, True, "contiguous for 1"),
        ("remsi %i, %r", "%r", 128, 4, False, None),
        ("addi %r, %zero", "%r", 32, 1, False, "contiguous for 1"),
    ],
)
def test_width_and_lines(offset, limit, bits, lines, at_most, reason):
    (access,) = global_accesses(tritonir.parse(KERNEL.format(offset=offset, limit=limit)))
    assert (access.vector_bits, access.lines, access.at_most) == (bits, lines, at_most)
    assert access.instructions == 128 // bits
    assert reason in access.limit if reason else access.limit is None


def test_buffer_ops_keep_their_widths(testdata):
    module = tritonir.load(testdata / "matmul.ttgir")
    before = [access[1:] for access in global_accesses(module)]
    tritonir.run_passes(module, "buffer-ops")
    assert module.walk("amdg.buffer_load")
    assert [access[1:] for access in global_accesses(module)] == before


def test_a_loop_keeps_only_what_every_trip_has():
    module = tritonir.parse("""
    tt.func public @f(%n: i32) {
      %zero = arith.constant 0 : i32
      %step = arith.constant 8 : i32
      %i = tt.make_range {end = 128 : i32, start = 64 : i32} : tensor<64xi32>
      %last = scf.for %k = %zero to %n step %step iter_args(%at = %i) -> tensor<64xi32> : i32 {
        %by = tt.splat %k : i32 -> tensor<64xi32>
        %next = arith.addi %at, %by : tensor<64xi32>
        scf.yield %next : tensor<64xi32>
      }
      tt.return
    }""")
    info = AxisAnalysis(module.kernel)[module.walk("scf.for")[0].result]
    assert (info.contiguity, info.divisibility, info.constancy) == ((64,), (8,), (1,))
