import dataclasses
import subprocess
import sys
from contextlib import suppress
from itertools import islice

import pytest

from tools.support.random_layouts import random_layouts
from tritonir import TritonIRError
from tritonir.layouts import Blocked, Conversion, LayoutError, Linear, Owner, parse_layout

VERSIONS = [(3, minor) for minor in range(3, 10)]
BLOCKED = Blocked((1, 4), (4, 8), (2, 1), (1, 0))
FIELDS = "sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [2, 1], order = [1, 0]"
MFMA = "#ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 4], instrShape = [32, 32, 8]}>"


@pytest.mark.parametrize("version", VERSIONS)
def test_every_spelling_reads_back(version):
    spelled = 0
    for layout, shape, _ in islice(random_layouts(1), 150):
        text = None
        with suppress(LayoutError):
            text = str(layout.to_attribute(version))
        # What `unpacked` means depends on the element type, which an attribute lacks.
        if text and "unpacked = true" not in text:
            spelled += 1
            assert parse_layout(text).to_linear(shape) == layout.to_linear(shape), text
    assert spelled >= 80


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            f"#ttg.blocked<{{{FIELDS}, "
            "CTAsPerCGA = [2, 2], CTASplitNum = [2, 1], CTAOrder = [1, 0]}>",
            f"#ttg.blocked<{{{FIELDS}, CGALayout = [[0, 0], [1, 0]]}}>",
        ),
        (
            "#ttg.amd_mfma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [2, 4], "
            "instrShape = [32, 32], isTransposed = false}>",
            MFMA,
        ),
        (
            "#ttg.amd_wmma<{version = 2, isTranspose = true, warpsPerCTA = [2, 2]}>",
            "#ttg.amd_wmma<{version = 2, isTranspose = true, "
            "ctaLayout = {warp = [[0, 1], [1, 0]]}}>",
        ),
        (
            "!ttg.memdesc<128x64xf16, #ttng.tensor_memory_encoding<blockM = 128, blockN = 64, "
            "unpacked = true>, #ttng.tensor_memory>",
            "#ttng.tensor_memory_encoding<blockM = 128, blockN = 64, colStride = 2>",
        ),
    ],
)
def test_old_and_new_spellings_are_one_layout(old, new):
    assert len({parse_layout(old), parse_layout(new)}) == 1


def test_layouts_are_immutable_even_if_made_from_lists():
    assert {Blocked([1, 4], [4, 8], [2, 1], [1, 0])} == {BLOCKED}
    with pytest.raises(dataclasses.FrozenInstanceError):
        BLOCKED.order = (0, 1)


@pytest.mark.parametrize(
    "text",
    [
        f"#blocked = #ttg.blocked<{{{FIELDS}}}>",
        f"blocked<{{{FIELDS}}}>",
        f"ttg.blocked<{{{FIELDS}}}>\n",
        f"#a = #ttg.blocked<{{{FIELDS}}}>\n#b = {MFMA}\n#a",
        f'#a = #ttg.blocked<{{{FIELDS}}}>\n#loc = loc("k.py":1:2)\n#smem = #ttg.shared_memory',
        f"#a = #ttg.blocked<{{{FIELDS}}}>\ntensor<8x32xf16, #a>",
    ],
)
def test_ways_to_paste(text):
    assert parse_layout(text) == BLOCKED


