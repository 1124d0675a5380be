"""Each reason, range rule and migration rule has a lit file that shows it."""

import re
from pathlib import Path

from tritonir.semantics.integers import BINARY_OPS, CAST_OPS
from tritonir.transforms.framework.registry import BUILT_IN, PassRegistry
from tritonir.transforms.migrate import Migrate
from tritonir.transforms.migrate.step import RULES

LIT = Path(__file__).parents[2] / "lit_tests"


def texts(folder):
    return [path.read_text(encoding="utf-8") for path in folder.rglob("*.mlir")]


def test_every_reason_of_a_pass_is_expected_by_a_file_that_runs_it():
    pinned = {
        (flag, reason)
        for text in texts(LIT)
        for run in re.findall(r"// RUN: .*--verify-diagnostics.*", text)
        for flag in re.findall(r" --([\w-]+)", run)
        for reason in re.findall(r"// expected-remark.*\[([\w-]+)\]\}\}", text)
    }
    passes = [Migrate, *map(PassRegistry().find, BUILT_IN)]
    declared = {(each.name, reason) for each in passes for reason in each.reasons}
    assert declared and sorted(declared - pinned) == []


def test_every_integer_op_has_its_range_printed():
    printed = {
        name
        for text in texts(LIT / "analysis" / "ranges")
        for name in re.findall(r"= (arith\.\w+) .*\{tritonir\.print\}", text)
    }
    assert sorted({*BINARY_OPS, *CAST_OPS} - printed) == []


def test_every_migration_rule_has_one_of_its_ops_in_a_file():
    code = re.sub(r"//.*", "", "\n".join(texts(LIT / "migrate"))).replace("amdgpu.", "amdg.")
    names = {"builtin.module", *re.findall(r"\w+\.\w+", code)}
    shown = {rule for name, rule in RULES.items() if name in names}
    assert sorted(rule.__name__ for rule in {*RULES.values()} - shown) == []
