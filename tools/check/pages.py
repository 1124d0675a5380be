"""Open the pages of many kernels in a browser, and list what is hard to read.

python -m tools.check.pages FILE... [--browser firefox] [--width 1100]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import tritonir
from tools.support.browser import BROWSERS, load, open_browser
from tools.support.page_faults import faults_of, view_names
from tritonir.view import to_html


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path, help="IR, or pages of any command")
    parser.add_argument("--browser", choices=BROWSERS, default=BROWSERS[0])
    parser.add_argument("--width", type=int, default=1100)
    options, views, faulty = parser.parse_args(), 0, set()
    with (
        tempfile.TemporaryDirectory() as folder,
        open_browser(options.browser, options.width, 750) as driver,
    ):
        for number, file in enumerate(options.files):
            page = file.resolve() if file.suffix == ".html" else Path(folder, f"{number}.html")
            if file.suffix != ".html":
                page.write_text(to_html(tritonir.load(file)), encoding="utf-8")
            load(driver, page.as_uri())
            # Layouts all have one form, so a few stand for the rest.
            names = [n for n in view_names(driver) if "slice" not in n and not n[-2:].isdigit()]
            for name in (n for n in names if "layout-" not in n or n.endswith("-0")):
                views += 1
                for fault in faults_of(driver, name)[:3]:
                    faulty.add(file)
                    print(f"{file}: {name}: {fault}", flush=True)
    print(f"{len(faulty)} of {len(options.files)} pages have a fault, in {views} views")
    return bool(faulty)


if __name__ == "__main__":
    sys.exit(main())
