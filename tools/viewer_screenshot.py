"""Take the viewer's picture for the README: python -m tools.viewer_screenshot docs/viewer.png

It shows the test matmul with a swizzle that is too short, so that there is a conflict to look at.
"""

import sys
import tempfile
from pathlib import Path

import tritonir
from tools.support.browser import chromium, point_at, settle
from tritonir.view import to_html

_STAGING = """
    const [stored, shared, operand] = [...document.querySelectorAll(".grid")].map((g) => g.view);
    [stored, shared, operand].forEach((grid) => (grid.node.style.height = "350px"));
    document.querySelector(".ops").remove();
    shared.zoomTo(2);
    operand.toggleLabels();
"""
_KERNEL = Path(__file__).parent.parent / "testdata" / "matmul.ttgir"


def main(output):
    text = _KERNEL.read_text().replace(
        "maxPhase = 16, order = [1, 0]", "maxPhase = 4, order = [1, 0]"
    )
    with tempfile.TemporaryDirectory() as folder, chromium(1440, 890, scale=1.5) as driver:
        page = Path(folder, "page.html")
        page.write_text(to_html(tritonir.parse(text, filename=_KERNEL.name)), encoding="utf-8")
        driver.get(page.as_uri())
        settle(driver)
        driver.execute_script(_STAGING)
        settle(driver)
        point_at(driver, panel=0, cell=9 * 64 + 5)
        driver.save_screenshot(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
