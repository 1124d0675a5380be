"""A file's version follows from its spellings."""

import pytest
from syntax.snippets import function

from tritonir import syntax
from tritonir.syntax.text import versions

ARGUMENTS = "%p: !tt.ptr<f32>, %o: tensor<4xi32>, %t: !ttg.async.token, %v: tensor<4xf32>"
POLICY = "#tt.cache_policy<cache_modifier = cg, eviction_policy = evict_normal>"


def tdm_copy(predicate):
    """Only the type of its last operand, which the text does not give, tells 3.6 from 3.7."""
    descriptor, buffer = "!tt.tensordesc<tensor<4xf32>>", "!ttg.memdesc<4xf32, #a.b, #a.c>"
    return f"""
        %d, %m, %i = other.values
        %k = ub.poison : {predicate}
        %x = amdg.async_tdm_copy_global_to_local %d[%i] into %m, %k : {descriptor} -> {buffer}
    """


def mfma(fields):
    return f"%x = ub.poison : tensor<32x32xf32, #ttg.amd_mfma<{{warpsPerCTA = [1, 1], {fields}}}>>"


@pytest.mark.parametrize(
    ("body", "minors"),
    [
        ("%x = tt.load %p : !tt.ptr<f32>", "3456789"),
        ("%x = tt.load %p cacheModifier = cg : !tt.ptr<f32>", "345678"),
        (f"%x = tt.load %p {{cachePolicy = {POLICY}}} : !tt.ptr<f32>", "9"),
        ("%x = amdgpu.buffer_load %p[%o] : tensor<4xf32>", "345"),
        ("%x = amdg.buffer_load %p[%o] : tensor<4xf32>", "678"),
        ("%x = amdg.buffer_load %p[%o] {contiguity = 4 : i32} : tensor<4xf32>", "78"),
        ("%x = amdg.buffer_load %p[%o] : !tt.ptr<f32> -> tensor<4xf32>", "9"),
        ("%x = ttg.async_commit_group %t", "34"),
        ("%x = ttg.async_commit_group tokens %t\nrocdl.sched.barrier 0", "5678"),
        ("ttg.barrier all", "789"),
        (tdm_copy("i1"), "6"),
        (tdm_copy("i32"), "7"),
        ("%x = arith.negf %v : tensor<4xf32>", "89"),
        (mfma("versionMajor = 3, versionMinor = 0, instrShape = [32, 32]"), "34"),
        (mfma("version = 3, instrShape = [32, 32]"), "5"),
        (mfma("version = 3, instrShape = [32, 32, 8]"), "6789"),
        ("%x = ub.poison : !tt.tensordesc<tensor<4xf32>>", "34567"),
        ("%x = ub.poison : !tt.tensordesc<4xf32>", "89"),
        # Triton ignores a layout's unknown fields, so an op's syntax counts for more.
        (mfma("versionMajor = 3, instrShape = [32, 32]") + "\nrocdl.sched.barrier none", "9"),
    ],
)
def test_candidates(body, minors):
    # The second time, the op's outline is known and the fast path reads it.
    for _ in range(2):
        found = syntax.parse(function(body, ARGUMENTS)).source.candidates
        assert found == {(3, int(minor)) for minor in minors}


@pytest.mark.parametrize(
    ("installed", "asked", "chosen"),
    [
        (None, None, (3, 8)),
        ((3, 6), None, (3, 6)),
        ((3, 9), None, (3, 8)),
        ((3, 6), (3, 7), (3, 7)),
        (None, (3, 3), (3, 6)),
    ],
)
def test_choice_among_candidates(installed, asked, chosen, monkeypatch):
    monkeypatch.setattr(versions, "_installed_triton", lambda: installed)
    text = function("%x = amdg.buffer_load %p[%o] : tensor<4xf32>", ARGUMENTS)
    assert syntax.parse(text, version=asked).version == chosen


def test_the_installed_triton_is_found_without_importing_it():
    triton = pytest.importorskip("triton")
    assert versions._installed_triton() == tuple(map(int, triton.__version__.split(".")[:2]))


def test_another_version_respells_only_what_differs():
    body = "%x = amdgpu.buffer_load %p[%o] : tensor<4xf32>\n%y = tt.load  %p : !tt.ptr<f32>"
    text = function(body, ARGUMENTS)
    module = syntax.parse(text)
    module.version = (3, 9)
    assert str(module) == text.replace("amdgpu", "amdg").replace("] :", "] : !tt.ptr<f32> ->")


@pytest.mark.parametrize(
    ("neighbour", "modifier", "written"),
    [("0", "cg", "cacheModifier = cg"), ("none", None, "{cache = 3 : i32}")],
)
def test_a_numbered_cache_modifier_counts_only_where_triton_reads_it(neighbour, modifier, written):
    body = f"%x = tt.load %p {{cache = 3 : i32}} : !tt.ptr<f32>\nrocdl.sched.barrier {neighbour}"
    module = syntax.parse(function(body, ARGUMENTS))
    assert module.walk("tt.load")[0].attr("cache") == modifier
    assert f"tt.load %p {written} :" in syntax.format_module(module, as_read=False)


def test_a_file_of_mixed_spellings_is_mended_only_when_its_version_is_set():
    body = "%x = amdgpu.buffer_load %p[%o] : tensor<4xf32>\nttg.barrier all"
    module = syntax.parse(function(body, ARGUMENTS), version=(3, 8))
    assert str(module) == function(body, ARGUMENTS)
    module.version = module.version
    assert str(module) == function(body.replace("amdgpu", "amdg"), ARGUMENTS)
