import re
from itertools import product

import pytest

import tritonir
from tools.support.staging_kernels import random_kernels
from tritonir.analysis.performance.bank_conflicts import shared_accesses
from tritonir.layouts import SwizzledShared, layout_of, shared_access
from tritonir.targets import target_of


def optimized(text):
    module = tritonir.parse(text)
    remarks = tritonir.run_passes(module, "optimize-swizzle").remarks
    return str(module), [remark.reason for remark in remarks]


def unswizzled(text):
    return re.sub(r"maxPhase = \d+", "maxPhase = 1", text)


def worst(text):
    return max(use.access.ways for use in shared_accesses(tritonir.parse(text)))


def check_repairs(text):
    assert worst(unswizzled(text)) == 16
    assert optimized(unswizzled(text)) == (text, ["swizzled", "swizzled"])
    assert optimized(text) == (text, ["optimal", "optimal"])


def test_it_restores_the_matmuls_swizzles(testdata):
    check_repairs((testdata / "matmul.ttgir").read_text())


def test_it_restores_the_reference_kernels_swizzles(shared):
    check_repairs((shared / "reference/persistent_kernel.mlir").read_text())


def test_it_leaves_what_wgmma_reads(testdata):
    text = (testdata / "matmul.sm_90.ttgir").read_text().replace("Width = 128", "Width = 0")
    assert optimized(text) == (text, ["dictated", "dictated"])


def test_buffers_that_share_an_alias_are_chosen_for_apart(testdata):
    text = (testdata / "attention.ttgir").read_text()
    result, reasons = optimized(text)
    assert (worst(text), worst(result), reasons.count("swizzled")) == (16, 1, 1)


@pytest.mark.parametrize("target", ["cuda:90", "gfx942"])
def test_no_swizzle_is_cheaper_than_its_choice(target):
    sizes = [1, 2, 4, 8, 16]
    changed = 0
    for text in random_kernels(target, 3):
        result, reasons = optimized(text)
        if reasons != ["swizzled"]:
            continue
        changed += 1
        module = tritonir.parse(result)
        uses = shared_accesses(module)
        shape, bits = uses[0].buffer.type.shape, uses[0].access.element_bits
        for *swizzle, order in product(sizes, sizes, sizes, [(1, 0), (0, 1)]):
            other = SwizzledShared(*swizzle, order)
            cycles = sum(
                shared_access(
                    layout_of(use.tensor.type),
                    other,
                    shape,
                    bits,
                    target_of(module),
                    store=use.access.is_store,
                ).cycles
                for use in uses
            )
            assert sum(use.access.cycles for use in uses) <= cycles
    assert changed
