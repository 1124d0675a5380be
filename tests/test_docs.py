"""Runs the examples of the manual, a page at a time, in a scratch copy of the project's files.

A block fenced `python` or `sh` runs. One that opens with a comment `file: NAME` is saved as NAME.
Each line of a block fenced `text shown` must be in what the page's examples print.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) file: (\S+)\n")


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, text) for language, marks, text in blocks if not marks.strip()]


def run(command, folder):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    imports = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PATH": path, "PYTHONPATH": imports}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(kind in ("python", "sh") for kind, _ in examples(page))],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path):
    for folder in ("testdata", "passes"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    program = printed = ""
    for language, text in examples(page):
        if named := FILE_NAME.match(text):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(text, encoding="utf-8")
        elif language == "sh":
            printed += run(["bash", "-euo", "pipefail", "-c", text], tmp_path)
        elif language == "python":
            program += text
    if program:
        (tmp_path / "example.py").write_text(program, encoding="utf-8")
        printed += run([sys.executable, "example.py"], tmp_path)
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    shown = "".join(text for _, marks, text in blocks if marks.strip() == "shown")
    assert [line for line in shown.splitlines() if line not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
