"""Time the pictures: python -m tools.bench.viewer

The SVG is compared with Triton's own text picture of the same layout, in CPU time. The page is
timed in headless Chromium without a GPU, as the main thread's busy time for each pointer move.
"""

import tempfile
from pathlib import Path
from statistics import median
from time import process_time

from triton._C.libtriton.linear_layout import LinearLayout

from tools.support.browser import open_browser, point_at, settle
from tritonir import view
from tritonir.layouts import AmdMfma

LAYOUT = AmdMfma(3, (2, 4), (32, 32), transposed=True)
_ROUNDS = 5
_MOVES = 60


def _cpu_seconds(action):
    start = process_time()
    action()
    return process_time() - start


def still_picture(shape):
    bases = list(LAYOUT.to_linear(shape).to_json().items())
    theirs = LinearLayout.from_bases(bases, ["dim0", "dim1"], list(shape))
    actions = (lambda: view.to_svg(LAYOUT, shape), lambda: theirs.get_distributed_view(False))
    rounds = [list(map(_cpu_seconds, actions)) for _ in range(_ROUNDS)]
    ours, triton = map(median, zip(*rounds, strict=True))
    print(f"SVG of {shape}: {ours * 1e3:.1f} ms; Triton's text: {triton * 1e3:.1f} ms")


def _busy_seconds(driver):
    metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def page(shape):
    with tempfile.TemporaryDirectory() as folder, open_browser("chromium") as driver:
        path = Path(folder, "page.html")
        path.write_text(view.to_html(LAYOUT, shape), encoding="utf-8")
        driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        driver.get(path.as_uri())
        settle(driver)
        opening = _busy_seconds(driver)
        for move in range(_MOVES):
            point_at(driver, 0, move * 1031 % (shape[0] * shape[1]))
        each = (_busy_seconds(driver) - opening) / _MOVES
    print(f"page of {shape}: opens in {opening * 1e3:.0f} ms; {each * 1e3:.1f} ms a pointer move")


if __name__ == "__main__":
    still_picture((128, 256))
    page((256, 256))
