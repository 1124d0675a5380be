"""The page in a real browser, under real pointer events, against the Python model."""

from itertools import islice

import pytest

import tritonir
from tools.support.browser import chromium, find_chromium, point_at, settle
from tools.support.random_layouts import random_layouts
from tritonir import view
from tritonir.analysis.performance.bank_conflicts import shared_accesses
from tritonir.layouts import layout_of
from tritonir.view.grid import Grid
from tritonir.view.subject import Subject, ranges

pytest.importorskip("selenium")
pytestmark = pytest.mark.skipif(not find_chromium(), reason="needs chromium and chromedriver")


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def visit(browser, tmp_path):
    pages = (tmp_path / f"{number}.html" for number in range(100))

    def visit(html):
        page = next(pages)
        page.write_text(html, encoding="utf-8")
        browser.get(page.as_uri())
        settle(browser)

    yield visit
    assert browser.get_log("browser") == []


@pytest.fixture
def matmul(testdata):
    return (testdata / "matmul.ttgir").read_text().replace("maxPhase = 16", "maxPhase = 4")


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    return [
        " ".join(text.replace("\u2013", "-").split())
        for text in browser.execute_script(script, selector)
    ]


def click(browser, selector):
    browser.find_element("css selector", selector).click()
    settle(browser)


def held(use, element):
    owners = layout_of(use.tensor.type).owners(use.tensor.type.shape, element)
    warps = ranges([owner.warp for owner in owners])
    return f"element {element} register {owners[0].register} lane {owners[0].lane} warp {warps}"


def test_pointing_lights_up_the_element_in_every_view(browser, visit, matmul):
    module = tritonir.parse(matmul)
    visit(view.to_html(module))
    uses = [use for use in shared_accesses(module) if use.buffer.type.shape == (128, 64)]
    store, load = (next(u for u in uses if u.access.is_store == kind) for kind in (True, False))
    for panel, element in enumerate([(41, 36), (100, 7), (3, 63)]):
        point_at(browser, panel, element[0] * 64 + element[1])
        offset = layout_of(store.buffer.type).offset_of((128, 64), element)
        in_memory = f"element {element} offset {offset} byte {2 * offset} bank {offset // 2 % 32}"
        assert texts(browser, ".readout") == [held(store, element), in_memory, held(load, element)]
    is_lit = """return [...document.querySelectorAll(".grid")].map(({ view }) => {
        const [x, y] = view.box(3 * 64 + 63);
        const around = [GUTTER.left + x - 6, GUTTER.top + y - 6, 12, 12];
        return view.overlay.getContext("2d").getImageData(...around).data.some(Boolean);
    })"""
    assert browser.execute_script(is_lit) == [True] * 3


def test_a_transposed_view_is_linked_through_memory(browser, visit, testdata):
    text = (testdata.parent / "lit_tests/layouts/optimize-swizzle.mlir").read_text()
    visit(view.to_html(tritonir.parse(text.split("// -----")[0])))
    point_at(browser, 0, 5 * 64 + 40)
    elements = [text[: text.index(")") + 1] for text in texts(browser, ".readout")]
    assert elements == ["element (5, 40)", "element (5, 40)", "element (40, 5)"]


def test_the_bank_view_steps_through_the_phases(browser, visit, matmul):
    module = tritonir.parse(matmul)
    visit(view.to_html(module))
    load = next(u.access for u in shared_accesses(module) if u.op.name == "ttg.local_load")
    for phase in [*load.phases(0), load.phases(1)[0]]:
        worst = phase.collisions[0]
        (verdict,) = texts(browser, ".verdict")
        assert verdict.startswith(f"4-way conflict. Lanes {ranges(worst.lanes)} want")
        assert texts(browser, ".lane.collides text") == list(map(str, phase.lanes))
        click(browser, "[aria-label='Next phase']")
    assert texts(browser, ".stepper output") == ["0", "2 of 16", "2 of 4"]
    click(browser, ".banks .tabs button")
    assert texts(browser, ".collides") == [] and texts(browser, ".verdict b") == ["1 cycle."]


def test_tables_show_remarks_and_lead_to_scenes(browser, visit, matmul):
    visit(view.to_html(tritonir.parse(matmul)))
    click(browser, "nav > button")
    assert set(texts(browser, ".remark .badge")) == {"converted"}
    assert any("tt.load" in text for text in texts(browser, ".source"))
    click(browser, ".table button")
    assert texts(browser, ".banks .tabs [aria-current=true]") == ["local_storeno conflicts*"]


def test_every_scene_opens_in_both_arrangements(browser, visit, testdata):
    visit(view.to_html(tritonir.load(testdata / "attention.ttgir")))
    opened = browser.execute_script("""return DATA.scenes.map((_, index) => {
        open(index);
        document.querySelectorAll(".panel .tabs button").forEach((button) => button.click());
        return document.querySelectorAll(".panel .key").length;
    })""")
    assert len(opened) > 20 and all(opened)


def test_the_scripts_colour_cells_as_python_does(browser, visit):
    small = (case for case in random_layouts(4) if sum(case[1]) < 200 and len(case[1]) == 2)
    kinds = {layout.kind: (layout, shape, bits) for layout, shape, bits in islice(small, 40)}
    for layout, shape, bits in kinds.values():
        visit(view.to_html(layout, shape, element_bits=bits))
        fills, round_trips = browser.execute_script("""
            const grids = [...document.querySelectorAll(".grid")];
            const [tensor, stored] = grids.map((grid) => grid.view.cells);
            const all = [...Array(tensor.rows * tensor.columns).keys()];
            const returns = (at) => stored.cells(at).every((cell) => stored.element(cell) === at);
            const some = all.filter((element) => element % 37 === 0);
            return [all.map((cell) => tensor.fill(cell)), some.every(returns)];""")
        assert fills == Grid(Subject.of(layout, shape, bits)).fills.ravel().tolist(), layout
        assert round_trips, layout


def test_a_files_text_stays_text(browser, visit, matmul):
    markup = "</script><b id=injected>{{script}}<!--"
    text = matmul.replace("@matmul", f'@"{markup}"')
    visit(view.to_html(tritonir.parse(text, filename=markup)))
    assert texts(browser, "h1") == [markup]
    assert texts(browser, "#injected") == [] and len(texts(browser, ".panel")) == 3
