"""The pages in real browsers, under real pointers and keys, against the Python model."""

import functools
import http.server
import threading
from contextlib import suppress
from itertools import islice

import pytest

import tritonir
from tools.support.browser import load, point_at, settle
from tools.support.page_faults import faults_of, view_names
from tools.support.random_layouts import random_layouts
from tools.support.staging_kernels import conversion_kernel
from tritonir import view
from tritonir.analysis.performance.bank_conflicts import shared_accesses
from tritonir.layouts import Blocked, layout_of
from tritonir.view.diff_page import diff_page
from tritonir.view.findings_page import findings_page
from tritonir.view.grid import Grid
from tritonir.view.subject import Subject, ranges

Keys = pytest.importorskip("selenium.webdriver").Keys
ui = pytest.importorskip("selenium.webdriver.support.ui")
exceptions = pytest.importorskip("selenium.common.exceptions")

BUFFER = "#view=buffer-0"
SHOWN = ".site:not([hidden]) :is(.top, nav, .view:not([hidden])) "

# For arithmetic, which is the same in any browser.
only_in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@pytest.fixture(scope="module")
def matmul(testdata):
    return (testdata / "matmul.ttgir").read_text().replace("maxPhase = 16", "maxPhase = 4")


@pytest.fixture(scope="module")
def page(matmul):
    return view.to_html(tritonir.parse(matmul))


def texts(browser, selector):
    script = """return [...document.querySelectorAll(arguments[0])]
        .filter((node) => node.checkVisibility()).map((node) => node.value || node.textContent)"""
    return [
        " ".join(text.replace("\u2013", "-").split())
        for text in browser.execute_script(script, selector)
    ]


def find(browser, selector, index=0):
    return browser.find_elements("css selector", SHOWN + selector)[index]


def click(browser, selector, index=0):
    find(browser, selector, index).click()
    settle(browser)


def readouts(browser):
    pairs = zip(texts(browser, ".readout input"), texts(browser, ".holders"), strict=True)
    return [f"element ({element}) {holders}" for element, holders in pairs]


def scrolled(browser):
    return browser.execute_script("return Math.round(document.querySelector('main').scrollTop)")


def whole_view(browser):
    grids = browser.execute_script("""return [...document.querySelectorAll(".grid")].map(
        ({ view }) => [view.pinned, view.cells.rows, Math.round(view.wide),
            ...Object.values(view.origin).map((at) => Math.round(at + 0.2))])""")
    chosen = texts(browser, "[aria-current=true], output, .chosen .number, details[open] > summary")
    return grids, chosen, texts(browser, "h2"), scrolled(browser)


def comes_to(browser, wanted):
    """A browser may come back from Back or Forward before the page is there."""
    waiting = ui.WebDriverWait(browser, 10, 0.05, [exceptions.JavascriptException])
    with suppress(exceptions.TimeoutException):
        waiting.until(lambda _: whole_view(browser) == wanted)
    return whole_view(browser)


def held(use, element):
    owners = layout_of(use.tensor.type).owners(use.tensor.type.shape, element)
    warps = ranges([owner.warp for owner in owners])
    return f"element {element} register {owners[0].register} lane {owners[0].lane} warp {warps}"


def test_pointing_lights_up_the_element_in_every_view(browser, visit, matmul, page):
    module = tritonir.parse(matmul)
    visit(page, BUFFER)
    uses = [use for use in shared_accesses(module) if use.buffer.type.shape == (128, 64)]
    store, load = (next(u for u in uses if u.access.is_store == kind) for kind in (True, False))
    for panel, element in enumerate([(41, 36), (100, 7), (3, 63)]):
        point_at(browser, panel, element[0] * 64 + element[1])
        offset = layout_of(store.buffer.type).offset_of((128, 64), element)
        in_memory = f"element {element} offset {offset} byte {2 * offset} bank {offset // 2 % 32}"
        assert readouts(browser) == [held(store, element), in_memory, held(load, element)]
    is_lit = """return [...document.querySelectorAll(".grid")].map(({ view }) => {
        const [x, y] = view.box(3 * 64 + 63);
        const around = [40 + x - 6, 16 + y - 6, 12, 12];
        return view.overlay.getContext("2d").getImageData(...around).data.some(Boolean);
    })"""
    assert browser.execute_script(is_lit) == [True] * 3


