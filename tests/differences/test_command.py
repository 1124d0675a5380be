"""tritonir-diff on files, and on caches that Triton itself filled."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections import Counter

import pytest

import tritonir
from tritonir.cli.diff import main
from tritonir.differences.causes import cause_of
from tritonir.differences.listing import read_listing

FILL = """
import sys, triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
sys.path.append(sys.argv[1])
import kernels
stages, marks = int(sys.argv[2]), {(i,): [["tt.divisibility", 16]] for i in range(3)}
signature = {"x": "*fp16", "out": "*fp32", "n": "i32", "BLOCK": "constexpr"}
amd, nvidia = GPUTarget("hip", "gfx942", 64), GPUTarget("cuda", 80, 32)
for kernel, block, target in (
    (kernels.gram, 64, amd), (kernels.gram, 64, nvidia), (kernels.widen, 256, amd),
    (kernels.widen, 512, amd),
):
    source = ASTSource(kernel, signature, {"BLOCK": block}, marks)
    triton.compile(source, target, {"num_stages": stages})
"""
KERNELS = """import triton, triton.language as tl
@triton.jit
def gram(x, out, n, BLOCK: tl.constexpr):
    places = tl.arange(0, BLOCK)[:, None] * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK, BLOCK], tl.float32)
    for i in range(n):
        tile = tl.load(x + i * BLOCK * BLOCK + places)
        total = tl.dot(tile, tl.load(x + places + (i + 1) * BLOCK * BLOCK), total)
    tl.store(out + places, total)
