import re
from itertools import combinations, islice
from xml.etree import ElementTree

import numpy as np
import pytest

import tritonir
from tools.support.random_layouts import random_layouts
from tritonir import view
from tritonir.layouts import CuteLayout, named_layouts, parse_layout
from tritonir.view.grid import Grid
from tritonir.view.palette import FILLS, HUES, channels
from tritonir.view.subject import Subject

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
DEFICIENCIES = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
RGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)


def as_seen(colour, deficiency):
    """In CIELAB, where a distance of about 2 is just noticeable."""
    linear = np.clip(deficiency @ (np.array(channels(colour)) / 255) ** 2.2, 0, 1)
    x, y, z = np.cbrt(RGB_TO_XYZ @ linear / RGB_TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("name", DEFICIENCIES)
def test_colour_blind_readers_can_tell_the_hues_apart(name):
    seen = [as_seen(hue, np.array(DEFICIENCIES[name])) for hue in HUES]
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 10


def test_svg_paints_every_cell_in_its_warps_colour():
    layout, shape = parse_layout("crosswise-acc"), (128, 256)
    the_map = ElementTree.fromstring(view.to_svg(layout, shape)).find(".//{*}g[@shape-rendering]")
    painted = np.full(shape, -1)
    for path in the_map:
        for box in re.findall(r"M(\d+) (\d+)h(\d+)v(\d+)", path.get("d")):
            x, y, width, height = map(int, box)
            painted[y : y + height, x : x + width] = FILLS.index(path.get("fill")) // 2
    rows, columns = np.indices(shape)
    assert (painted == 4 * (rows // 64) + columns // 64).all()


def test_every_kind_labels_a_cell_with_its_first_holder():
    for layout, shape, bits in islice(random_layouts(3), 30):
        subject = Subject.of(layout, shape, bits)
        grid = Grid(subject)
        column = min(3, grid.columns - 1)
        element = (*[0] * (len(shape) - 1), column)
        first, label = subject.linear.preimages(element)[0], grid.labels(1, 4)[0][column]
        if subject.space == "shared":
            assert label.split()[-1] == str(layout.offset_of(shape, element))
        else:
            assert label.endswith(f":{first.get('register', first.get('col'))}")
        assert grid.legend()


def test_jupyter_displays_layouts_and_modules(testdata):
    named = named_layouts()["mma-m8n8k32-c"]
    for thing in (named, named.layout, named.layout.to_linear(), CuteLayout.parse("(4,4):(4,1)")):
        assert ElementTree.fromstring(view.show(thing)._repr_svg_()).tag.endswith("svg")
    assert "T31:1" in view.show(named)._repr_svg_()
    frame = view.show(tritonir.load(testdata / "matmul.ttgir"))._repr_html_()
    assert frame.startswith("<iframe sandbox") and frame.count("<") == 2


def test_the_page_loads_nothing_and_does_not_grow_with_the_tensor():
    small, large = (view.to_html("wgmma-m64n128-acc", shape) for shape in ((64, 8), (512, 512)))
    assert not re.search(r"\b(src|href)=(?!.data:,.)|url\(|@import|fetch\(", large)
    assert len(large) - len(small) < 500