@only_in_chromium
def test_a_transposed_view_is_linked_through_memory(browser, visit, testdata):
    text = (testdata.parent / "lit_tests/layouts/optimize-swizzle.mlir").read_text()
    visit(view.to_html(tritonir.parse(text.split("// -----")[0])), BUFFER)
    point_at(browser, 0, 5 * 64 + 40)
    assert texts(browser, ".readout input") == ["5, 40", "5, 40", "40, 5"]


@only_in_chromium
def test_the_bank_view_steps_through_the_phases(browser, visit, matmul, page):
    module = tritonir.parse(matmul)
    visit(page, BUFFER)
    load = next(u.access for u in shared_accesses(module) if u.op.name == "ttg.local_load")
    for phase in [*load.phases(0), load.phases(1)[0]]:
        worst = phase.collisions[0]
        (verdict,) = texts(browser, ".phase")
        assert verdict.startswith(f"4-way conflict. Lanes {ranges(worst.lanes)} want")
        assert texts(browser, ".lane.collides text") == list(map(str, phase.lanes))
        click(browser, "[aria-label='Next phase']")
    assert texts(browser, ".stepper output") == ["0", "2 of 16", "2 of 4"]
    click(browser, ".banks .tabs button")
    assert texts(browser, ".collides") == [] and texts(browser, ".phase b") == ["1 cycle."]


@only_in_chromium
def test_a_conversion_is_linked_through_its_scratch(browser, visit):
    rows, columns = Blocked((1, 4), (4, 8), (4, 1), (1, 0)), Blocked((4, 1), (8, 4), (1, 4), (0, 1))
    module = tritonir.parse(conversion_kernel(rows, columns, (32, 32), 32, "cuda:90"))
    visit(view.to_html(module), "#view=conversion-0&pin=9,5")
    assert texts(browser, ".readout input") == ["9, 5"] * 3
    assert texts(browser, ".verdict") == ["16 cycles, 1 barrier no conflicts"]
    assert texts(browser, ".banks .tabs button") == ["storeno conflicts", "loadno conflicts"]


def test_the_fix_is_on_the_first_screen_and_can_be_copied(browser, visit, page):
    visit(page)
    assert "local_load goes from 256 cycles to 64" in texts(browser, ".remedy")[0]
    line = texts(browser, ".copies code")[0]
    click(browser, ".copy")
    click(browser, ".finding a")
    assert texts(browser, ".banks .tabs [aria-current=true]") == ["local_load4-way"]
    find(browser, ".readout input").send_keys(Keys.CONTROL, "v")
    assert texts(browser, ".readout input")[0] == line and "maxPhase = 16" in line


def test_the_table_filters_and_sorts_and_leads_to_scenes(browser, visit, page):
    visit(page, "#view=operations")
    assert texts(browser, ".source a")[0] == "ttg.local_load"
    click(browser, "[data-value=line]")
    lines = list(map(int, texts(browser, "td.number")))
    assert lines == sorted(lines) and len(lines) == 13
    click(browser, "[data-value=global]")
    assert texts(browser, ".remark .badge") == ["converted"] * 5
    assert len(texts(browser, "td.number")) == 5
    click(browser, "[data-value=shared]")
    click(browser, "tr:not([hidden]) .button")
    assert texts(browser, ".banks .tabs [aria-current=true]") == ["local_storeno conflicts*"]


