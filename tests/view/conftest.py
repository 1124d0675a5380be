import pytest

from tools.support.browser import BROWSERS, find_browser, load, open_browser


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request):
    pytest.importorskip("selenium")
    if not find_browser(request.param):
        pytest.skip(f"needs {request.param} and its driver")
    with open_browser(request.param, 1100, 750) as driver:
        yield driver


@pytest.fixture
def visit(browser, tmp_path):
    pages = (tmp_path / f"{number}.html" for number in range(100))

    def visit(html, fragment=""):
        page = next(pages)
        page.write_text(html, encoding="utf-8")
        load(browser, page.as_uri() + fragment)

    yield visit
    if browser.name != "firefox":  # Its driver keeps no log.
        assert browser.get_log("browser") == []
