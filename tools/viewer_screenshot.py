"""Take the viewer's picture for the README: python -m tools.viewer_screenshot docs/viewer.png

It shows the test matmul with a swizzle that is too short, so that there is a conflict to look at.
"""

import sys
import tempfile
from pathlib import Path

import tritonir
from tools.support.browser import open_browser, settle
from tritonir.view import to_html

_VIEW = "#view=buffer-0&pin=9,5&panel1=0,0.3,0,0&panel2=0,1,0,0"
_KERNEL = Path(__file__).parent.parent / "testdata" / "matmul.ttgir"


def main(output):
    text = _KERNEL.read_text().replace(
        "maxPhase = 16, order = [1, 0]", "maxPhase = 4, order = [1, 0]"
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        open_browser("chromium", 1440, 1000, scale=1.5) as driver,
    ):
        page = Path(folder, "page.html")
        page.write_text(to_html(tritonir.parse(text, filename=_KERNEL.name)), encoding="utf-8")
        driver.get(page.as_uri() + _VIEW)
        driver.execute_script("all(document, '.grid').forEach((g) => (g.style.height = '300px'))")
        driver.execute_script("all(document, '.ops').forEach((list) => list.remove())")
        settle(driver)
        driver.save_screenshot(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