@triton.jit
def widen(x, out, n, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), tl.load(x + tl.arange(0, BLOCK)))
"""


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    """The same four kernels, with one pipeline stage and with two."""
    pytest.importorskip("triton")
    folder = tmp_path_factory.mktemp("caches")
    (folder / "kernels.py").write_text(KERNELS)
    for stages in "12":
        environment = os.environ | {"TRITON_CACHE_DIR": str(folder / stages)}
        command = [sys.executable, "-W", "ignore", "-c", FILL, folder, stages]
        subprocess.run(command, env=environment, check=True)
    return folder / "1", folder / "2"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "-j", "1"])
        return status, *capsys.readouterr()

    return run


def test_two_caches(caches, run):
    status, out, _ = run(*caches, "--format", "json")
    record = json.loads(out)
    assert (status, record["version"], record["same"]) == (1, 1, False)
    verdicts = [(kernel["after"]["name"], kernel["same"]) for kernel in record["kernels"]]
    assert verdicts == [("gram", False)] * 2 + [("widen", True)] * 2
    for kernel in record["kernels"][:2]:
        found = {
            (line["after"]["line"], change["topic"]): change
            for line in kernel["lines"]
            for change in line["changes"]
            if line["after"]
        }
        assert "loaded 1 trip ahead, in a loop" in found[7, "pipelining"]["after"]
        stats = tritonir.compile_module(tritonir.load(kernel["after"]["file"])).stats
        figures, loop = kernel["after"]["figures"], Counter(found[6, "loop"]["after"])
        assert figures["registers"] == stats.registers
        assert figures["instructions"] == stats.instructions > loop.total()
        # 64 x 64 x 64 over four warps, in steps of 32 x 32 x 8 or of 16 x 8 x 16. LLVM may unroll.
        assert loop["v_mfma_f32_32x32x8_f16"] in (8, 16) or loop["HMMA.16816.F32"] == 32


def test_a_cache_is_the_same_as_its_copy_under_other_names(caches, run, tmp_path):
    for number, entry in enumerate(sorted(caches[0].iterdir(), reverse=True)):
        shutil.copytree(entry, tmp_path / str(number))
    assert run(caches[0], tmp_path) == (0, "Kernels: 4 are the same\n", "")
    shutil.rmtree(next(tmp_path.glob("*/widen.ttgir")).parent)
    next(tmp_path.glob("*/gram.cubin")).write_bytes(b"\x7fELF")
    status, out, _ = run(caches[0], tmp_path)
    assert status == 1 and "only in A: @widen" in out and "its cubin is damaged" in out
    assert out.endswith("Kernels: 2 are the same, 1 only in A, 1 skipped\n")


def test_one_file_is_looked_for_in_a_cache(caches):
    for file in caches[0].glob("*/widen.ttgir"):
        result = tritonir.diff(file, caches[1])
        assert result.is_same and len(result.kernels) == 1


def test_a_variant_goes_with_its_stock_kernel(testdata, tmp_path):
    module = tritonir.load(testdata / "strided_matmul.ttgir")
    for folder in "AB":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "z.ttgir").write_text(str(module))
    tritonir.run_passes(module, ["buffer-ops{guard=launch}"])
    (tmp_path / "B" / "variant.ttgir").write_text(str(module))
    result = tritonir.diff(tmp_path / "A", tmp_path / "B", compile=0)
    (changed,) = (kernel for kernel in result.kernels if not kernel.is_same)
    assert changed.before.file.endswith("z.ttgir") and changed.after.file.endswith("variant.ttgir")
    assert len(result.kernels) == 2 and not result.only_after


def test_two_logs_with_several_kernels_of_one_name(testdata, tmp_path):
    text = (testdata / "vector_add.ttgir").read_text()
    smaller = text.replace("1024", "512")
    logs = {"A": (text, smaller), "B": (smaller, text.replace("arith.addf", "arith.subf"))}
    for name, texts in logs.items():
        payloads = (
            {"metadata": {"name": "vector_add", "hash": str(n)}, "file_content": {"k.ttgir": ir}}
            for n, ir in enumerate(texts)
        )
        events = (json.dumps({"event_type": "compilation", "payload": each}) for each in payloads)
        (tmp_path / f"{name}.ndjson").write_text("\n".join(events))
    changed, same = tritonir.diff(tmp_path / "A.ndjson", tmp_path / "B.ndjson", compile=0).kernels
    assert same.is_same and [line.after.line for line in changed.lines] == [17]


def test_the_cause_in_the_ir(caches, run):
    files = (next(cache.glob("*/gram.amdgcn")).with_suffix(".ttgir") for cache in caches)
    status, out, _ = run(*files, "--tritons", "installed", "installed")
    assert status == 1 and "The cause lies in the IR" in out


def test_the_cause_below_the_ir(shared, triton_env, tmp_path):
    old = triton_env("3.6")["PYTHONPATH"].split(os.pathsep)[0]
    with tarfile.open(shared / "serving.tar.xz") as tar:
        text = tar.extractfile("serving/aiter/aiter_sparse_mla.mixed.stock.ttgir").read().decode()
    before, after = tritonir.parse(text), tritonir.parse(text)
    tritonir.migrate(before, "3.6")
    (kernel,) = tritonir.diff(before, after, tritons=(old, "installed")).kernels
    assert kernel.cause.lies == "below"
    assert (kernel.before.figures["registers"], kernel.after.figures["registers"]) == (236, 273)


@pytest.mark.parametrize(
    ("registers", "lies"),
    [
        ((100, 200, 104, 204), "below"),
        ((100, 104, 200, 204), "ir"),
        ((100, 150, 150, 200), "both"),
        ((100, 200, None, 200), "below"),
        ((100, None, None, 200), "unknown"),
        ((100, 100, 100, 100), "neither"),
    ],
)
def test_weighing_a_cause(registers, lies):
    figures = [count and {"registers": count} for count in registers]
    assert cause_of([figures[:2], figures[2:]]).lies == lies


def test_loops_inside_loops_of_machine_code():
    lines = [".amdgcn_target", "\ts_nop 0", ".LBB0_1:", "\tv_outer v0", ".LBB0_2:", "\tv_inner v0"]
    lines += ["\ts_cbranch_scc0 .LBB0_2", "\ts_cbranch_scc1 .LBB0_1", "\ts_endpgm"]
    (depths,) = read_listing("\n".join(lines), ()).by_line().values()
    assert {"s_nop": 0, "v_outer": 1, "v_inner": 2, "s_endpgm": 0}.items() <= dict(
        list(depths)
    ).items()


def test_the_page_keeps_a_files_text_as_text(testdata, run, tmp_path):
    text = (testdata / "vector_add.ttgir").read_text().replace("basic.py", "<script>.py")
    (tmp_path / "<b>.ttgir").write_text(text.replace("sizePerThread = [4]", "sizePerThread = [1]"))
    files = testdata / "vector_add.ttgir", tmp_path / "<b>.ttgir"
    status, page, _ = run(*files, "--format", "html", "--compile", "0")
    assert status == 1 and "&lt;script&gt;.py:15" in page and "&lt;b&gt;.ttgir" in page
    assert "<script>." not in page and "<b>.ttgir" not in page
    assert page.index("tt.load as 1 x 128 bits") < page.index("tt.load as 4 x 32 bits")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["good", "missing"], 1, "missing: error: cannot read it"),
        (["good", "bad"], 1, "bad:1:"),
        (["empty", "good"], 1, "there is no kernel in it"),
        (["good", "good", "--tritons", "empty", "installed"], 1, "there is no `triton` in this"),
        (["good", "good", "--target", "z80"], 1, "z80"),
        (["-", "-"], 2, "only one of A and B"),
    ],
)
def test_bad_input(testdata, run, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(testdata / "vector_add.ttgir", "good")
    (tmp_path / "bad").write_text("module {")
    (tmp_path / "empty").mkdir()
    found, out, error = run(*arguments)
    assert (found, out) == (status, "") and message in error
