"""A headless Chromium for the viewer's tests and screenshots."""

import os
import shutil
from contextlib import contextmanager

_QUIET = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
)


def find_chromium():
    """The paths of the browser and its driver, or None if either is missing."""
    names = ("chromium", "chromium-browser", "google-chrome")
    paths = next(filter(None, map(shutil.which, names)), None), shutil.which("chromedriver")
    return paths if all(paths) else None


@contextmanager
def chromium(width=1440, height=900, scale=1):
    from selenium import webdriver

    browser, driver_path = find_chromium()
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*_QUIET, *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as driver:
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        yield driver


def settle(driver):
    """Wait until what was asked for has been drawn."""
    driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def point_at(driver, panel, cell):
    """Move the real pointer to the middle of a cell of the nth panel."""
    x, y = driver.execute_script(
        """const grid = document.querySelectorAll(".grid")[arguments[0]].view;
        const [x, y, width, height] = grid.box(arguments[1]);
        const { left, top } = grid.overlay.getBoundingClientRect();
        return [left + GUTTER.left + x + width / 2, top + GUTTER.top + y + height / 2];""",
        panel,
        cell,
    )
    driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": x, "y": y})
    settle(driver)
