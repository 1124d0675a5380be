import os

import pytest

import tritonir
from tritonir import view
from tritonir.diagnostics.python_sources import MAX_SOURCE_BYTES

KERNEL = """
tt.func public @f(%p: !tt.ptr<i32>) {{
  %x = tt.load %p : !tt.ptr<i32> loc("{}":{}:1)
  tt.return
}}
"""


def quoted(name, line=1):
    (access,) = view.report(tritonir.parse(KERNEL.format(name, line)))["global_accesses"]
    return access["source_text"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kernel.py").write_bytes(b"first = 1\r\n\f\r\n  third = 3\r\n")
    (tmp_path / "notes.txt").write_text("private\n")
    (tmp_path / "binary.py").write_bytes(b"\xff\xfe\n")
    (tmp_path / "codec.py").write_text("# coding: hex\n")
    (tmp_path / "huge.py").write_text("x = 1\n")
    os.truncate("huge.py", MAX_SOURCE_BYTES + 1)
    os.mkfifo("pipe.py")
    os.mkdir("folder.py")
    links = {"alias": "kernel.py", "link": "notes.txt", "device": os.devnull, "loop": "loop.py"}
    for name, target in links.items():
        os.symlink(target, f"{name}.py")


def test_a_python_file_is_quoted_also_through_a_link():
    assert [quoted("kernel.py", line) for line in (0, 1, 3, 9)] == [
        *(None, "first = 1", "third = 3", None)
    ]
    assert quoted("alias.py") == "first = 1"


@pytest.mark.parametrize(
    "stem", ["link", "device", "loop", "pipe", "folder", "huge", "binary", "codec", r"a\00b", "os"]
)
def test_nothing_else_is_quoted(stem):
    assert quoted(f"{stem}.py") is None


def test_a_launch_file_cannot_name_a_pipe(tmp_path):
    launch = tmp_path / "launch.json"
    launch.write_text('{"grid": [1, 1, 1], "args": [{"buffer": {"file": "pipe.py"}}]}')
    with pytest.raises(tritonir.TritonIRError, match="not an ordinary file"):
        tritonir.Launch.load(launch)


def test_a_name_with_a_nul_is_bad_input():
    with pytest.raises(tritonir.TritonIRError, match="no file can have this name"):
        tritonir.load("a\0b.ttgir")
