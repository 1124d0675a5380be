"""torch.compile's own tuner and launcher, on the stand-in HIP library and down to the emulator.

These need a process of their own: test_torch_compile.py starts it.
"""

import pickle
import re
from contextlib import nullcontext

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from runtime.hip_stand_in import device, host
from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties

from tritonir.runtime import use_passes

N = 64
VALUES = np.arange(1, 4 * N + 1, dtype=np.float32)


@triton.jit
def triton_gather(x_ptr, out_ptr, stride, xnumel, XBLOCK: tl.constexpr):
    lanes = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)
    tl.store(out_ptr + lanes, tl.load(x_ptr + lanes * stride) + 1.0)


@pytest.fixture(autouse=True)
def no_real_device(monkeypatch):
    host.activate()
    monkeypatch.setattr(triton_helpers, "set_driver_to_gpu", lambda: None)
    monkeypatch.setattr(triton_heuristics, "cc_warp_size", lambda _: 64, raising=False)
    monkeypatch.setattr(torch._dynamo.device_interface, "DeviceGuard", lambda *_: nullcontext())
    with torch._inductor.config.patch(use_static_triton_launcher=False):
        yield


def load_kernel(**inductor_meta):
    signature = {"x_ptr": "*fp32", "out_ptr": "*fp32", "stride": "i32", "xnumel": "i32"}
    meta = {
        "signature": signature | {"XBLOCK": "constexpr"},
        "device": DeviceProperties("hip", 0, 304, "gfx942", 9, warp_size=64),
        "constants": {},
        "configs": [{}],
    }
    inductor_meta |= {"grid_type": "Grid1D", "is_hip": True}
    config = {"XBLOCK": N, "num_warps": 1, "num_stages": 1}
    tune = triton_heuristics.fixed_config(config, None, meta, inductor_meta)
    return tune(triton.jit(triton_gather.fn))


def loads_of(tuner, stride, **place):
    (x, _), (out, result) = host.to_device(VALUES, 2 * N, **place), host.zeros(N)
    tuner.run(x, out, stride, N, stream=0)
    assert np.array_equal(result, VALUES[2 * N + stride * np.arange(N)] + 1)
    return set(re.findall(r"\b(buffer|global)_load", device.launched[-1]))


def test_the_launcher_checks_and_no_kernel_has_two_bodies():
    with use_passes("buffer-ops{guard=launch}") as hook:
        tuner = load_kernel()
        assert loads_of(tuner, 1) == {"global"}
        assert loads_of(tuner, 1) == loads_of(tuner, -2) == {"buffer"}
        assert loads_of(tuner, 1, storage_bytes=2**33) == {"buffer"}
        assert loads_of(tuner, -2, storage_bytes=2**33) == {"global"}
    first, for_a_view, _ = hook.kernels
    assert ("0 <= stride" in first.condition, first.fallbacks) == (True, 1)
    assert "bytes_before(x_ptr) <= 1073741824" in for_a_view.condition
    assert loads_of(tuner, -2, storage_bytes=2**33) == {"global"}


def test_a_worker_says_which_kernels_want_the_check():
    with use_passes("buffer-ops{guard=launch}"):
        from torch._inductor import async_compile

        errand = pickle.dumps(async_compile._worker_compile_triton)
    tuner, _ = pickle.loads(errand)(load_kernel, {}, {}).__reduce__()[1][0]
    (result,) = tuner.compile_results
    assert "buffer_load" not in result.kernel.asm["amdgcn"]
    assert len(vars(tuner)["tritonir_wanting"]) == 1


def test_code_for_a_cpp_wrapper_checks_by_itself():
    with use_passes("buffer-ops{guard=launch}"):
        tuner = load_kernel(store_cubin=True)
        tuner.precompile(warm_cache_only=True)
    assembly = tuner.compile_results[0].kernel.asm["amdgcn"]
    assert "buffer_load" in assembly and "global_load" in assembly
