"""Compares symbolic execution with the interpreter, on the addresses that each access touches.

python -m tools.check.symbolic FOLDER...    each .ttgir there that has a launch file beside it
"""

import sys
from collections import defaultdict
from math import prod
from pathlib import Path

import numpy as np

import tritonir
from tritonir.checks.subject import Compiled, Subject
from tritonir.interpreter import sample_programs
from tritonir.validation.evaluation import evaluate
from tritonir.validation.replay import Replay
from tritonir.validation.tables import not_followed

MOST_POINTS = 1 << 20


def disagreements(module, launch):
    """How many accesses were compared, in the first and last program, and those that differ."""
    subject = Subject(module, launch, Compiled())
    compared, wrong = 0, []
    for program in sample_programs(subject.launch.grid, 2):
        touched = _interpreted(subject, program)
        for touch, _ in subject.touches:
            expected = _symbolic(subject, touch, program)
            if expected is not None and len(subject.sites_of(touch.site.op)) == 1:
                compared += 1
                found = np.unique(np.concatenate([expected[:0], *touched[touch.site.op]]))
                wrong += [] if np.array_equal(found, expected) else [(touch.site.op, program)]
    return compared, wrong


def _interpreted(subject, program):
    touched, replay = defaultdict(list), Replay(subject.program)
    replay.on_access = lambda op, addresses, active: touched[op].append(addresses[active])
    replay.play([program])
    return touched


def _symbolic(subject, touch, program):
    is_active, axes = touch.is_active & touch.in_range, [*touch.site.trips.values(), *touch.lane]
    if not_followed(touch.address, is_active) or prod(a.high + 1 for a in axes) > MOST_POINTS:
        return None
    point = dict(zip(axes, np.ix_(*(np.arange(axis.high + 1) for axis in axes)), strict=True))
    point |= {own: np.array([n]) for own, n in zip(subject.program.ids, program, strict=True)}
    addresses, active = np.broadcast_arrays(
        evaluate(touch.address, point), evaluate(is_active, point)
    )
    return np.unique(addresses[active != 0].astype(np.int64))


def main():
    total, failures = 0, 0
    for path in (path for folder in sys.argv[1:] for path in sorted(Path(folder).rglob("*.ttgir"))):
        if (launch := path.with_suffix(".launch.json")).exists():
            compared, wrong = disagreements(tritonir.load(path), tritonir.Launch.load(launch))
            total, failures = total + compared, failures + len(wrong)
            for op, program in wrong:
                print(f"{path}:{op.line}: differs in program {program}")
    print(f"{total} accesses compared, {failures} differ")
    return bool(failures) or not total


if __name__ == "__main__":
    sys.exit(main())
