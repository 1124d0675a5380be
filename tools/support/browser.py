"""Headless Chromium and Firefox, for the pages' tests and screenshots."""

import os
import shutil
from contextlib import contextmanager

_QUIET = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


_PROGRAMS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
BROWSERS = tuple(_PROGRAMS)


def find_browser(name):
    """The paths of the browser and its driver, or None if either is missing."""
    browsers, driver = _PROGRAMS[name]
    paths = next(filter(None, map(shutil.which, browsers)), None), shutil.which(driver)
    return paths if all(paths) else None


@contextmanager
def open_browser(name, width=1440, height=900, scale=1, is_dark=False):
    start = _chromium if name == "chromium" else _firefox
    with start(*find_browser(name), scale, is_dark) as driver:
        resize(driver, width, height)
        yield driver


def _chromium(browser, driver, scale, is_dark):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    look = f"--force-device-scale-factor={scale}", *["--force-dark-mode"] * is_dark
    for flag in (*_QUIET, *look, *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _firefox(browser, driver, scale, is_dark):
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("--headless")
    options.set_preference("layout.css.devPixelsPerPx", str(scale))
    options.set_preference("layout.css.prefers-color-scheme.content-override", int(not is_dark))
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


def resize(driver, width, height):
    """Give the page, and not the window, this size."""
    driver.set_window_size(width, height)
    inner = driver.execute_script("return [innerWidth, innerHeight]")
    driver.set_window_size(2 * width - inner[0], 2 * height - inner[1])


def load(driver, url=None):
    """Open another page, or this one again. Firefox's driver may return before it is there."""
    from selenium.common.exceptions import JavascriptException
    from selenium.webdriver.support.ui import WebDriverWait

    def loaded_at():
        is_there = "document.readyState == 'complete' && location.protocol != 'about:'"
        return driver.execute_script(f"return {is_there} && performance.timeOrigin")

    before = loaded_at()
    if url:
        driver.get(url)
    else:
        driver.refresh()
    waiting = WebDriverWait(driver, 60, 0.02, [JavascriptException])
    waiting.until(lambda _: loaded_at() not in (None, False, before))
    settle(driver)


def settle(driver):
    """Wait until what was asked for has been drawn."""
    driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def point_at(driver, panel, cell, click=False):
    """Move the real pointer to the middle of a cell of the nth panel."""
    from selenium.webdriver.common.actions.action_builder import ActionBuilder

    x, y = driver.execute_script(
        """const grid = document.querySelectorAll(".grid")[arguments[0]].view;
        grid.node.scrollIntoView({ block: "nearest" });
        const [x, y, width, height] = grid.box(arguments[1]);
        const [left, top] = grid.position({ clientX: 0, clientY: 0 });
        return [x + width / 2 - left, y + height / 2 - top];""",
        panel,
        cell,
    )
    actions = ActionBuilder(driver, duration=0)
    actions.pointer_action.move_to_location(round(x), round(y))
    if click:
        actions.pointer_action.click()
    actions.perform()
    settle(driver)
