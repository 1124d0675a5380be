"""What a Gluon author does: run a kernel, check it, paste a repair, record it."""

import json
import re

import numpy as np
import pytest

import tritonir
from tritonir import Launch
from tritonir.runtime.recorded_arguments import RecordedArguments

gl = pytest.importorskip("triton.experimental.gluon.language")
pytest.importorskip("torch")
from gluon import live_kernels as kernels  # noqa: E402

needs_3_9 = pytest.mark.skipif(not hasattr(kernels.blackwell, "fma2"), reason="needs Triton 3.9")
X = (np.arange(4096) % 1000).astype(np.float16)


def run(kernel, target, *arguments, **constants):
    module = tritonir.to_ttgir(kernel, target, *arguments, **constants)
    assert not tritonir.run(module, Launch.of(1, *arguments)).reports


def test_descriptors_a_tuple_and_partitions():
    source, target, numbers = kernels.scaled_arguments("cpu")
    run(kernels.scaled, "cuda:90", source, target, numbers)
    assert target.base.equal(2 * source.base)
    report = tritonir.check_kernel(kernels.scaled, 1, source, target, numbers)
    assert not report.findings and not report.undecided and report.decided["deadlock"] == 1


def replayed(module, launch):
    memory = tritonir.run(module, launch).memory
    assert memory["source"].any()
    np.testing.assert_array_equal(memory["target"], 2 * memory["source"])


def test_recorded_descriptors_replay():
    given, tile = kernels.scaled_arguments("cpu"), "tensordesc<fp16[64, 64],NVMMASharedLayout(...)>"
    signature = {"source": tile, "target": tile, "numbers": ("fp32", "i32")}
    saved = json.dumps({"grid": 1, "args": RecordedArguments(signature, given).entries})
    launch = Launch.from_json(json.loads(saved))
    replayed(tritonir.to_ttgir(kernels.scaled, "cuda:90", *given), launch)


@pytest.mark.gpu
def test_a_recording_from_the_gpu_replays_on_the_cpu(tmp_path):
    source, target, numbers = kernels.scaled_arguments("cuda")
    with tritonir.record(tmp_path):
        kernels.scaled[(1,)](source, target, numbers)
    assert target.base.equal(2 * source.base)
    (file,), (launch,) = tmp_path.glob("*/*.ttgir"), tmp_path.glob("*/*.launch.json")
    module, launch = tritonir.load(file), Launch.load(launch)
    replayed(module, launch)
    assert tritonir.compare(module, module, launch, ("cpu", "cuda"), exact=True).difference is None
    report = tritonir.check(tmp_path, select="correctness")
    assert not report.findings and not report.skipped and report.decided["deadlock"] == 1


def repair(rule, kernel, *arguments, **constants):
    """The layout that the worst finding gives as Python, or None if there is no finding."""
    findings = tritonir.check_kernel(kernel, 1, *arguments, select=rule, **constants).findings
    return eval(re.search(r"`(gl\.[^`]*)`", findings[0].fix)[1]) if findings else None


def test_a_pasted_swizzle_removes_the_conflict():
    given, rows = (kernels.staged, X, X.copy()), kernels.ROWS.value
    better = repair("bank-conflict", *given, reading=rows, shared=kernels.PLAIN.value)
    assert better == gl.SwizzledSharedLayout(8, 1, 8, [1, 0])
    assert repair("bank-conflict", *given, reading=rows, shared=better) is None


def test_a_buffer_that_tma_fills_gets_a_layout_that_tma_takes():
    narrow = kernels.scaled_arguments("cpu", gl.NVMMASharedLayout(0, 16))
    better = repair("bank-conflict", kernels.scaled, *narrow)
    assert better == gl.NVMMASharedLayout(128, 16)
    assert repair("bank-conflict", kernels.scaled, *kernels.scaled_arguments("cpu", better)) is None


def test_a_pasted_layout_coalesces_the_load():
    given, plain = (kernels.staged, X, X.copy()), kernels.PLAIN.value
    better = repair("uncoalesced", *given, reading=kernels.COLUMNS.value, shared=plain)
    assert better == kernels.ROWS.value
    assert repair("uncoalesced", *given, reading=better, shared=plain) is None


@needs_3_9
def test_a_buffer_is_reinterpreted():
    out, swizzled = np.zeros(2048, np.int32), gl.SwizzledSharedLayout(4, 1, 8, [1, 0])
    run(kernels.borrowed, "cuda:90", X, out, layout=kernels.PLAIN.value, overwrites=False)
    np.testing.assert_array_equal(out, X.view(np.int32))
    run(kernels.borrowed, "cuda:90", X, out, layout=swizzled, overwrites=True)
    np.testing.assert_array_equal(out, np.arange(2048))
    with pytest.raises(tritonir.TritonIRError, match="written under another layout"):
        run(kernels.borrowed, "cuda:90", X, out, layout=swizzled, overwrites=False)


@needs_3_9
def test_a_copy_to_tensor_memory():
    x, out = X.astype(np.float32), np.zeros(4096, np.float32)
    run(kernels.through_tensor_memory, "cuda:100", x, out, waits=True)
    np.testing.assert_array_equal(out, x * x + x)
    with pytest.raises(tritonir.CheckError, match=r"`held` is read while 'ttng.tmem_copy'"):
        tritonir.check_kernel(kernels.through_tensor_memory, 1, x, out, False, target="cuda:100")


@needs_3_9
def test_atomics_in_shared_memory():
    keys, out = (np.arange(128, dtype=np.int32) ** 2) % 128, np.zeros(128, np.int32)
    run(kernels.counted, "cuda:90", keys, out)
    np.testing.assert_array_equal(out[::-1], np.bincount(keys[:100], minlength=128))


@needs_3_9
def test_the_last_coordinate_of_padded_fp4_depends_on_the_version():
    x, out = np.arange(4096).astype(np.uint8).reshape(16, 256), np.ones((16, 64), np.uint8)
    module = tritonir.to_ttgir(kernels.padded_fp4, "cuda:100", x, out, 128)

    def loaded(column):
        tritonir.run(module, Launch.of(1, x, out, column))
        return out

    np.testing.assert_array_equal(loaded(128), x[:, 128:192])
    assert not loaded(192).any()
    module.version = (3, 6)
    np.testing.assert_array_equal(loaded(128), x[:, 64:128])
