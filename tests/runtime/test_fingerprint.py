"""A pipeline's cache key follows whatever can change what its passes do, and nothing else."""

import subprocess
import sys

import pytest

from tritonir.runtime.jit.fingerprint import fingerprint

PLUGIN = """
import functools
import re
from dataclasses import dataclass
from tritonir.transforms.framework.base import Pass

TABLE = {"tt.load": 1}
NAMES = {"a", "b", "c", "d"}
PATTERN = re.compile("x+")

@functools.cache
def helper(count):
    return count + 2 if count else helper(count + 1)

def make(limit):
    @dataclass(frozen=True)
    class Mine(Pass):
        name = "mine"
        level: int = 3

        @property
        def doubled(self):
            return self.level * 4

        def run(self, module, context):
            chosen = [op for op in NAMES if PATTERN.match(op) or op in {"p", "q"}]
            return [helper(TABLE[op]) < limit for op in chosen]
    return Mine

PASS = make(5)()
"""


def key_of(source):
    namespace = {"__name__": __name__}
    exec(source, namespace)
    return fingerprint([namespace["PASS"]])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("make(5)()", "make(5)(level=9)"),
        ("make(5)", "make(6)"),
        ('"tt.load": 1', '"tt.load": 2'),
        ('"d"', '"e"'),
        ('"q"', '"r"'),
        ("x+", "y+"),
        ("count + 2", "count - 2"),
        ("level * 4", "level * 5"),
        ("< limit", "> limit"),
    ],
)
def test_a_change_of_behaviour_changes_the_key(old, new):
    assert key_of(PLUGIN.replace(old, new)) != key_of(PLUGIN)


def test_moving_the_code_does_not():
    assert key_of("# a comment\n\n" + PLUGIN) == key_of(PLUGIN)


def test_the_key_is_the_same_in_every_process():
    script = f"{PLUGIN}\nfrom {fingerprint.__module__} import *\nprint(fingerprint([PASS]))"
    keys = {
        subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(keys) == 1
