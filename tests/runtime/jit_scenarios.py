"""The JIT hook, through Triton's real launcher and down to the emulator.

These need a process of their own, with the stand-in HIP library: test_jit.py starts it.
"""

import contextlib
import gc
import os
import re
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
import triton
import triton.language as tl
from runtime.hip_stand_in import device, host
from runtime.marker_pass import AddInstead
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.tools.tensor_descriptor import TensorDescriptor

from tritonir.runtime import PassHook, PassWarning, use_passes
from tritonir.runtime.arguments import TensorArgument
from tritonir.runtime.jit.report import reports
from tritonir.runtime.jit.selection import in_use
from tritonir.runtime.weighing import TritonScales
from tritonir.transforms.framework.base import Pass

N = 64
VALUES = np.arange(1, 4 * N + 1, dtype=np.float32)
GUARDED = "buffer-ops{guard=launch trust=none}"


@pytest.fixture(scope="module", autouse=True)
def driver():
    host.activate()


@pytest.fixture(autouse=True)
def no_earlier_reports():
    reports.clear()


@pytest.fixture
def gather():
    """A kernel with nothing in Triton's memory cache. The disk cache is shared by all tests."""

    @triton.jit
    def gather(x_ptr, out_ptr, stride, BLOCK: tl.constexpr):
        lanes = tl.arange(0, BLOCK)
        tl.store(out_ptr + lanes, tl.load(x_ptr + lanes * stride) + 1.0)

    return gather


def launch(kernel, stride=2, start=0, **options):
    """Gives what the kernel added to the elements it should have read."""
    x, _ = host.to_device(VALUES, start)
    out, result = host.zeros(N)
    kernel[(1,)](x, out, stride, **(options or {"BLOCK": N, "num_warps": 1}))
    (added,) = set(result - VALUES[start + stride * np.arange(N)])
    return added


def warm_up(kernel):
    return kernel.warmup(host.zeros(N)[0], host.zeros(N)[0], 2, BLOCK=N, num_warps=1, grid=(1,))


def source_of(gather):
    signature = {"x_ptr": "*fp32", "out_ptr": "*fp32", "stride": "i32", "BLOCK": "constexpr"}
    marks = {(index,): [["tt.pointer_range", 32]] for index in (0, 1)}
    return triton.compiler.ASTSource(gather, signature, {"BLOCK": N}, marks)


def loads_run():
    return set(re.findall(r"\b(buffer|global)_load", device.launched[-1]))


@contextlib.contextmanager
def queued_compilations():
    """They wait until the function that this gives is called, which waits for them."""
    go = threading.Event()
    with ThreadPoolExecutor(1) as pool, triton.AsyncCompileMode(pool):
        pool.submit(go.wait, 60)
        yield lambda: (go.set(), pool.submit(int).result())


def test_a_compilation_queued_before_the_first_pipeline_gets_none(gather):
    """First in the file, so that Triton is not hooked yet."""
    with queued_compilations() as run_them:
        warm_up(gather)
        with use_passes(AddInstead(5.0)):
            run_them()
    assert launch(gather) == 1


def test_the_pipeline_is_in_the_memory_and_disk_cache_keys(gather):
    for _ in ("cold", "warm in memory"):
        assert launch(gather) == 1
        with use_passes(AddInstead(5.0)):
            assert launch(gather) == 5
            with use_passes(AddInstead(7.0)):
                assert launch(gather) == 7
            assert launch(gather) == 5
    gather.device_caches.clear()
    with use_passes(AddInstead(7.0)):
        assert launch(gather) == 7
    assert launch(gather) == 1


def test_a_warm_disk_cache_is_used_and_keeps_remarks_and_the_guard(gather, monkeypatch):
    with use_passes(GUARDED):
        launch(gather)
    gather.device_caches.clear()
    reports.clear()
    monkeypatch.setattr("tritonir.runtime.jit.patches.Compilation", None)  # Compiling would raise.
    with use_passes(GUARDED) as hook:
        launch(gather)
    assert "x_ptr" in hook.kernels[0].condition
    (load,) = (remark for remark in hook.remarks if remark.op_name == "tt.load")
    assert (load.status, load.position.file) == ("converted", __file__)


