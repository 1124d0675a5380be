"""The register of planted bugs, and short names for their arguments."""

import linecache
from typing import NamedTuple

import numpy as np

from tritonir import Example

BIG = 2**31 + 2**20


class Case(NamedTuple):
    rule: str
    kernel: object
    grid: object
    args: tuple
    constants: dict


CASES = {}


def case(rule, grid, *args, **constants):
    def register(kernel):
        assert kernel.__name__ not in CASES
        CASES[kernel.__name__] = Case(rule, kernel, grid, args, constants)
        return kernel

    return register


def is_marked(finding):
    return "# here" in linecache.getline(finding.position.file, finding.position.line)


def f16(elements):
    return Example("f16", elements)


def f32(elements):
    return Example("f32", elements)


def i32(*values):
    return np.array(values, np.int32)


def i64(*values):
    return np.array(values, np.int64)
