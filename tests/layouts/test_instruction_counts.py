"""Where a thread's elements share addresses, the count is that of the machine code."""

import re
import subprocess

import pytest

import tritonir

KERNEL = """
#b = #ttg.blocked<{{sizePerThread = [8], threadsPerWarp = [{lanes}], warpsPerCTA = [1],
                   order = [0]}}>
!ints = tensor<512xi32, #b>
!pointers = tensor<512x!tt.ptr<f16>, #b>
module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32, ttg.target = "{target}",
                   "ttg.threads-per-warp" = {lanes} : i32}} {{
  tt.func public @f(%p: !tt.ptr<f16> {{tt.divisibility = 16 : i32, tt.pointer_range = 32 : i32}},
                    %out: !tt.ptr<f16> {{tt.divisibility = 16 : i32}}, %any: i32) {{
    %i = tt.make_range {{end = 512 : i32, start = 0 : i32}} : !ints
    %two = arith.constant dense<2> : !ints
    %five = arith.constant dense<5> : !ints
    %group = arith.constant dense<128> : !ints
    %a = tt.splat %any : i32 -> !ints
    %shifted = arith.addi %i, %a : !ints
    %offset = arith.{offset} : !ints
    %same = arith.cmpi slt, %offset, %a : !ints
    %each = arith.cmpi slt, %i, %a : !ints
    %base = tt.splat %p : !tt.ptr<f16> -> !pointers
    %at = tt.addptr %base, %offset : !pointers, !ints
    %x = tt.load %at{rest} : !pointers
    %outs = tt.splat %out : !tt.ptr<f16> -> !pointers
    %to = tt.addptr %outs, %i : !pointers, !ints
    tt.store %to, %x : !pointers
    tt.return
  }}
}}
"""
FORMS = ("global", "buffer", "nvidia")
# A thread holds one run of 8 elements on AMD, and two runs 256 apart on NVIDIA.
CASES = [
    ("divsi %i, %group", "", (1, 1, 2)),
    ("divsi %i, %group", ", %same", (8, 1, 16)),
    ("divsi %i, %group", ", %each", (8, 8, 16)),
    ("divsi %i, %group", " {isVolatile = true}", (8, 8, 16)),
    ("divsi %shifted, %group", "", (8, 8, 16)),
    ("andi %i, %two", "", (2, 2, 2)),
]


def kernel(form, offset, rest):
    target, lanes = ("cuda:90", 32) if form == "nvidia" else ("hip:gfx942", 64)
    module = tritonir.parse(KERNEL.format(target=target, lanes=lanes, offset=offset, rest=rest))
    if form == "buffer":
        tritonir.run_passes(module, "buffer-ops")
    return module


# After a shift, NVIDIA's code has 3 loads: the compiler misses one repeat.
@pytest.mark.parametrize(("offset", "rest", "counts"), [*CASES, ("shrui %i, %five", "", (1, 1, 2))])
def test_counts(offset, rest, counts):
    loads = [tritonir.global_accesses(kernel(form, offset, rest))[0] for form in FORMS]
    assert tuple(load.instructions for load in loads) == counts


@pytest.mark.parametrize(("offset", "rest", "counts"), CASES)
def test_the_machine_code_has_those_counts(offset, rest, counts, tmp_path):
    triton = pytest.importorskip("triton")
    *amd, nvidia = (tritonir.compile_module(kernel(form, offset, rest)).artifacts for form in FORMS)
    found = [len(re.findall(r"\t(?:global|buffer)_load", each["amdgcn"])) for each in amd]
    (tmp_path / "f.cubin").write_bytes(nvidia["cubin"])
    disassembler = f"{triton.__path__[0]}/backends/nvidia/bin/nvdisasm"
    sass = subprocess.check_output([disassembler, tmp_path / "f.cubin"], text=True)
    assert (*found, sass.count("LDG.")) == counts
