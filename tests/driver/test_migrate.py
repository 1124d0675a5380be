import re
import subprocess
import sys
from pathlib import Path

import pytest

from tools.check import emulator as check_emulator
from tools.check.conformance import parts_under
from tools.check.migration import changed_by_triton, outline
from tools.support.corpus_launches import corpus_launch
from tools.support.triton_reader import available_readers
from tritonir import TritonIRError, load, migrate, parse, verify
from tritonir.dialects import VERSIONS

ROOT = Path(__file__).parents[2]
EXAMPLES = ("up.mlir", "down.mlir", "mfma.mlir")
KERNELS = ("matmul.ttgir", "matmul.sm_90.ttgir", "softmax.ttgir", "strided_matmul.ttgir")


@pytest.fixture(scope="module")
def readers():
    found = available_readers()
    yield found
    for reader in found.values():
        reader.close()


@pytest.mark.parametrize("version", VERSIONS, ids=str)
def test_triton_prints_back_what_was_migrated_for_it(readers, version):
    if version not in readers:
        pytest.skip(f"TRITONIR_TRITONS holds no Triton {version}")
    paths = [ROOT / "lit_tests" / "migrate" / name for name in EXAMPLES]
    paths += [ROOT / "testdata" / name for name in KERNELS]
    for part in (part for path in paths for part in parts_under(path)):
        module = parse(part.text, filename=part.name, first_line=part.first_line)
        if version < module.version and part.name == "up.mlir":
            continue
        try:
            migrate(module, version)
        except TritonIRError as error:
            assert version == (3, 3) and "amd_rotating_shared" in str(error) + part.text
            continue
        verify(module)
        assert changed_by_triton(module, readers[version]) is None, part


@pytest.mark.parametrize("version", VERSIONS, ids=str)
def test_triton_reads_what_each_step_makes(readers, version):
    if version not in readers:
        pytest.skip(f"TRITONIR_TRITONS holds no Triton {version}")
    problems = {}
    for path in (ROOT / "lit_tests" / "migrate" / "steps").glob("*.mlir"):
        if int(re.search(r"--triton-version 3\.(\d+)", path.read_text())[1]) != version[1]:
            continue
        for part in (part for part in parts_under(path) if "expected-error" not in part.text):
            module = parse(part.text)
            migrate(module, version)
            problems[part.name, part.first_line] = changed_by_triton(module, readers[version])
    assert problems and {part: why for part, why in problems.items() if why} == {}


def test_the_check_sees_what_triton_drops_silently(readers):
    module = load(ROOT / "lit_tests" / "migrate" / "mfma.mlir")
    migrate(module, "3.9")
    stale = parse(str(module).replace("version = 3", "versionMajor = 3"), version=(3, 9))
    assert "Triton changes" in changed_by_triton(stale, readers[max(readers)])


@pytest.mark.parametrize("version", ["3.5", "3.6", "3.7", "3.8"])
def test_there_and_back_gives_the_same_module(testdata, version):
    original, module = (load(testdata / "matmul.ttgir", version=(3, 9)) for _ in range(2))
    assert migrate(module, version) == []
    module = parse(str(module))
    migrate(module, "3.9")
    assert outline(module) == outline(original)


def test_its_own_version_changes_nothing(testdata):
    for path in testdata.glob("*.ttgir"):
        module = load(path)
        assert migrate(module, "3.9.0") == [] and str(module) == path.read_text()


def test_each_dropped_hint_is_returned():
    module = load(ROOT / "lit_tests" / "migrate" / "down.mlir")
    remarks = [(remark.op_name, remark.diagnostic.message) for remark in migrate(module, (3, 7))]
    assert ("amdg.buffer_load", "dropped the hint 'evict'") in remarks
    assert "contiguity = 4" in str(module)


def one_warp(body, target="hip:gfx942", lanes=64, version=None):
    attributes = f'"ttg.num-warps" = 1 : i32, "ttg.threads-per-warp" = {lanes} : i32'
    text = f"""module attributes {{{attributes}, ttg.target = "{target}"}} {{
        tt.func @f(%flag: i1) {{\n{body}\ntt.return\n}}\n}}\n"""
    return parse(text, version=version)


