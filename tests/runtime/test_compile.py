"""compile_module and tritonir-compile, against the installed Triton."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tritonir
from tritonir import syntax
from tritonir.cli.compile import main
from tritonir.diagnostics import TritonIRError
from tritonir.runtime import compile_module, worker
from tritonir.runtime.compiler import with_triton_buffer_ops
from tritonir.runtime.failures import explain
from tritonir.runtime.installed import require_triton
from tritonir.transforms.framework.manager import run_passes

pytestmark = pytest.mark.usefixtures("triton_version")

KERNEL = """\
#b = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [2], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 2 : i32, ttg.target = "hip:gfx942", \
"ttg.threads-per-warp" = 64 : i32} {
  tt.func public @fill(%out: !tt.ptr<f32>, %value: f32) {
    %lanes = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32, #b>
    %base = tt.splat %out : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>, #b>
    %to = tt.addptr %base, %lanes : tensor<128x!tt.ptr<f32>, #b>, tensor<128xi32, #b>
    %values = tt.splat %value : f32 -> tensor<128xf32, #b>
    tt.store %to, %values : tensor<128x!tt.ptr<f32>, #b>
    tt.return
  }
}
"""
STORE = "tt.store %to, %values : tensor<128x!tt.ptr<f32>, #b>"
UNLOWERABLE = KERNEL.replace(
    STORE, f"%t = math.tanh %values : tensor<128xf32, #b>\n    {STORE.replace('%values', '%t')}"
)
CRASHING = KERNEL.replace(
    STORE,
    "%old = amdg.buffer_atomic_rmw max, acq_rel, gpu, %values, %out[%lanes]"
    " : !tt.ptr<f32> -> tensor<128xf32, #b>",
)


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.delenv("TRITONIR_CACHE", raising=False)


@pytest.fixture
def kernel_file(tmp_path):
    path = tmp_path / "fill.ttgir"
    path.write_text(KERNEL)
    return path


def test_the_result_is_that_of_tritons_own_compile(testdata, tmp_path):
    script = (
        "import sys, triton; from triton.backends.compiler import GPUTarget;"
        "print(triton.compile(sys.argv[1], GPUTarget('hip', 'gfx942', 64)).asm['amdgcn'], end='')"
    )
    compiled = compile_module(syntax.load(str(testdata / "softmax.ttgir")))
    file = tmp_path / "softmax.ttgir"
    file.write_text(compiled.artifacts["ttgir"])
    environment = os.environ | {"TRITON_CACHE_DIR": str(tmp_path)}
    theirs = subprocess.check_output([sys.executable, "-c", script, file], env=environment)
    assert compiled.artifacts["amdgcn"] == theirs.decode()


def test_name_signature_and_warps_come_from_the_module():
    compiled = compile_module(KERNEL)
    assert (compiled.name, compiled.signature) == ("fill", ("*fp32", "fp32"))
    assert ".max_flat_workgroup_size: 128" in compiled.artifacts["amdgcn"]
    assert compiled.artifacts["hsaco"].startswith(b"\x7fELF")
    assert compiled.stats.opcodes["global_store_dword"] == 1


@pytest.mark.parametrize("target", ["gfx90a", "gfx950", "gfx1100", "cuda:80", "cuda:90"])
def test_other_targets_leave_the_callers_module_alone(target):
    module = syntax.parse(KERNEL, filename="fill.ttgir")
    compiled = compile_module(module, target)
    assembly = compiled.artifacts["ptx" if "cuda" in target else "amdgcn"]
    assert target.replace("cuda:", ".target sm_") in assembly
    assert compiled.stats.registers > 0 < compiled.stats.instructions
    assert compiled.stats.branches == 0
    assert str(module) == KERNEL


def test_our_matmul_has_only_wide_buffer_loads_on_amd_and_wgmma_on_nvidia(testdata):
    module = syntax.load(str(testdata / "matmul.ttgir"))
    run_passes(module, "buffer-ops")
    opcodes = compile_module(module).stats.opcodes
    assert not [name for name in opcodes if name.startswith("global_")]
    assert {name for name in opcodes if "buffer_load" in name} == {"buffer_load_dwordx4"}
    hopper = compile_module(module, "cuda:90")
    assert "wgmma" in hopper.artifacts["ptx"]
    assert hopper.stats.branches >= 2  # its two loops


@pytest.mark.parametrize(("target", "has_it"), [("gfx950", True), ("gfx942", False)])
def test_a_buffer_atomic_stays_only_on_a_chip_that_has_it(target, has_it):
    atomic = (
        "%old = amdg.buffer_atomic_rmw fadd, relaxed, gpu, %values, %out[%lanes]"
        " : !tt.ptr<f32> -> tensor<128xf32, #b>"
    )
    text = KERNEL.replace(STORE, atomic).replace("f32", "bf16").replace("gfx942", "gfx950")
    in_pairs = text.replace("Thread = [1]", "Thread = [2]").replace(
        "<bf16>, %value", "<bf16> {tt.divisibility = 16 : i32}, %value"
    )
    opcodes = compile_module(in_pairs, target).stats.opcodes
    assert ("buffer_atomic_pk_add_bf16" in opcodes) == has_it
    assert any("atomic" in name for name in opcodes)


@pytest.mark.parametrize("warps", [1, 2])
@pytest.mark.parametrize("shape", ["16x16", "2x16x16"])
def test_wmma_layouts_compile_as_triton_printed_them(shape, warps):
    ttir = """tt.func public @square(%a: !tt.ptr<f16>, %c: !tt.ptr<f32>) {
      %as = tt.splat %a : !tt.ptr<f16> -> tensor<Sx!tt.ptr<f16>>
      %cs = tt.splat %c : !tt.ptr<f32> -> tensor<Sx!tt.ptr<f32>>
      %av = tt.load %as : tensor<Sx!tt.ptr<f16>>
      %cv = tt.load %cs : tensor<Sx!tt.ptr<f32>>
      %d = tt.dot %av, %av, %cv : tensor<Sxf16> * tensor<Sxf16> -> tensor<Sxf32>
      tt.store %cs, %d : tensor<Sx!tt.ptr<f32>>
      tt.return
    }""".replace("S", shape)
    direct = compile_module(ttir, "gfx1100", num_warps=warps)
    printed = syntax.parse(direct.artifacts["ttgir"], version=require_triton("a test").version)
    assert direct.stats.opcodes["v_wmma_f32_16x16x16_f16"]
    assert compile_module(printed).stats.opcodes == direct.stats.opcodes


def test_tritons_buffer_pass_never_runs_unasked(testdata):
    compiled = compile_module(syntax.load(testdata / "vector_add.ttgir"), "gfx1100")
    assert not [name for name in compiled.stats.opcodes if name.startswith("buffer_")]


def test_the_reference_gives_the_figures_known_for_it(shared, triton_version):
    if triton_version != (3, 9):
        pytest.skip("the figures are those of Triton 3.9")
    module = syntax.load(str(shared / "reference/persistent_kernel.mlir"))
    plain = compile_module(module).stats
    converted = compile_module(with_triton_buffer_ops(module)).stats
    assert (plain.instructions, plain.branches) == (1695, 60)
    assert (converted.instructions, converted.branches) == (pytest.approx(1112, abs=5), 6)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (KERNEL.replace("warpsPerCTA = [2]", "warpsPerCTA = [4]"), 4, "warps"),
        (UNLOWERABLE, 8, "tanh"),
    ],
    ids=["verifier", "lowering"],
)
def test_tritons_errors_point_at_the_line(text, line, words):
    with pytest.raises(TritonIRError, match=words) as raised:
        compile_module(syntax.parse(text, filename="bad.ttgir"))
    found = raised.value.diagnostic
    assert (found.file, found.line) == ("bad.ttgir", line)
    assert found.source_line == text.splitlines()[line - 1]


def test_an_op_that_triton_silently_fails_to_lower_gets_a_hint():
    with pytest.raises(TritonIRError, match="no lowering for some op"):
        compile_module(CRASHING.replace("max, acq_rel, gpu", "fadd, acq_rel, sys"))


def test_an_abort_shows_the_assertion_and_the_pass():
    unsettled = KERNEL.replace(", #b>", ", #gluon.auto_encoding>")
    with pytest.raises(
        worker.JobFailed
    ) as raised:  # As TTGIR, which compile_module knows it is not.
        worker.run_job("compile_text", unsettled, "ttgir", ("hip", "gfx942", 64), {}, "llir")
    found = explain(raised.value, "failed", syntax.parse(KERNEL), {}).diagnostic
    assert re.fullmatch(
        r"failed: Assertion .*unknown layout.* failed at \w+\.cpp:\d+", found.message
    )
    assert re.fullmatch(r"Triton's pass \w+ crashed", found.notes[0])


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (
            f"python: /a/b.cpp:7: f<{'T, ' * 300}>(): Assertion `n > 0' failed.",
            "`n > 0' failed at b",
        ),
        ("odd type\nUNREACHABLE executed at /a/b.cpp:7!", "odd type UNREACHABLE"),
        ("LLVM ERROR: no\nk.mlir:2:1: error: A signal was caught while", "failed: LLVM ERROR: no"),
        ("k.mlir:2:1: error: bad op\nLLVM ERROR: no", "bad op\nnote: Triton then aborted: LLVM"),
        ("terminate called after throwing an instance of 'E'\n  what():  map::at", "E: map::at"),
    ],
    ids=["assertion", "unreachable", "caught", "after an error", "exception"],
)
def test_the_cause_is_found_in_what_triton_printed(log, words):
    failure = worker.JobFailed("Triton crashed (Aborted)", log)
    assert words in str(explain(failure, "failed", syntax.parse(KERNEL), {}))


def test_a_crash_in_triton_is_an_error_and_the_next_compile_works():
    compile_module(KERNEL, "cuda:90")  # What the worker printed for it must not show again.
    with pytest.raises(TritonIRError, match="cannot compile this for gfx942: LLVM ERROR"):
        compile_module(CRASHING)
    assert compile_module(KERNEL).name == "fill"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (KERNEL, {"num_warps": 8}, "contradicts"),
        (KERNEL, {"waves": 1}, "no option 'waves'"),
        (KERNEL, {"waves_per_eu": "two"}, "takes a value such as"),
        (KERNEL, {"until": "ptx"}, "no stage 'ptx'"),
        (KERNEL, {"target": "voodoo2"}, "unknown target"),
        (KERNEL.replace('ttg.target = "hip:gfx942", ', ""), {}, "no ttg.target"),
        (KERNEL.replace("hip:gfx942", "hip:gfx1100"), {}, "64 threads per warp"),
        (KERNEL.replace("public", "private"), {}, "one public"),
    ],
    ids=lambda value: "" if isinstance(value, str) and "\n" in value else None,
)
def test_requests_that_make_no_sense(text, options, words):
    with pytest.raises(TritonIRError, match=words):
        compile_module(text, **options)


def test_workers_are_reused_and_threads_get_their_own_answers():
    compile_module(KERNEL)
    before = [idle.process.pid for idle in worker._idle]
    compile_module(KERNEL)
    assert [idle.process.pid for idle in worker._idle] == before
    names = [f"kernel{index}" for index in range(6)]
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(compile_module, [KERNEL.replace("fill", name) for name in names])
    assert [result.metadata["name"] for result in results] == names


def test_the_disk_cache_tells_jobs_apart_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITONIR_CACHE", str(tmp_path))
    first = compile_module(KERNEL)
    (entry,) = tmp_path.iterdir()
    with monkeypatch.context() as patch:
        patch.setattr("tritonir.runtime.cache.run_job", None)
        assert compile_module(KERNEL).artifacts == first.artifacts
    entry.write_bytes(b"damaged")
    assert compile_module(KERNEL).stats == first.stats
    compile_module(KERNEL, waves_per_eu=2)
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "off")
    compile_module(KERNEL)
    assert len(list(tmp_path.iterdir())) == 3


def test_the_disk_cache_ends_with_a_change_to_our_code_or_to_triton(tmp_path):
    ours, triton = tmp_path / "tritonir", tmp_path / "triton"
    shutil.copytree(Path(tritonir.__file__).parent, ours)
    (triton / "backends").mkdir(parents=True)
    (triton / "__init__.py").write_text("__version__ = '3.9.0'")
    tool = triton / "backends/ptxas"
    tool.write_text("one")
    script = (
        "from tritonir.runtime import cache; cache.run_job = lambda *_, **__: (print('ran'), '');"
        "cache.cached_job('job')"
    )

    def runs():
        environment = os.environ | {"TRITONIR_CACHE": "cache", "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment
        )

    assert runs() and not runs()
    with (ours / "runtime/jobs.py").open("a") as file:
        file.write("# edited")
    assert runs()
    before = tool.stat()
    tool.write_text("two")
    os.utime(tool, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert runs()


@pytest.mark.parametrize(
    ("name", "flags", "start"),
    [
        ("out.hsaco", [], b"\x7fELF"),
        ("out", [], b"\x7fELF"),
        ("out.ll", [], b"; ModuleID"),
        ("out.bin", ["--emit", "llir"], b"; ModuleID"),
        ("out.ptx", ["--target", "cuda:90"], b"//"),
    ],
)
def test_the_command_writes_what_is_asked_for(kernel_file, tmp_path, name, flags, start):
    assert main([str(kernel_file), "-o", str(tmp_path / name), *flags]) == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_assembly_goes_to_stdout_and_statistics_to_stderr(kernel_file, capfd):
    assert main([str(kernel_file), "--stats"]) == 0
    printed = capfd.readouterr()
    rows = dict(line.split(": ") for line in printed.err.splitlines())
    assert printed.out == ""
    assert (rows["spills"], rows["shared memory"]) == ("0", "0 bytes")
    assert {"registers", "instructions", "branches"} < rows.keys()
    assert main([str(kernel_file)]) == 0
    assert "s_endpgm" in capfd.readouterr().out


def test_a_failed_command_keeps_the_old_output(kernel_file, tmp_path, capfd):
    output = tmp_path / "out.hsaco"
    output.write_text("old")
    assert main([str(kernel_file), "--emit", "ptx", "-o", str(output)]) == 2
    kernel_file.write_text(UNLOWERABLE)
    assert main([str(kernel_file), "-o", str(output)]) == 1
    assert f"{kernel_file}:8:" in capfd.readouterr().err
    assert output.read_text() == "old"


def test_with_no_triton_the_message_says_what_to_install(kernel_file):
    script = (
        "import sys; sys.modules['triton'] = None;"
        "from tritonir.cli.compile import main; sys.exit(main())"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, kernel_file], capture_output=True, text=True
    )
    assert run.returncode == 1
    assert "pip install 'triton" in run.stderr


def test_a_file_for_3_9_compiles_in_3_6(testdata, triton_env):
    command = [sys.executable, "-m", "tritonir.cli.compile", testdata / "attention.ttgir"]
    assert b"v_mfma" in subprocess.check_output(command, env=triton_env("3.6"))
