"""What a test may find missing: torch, Triton, other people's IR, other Tritons, a GPU."""

import os
import re
import shutil
import tarfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


_PASSED = "tritonir/passed"
_ABSENCES = {"torch": "No module named 'torch'", "triton": "No module named 'triton'|needs Triton"}


def pytest_addoption(parser):
    parser.addoption("--rest", action="store_true", help="only what the last run did not pass")


def pytest_terminal_summary(terminalreporter, config):
    if config.pluginmanager.has_plugin("cacheprovider"):
        passed = [report.nodeid for report in terminalreporter.stats.get("passed", ())]
        config.cache.set(_PASSED, passed)


def _skip_if_a_package_is_missing(report, path):
    """Neither is a dependency of tritonir. The example kernels' host code is written with torch."""
    for package, sign in _ABSENCES.items():
        if report.failed and not find_spec(package) and re.search(sign, str(report.longrepr)):
            report.outcome, report.longrepr = "skipped", (str(path), 0, f"needs {package}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _skip_if_a_package_is_missing((yield), collector.path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _skip_if_a_package_is_missing((yield), item.path)


def pytest_collection_modifyitems(config, items):
    if config.getoption("rest"):
        passed = set(config.cache.get(_PASSED, ()))
        items[:] = [item for item in items if item.nodeid not in passed]
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker(pytest.mark.shared)
        if item.get_closest_marker("gpu") and not shutil.which("nvidia-smi"):
            item.add_marker(pytest.mark.skip(reason="needs an NVIDIA GPU"))


@pytest.fixture(scope="session")
def testdata():
    return ROOT / "testdata"


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("TRITONIR_SHARED")
    if not folder:
        pytest.skip("TRITONIR_SHARED names no folder of outside IR")
    return Path(folder).resolve()


def _unpacked(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return folder / archive.name.removesuffix(".tar.xz")


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    return _unpacked(shared / "corpus.tar.xz", tmp_path_factory)


@pytest.fixture(scope="session")
def launched(shared, tmp_path_factory):
    return _unpacked(shared / "launched.tar.xz", tmp_path_factory)


@pytest.fixture(scope="session")
def triton_tests(shared, tmp_path_factory):
    return _unpacked(shared / "triton-tests.tar.xz", tmp_path_factory)


@pytest.fixture(scope="session")
def triton_env():
    """`triton_env("3.6")` is the environment of a child process that imports that Triton.

    TRITONIR_TRITONS names a folder with one `pip install --target` folder per version.
    """

    def environment(version):
        folder = os.environ.get("TRITONIR_TRITONS")
        found = sorted(Path(folder).resolve().glob(f"{version}*")) if folder else []
        if not found:
            pytest.skip(f"TRITONIR_TRITONS holds no Triton {version}")
        return {**os.environ, "PYTHONPATH": os.pathsep.join([str(found[-1]), str(ROOT)])}

    return environment