def test_only_a_proved_rewrite_is_used_when_proofs_are_asked_for(gather, monkeypatch, tmp_path):
    monkeypatch.setenv("TRITONIR_CACHE", str(tmp_path))
    refusal = pytest.warns(PassWarning, match="add-instead is wrong")
    with use_passes(AddInstead(5.0), GUARDED, prove=True) as hook, refusal:
        assert launch(gather) == 1 and loads_run() == {"buffer"}
    assert [r.reason for r in hook.remarks if r.op_name == "tt.func"] == ["refuted", "proved"]
    with use_passes(AddInstead(5.0), GUARDED):
        assert launch(gather) == 5


def test_one_call_applies_in_other_threads_until_removed(gather):
    hook = use_passes(AddInstead(5.0))
    results = []
    thread = threading.Thread(target=lambda: results.append(launch(gather)))
    thread.start()
    thread.join()
    hook.remove()
    assert (results, launch(gather)) == ([5], 1)
    assert triton.knobs.runtime.add_stages_inspection_hook is None


def test_a_call_whose_result_is_dropped_stays_in_use(gather):
    use_passes(AddInstead(5.0))
    gc.collect()
    try:
        assert launch(gather) == 5
    finally:
        PassHook(in_use[-1]).remove()  # a second handle on the same pipeline


def test_a_queued_compilation_keeps_the_pipeline_of_its_call(gather):
    with queued_compilations() as run_them:
        with use_passes(AddInstead(5.0), GUARDED):
            warm_up(gather)
        warm_up(gather)
        with use_passes(AddInstead(7.0)):
            run_them()
    assert launch(gather) == 1
    with use_passes(AddInstead(5.0), GUARDED):
        assert (launch(gather), loads_run()) == (5, {"buffer"})
        assert launch(gather, stride=-2, start=2 * N) == 5


@pytest.mark.parametrize(("recorded", "loaded"), [(5.0, 7.0), (5.0, 1.0), (1.0, 7.0)])
def test_preload_compiles_for_the_pipeline_in_use(gather, monkeypatch, recorded, loaded):
    def adding(amount):
        return contextlib.nullcontext() if amount == 1 else use_passes(AddInstead(amount))

    calls = []
    monkeypatch.setattr(triton.knobs.runtime, "jit_cache_hook", lambda **call: calls.append(call))
    with adding(recorded):
        launch(gather)
    gather.device_caches.clear()
    with adding(loaded):
        gather.preload(calls[0]["compile"]["specialization_data"])
        calls.clear()
        assert (launch(gather), calls) == (loaded, [])
    with adding(recorded):
        assert launch(gather) == recorded


def test_a_chip_without_our_rules_keeps_tritons_buffer_ops(gather):
    def assembly():
        kernel = triton.compile(source_of(gather), GPUTarget("hip", "gfx908", 64), {"num_warps": 1})
        return kernel.asm["amdgcn"]

    stock = assembly()
    with use_passes(GUARDED):
        assert assembly() == stock
    assert "buffer_store" in stock


def test_ours_replaces_tritons_pass_which_reads_zeros_below_a_view(gather):
    x, _ = host.to_device(VALUES, start=2 * N)
    out, result = host.zeros(N)
    gather[(1,)](x, out, -2, BLOCK=N, num_warps=1)
    assert set(result[1:]) == {1}
    with use_passes("buffer-ops") as hook:
        assert launch(gather, stride=-2, start=2 * N) == 1
    assert loads_run() == {"global"}
    assert "stride" in {remark.blame for remark in hook.remarks if remark.status == "left"}


def test_tritons_pass_still_runs_after_a_pipeline_without_ours(gather):
    with use_passes(AddInstead(5.0)):
        launch(gather)
    assert loads_run() == {"buffer"}


@pytest.mark.parametrize("knob", ["1", "0"])
def test_assumes_and_pointer_range_reach_the_pass(knob, monkeypatch):
    @triton.jit
    def assuming(x_ptr, out_ptr, stride, BLOCK: tl.constexpr):
        tl.assume(stride > 0)
        lanes = tl.arange(0, BLOCK)
        tl.store(out_ptr + lanes, tl.load(x_ptr + lanes * stride) + 1.0)

    monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", knob)
    with use_passes("buffer-ops"):
        assert launch(assuming) == 1
    assert loads_run() == {"buffer"}


