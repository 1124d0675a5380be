import pytest

import tritonir
from tritonir.targets import parse_target, target_of


@pytest.mark.parametrize(
    ("text", "name", "backend", "warp_size", "family"),
    [
        ("gfx942", "gfx942", "hip", 64, "cdna3"),
        ("hip:gfx950", "gfx950", "hip", 64, "cdna4"),
        ("gfx90a:sramecc+:xnack-", "gfx90a", "hip", 64, "cdna2"),
        ("gfx1151", "gfx1151", "hip", 32, "rdna3"),
        ("gfx1201", "gfx1201", "hip", 32, "rdna4"),
        ("gfx1170", "gfx1170", "hip", 32, "rdna4m"),
        ("gfx1251", "gfx1251", "hip", 32, "gfx1250"),
        ("hip:gfx1250-strict", "gfx1250-strict", "hip", 32, "gfx1250"),
        ("gfx906", "gfx906", "hip", 64, "gfx906"),
        ("sm_103f", "cuda:103", "cuda", 32, "nvidia"),
        ("gfx1399", "gfx1399", "hip", 32, "gfx1399"),
        ("cuda:90", "cuda:90", "cuda", 32, "nvidia"),
        ("sm_90a", "cuda:90", "cuda", 32, "nvidia"),
        ("SM_130", "cuda:130", "cuda", 32, "nvidia"),
    ],
)
def test_spellings(text, name, backend, warp_size, family):
    target = parse_target(text)
    assert (target.name, target.backend) == (name, backend)
    assert (target.warp_size, target.family) == (warp_size, family)


@pytest.mark.parametrize(
    "text", ["", "h100", "gfx9", "cuda:", "hip:90", "cuda:gfx942", "gfx11-generic", "gfx942-strict"]
)
def test_nonsense_is_rejected(text):
    with pytest.raises(ValueError, match="unknown target"):
        parse_target(text)


@pytest.mark.parametrize(
    ("kib", "names"),
    [
        (64, "gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1170 gfx1201 gfx1310 sm_75"),
        (96, "sm_70 sm_72"),
        (99, "sm_86 sm_88 sm_89 sm_120 sm_121"),
        (160, "gfx950"),
        (163, "sm_80 sm_87"),
        (227, "sm_90 sm_100 sm_101 sm_103 sm_110"),
        (320, "gfx1250 gfx1250-strict gfx1251"),
        (327, "sm_107"),
    ],
)
def test_shared_memory(kib, names):
    assert {parse_target(name).shared_memory_bytes for name in names.split()} == {kib * 1024}


@pytest.mark.parametrize("name", ["gfx906", "gfx1170", "gfx1250-strict", "gfx1251", "cuda:107"])
def test_the_name_and_warp_size_that_triton_writes_are_read_back(name):
    pytest.importorskip("triton")
    empty = "module { tt.func public @f() { tt.return } }"
    module = tritonir.parse(tritonir.compile_module(empty, name, until="ttgir").artifacts["ttgir"])
    assert target_of(module).name == name
    assert target_of(module).warp_size == module.attr("ttg.threads-per-warp")


def test_a_module_may_name_no_target(testdata):
    assert target_of(tritonir.load(testdata / "matmul.ttgir")) == parse_target("gfx942")
    assert target_of(tritonir.parse("module { tt.func @f() { tt.return } }")) is None
