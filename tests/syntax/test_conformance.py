"""Triton itself is the judge. `tools.check.conformance` runs the same over whole folders."""

import pytest
from syntax.snippets import DIALECT_FILES, KERNEL, ROOT

from tools.check.conformance import Checker, Part, parts_under
from tools.support.triton_reader import available_readers
from tritonir import syntax

SAME = "same module when written from the IR"


@pytest.fixture(scope="module")
def readers():
    pytest.importorskip("triton")
    found = available_readers()
    yield found
    for reader in found.values():
        reader.close()


def check(parts, readers):
    checker = Checker(readers)
    for part in parts:
        checker.check(part)
    assert [(name, part.name, problem) for name, part, problem in checker.failures] == []
    return checker


def test_each_dialect_in_each_version(readers):
    checker = check(parts_under(ROOT / "lit_tests" / "dialects"), readers)
    assert checker.passed["parses"] == len(DIALECT_FILES)
    assert checker.passed[SAME]
    assert not checker.opaque


def test_a_wrong_printer_is_noticed(readers, monkeypatch):
    right = syntax.format_module

    def drops_the_store(module, **options):
        lines = right(module, **options).splitlines()
        return "\n".join(line for line in lines if "tt.store" not in line)

    monkeypatch.setattr(syntax, "format_module", drops_the_store)
    checker = Checker(readers)
    checker.check(Part("kernel", KERNEL))
    assert SAME in [name for name, _, _ in checker.failures]


def test_a_sample_of_the_corpus(corpus, readers):
    checker = check(list(parts_under(corpus))[::50], readers)
    assert checker.passed[SAME]
    assert not checker.opaque


def test_a_sample_of_tritons_tests(triton_tests, readers):
    if max(readers) != (3, 9):
        pytest.skip("the valid parts are listed for Triton 3.9")
    parts = list(parts_under(triton_tests))[::50]
    assert check(parts, readers).passed[SAME] == len(parts)
