"""A kernel with a bug, for `tritonir-check` to find: it is right only on a small cache."""

import triton
import triton.language as tl

from testdata.variants import Buffer, Variant


@triton.jit
def page_gather(k_cache, out, pages, page_stride, D: tl.constexpr):
    i = tl.program_id(0).to(tl.int64)
    d = tl.arange(0, D)
    page = tl.load(pages + i)
    keys = tl.load(k_cache + page * page_stride + d)
    tl.store(out + i * D + d, keys)


TENSORS = {"k_cache": Buffer("bf16", 4096), "out": Buffer("bf16", 256)}
ARGUMENTS = {**TENSORS, "pages": Buffer("i32", 2, fill=3), "page_stride": 1024, "D": 128}
VARIANTS = [Variant("page_gather", page_gather, (2,), ARGUMENTS, target="cuda:90")]