@pytest.mark.parametrize(
    ("text", "field"),
    [
        (f"#ttg.blocked<{{{FIELDS.replace('[1, 4]', '[1, 3]')}}}>", "sizePerThread"),
        (f"#ttg.blocked<{{{FIELDS.replace('[4, 8]', '[32]')}}}>", "threadsPerWarp"),
        (f"#ttg.blocked<{{{FIELDS.replace('[1, 0]', '[1, 1]')}}}>", "order"),
        (f"#ttg.blocked<{{{FIELDS.replace('warpsPerCTA', 'warpsPerCta')}}}>", "warpsPerCTA"),
        (f"#ttg.blocked<{{{FIELDS}, CGALayout = [[2, 0]]}}>", "CGALayout"),
        (f"#ttg.slice<{{dim = 2, parent = {MFMA}}}>", "dim"),
        (f"#ttg.dot_op<{{opIdx = 2, parent = {MFMA}, kWidth = 4}}>", "opIdx"),
        (f"#ttg.dot_op<{{opIdx = 0, parent = {MFMA}}}>", "kWidth"),
        ("#ttg.dot_op<{opIdx = 0, parent = 3}>", "parent"),
        (MFMA.replace("32, 32", "32, 8"), "instrShape"),
        ("#ttg.amd_wmma<{version = 1, isTransposed = true, ctaLayout = {}}>", "isTransposed"),
        (
            "#ttg.nvidia_mma<{versionMajor = 1, warpsPerCTA = [1, 1], instrShape = [16, 8]}>",
            "versionMajor",
        ),
        ("#ttg.linear<{register = [[1, 1]], lane = [[0, 1]], warp = [], block = []}>", "register"),
        ("#ttg.linear<{register = [], lane = [[2]], warp = [], block = []}>", "lane"),
        ("#ttg.swizzled_shared<{vec = 3, perPhase = 1, maxPhase = 1, order = [0]}>", "vec"),
        (
            "#ttg.nvmma_shared<{swizzlingByteWidth = 48, elementBitWidth = 16}>",
            "swizzlingByteWidth",
        ),
        ("#ttg.padded_shared<[3:+1] {order = [0], shape = [8]}>", "interval"),
        ("#ttg.shared_linear<{offset = [[1], [4]]}, alignment = 16>", "offset"),
        ("#ttng.tensor_memory_encoding<blockM = 32, blockN = 8, colStride = 1>", "blockM"),
        ("(8,3):(3,1)", "stride"),
        ("(8,(2,2)):(4,1)", "stride"),
        ("(6,4):(4,1)", "shape"),
    ],
)
def test_an_invalid_layout_names_its_field(text, field):
    with pytest.raises(TritonIRError, match=f"'{field}'"):
        parse_layout(text)


@pytest.mark.parametrize(("shape", "message"), [((96, 64), "axis 0 .* not 96"), ((8,), "rank 2")])
def test_an_invalid_shape(shape, message):
    with pytest.raises(LayoutError, match=message):
        BLOCKED.to_linear(shape)


def test_what_a_version_cannot_spell_is_an_error():
    tiled = dataclasses.replace(parse_layout(MFMA), tiles_per_warp=(2, 2))
    with pytest.raises(LayoutError, match=r"'tilesPerWarp' has no spelling in Triton 3\.4"):
        tiled.to_attribute((3, 4))


def test_who_holds_what():
    assert BLOCKED.owners((16, 32), (13, 6)) == [Owner(register=6, lane=9, warp=1, block=0)]
    assert [owner.warp for owner in BLOCKED.owners((4, 32), (0, 0))] == [0, 1]
    assert BLOCKED.elements((8, 32), lane=9, warp=1) == [(5, 4), (5, 5), (5, 6), (5, 7)]


def test_vector_width():
    assert [BLOCKED.vector_width((8, 32), bits) for bits in (8, 32, 64)] == [4, 4, 2]
    assert BLOCKED.vector_width((8, 32), 16, axis=0) == 1
    assert BLOCKED.vector_width((8, 2), 16) == 2


def test_conversions():
    shape = (8, 32)
    same = Linear.of(BLOCKED.to_linear(shape))
    costs = {
        dataclasses.replace(same, registers=same.registers[::-1]): Conversion.FREE,
        Blocked((4, 1), (1, 32), (2, 1), (1, 0)): Conversion.WARP,
        Blocked((1, 4), (8, 4), (1, 2), (1, 0)): Conversion.SHARED,
    }
    assert {other: BLOCKED.conversion_to(other, shape) for other in costs} == costs
    by_rows, by_columns = (dataclasses.replace(BLOCKED, cga=[v]) for v in ((1, 0), (0, 1)))
    assert by_rows.conversion_to(by_columns, (16, 64)) == Conversion.CLUSTER


def test_padding_moves_offsets():
    padded = parse_layout("#ttg.padded_shared<[2:+1, 4:+2] {order = [0], shape = [8]}>")
    assert [padded.offset_of((8,), (i,)) for i in range(8)] == [0, 1, 3, 4, 8, 9, 11, 12]


def test_triton_is_not_needed():
    program = (
        "import sys; sys.modules['triton'] = None; from tritonir import view;"
        f"print(view.to_text('{MFMA}'))"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "amd_mfma on 64x128" in run.stdout, run.stderr