@pytest.mark.parametrize(
    ("registers", "source", "target"), [("[0]", (3, 6), (3, 9)), ("", (3, 9), (3, 6))]
)
def test_a_reshape_into_a_tile_larger_than_its_tensor(readers, registers, source, target):
    """As in `tl.sort`. Triton's verifier is the judge."""
    if target not in readers:
        pytest.skip(f"TRITONIR_TRITONS holds no Triton {target}")
    line = f"""tensor<2xi32, #ttg.linear<{{register = [{registers}],
        lane = [[1], [0], [0], [0], [0], [0]], warp = [], block = []}}>>"""
    cube = """tensor<1x2x1xi32, #ttg.blocked<{sizePerThread = [1, 1, 2],
        threadsPerWarp = [32, 2, 1], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>>"""
    body = f"""%line = tt.make_range {{end = 2 : i32, start = 0 : i32}} : {line}
        %cube = tt.reshape %line : {line} -> {cube}"""
    assert "Expected result" in changed_by_triton(one_warp(body, version=target), readers[target])
    module = one_warp(body)
    module.version = source
    migrate(module, target)
    assert changed_by_triton(module, readers[target]) is None


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%y = tt.fp_to_fp %x, rounding = rtne : f16 -> bf16", ": f32 to bf16"),
        ("%y = tt.fp_to_fp %x, rounding = rtz : f16 -> bf16", "rtz : f32 -> bf16"),
        (
            """%w = arith.extf %x : f16 to f32
            %y = tt.extern_elementwise %w {libname = "", libpath = "", pure = true,
                symbol = "__triton_hip_rint"} : (f32) -> f32""",
            '"__ocml_rint_f32"',
        ),
        ("scf.if %flag {\n}\n%token = ttg.async_wait {num = 0 : i32}", "} else {"),
    ],
)
def test_what_3_6_reads_but_cannot_compile(body, expected):
    module = one_warp(f"%x = arith.constant 1.0 : f16\n{body}")
    module.version = (3, 9)
    migrate(module, "3.6")
    verify(module)
    assert expected in str(module)


def test_a_tma_buffer_of_one_axis_is_not_transposed():
    fields = "swizzlingByteWidth = 0, transposed = true, elementBitWidth = 32, rank = 1"
    buffer = f"!ttg.memdesc<64xi32, #ttg.nvmma_shared<{{{fields}}}>, #ttg.shared_memory, mutable>"
    module = one_warp(f"%buffer = ttg.local_alloc : () -> {buffer}", "cuda:90", 32)
    migrate(module, "3.7")
    assert "transposed = false" in str(module)


def test_an_unused_alias_does_not_stand_in_the_way():
    module = parse("#unused = #ttg.shared_linear<{offset = [[1]]}, alignment = 16>\nmodule {\n}\n")
    migrate(module, "3.4")
    assert "shared_linear" not in str(module)


def sweep(folder, *words, env=None):
    command = [sys.executable, "-m", "tools.check.migration", folder, *words]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_sample_of_the_corpus_compiles_on_3_9(corpus):
    report = sweep(corpus, "--to", "3.9", "--compile", "--every", "13")
    assert "3.3 to 3.9" in report and "3.6 to 3.9" in report and "no counterpart" not in report


def test_a_sample_of_the_corpus_compiles_on_3_6(corpus, triton_env):
    words = "--from", "3.9", "--to", "3.6", "--compile", "--every", "23"
    report = sweep(corpus, *words, env=triton_env("3.6"))
    assert "compiled" in report and "no counterpart" not in report


@pytest.mark.parametrize("version", ["3.6", "3.9"])
def test_triton_reads_the_whole_corpus_back(corpus, triton_env, version):
    triton_env("3.6")
    report = sweep(corpus, "--to", version)
    assert "read back unchanged" in report and "no counterpart" not in report


def test_migrated_machine_code_computes_what_the_old_ir_does(corpus):
    paths = sorted(corpus.rglob("*.small.gfx942.3.3.1.ttgir"))
    with_dots = [path for path in paths if "tt.dot" in path.read_text()]
    assert with_dots
    for path in with_dots:
        outcomes = check_emulator.check(path, corpus_launch(path), builds=["none"], sample=2)
        assert outcomes["none"].problem is None, path.name