def test_keys_move_the_pin_from_where_it_is_and_zoom_keeps_it_in_sight(browser, visit, page):
    visit(page, BUFFER)
    point_at(browser, 0, 100 * 64 + 62, click=True)
    grid, field = find(browser, "canvas[tabindex]"), find(browser, ".readout input", 2)
    grid.send_keys(Keys.ARROW_RIGHT * 3, Keys.ARROW_UP)
    assert texts(browser, ".readout input") == ["99, 63"] * 3
    is_in_sight = """const { view } = document.querySelector(".grid");
        const [x, y] = view.box(view.pinned);
        return view.zoom > 3 && x >= 0 && x < view.width && y >= 0 && y < view.height"""
    click(browser, "[aria-label^='Zoom until']")
    assert browser.execute_script(is_in_sight)
    for typed, is_valid in [("128, 0", False), ("7", False), ("x y", False), ("(7, 20)", True)]:
        field.clear()
        field.send_keys(typed, Keys.ENTER)
        assert browser.execute_script("return arguments[0].validity.valid", field) == is_valid
    assert texts(browser, ".readout input") == ["7, 20"] * 3 and browser.execute_script(is_in_sight)
    grid.send_keys(Keys.ESCAPE)
    assert texts(browser, ".readout input") == [""] * 3


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_whole_view_lives_in_the_address(browser, visit, page, server):
    visit(page)
    views = [whole_view(browser)]
    click(browser, "a[href='#view=operations']")
    browser.execute_script("arguments[0].scrollIntoView()", find(browser, ".source a", -1))
    views.append(whole_view(browser))
    click(browser, ".source a", -1)
    views.append(whole_view(browser))
    click(browser, f"a[href='{BUFFER}']")
    click(browser, "[aria-label='Next phase']")
    click(browser, ".ops summary")
    point_at(browser, 2, 77 * 64 + 41, click=True)
    click(browser, "[aria-label^='Arrange as']", 1)
    click(browser, "[aria-label^='Zoom until']")
    views.append(whole_view(browser))
    assert views[2][-1] > 0 and views[3][-1] > 0 and views[3][0][0][0] == 77 * 64 + 41
    browser.execute_async_script("setTimeout(arguments[0], 130)")  # For the address to follow.
    load(browser)
    assert comes_to(browser, views[3]) == views[3]
    for move, index in [
        ("back", 2),
        ("back", 1),
        ("back", 0),
        *(("forward", n) for n in (1, 2, 3)),
    ]:
        getattr(browser, move)()
        assert comes_to(browser, views[index]) == views[index], (move, index)
    load(browser, f"{server}/0.html#{browser.current_url.partition('#')[2]}")
    assert comes_to(browser, views[3]) == views[3]


@only_in_chromium
def test_a_damaged_address_opens_what_it_can(browser, visit, page):
    visit(page, f"{BUFFER}&pin=999,x&in=7&access=9&phase=-1&panel0=1,NaN&panel1=0,1e9,-5,1e9")
    assert texts(browser, ".readout input") == [""] * 3
    assert texts(browser, ".stepper output") == ["0", "1 of 16", "1 of 4"]
    visit(page, "#view=nowhere&%")
    assert texts(browser, "h2") == ["What is slow"]


def test_a_notebooks_frame_navigates_within_itself(browser, visit, matmul):
    visit(view.show(tritonir.parse(matmul)))
    browser.switch_to.frame(0)
    try:
        find(browser, f"a[href='{BUFFER}']").click()
        assert len(texts(browser, ".panel")) == 3
    finally:
        browser.switch_to.default_content()


def test_every_view_can_be_read_at_1100_pixels(browser, visit, testdata):
    long_name = "a_rather_long_name_for_the_file_that_holds_one_attention_kernel.py"
    text = (testdata / "attention.ttgir").read_text().replace("basic.py", long_name)
    assert long_name in text
    visit(view.to_html(tritonir.parse(text)))
    names = [name for name in view_names(browser) if "slice" not in name]
    assert len(names) > 15 and {name: faults_of(browser, name) for name in names} == {
        name: [] for name in names
    }
    browser.execute_script("""const style = document.styleSheets[0];
        style.insertRule(".place { margin-left: -60px; font-size: 7px }", style.cssRules.length)""")
    assert {fault[:7] for fault in faults_of(browser, "operations")} == {"7 pixel", "printed"}


def test_a_finding_leads_into_its_kernel_and_back(browser, visit, matmul):
    visit(findings_page(tritonir.check(tritonir.parse(matmul), select="performance")))
    assert faults_of(browser, "findings") == []
    click(browser, ".finding a")
    assert texts(browser, "h1") == ["matmul"] and len(texts(browser, ".panel")) == 3
    browser.back()
    assert texts(browser, "h1") == ["Findings"] and texts(browser, ".panel") == []


def test_a_diff_keeps_what_was_opened(browser, visit, matmul, testdata):
    visit(diff_page(tritonir.diff(testdata / "matmul.ttgir", tritonir.parse(matmul), compile=0)))
    assert faults_of(browser, "kernel-0") == []
    click(browser, "summary")
    browser.execute_async_script("setTimeout(arguments[0], 130)")
    load(browser)
    assert "ttg.local_" in texts(browser, "details[open] td")[0]


@only_in_chromium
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
    visit(view.to_html(tritonir.parse(text, filename=markup)), BUFFER)
    assert texts(browser, "h1") == [markup]
    assert texts(browser, "#injected") == [] and len(texts(browser, ".panel")) == 3