def test_a_view_that_fails_the_condition_gets_a_variant_that_admits_it(gather):
    with use_passes(GUARDED) as hook:
        assert (launch(gather), loads_run()) == (1, {"buffer"})
        for start in (2 * N, 3 * N):
            assert (launch(gather, stride=-2, start=start), loads_run()) == (1, {"buffer"})
    first, second = hook.kernels
    assert ("bytes_before(x_ptr) == 0" in first.condition, first.fallbacks) == (True, 0)
    assert "bytes_before(x_ptr) <= 1073741824" in second.condition


def test_a_launch_that_fails_the_condition_loses_only_the_access_that_needs_it(gather):
    x, _ = host.to_device(VALUES, start=2 * N, storage_bytes=2**33)
    out, result = host.zeros(N)
    with use_passes(GUARDED) as hook:
        for stride, kind in ((1000, "buffer"), (-2, "global"), (3, "buffer"), (-3, "global")):
            gather[(1,)](x, out, stride, BLOCK=N // 2, num_warps=1)
            assert (loads_run(), "buffer_store" in device.launched[-1]) == ({kind}, True)
    assert np.array_equal(result[: N // 2], VALUES[2 * N :: -3][: N // 2] + 1)
    assert [report.fallbacks for report in hook.kernels] == [2, 0]
    assert "stride = -2" in str(hook.kernels[1].remarks[0])


def test_a_wide_kernel_is_weighed_with_the_options_of_its_launch(gather, monkeypatch):
    weigh, seen = TritonScales.__call__, []

    def watched(scales, module, **named):
        seen.append((scales.options["waves_per_eu"], weigh(scales, module, **named).vector_spills))

    monkeypatch.setattr(TritonScales, "__call__", watched)
    tensors = host.zeros(N)[0], host.zeros(N)[0]
    with use_passes(GUARDED):
        gather.warmup(*tensors, 2, BLOCK=8 * N, num_warps=1, waves_per_eu=2, grid=(1,))
    assert seen == [(2, 0)]


def test_a_tensor_that_hides_its_storage_fails_the_condition_on_it(gather):
    x, out = host.to_device(VALUES, start=2 * N)[0], host.zeros(N)
    with use_passes(GUARDED):
        hidden = TensorArgument(x.dtype, x.address, x.storage_bytes)
        gather[(1,)](hidden, out[0], -2, BLOCK=N, num_warps=1)
    assert np.array_equal(out[1], VALUES[2 * N : 0 : -2] + 1)


def test_a_kernel_object_stays_guarded_after_the_block(gather):
    x, contents = host.to_device(VALUES[:1], storage_bytes=2**33)
    stride = 2**25 + 2
    contents[: N * stride : stride] = VALUES[:N]
    out, result = host.zeros(N)
    with use_passes(GUARDED):
        kernel = gather.warmup(x, out, stride, BLOCK=N, num_warps=1, grid=(1,))
    assert "buffer_load" in kernel.asm["amdgcn"]
    kernel[1, 1, 1](x, out, stride, N)
    assert np.array_equal(result, VALUES[:N] + 1)


@pytest.mark.parametrize("origin", ["triton.compile", "warmup", "a launch"])
def test_code_taken_out_of_a_kernel_is_right_under_any_launcher(gather, origin):
    x, _ = host.to_device(VALUES, start=2 * N, storage_bytes=2**33)
    out, result = host.zeros(N)
    with use_passes(GUARDED) as hook:
        if origin == "triton.compile":
            kernel = triton.compile(source_of(gather), options={"num_warps": 1})
            kernel._init_handles()
        elif origin == "warmup":
            kernel = warm_up(gather)
        else:
            kernel = gather[(1,)](x, out, 2, BLOCK=N, num_warps=1)
    own_launcher = triton.runtime.driver.active.launcher_cls(kernel.src, kernel.metadata)
    handles = kernel.function, kernel.packed_metadata
    own_launcher(1, 1, 1, 0, *handles, None, None, None, x, out, -2, N)
    assert np.array_equal(result, VALUES[2 * N : 0 : -2] + 1)
    assert (kernel.asm["amdgcn"], kernel.asm["hsaco"]) == (device.launched[-1], kernel.kernel)
    assert len(hook.kernels) == 1


def test_launching_a_guarded_kernel_compiles_it_once(gather, monkeypatch):
    compiled = []
    monkeypatch.setattr(triton.knobs.compilation, "listener", lambda **_: compiled.append(1))
    x, out = host.zeros(2 * N)[0], host.zeros(N)[0]
    with use_passes(GUARDED), ThreadPoolExecutor(1) as pool, triton.AsyncCompileMode(pool):
        launch(gather)
        kernel = gather[(1,)](x, out, 2, BLOCK=N, num_warps=1)
    kernel[1, 1, 1](x, out, 2, N)
    assert kernel.n_regs == kernel.unchecked.n_regs
    assert "global_load" not in kernel.unchecked.asm["amdgcn"]
    assert (compiled, loads_run()) == ([1], {"buffer"})


def test_launches_use_the_module_that_a_library_was_given(gather):
    with use_passes(GUARDED):
        kernel = warm_up(gather)
        assert kernel.module is not None
        assert launch(gather) == 1
    assert device.launched[-1] == kernel.asm["amdgcn"]


def test_the_condition_finds_its_arguments_among_tuples_constants_and_ones():
    @triton.jit
    def nested(BLOCK: tl.constexpr, one, nothing, pointers, strides):
        lanes = tl.arange(0, BLOCK)
        tl.store(pointers[1] + lanes * strides[0], tl.load(pointers[0] + lanes * strides[1]) * one)

    x, _ = host.to_device(VALUES, start=2 * N, storage_bytes=2**33)
    out, result = host.zeros(N)
    with use_passes(GUARDED):
        for stride, kind in ((3, "buffer"), (-2, "global")):
            nested[(1,)](N // 2, 1, None, (x, out), (1, stride), num_warps=1)
            assert np.array_equal(result[: N // 2], VALUES[2 * N :: stride][: N // 2])
            assert loads_run() == {kind}


def test_a_guard_in_the_kernel_needs_no_check_and_no_second_kernel(gather):
    with use_passes("buffer-ops{guard=kernel trust=none}") as hook:
        assert launch(gather) == launch(gather, stride=-2, start=2 * N) == 1
    assert loads_run() == {"buffer", "global"}
    assert [(report.condition, report.fallbacks) for report in hook.kernels] == [(None, 0)]


def test_a_kernel_with_a_tensor_descriptor_gets_the_guard_inside():
    @triton.jit
    def described(source, out_ptr, stride):
        tl.store(out_ptr + tl.arange(0, 64) * stride, source.load([0]))

    x, _ = host.to_device(VALUES)
    out, result = host.to_device(np.zeros(N * 2, np.float32), start=N * 2 - 1)
    source = TensorDescriptor(x, [len(VALUES)], [1], [N])
    with use_passes(GUARDED) as hook:
        described[(1,)](source, out, -2, num_warps=1)
    assert np.array_equal(result[::-2], VALUES[:N])
    assert "buffer_store" in device.launched[-1]
    assert [report.condition for report in hook.kernels] == [None]


def test_gluon_kernels_get_the_passes():
    @gluon.jit
    def fill(out_ptr):
        lanes = gl.arange(0, 64, layout=gl.BlockedLayout([1], [64], [1], [0]))
        gl.store(out_ptr + lanes, gl.load(out_ptr + lanes) + 1.0)

    out, result = host.zeros(N)
    with use_passes(AddInstead(5.0), "buffer-ops"):
        fill[(1,)](out, num_warps=1)
    assert (set(result), loads_run()) == ({5}, {"buffer"})


def test_a_dot_of_one_warp_on_rdna_gets_the_passes():
    @triton.jit
    def square(x_ptr):
        at = x_ptr + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
        tile = tl.load(at)
        tl.store(at, tl.dot(tile, tile).to(tl.float16))

    source = triton.compiler.ASTSource(square, {"x_ptr": "*fp16"})
    with use_passes("buffer-ops") as hook:
        kernel = triton.compile(source, GPUTarget("hip", "gfx1100", 32), {"num_warps": 1})
    assert hook.kernels[0].failure is None
    assert "v_wmma" in kernel.asm["amdgcn"]
    assert "global_load" not in kernel.asm["amdgcn"]


def test_each_pipeline_is_tuned_on_its_own(gather):
    timed = []

    def time_it(call, quantiles):
        call()
        timed.append(loads_run())
        return [len(timed)] * 3

    configs = [triton.Config({"BLOCK": N}, num_warps=warps) for warps in (1, 2)]
    tuned = triton.autotune(configs, key=[], do_bench=time_it, cache_results=True)(gather)
    assert launch(tuned, debug=False) == 1
    for _ in range(2):
        with use_passes("buffer-ops{trust=none}"):
            assert launch(tuned, debug=False) == 1
    assert timed == [{"buffer"}, {"buffer"}, {"global"}, {"global"}]


@dataclass(frozen=True)
class Broken(Pass):
    name = "broken"
    how: str

    def run(self, module, context):
        AddInstead(5.0).run(module, context)
        if self.how == "raises":
            raise KeyError("no such thing")
        (load,) = module.walk("tt.load")
        if self.how == "breaks dominance":
            load.block.insert(load, load.block.first)
        else:
            module.op.set_attribute("no_dialect_prefix", 1)


@pytest.mark.parametrize("how", ["raises", "breaks dominance", "displeases Triton"])
def test_a_failing_pass_gives_a_warning_and_the_original_kernel(gather, how):
    for _ in ("cold", "warm on disk"):
        gather.device_caches.clear()
        with use_passes(Broken(how)) as hook, pytest.warns(PassWarning, match="left gather as"):
            assert launch(gather) == 1
        assert hook.kernels[0].failure


def test_a_kernel_that_a_pipeline_fails_on_keeps_tritons_buffer_ops(gather):
    with use_passes("buffer-ops", Broken("raises")), pytest.warns(PassWarning):
        assert (launch(gather), loads_run()) == (1, {"buffer"})


@pytest.mark.parametrize("stage", ["llir", "amdgcn", "hsaco"])
def test_a_failure_in_a_later_stage_gives_the_original_kernel(gather, monkeypatch, stage):
    stock = warm_up(gather).asm
    make, calls = getattr(HIPBackend, f"make_{stage}"), []

    def fail_once(*arguments):
        calls.append(stage)
        if len(calls) == 1:
            raise RuntimeError("out of luck")
        return make(*arguments)

    monkeypatch.setattr(HIPBackend, f"make_{stage}", staticmethod(fail_once))
    passes = AddInstead(20.0 + len(stage)), GUARDED
    with use_passes(*passes) as hook, pytest.warns(PassWarning, match=f"{stage} .*out of luck"):
        assert launch(gather) == 1
        assert warm_up(gather).asm == stock
    assert hook.kernels[0].condition is None


def stage_hook(change):
    def hook(backend=None, stages=None, options=None, *rest):
        if backend is None:
            return f"theirs{os.getpid()}", "theirs"
        return change(backend, stages, options)

    return hook


@pytest.mark.parametrize(("when", "amount"), [("earlier", 11.0), ("later", 12.0)])
def test_a_stage_hook_runs_beside_the_passes(gather, when, amount):
    seen = []

    def watch_ttgir(backend, stages, options):
        make = stages["ttgir"]
        stages["ttgir"] = lambda *call: seen.append(make(*call)) or seen[-1]

    theirs, knobs = stage_hook(watch_ttgir), triton.knobs.runtime
    with knobs.scope(), warnings.catch_warnings():
        warnings.simplefilter("error", PassWarning)
        knobs.add_stages_inspection_hook = theirs if when == "earlier" else None
        with use_passes(AddInstead(amount)):
            if when == "later":
                knobs.add_stages_inspection_hook = theirs
            assert launch(gather) == amount
        assert knobs.add_stages_inspection_hook is theirs
    assert len(seen) == 1


def test_a_stage_hook_that_leaves_no_place_for_the_passes_gives_a_warning(gather, monkeypatch):
    def replace_ttgir(backend, stages, options):
        stages["ttgir"] = lambda module, data: HIPBackend.make_ttgir(module, data, options)

    theirs = stage_hook(replace_ttgir)
    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", theirs)
    with use_passes(AddInstead(13.0)), pytest.warns(PassWarning, match="a stage hook replaced"):
        assert launch(gather) == 1


def test_a_ttgir_file_skips_the_passes_with_a_warning(gather, tmp_path):
    path = tmp_path / "gather.ttgir"
    path.write_text(warm_up(gather).asm["ttgir"])
    with use_passes(AddInstead(5.0)), pytest.warns(PassWarning, match="its source is a file"):
        triton.compile(str(path))
