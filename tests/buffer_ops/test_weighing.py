"""guard=launch compiles its conversion, and takes another if that one costs registers."""

import pytest

import tritonir
from tritonir.runtime.weighing import TritonScales
from tritonir.transforms.framework.base import Weight


def weighed(path, waves_of, options="", most=8):
    """On scales that give Triton's own pass 4 waves, and ours what `waves_of` its text says."""
    compiled = []

    def scales(module, *, with_stock_pass):
        compiled.append(module)
        occupancy = 4 if with_stock_pass else waves_of(str(module))
        return Weight(occupancy, min(occupancy, most), 0, 0, False)

    module, context = tritonir.load(path), tritonir.PassContext(scales=scales)
    tritonir.run_passes(module, f"buffer-ops{{guard=launch {options}}}", context)
    return module, context, len(compiled)


@pytest.fixture
def matmul(testdata):
    return testdata / "matmul.ttgir"


def test_a_conversion_that_costs_nothing_is_compiled_once_beside_tritons(matmul):
    module, _, compilations = weighed(matmul, lambda _: 4)
    unweighed, _, none = weighed(matmul, lambda _: 1, "weigh=false")
    assert (str(module), compilations, none) == (str(unweighed), 2, 0)


def test_a_small_kernel_is_not_compiled(testdata):
    assert weighed(testdata / "vector_add.ttgir", lambda _: 1)[2] == 0


def test_a_barrier_is_tried_before_an_access_is_left(matmul):
    module, context, _ = weighed(matmul, lambda text: 4 if "sched.barrier" in text else 3)
    assert module.walk("rocdl.sched.barrier")
    assert {remark.status for remark in context.remarks} == {"converted"}


def test_only_the_access_that_costs_occupancy_is_left(matmul):
    _, context, _ = weighed(matmul, lambda text: 3 if "buffer_store" in text else 4)
    (left,) = (remark for remark in context.remarks if remark.status != "converted")
    assert (left.op_name, left.reason) == ("tt.store", "registers")
    assert "an occupancy of 3 (Triton's pass: 4)" in str(left)


def test_no_access_is_left_for_registers_where_shared_memory_limits_the_waves(matmul):
    _, context, _ = weighed(matmul, lambda text: 3 if "buffer_store" in text else 4, most=2)
    assert {remark.status for remark in context.remarks} == {"converted"}


def test_a_loss_that_nothing_mends_is_reported_and_costs_no_access(matmul):
    _, context, compilations = weighed(matmul, lambda _: 3)
    assert [r.status for r in context.remarks if r.status != "converted"] == ["note"]
    assert "occupancy of 3" in context.summaries[0] and compilations <= 21


def test_the_command_mends_a_real_kernels_spills(corpus, tmp_path):
    from tritonir.cli.opt import main

    pytest.importorskip("triton")
    path, out = corpus / "fla-core/chunk_bwd_kernel_dh.small.gfx942.3.9.0.ttgir", tmp_path / "out"
    if TritonScales()(tritonir.load(path), with_stock_pass=True) is None:
        pytest.skip("it is for another Triton")
    assert main([str(path), "--buffer-ops=guard=launch", "-o", str(out)]) == 0
    module = tritonir.load(out)
    assert tritonir.compile_module(module, until="amdgcn").stats.spills == 0
    assert not module.walk("tt.load", "tt.store")
